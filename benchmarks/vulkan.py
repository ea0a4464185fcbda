"""Measures the Vulkan back end beside ncnn, ONNX Runtime's WebGPU and llama.cpp, in one run."""

import argparse
import json
import os
import re
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import llama_cpp
import numpy as np
import onnxruntime
from bench import converted, workloads, written
from runners import BIN, MODELS, Figures, execute, input_flags, python, python_peer, tolerance_of
from vulkan_models import CHAT_WORKLOADS
from vulkan_search import Timer, search

IMAGE_MODELS = ["resnet18", "resnet50", "mobilenet_v2"]
NAMES = [*IMAGE_MODELS, "minilm", "whisper_encoder", "chat"]
ON_VULKAN = "--backends=vulkan,native,xnnpack"
ROWS = {"f32": [ON_VULKAN], "f16": [ON_VULKAN, "--precision=f16"], "cpu": []}
SECONDS_PER_TURN = 0.3

Arrays = list[np.ndarray]
# Takes a workload's folder and the number of runs.
Runner = Callable[[Path, int], Figures]


def made(name: str, suffix: str) -> Path:
    if not (MODELS / f"{name}.{suffix}").exists():
        python("vulkan_models.py", MODELS)
    return MODELS / f"{name}.{suffix}"


def inputs_of(workload: Path) -> dict[str, np.ndarray]:
    return {path.stem: np.load(path) for path in workload.glob("*.npy")}


def compile_rows(name: str, folder: Path, rows: list[str]) -> dict[str, Path]:
    source = [made(name, "pt2"), "--quantize=int4"] if name == "chat" else [written(name)]
    programs = {row: folder / f"{name}.{row}.mprog" for row in rows}

    def compile_row(row: str) -> None:
        execute(BIN / "model-compile", *source, "-o", programs[row], *ROWS[row])

    with ThreadPoolExecutor() as pool:
        list(pool.map(compile_row, rows))
    return programs


def run(program: Path, flags: list[str], workload: Path, runs: int) -> Figures:
    """Leaves the outputs beside the program."""
    files = [f"--packed-cache={program}.packed", f"--output-dir={program}.outputs"]
    timing = [f"--benchmark={runs}", "--json"]
    done = execute(BIN / "model-run", program, *flags, *files, *timing, *input_flags(workload))
    return dict(json.loads(done.output))


def outputs_of(program: Path) -> Arrays:
    paths = Path(f"{program}.outputs").glob("*.npy")
    return [np.load(path) for path in sorted(paths, key=lambda path: int(path.stem))]


def error_of(actual: Arrays, expected: Arrays) -> float:
    """The greatest error, as a share of its output's largest magnitude."""
    pairs = zip(actual, expected, strict=True)
    return float(np.max([np.abs(a - b).max() / np.abs(b).max() for a, b in pairs]))


def peers_of(name: str, threads: int) -> dict[str, Runner]:
    def in_python(peer: str, model: Path) -> Runner:
        return lambda workload, runs: python_peer(peer, model, workload, threads, runs)

    def llama(workload: Path, runs: int) -> Figures:
        shape, model = CHAT_WORKLOADS[workload.suffix[1:]], made(name, "Q4_0.gguf")
        return {"median_ms": llama_cpp.milliseconds(model, *shape, threads, 5, "Vulkan0")}

    if name == "chat":
        return {"llama.cpp Q4_0": llama}
    if name not in IMAGE_MODELS:
        return {"onnxruntime webgpu": in_python("webgpu", written(name))}
    model = converted(name, "ncnn")
    return {"ncnn f32": in_python("ncnn", model), "ncnn f16": in_python("ncnn-f16", model)}


def flags_of(options: argparse.Namespace) -> list[str]:
    return [f"--{name}={getattr(options, name)}" for name in ("device", "threads", "tuning")]


def timers_of(name: str, folder: Path, options: argparse.Namespace) -> dict[str, Timer]:
    def time(program: Path, workload: Path, tuning: str, runs: int) -> float:
        flags = [*flags_of(options), f"--tuning={tuning}", f"--benchmark={runs}", "--json"]
        done = execute(BIN / "model-run", program, *flags, *input_flags(workload))
        return float(json.loads(done.output)["median_ms"])

    programs = compile_rows(name, folder, [row for row in options.rows if row != "cpu"])
    return {
        f"{workload.name} {row}": partial(time, program, workload)
        for workload in workloads(name)
        for row, program in programs.items()
    }


def measure(name: str, folder: Path, options: argparse.Namespace) -> None:
    # No other runtime reads our int4 weights, so chat is checked against our own CPU kernels.
    rows = list(dict.fromkeys([*options.rows, *["cpu"] * (name == "chat")]))
    programs = compile_rows(name, folder, rows)
    flags = flags_of(options)
    ours = {row: partial(run, program, flags) for row, program in programs.items()}
    runners = ours | ({} if options.alone else peers_of(name, options.threads))
    for workload in workloads(name):
        # This turn fills the caches, and tells how many runs the others need.
        trials = {row: runner(workload, 1)["median_ms"] for row, runner in ours.items()}
        expected = (
            outputs_of(programs["cpu"])
            if name == "chat"
            else onnxruntime.InferenceSession(written(name)).run(None, inputs_of(workload))
        )
        errors = {row: error_of(outputs_of(program), expected) for row, program in programs.items()}
        if name != "chat" and not errors.get("f32", 0) <= tolerance_of(name):
            sys.exit(f"{workload.name} differs from ONNX Runtime by {errors['f32']:.1e}")
        turns: dict[str, list[Figures]] = {row: [] for row in runners}
        for _ in range(options.rounds):
            for row, runner in runners.items():
                runs = SECONDS_PER_TURN * 1e3 / trials.get(row, trials[rows[0]])
                turns[row].append(runner(workload, max(3, round(runs))))
        print(f"\n{workload.name:26}{'ms':>9}{'load ms':>9}{'first ms':>9}{'error':>9}")
        for row, figures in turns.items():
            best = {key: min(turn[key] for turn in figures) for key in figures[0]}
            print(
                f"  {row:24}{best['median_ms']:9.3f}",
                f"{best['load_ms']:8.0f}{best['first_ms']:9.1f}" if "load_ms" in best else "",
                f"{errors[row]:8.0e}" if row in errors else "",
                flush=True,
            )
        for row in [row for row in rows if options.profile and row != "cpu"]:
            timing = ["--profile", "--benchmark=10", *input_flags(workload)]
            print(f"\n{row}:\n{execute(BIN / 'model-run', programs[row], *flags, *timing).output}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench vulkan", description=__doc__)
    parser.add_argument("names", nargs="*", default=NAMES, help="a benchmark model, or chat")
    parser.add_argument("--rows", nargs="+", default=list(ROWS), choices=ROWS)
    parser.add_argument("--alone", action="store_true", help="leaves out the peers")
    parser.add_argument("--profile", action="store_true", help="prints the time of each shader")
    parser.add_argument("--search", nargs="*", metavar="SETTING", help="finds the best tuning")
    parser.add_argument("--tuning", default="", help="as model-run's")
    parser.add_argument("--device", default="0", help="as model-run's; the peers take their first")
    parser.add_argument("--threads", default=2, type=int, help="for what runs on the CPU")
    parser.add_argument("--rounds", default=3, type=int, help="turns; each row keeps its best")
    options = parser.parse_args()

    listing = ["--list-devices", "--info", f"--device={options.device}"]
    devices = execute(BIN / "model-run", *listing).output
    [(device, kind, tuning)] = re.findall(r"^\* \d+: (.*); (\w+);.*\s+--tuning=(.*)", devices, re.M)
    tuning = f"{tuning},{options.tuning}".rstrip(",")
    print("CPU:", *re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[:1])
    print(f"Vulkan: {device}")
    if kind == "cpu":
        print("This device runs shaders on the CPU, so its times say nothing of a GPU.")
        # llama.cpp passes over such a device unless it is named.
        os.environ["GGML_VK_VISIBLE_DEVICES"] = "0"
    with tempfile.TemporaryDirectory() as folder:
        timers: dict[str, Timer] = {}
        for name in options.names:
            if options.search is None:
                measure(name, Path(folder), options)
            else:
                timers |= timers_of(name, Path(folder), options)
        print(f"\n--tuning={search(timers, tuning, options.search) if timers else tuning}")


if __name__ == "__main__":
    main()
