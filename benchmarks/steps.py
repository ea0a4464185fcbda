"""Measures the program of `model-opt`'s two flags beside that of `model-compile`."""

import argparse
import sys
from functools import partial
from pathlib import Path

from bench import Runner, time_in_turns, workloads, written
from runners import BIN, execute, model_mlir, python, tolerance_of

NAMES = ["resnet18", "mobilenet_v2", "minilm", "smollm2"]
PASSES = ["--fold-shapes", "--partition-xnnpack=dynamic-linear"]
FLAGS = ["--backends=xnnpack", "--dynamic-linear"]


def step_by_step(model: Path) -> Path:
    imported, final, program = (model.with_suffix(x) for x in (".in", ".out", ".steps.mprog"))
    execute(BIN / "model-translate", "--import-onnx", "--emit-bytecode", model, "-o", imported)
    execute(BIN / "model-opt", *PASSES, "--emit-bytecode", imported, "-o", final)
    execute(BIN / "model-translate", "--emit-program", final, "-o", program)
    imported.unlink()
    final.unlink()
    return program


def at_once(model: Path) -> Path:
    program = model.with_suffix(".once.mprog")
    execute(BIN / "model-compile", model, *FLAGS, "-o", program)
    return program


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench steps", description=__doc__)
    parser.add_argument("names", nargs="*", default=NAMES, help="of models.py or more_models.py")
    parser.add_argument("--threads", nargs="+", default=[1, 2], type=int)
    parser.add_argument("--rounds", default=3, type=int, help="turns that each program takes")
    options = parser.parse_args()
    print(f"{'':34}{'model-opt':>12}{'model-compile':>15}{'ratio':>7}")
    for name in options.names:
        model = written(name)
        ours, other = step_by_step(model), at_once(model)
        runners: dict[str, Runner] = {
            "steps": partial(model_mlir, ours),
            "once": partial(model_mlir, other),
        }
        for workload in workloads(name):
            error = float(python("check_outputs.py", model, ours, workload).output)
            if not error <= tolerance_of(name):
                sys.exit(f"{name}: the outputs differ from ONNX Runtime's by {error:.1e}")
            for threads in options.threads:
                rows = time_in_turns(runners, workload, threads, options.rounds)
                steps, once = (row["median_ms"] for row in rows.values())
                title = f"{workload.name}, {threads} thread{'s' * (threads > 1)}"
                print(f"{title:34}{steps:9.2f} ms{once:12.2f} ms{steps / once:7.2f}", flush=True)


if __name__ == "__main__":
    main()
