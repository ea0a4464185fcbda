"""Times one workload on a peer that is driven from Python, in a process of its own.

    peer.py (onnxruntime | executorch) MODEL INPUT_DIR THREADS RUNS

Prints the figures of `model-run --benchmark --json`. Peak memory leaves out what the interpreter
and its libraries held before the model was loaded.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

Runner = Callable[[], object]


def memory_mb(field: str) -> float:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) * 1024 / 1e6


def onnxruntime_loader(model: str, folder: Path, threads: int) -> Callable[[], Runner]:
    import onnxruntime

    inputs = {path.stem: np.load(path) for path in folder.glob("*.npy")}
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads

    def load() -> Runner:
        session = onnxruntime.InferenceSession(model, options)
        return lambda: session.run(None, inputs)

    return load


def executorch_loader(model: str, folder: Path, threads: int) -> Callable[[], Runner]:
    import torch

    # The public wrapper imports the whole exporter, which takes ten seconds for each turn.
    from executorch.extension.pybindings import _C as portable_lib

    names = json.loads(Path(f"{model}.json").read_text())["inputs"]
    inputs = [torch.from_numpy(np.load(folder / f"{name}.npy")) for name in names]
    portable_lib._unsafe_reset_threadpool(threads)

    def load() -> Runner:
        program = portable_lib._load_program(model)
        method = program.load_method("forward")
        return lambda: (method(inputs), program)

    return load


def milliseconds(work: Runner) -> float:
    start = time.perf_counter()
    work()
    return (time.perf_counter() - start) * 1e3


def main(peer: str, model: str, folder: str, threads: str, runs: str) -> None:
    loader = {"onnxruntime": onnxruntime_loader, "executorch": executorch_loader}[peer]
    load = loader(model, Path(folder), int(threads))
    before = memory_mb("VmRSS")
    loaded: list[Runner] = []
    figures = {
        "load_ms": milliseconds(lambda: loaded.append(load())),
        "first_ms": milliseconds(loaded[0]),
        "median_ms": statistics.median(
            times := [milliseconds(loaded[0]) for _ in range(int(runs))]
        ),
        "mean_ms": statistics.mean(times),
        "peak_rss_mb": memory_mb("VmHWM") - before,
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main(*sys.argv[1:])
