"""Each runtime that the benchmark measures, as a command that prints its figures."""

import json
import math
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

HERE = Path(__file__).resolve().parent
BIN = HERE.parent / "build" / "bin"
CACHE = Path(os.environ.get("MODEL_MLIR_CACHE", Path.home() / ".cache" / "model-mlir"))
MODELS = CACHE / "models"

Figures = dict[str, float]


def tolerance_of(name: str) -> float:
    """The error allowed, as a share of an output's largest magnitude.

    Piper's flow and vocoder magnify rounding some hundred times. ONNX Runtime differs from itself
    by 4e-5 there when its optimiser is switched off. On Kokoro it differs from itself by 0.4, since
    a phase is summed over the whole utterance, so that error is only printed.
    """
    return {"piper": 1e-3, "kokoro": math.inf}.get(name, 1e-4)


@dataclass
class Finished:
    output: str
    seconds: float
    peak_mb: float
    errors: str


def execute(*command: object) -> Finished:
    """The caller must stay small: a child's peak memory starts from its parent's."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            sys.exit(f"{' '.join(map(str, command))} failed:\n{errors.read()[-3000:]}")
        return Finished(output.read(), seconds, usage.ru_maxrss * 1024 / 1e6, errors.read())


def only_avx2(wanted: bool) -> AbstractContextManager[object]:
    """Hides later instructions from the children that start meanwhile. The compiler must not be
    one, as LLVM takes over the signal that avx2_only.cpp needs."""
    preload = {"LD_PRELOAD": str(BIN.parent / "lib" / "libavx2_only.so")}
    return mock.patch.dict(os.environ, preload if wanted else {})


def python(script: str, *arguments: object) -> Finished:
    return execute(sys.executable, HERE / script, *arguments)


def input_flags(workload: Path) -> list[str]:
    return [f"--input={path.stem}={path}" for path in workload.glob("*.npy")]


def model_mlir(program: Path, workload: Path, threads: int, runs: int) -> Figures:
    flags = [f"--threads={threads}", "--json", *input_flags(workload)]
    figures = json.loads(execute(BIN / "model-run", program, f"--benchmark={runs}", *flags).output)
    flags += [f"--packed-cache={program}.packed", "--benchmark=1"]
    cached = json.loads(execute(BIN / "model-run", program, *flags).output)
    return {**figures, "cached_ms": cached["load_ms"]}


def python_peer(peer: str, model: Path, workload: Path, threads: int, runs: int) -> Figures:
    output = python("peer.py", peer, model, workload, threads, runs).output
    return dict(json.loads(output.splitlines()[-1]))


def rten(model: Path, workload: Path, threads: int, runs: int) -> Figures:
    inputs = workload / "inputs.safetensors"
    flags = ["--prepack", "-t", threads, "-n", runs + 1, "-i", inputs]
    done = execute(CACHE / "rten" / "bin" / "rten", model, *flags)
    times = [float(ms) for ms in re.findall(r"outputs in ([\d.]+)ms", done.output)]
    return {
        # It does not report loading, so this is the time of the process less that of its runs.
        "load_ms": done.seconds * 1e3 - sum(times),
        "first_ms": times[0],
        "median_ms": statistics.median(times[1:]),
        "peak_rss_mb": done.peak_mb,
    }
