"""Measures the Vulkan back end on textures and on buffers, beside the CPU back ends."""

import argparse
import json
import re
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnxruntime
from runners import BIN, MODELS, Figures, execute, input_flags, python, tolerance_of

NAMES = ["resnet18", "mobilenet_v2", "minilm"]
ROWS = {
    "vulkan": ["--backends=vulkan,native,xnnpack"],
    "vulkan, buffers only": ["--backends=vulkan,native,xnnpack", "--texture-limits=1,1,1"],
    "cpu": ["--backends=native,xnnpack"],
}
SECONDS_PER_TURN = 0.5

Inputs = dict[str, np.ndarray]


def bounds(session: onnxruntime.InferenceSession, feeds: list[Inputs]) -> list[str]:
    """Textures need a bound on each dimension, so each gets the greatest size that it is fed."""
    most: dict[str, int] = {}
    for port in session.get_inputs():
        for inputs in feeds:
            for symbol, size in zip(port.shape, inputs[port.name].shape, strict=True):
                if isinstance(symbol, str):
                    most[symbol] = max(most.get(symbol, 0), size)
    return [f"--dim={symbol}=0:{size}" for symbol, size in most.items()]


def error_of(command: list[object], expected: list[np.ndarray]) -> float:
    """The greatest error, as a share of its output's largest magnitude."""
    with tempfile.TemporaryDirectory() as folder:
        execute(*command, "--output-dir", folder)
        actual = [np.load(f"{folder}/{index}.npy") for index in range(len(expected))]
    pairs = zip(actual, expected, strict=True)
    return float(np.max([np.abs(a - b).max() / np.abs(b).max() for a, b in pairs]))


def timed(command: list[object], runs: int) -> Figures:
    return dict(json.loads(execute(*command, f"--benchmark={runs}", "--json").output))


def measure(name: str, folder: Path, device: str, options: argparse.Namespace) -> None:
    model = MODELS / f"{name}.onnx"
    if not model.exists():
        from models import MODELS as core

        python("models.py" if name in core else "more_models.py", MODELS, name)
    workloads = sorted(path for path in MODELS.glob(f"{name}.*") if path.is_dir())
    feeds = [{path.stem: np.load(path) for path in w.glob("*.npy")} for w in workloads]
    session = onnxruntime.InferenceSession(model)
    programs = {row: folder / f"{index}.mprog" for index, row in enumerate(ROWS)}
    for row, program in programs.items():
        execute(BIN / "model-compile", model, "-o", program, *ROWS[row], *bounds(session, feeds))

    flags = [f"--device={options.device}", f"--threads={options.threads}"]
    for workload, inputs in zip(workloads, feeds, strict=True):
        expected = session.run(None, inputs)
        print(f"\n{workload.name:26}{'ms':>9}{'load ms':>9}{'first ms':>9}{'error':>9}  device")
        for row, program in programs.items():
            command = [BIN / "model-run", program, *flags, *input_flags(workload)]
            error = error_of(command, expected)
            if not error <= tolerance_of(name):
                sys.exit(f"{workload.name} on {row} differs from ONNX Runtime by {error:.1e}")
            runs = max(3, round(SECONDS_PER_TURN * 1e3 / timed(command, 1)["median_ms"]))
            turns = [timed(command, runs) for _ in range(options.rounds)]
            best = {key: min(turn[key] for turn in turns) for key in turns[0]}
            print(
                f"  {row:24}{best['median_ms']:9.2f}{best['load_ms']:9.0f}{best['first_ms']:9.1f}"
                f"{error:9.0e}  {f'{options.threads} threads' if row == 'cpu' else device}",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench vulkan", description=__doc__)
    parser.add_argument("names", nargs="*", default=NAMES, help="of models.py or more_models.py")
    parser.add_argument("--device", default="0", help="as model-run's")
    parser.add_argument("--threads", default=2, type=int, help="for what runs on the CPU")
    parser.add_argument("--rounds", default=3, type=int, help="turns; each row keeps its best")
    options = parser.parse_args()

    devices = execute(BIN / "model-run", "--list-devices", f"--device={options.device}").output
    [(device, kind)] = re.findall(r"^\* \d+: (.*); (\w+);", devices, re.M)
    print("CPU:", *re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[:1])
    print(f"Vulkan: {device}")
    if kind == "cpu":
        print("This device runs shaders on the CPU, so its times say nothing of a GPU.")
    for name in options.names:
        with tempfile.TemporaryDirectory() as folder:
            measure(name, Path(folder), device, options)


if __name__ == "__main__":
    main()
