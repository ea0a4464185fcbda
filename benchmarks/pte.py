"""Measures our .pte files beside those of ExecuTorch's exporter, on ExecuTorch's runtime."""

import argparse
import json
import re
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from runners import BIN, MODELS, execute, python, tolerance_of

# The dimensions are those that lower_executorch.py leaves dynamic, with its bound.
DIMS = {
    "resnet18": [],
    "mobilenet_v2": [],
    "minilm": ["batch_size=1", "sequence_length=1:512"],
    "lstm": ["steps=1:512"],
    "smollm2": ["batch=1", "tokens=1:512", "past=1:512"],
}


def prepare(name: str) -> tuple[Path, Path]:
    """Gives our file and ExecuTorch's, and prints what each cost."""
    model, ours, theirs = (MODELS / f"{name}{end}" for end in (".onnx", "-ours.pte", ".pte"))
    if not model.exists():
        python("models.py", MODELS, name)
    if not Path(f"{theirs}.json").exists():
        print(f"Lowering {name} with ExecuTorch, once. That can take minutes.")
        python("lower_executorch.py", MODELS, name)
    lowering = json.loads(Path(f"{theirs}.json").read_text())["compile_s"]
    ours.unlink(missing_ok=True)
    dims = [f"--dim={dim}" for dim in DIMS[name]]
    seconds = execute(BIN / "model-compile", model, "-o", ours, *dims).seconds
    print(
        f"\n{name}: compiled in {seconds:.2f} s against {lowering:.0f} s "
        f"(1/{lowering / seconds:.0f}), "
        f"to {ours.stat().st_size:,} bytes against {theirs.stat().st_size:,}"
    )
    return ours, theirs


def take_turns(runs: list[Callable[[], object]], seconds: float) -> list[list[float]]:
    """Alternates between the runs, so that other work on the machine slows them alike."""
    times: list[list[float]] = [[] for _ in runs]
    end = time.perf_counter() + seconds
    while time.perf_counter() < end or len(times[0]) < 9:
        for run, taken in zip(runs, times, strict=True):
            run()  # Brings the weights back into the cache.
            start = time.perf_counter()
            run()
            taken.append((time.perf_counter() - start) * 1e3)
    return times


def compare(name: str, paths: tuple[Path, Path], threads: int, seconds: float) -> None:
    import numpy as np
    import onnxruntime
    import torch
    from executorch.extension.pybindings import _C as runtime

    # PyTorch only copies the outputs, but its workers would then spin beside ExecuTorch's.
    torch.set_num_threads(1)
    runtime._unsafe_reset_threadpool(threads)
    full = runtime.Verification.InternalConsistency
    programs = [runtime._load_program(str(path), program_verification=full) for path in paths]
    methods = [program.load_method("forward") for program in programs]
    names = json.loads(Path(f"{paths[1]}.json").read_text())["inputs"]
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    oracle = onnxruntime.InferenceSession(MODELS / f"{name}.onnx", options)
    for workload in sorted(path for path in MODELS.glob(f"{name}.*") if path.is_dir()):
        feed = {key: np.load(workload / f"{key}.npy") for key in names}
        inputs = [torch.from_numpy(array) for array in feed.values()]
        pairs = zip(methods[0](inputs), oracle.run(None, feed), strict=True)
        errors = [np.abs(ours.numpy() - right).max() / np.abs(right).max() for ours, right in pairs]
        if not all(error <= tolerance_of(name) for error in errors):
            sys.exit(f"{workload.name}: the outputs differ from ONNX Runtime's")
        runs: list[Callable[[], object]] = [partial(method, inputs) for method in methods]
        ours, theirs = map(statistics.median, take_turns(runs, seconds))
        print(
            f"  {workload.name:20} threads={threads}: {ours:8.2f} ms against {theirs:8.2f}, "
            f"{theirs / ours:5.2f} times the speed; error {max(errors):.1e}",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench pte", description=__doc__)
    parser.add_argument("names", nargs="*", default=list(DIMS), help="of models.py")
    parser.add_argument("--threads", nargs="+", default=[1, 2], type=int)
    parser.add_argument("--seconds", default=5.0, type=float, help="spent on each row")
    options = parser.parse_args()
    if unknown := set(options.names) - set(DIMS):
        parser.error(f"there is no model {', '.join(sorted(unknown))}")
    print(*re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[:1])
    for name in options.names:
        paths = prepare(name)
        for threads in options.threads:
            compare(name, paths, threads, options.seconds)


if __name__ == "__main__":
    main()
