"""Measures the share of PyTorch's f32 operator samples that compile and give PyTorch's results.

It takes a few samples of each operator by a seed, and exports each alone. The archives and the
expected results are kept in the cache, so a second run only compiles and runs.
"""

import argparse
import collections
import contextlib
import json
import logging
import os
import random
import re
import sys
import warnings
from pathlib import Path

import opinfo
import torch
from opinfo import model_mlir

LEFT_ASIDE = {
    "factorisations": r"(linalg\.)?(cholesky|det|eig|inv|ldl|lstsq|lu|pinv|qr|slogdet|solve|svd)"
    r"|linalg\.(cond|householder|matrix_rank|tensorinv|tensorsolve)|geqrf|ormqr|logdet"
    r"|triangular_solve|linalg\.(polar|matrix_sqrth)",
    "special functions": r"special\.|digamma|erfinv|i0$|igamma|lgamma|mvlgamma|polygamma",
    "sparse tensors": r".*sparse",
    "losses": r".*(loss|cross_entropy|kl_div)",
    "training": r".*(backward|with_update|with_train)",
}

# Some samples of other operators are of those kinds too, and are then refused.
ASIDE_IF_REFUSED = "training mode|backward pass|_linalg_svd|linalg_inv_ex|bessel_i0"


def write_samples(name, folder, options):
    from model_mlir import _torch

    torch.manual_seed(options.seed)
    samples = opinfo.Checker(name).samples(torch.float32)
    chosen = random.Random(f"{name}{options.seed}").sample(samples, min(options.most, len(samples)))
    folder.mkdir(parents=True, exist_ok=True)
    for number, sample in enumerate(chosen):
        if exported := opinfo.export([sample], False):
            with contextlib.suppress(Exception), _torch.quick_serialization():
                plain = {"model": _torch.without_python_objects(exported)}
                _torch.package_pt2(str(folder / f"{number}.pt2"), exported_programs=plain)
            if opinfo.runs(exported, [sample]):
                case = str(sample), sample.tensors, sample.eager(sample.tensors)
                torch.save(case, folder / f"{number}.case")
    (folder / "done").touch()


def check(path):
    from model_mlir import _torch

    text, inputs, expected = torch.load(path, weights_only=False)
    archive = path.with_suffix(".pt2")
    try:
        try:
            program, status = model_mlir.compile(archive), "right"
        except model_mlir.Error as error:
            if "model_mlir.compile" not in str(error):
                raise
            exported = _torch.load_archive(archive)
            program, status = model_mlir.compile(exported), "right from Python"
        outputs = program.run(inputs)
    except Exception as error:
        return "left aside" if re.search(
            ASIDE_IF_REFUSED, str(error)
        ) else "refused", f"{text}: {error}"
    if len(outputs) < len(expected):
        return "WRONG", f"{text}: it gives too few outputs"
    problem = next(filter(None, map(opinfo.difference, outputs, expected)), None)
    return ("WRONG", f"{text}: {problem}") if problem else (status, "")


def main():
    cache = Path(os.environ.get("MODEL_MLIR_CACHE", Path.home() / ".cache/model-mlir"))
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", help="of OpInfo's operators; the default is all")
    parser.add_argument("--most", type=int, default=3, help="samples of each operator")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--again", action="store_true", help="checks only what was not right")
    options = parser.parse_args()
    logging.disable(logging.CRITICAL)
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    cache = cache / "opinfo" / f"{torch.__version__}-{options.most}-{options.seed}"
    counts = collections.Counter()
    for name in options.names or opinfo.operators():
        if any(re.match(pattern, name) for pattern in LEFT_ASIDE.values()):
            continue
        if not (cache / name / "done").exists():
            write_samples(name, cache / name, options)
        for path in sorted((cache / name).glob("*.case")):
            record = path.with_suffix(".json")
            if not (options.again and record.exists() and record.read_text().startswith('["right')):
                record.write_text(json.dumps(check(path)))
            status, detail = json.loads(record.read_text())
            counts[status] += 1
            if detail:
                print(f"{status}: {name} {detail!r}", flush=True)
    right = counts["right"] + counts["right from Python"]
    total = counts.total() - counts["left aside"]
    print(f"{dict(counts)}: {right / total:.1%} of {total}")
    sys.exit(counts["WRONG"] > 0)


if __name__ == "__main__":
    main()
