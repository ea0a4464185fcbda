#!/usr/bin/env python3
"""Compiles a tiny model of every architecture in Transformers, timm and torchvision.

Each is exported with a dynamic size, and compared with PyTorch at two sizes. What PyTorch gives is
kept in the cache, so a second sweep only compiles and runs. A whole sweep writes docs/models.md.
"""

import argparse
import collections
import contextlib
import copy
import fnmatch
import gc
import json
import logging
import multiprocessing
import os
import random
import re
import resource
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import model_mlir
import numpy as np
import timm
import tiny_models
import torch
import torchvision
import transformers
from model_mlir import _torch
from torch.utils import _pytree

ROOT = Path(__file__).resolve().parents[1]
VERSIONS = {one.__name__: one.__version__ for one in (torch, transformers, timm, torchvision)}
TOLERANCE, MOST_BYTES, CHECK_SECONDS = 1e-4, 12 << 30, 300
Record = dict[str, Any]
STATUSES = {
    "passes": "`model-compile` takes its archive, and the results are PyTorch's",
    "passes from Python": "The same with `model_mlir.compile` or `python -m model_mlir`",
    "refused": "An error names what is missing",
    "WRONG": "Other results, or a crash",
    "unstable": "The results differ, but so do PyTorch's own between f32 and f64",
    "random": "It draws random numbers, so there is nothing to compare with",
    "not exported": "`torch.export` fails on it",
    "too slow": "Building and exporting it took longer than the sweep allowed",
    "not built": "The sweep found no tiny configuration and inputs that PyTorch runs",
    "not tried": "The sweep ended before its turn",
}
INTRODUCTION = f"""# Models

`./dev sweep` writes this page. It builds each architecture of Transformers, and the smallest model
of each family in timm and torchvision, with few layers and random weights. It exports that with
PyTorch {VERSIONS["torch"]} and a dynamic length or batch, and compares every output at two sizes.
They may differ by {TOLERANCE:g} of the largest magnitude, plus four times PyTorch's own difference
between f32 and f64, but never by more than {5 * TOLERANCE:g}.

Only the parts that the listed inputs reach are tried: a model that takes text and images, and is
listed with text alone, was run without its image encoder.

Detectors keep ten queries. Among hundreds, two have scores that differ only by rounding, and then
either order is right.
"""


class Tensors(torch.nn.Module):
    """Takes tensors by position, and gives all that are among the model's outputs."""

    def __init__(self, module: Any, names: list[str]) -> None:
        super().__init__()
        self.module, self.names = module, names

    def forward(self, *inputs: Any) -> list[Any]:
        named = dict(zip(self.names, inputs, strict=True))
        outputs = self.module(*([named.pop("")] if "" in named else []), **named)
        return [x for x in _pytree.tree_leaves(outputs) if torch.is_tensor(x)]


def enliven(model: Tensors, inputs: list[Any]) -> None:
    """A new model has zeros and tiny scales that would hide whole branches."""
    for parameter in model.parameters():
        if (
            parameter.is_floating_point()
            and parameter.numel()
            and parameter.min() == parameter.max()
        ):
            parameter.add_(0.1 * torch.randn_like(parameter))
    norms = [
        one for one in model.modules() if isinstance(one, torch.nn.modules.batchnorm._NormBase)
    ]
    if norms:
        for norm in norms:
            norm.train().momentum = 0.9
        with contextlib.suppress(ValueError):
            model(*inputs)
        model.eval()


def save(exported: Any, path: Path) -> Record:
    """Writes the graph as it is or, if PyTorch cannot, as `model_mlir.compile` does."""
    with contextlib.suppress(Exception), _torch.quick_serialization():
        plain = _torch.without_python_objects(exported)
        plain._guards_code = _torch.portable_guards(exported)
        _torch.package_pt2(str(path), exported_programs={"model": plain})
        return {"status": "exported"}
    try:
        _torch.write_archive({"model": exported}, path)
    except model_mlir.Error as error:
        return {"status": "refused", "detail": str(error)}
    return {"status": "exported", "prepared": True}


def share_of_largest(ours: Any, theirs: Any) -> float:
    if ours.shape != theirs.shape:
        return np.inf
    ours, theirs = ours.astype(np.float64), theirs.astype(np.float64)
    differs = (ours != theirs) & ~(np.isnan(ours) & np.isnan(theirs))
    largest = np.abs(theirs[np.isfinite(theirs)]).max(initial=1e-30)
    return float(np.nan_to_num(np.abs(ours - theirs)[differs].max(initial=0) / largest, nan=np.inf))


def rounding_noise(model: Tensors, inputs: list[Any]) -> float:
    """How far PyTorch's own f32 is from its f64."""
    try:
        wide = [x.double() if x.is_floating_point() else x for x in inputs]
        pairs = zip(model(*inputs), copy.deepcopy(model).double()(*wide), strict=True)
        return max(
            share_of_largest(a.numpy(), b.numpy()) for a, b in pairs if a.is_floating_point()
        )
    except Exception:
        return 0


def first_that_runs(family: str) -> tuple[str, Tensors, list[list[Any]]]:
    errors = []
    for make in tiny_models.families()[family]():
        try:
            candidate = make()
            model = Tensors(candidate.module, list(candidate.inputs[0])).eval()
            inputs = [list(one.values()) for one in candidate.inputs]
            if model(*inputs[0]):
                return candidate.name, model, inputs
        except Exception as error:
            errors.append(_torch.first_line(error))
    raise ValueError(" | ".join(dict.fromkeys(errors)))


@torch.no_grad()
def export(family: str, folder: Path) -> Record:
    torch.manual_seed(0)
    try:
        name, model, inputs = first_that_runs(family)
    except ValueError as error:
        return {"status": "not built", "detail": str(error)}
    record: Record = {"model": name, "inputs": model.names}
    enliven(model, inputs[0])
    state = torch.get_rng_state()
    once, twice = model(*inputs[0]), model(*inputs[0])
    if not torch.equal(state, torch.get_rng_state()) and not all(map(torch.equal, once, twice)):
        return record | {"status": "random"}
    record["noise"] = rounding_noise(model, inputs[0])
    shapes = tuple(
        {axis: torch.export.Dim.AUTO for axis in range(a.dim()) if a.shape[axis] != b.shape[axis]}
        for a, b in zip(*inputs, strict=True)
    )
    try:
        exported = torch.export.export(model, tuple(inputs[0]), dynamic_shapes=(shapes,))
        cases = [(inputs[0], once)]
        # The export may have fixed the size.
        with contextlib.suppress(Exception):
            cases.append((inputs[1], exported.module()(*inputs[1])))
    except Exception as error:
        return record | {"status": "not exported", "detail": _torch.first_line(error)}
    torch.save(cases, folder / "cases.pt")
    return record | save(exported, folder / "model.pt2") | {"dynamic": len(cases) > 1}


def compile_archive(path: Path) -> tuple[Any, str]:
    try:
        return model_mlir.compile(path), "passes"
    except model_mlir.Error as error:
        if "python -m model_mlir" not in str(error):
            raise
        print(error, flush=True)
    return model_mlir.compile(_torch.load_archive(path)), "passes from Python"


def verdict(error: float, noise: float) -> str | None:
    if error <= TOLERANCE + 4 * min(noise, TOLERANCE):
        return None
    return "unstable" if error <= TOLERANCE + 4 * noise else "WRONG"


def check(family: str, folder: Path) -> Record:
    record = json.loads((folder / "export.json").read_text())
    worst = 0.0
    try:
        program, status = compile_archive(folder / "model.pt2")
        for inputs, expected in torch.load(folder / "cases.pt"):
            program.reset()
            # Results for inputs that the model writes come last.
            for ours, theirs in zip(program.run(inputs)[: len(expected)], expected, strict=True):
                worst = max(worst, share_of_largest(ours, theirs.float().numpy()))
    except model_mlir.Error as error:
        return {"status": "refused", "detail": str(error)}
    status = "passes from Python" if record.get("prepared") else status
    return {"status": verdict(worst, record["noise"]) or status, "error": worst}


def isolated(
    stage: Callable[[str, Path], Record], family: str, folder: Path, seconds: int
) -> Record:
    """Runs a stage in a process of its own, within limits, unless its record is there."""
    path = folder / f"{stage.__name__}.json"

    def work() -> None:
        gc.set_threshold(200_000)
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
        resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
        with open(folder / f"{stage.__name__}.log", "w") as log:
            os.dup2(log.fileno(), 1)
            os.dup2(log.fileno(), 2)
            record = stage(family, folder)
        path.write_text(json.dumps(record | {"seconds": round(sum(os.times()[:4]), 1)}))

    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        process = multiprocessing.get_context("fork").Process(target=work)
        process.start()
        process.join()
        if not path.exists():
            status = "too slow" if stage is export else "WRONG"
            detail = f"its process ended with {process.exitcode}"
            path.write_text(json.dumps({"status": status, "detail": detail}))
    return json.loads(path.read_text())


def examine(family: str, options: argparse.Namespace) -> Record:
    folder = options.cache / family
    if options.cached_only and not (folder / "export.json").exists():
        return {"status": "not tried"}
    record = isolated(export, family, folder, options.seconds)
    if record["status"] != "exported" or options.export_only:
        return record
    checked = folder / "check.json"
    if checked.exists() and not (options.again and '"status": "passes' in checked.read_text()):
        checked.unlink()
    return record | isolated(check, family, folder, CHECK_SECONDS)


def cause(record: Record) -> str:
    """The operators that a refusal names, or else its last words."""
    if "PyTorch cannot load it" in record["detail"]:
        return "PyTorch cannot load the archive to decompose it"
    names = re.findall(r"(?:^  |\()(?:torch\.ops\.)?([a-z_]+\.[\w.]+)[,)]", record["detail"], re.M)
    return ", ".join(dict.fromkeys(names)) or record["detail"].rpartition(": ")[2][:80]


def table_row(family: str, record: Record) -> str:
    result = record["status"]
    if result == "refused":
        result += f": `{cause(record)}`"
    elif result.startswith("passes") and not record["dynamic"]:
        result += ", at the one size that its export allows"
    inputs = ", ".join(name or "images" for name in record.get("inputs", []))
    return f"| {family.partition('/')[2]} | {record.get('model', '')} | {inputs} | {result} |"


def write_table(records: dict[str, Record], path: Path) -> None:
    summary, tables = [], []
    for library in ("transformers", "timm", "torchvision"):
        own = {key: records[key] for key in sorted(records) if key.startswith(f"{library}/")}
        counts = collections.Counter(record["status"] for record in own.values())
        numbers = " | ".join(str(counts[status]) for status in STATUSES)
        summary.append(f"| [{library} {VERSIONS[library]}](#{library}) | {numbers} |")
        tables += [
            "",
            f"## {library}",
            "",
            "| Family | Model | Inputs | Result |",
            "|---" * 4 + "|",
        ]
        tables += [table_row(*item) for item in own.items()]
    meanings = [f"| {status} | {meaning} |" for status, meaning in STATUSES.items()]
    heading = [f"| Library | {' | '.join(STATUSES)} |", "|---" * (len(STATUSES) + 1) + "|"]
    lines = [INTRODUCTION, *heading, *summary, "", "| Result | Means |", "|---|---|", *meanings]
    path.write_text("\n".join([*lines, *tables, ""]))


def main() -> None:
    cache = Path(os.environ.get("MODEL_MLIR_CACHE", Path.home() / ".cache/model-mlir"))
    parser = argparse.ArgumentParser(prog="./dev sweep", description=__doc__.splitlines()[0])
    parser.add_argument("patterns", nargs="*", help="such as timm/* or transformers/bert")
    parser.add_argument("--cache", type=Path, default=cache / "sweep" / "-".join(VERSIONS.values()))
    parser.add_argument("--seconds", type=int, default=120, help="of CPU time for each export")
    stages = parser.add_mutually_exclusive_group()
    stages.add_argument("--export-only", action="store_true", help="fills the cache")
    stages.add_argument("--cached-only", action="store_true", help="exports nothing")
    parser.add_argument("--again", action="store_true", help="checks only what has not passed")
    options = parser.parse_args()
    logging.disable(logging.CRITICAL)
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    os.environ["HF_HUB_OFFLINE"] = "1"
    families = [
        family
        for family in tiny_models.families()
        if any(fnmatch.fnmatch(family, pattern) for pattern in options.patterns or "*")
    ]
    # In this order, a sweep that is cut short is a fair sample.
    random.Random(0).shuffle(families)
    # What PyTorch loads on its first export is then shared by all the processes.
    options.cache.mkdir(parents=True, exist_ok=True)
    export("transformers/llama", options.cache)
    gc.freeze()
    records = {}
    for family in families:
        record = records[family] = examine(family, options)
        print(family, record["status"], record.get("detail", "")[:300], flush=True)
    if not options.patterns and not options.export_only:
        write_table(records, ROOT / "docs/models.md")
    print(dict(collections.Counter(record["status"] for record in records.values())))
    sys.exit(any(record["status"] == "WRONG" for record in records.values()))


if __name__ == "__main__":
    main()
