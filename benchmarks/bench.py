"""Measures model-mlir beside its peers on the CPU, interleaved in one run."""

import argparse
import json
import math
import re
import statistics
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from runners import (
    BIN,
    MODELS,
    Figures,
    execute,
    model_mlir,
    python,
    python_peer,
    rten,
    tolerance_of,
)

NAMES = ["resnet18", "mobilenet_v2", "minilm", "lstm", "smollm2"]
PEERS = ["onnxruntime", "openvino", "openvino-default", "executorch", "rten", "litert", "ncnn-cpu"]
# The converters of LiteRT and ncnn take these as they are.
CONVOLUTIONAL = ["resnet18", "mobilenet_v2", "resnet50", "efficientnet"]
# Where the CPU has bf16, this peer computes in it. It is compared only with --precision=f16.
ROUNDING = "openvino-default"
SECONDS_PER_TURN = 0.6

Runner = Callable[[Path, int, int], Figures]


def written(name: str) -> Path:
    model = MODELS / f"{name}.onnx"
    if not model.exists():
        python("models.py" if name in NAMES else "more_models.py", MODELS, name)
    return model


def converted(name: str, kind: str) -> Path:
    model = MODELS / f"{name}.{kind}"
    if not any(MODELS.glob(f"{model.name}*")):
        python("convert.py", written(name), kind)
    return model


def error_of(name: str, program: Path, *peer: str) -> float:
    checks = (
        python("check_outputs.py", written(name), program, folder, *peer)
        for folder in workloads(name)
    )
    errors = [float(check.output.splitlines()[-1]) for check in checks]
    return math.nan if any(map(math.isnan, errors)) else max(errors)


def python_peers(name: str, peers: list[str], precision: str) -> dict[str, Runner]:
    files = {peer: written(name) for peer in peers if peer.startswith(("onnxruntime", "openvino"))}
    for peer, kind in (("litert", "tflite"), ("ncnn-cpu", "ncnn")):
        if peer in peers and name in CONVOLUTIONAL:
            files[peer] = converted(name, kind)
    for peer, file in files.items():
        if file != written(name) or (peer == ROUNDING and precision == "f16"):
            print(f"{name} with {peer}: error {error_of(name, file, peer):.1e}")
    return {peer: partial(python_peer, peer, file) for peer, file in files.items()}


def prepare(name: str, options: argparse.Namespace, precision: str = "f32") -> dict[str, Runner]:
    """Writes the model, compiles it for everyone, and checks our outputs."""
    model, lowered = written(name), MODELS / f"{name}.pte"
    runners: dict[str, Runner] = {}
    lowering = None
    if "executorch" in options.peers and name in NAMES:
        if not Path(f"{lowered}.json").exists():
            print(f"Lowering {name} with ExecuTorch, once. That can take minutes.")
            python("lower_executorch.py", MODELS, name)
        lowering = json.loads(Path(f"{lowered}.json").read_text())["compile_s"]
    for backends in options.backends or ["native,xnnpack", "xnnpack"]:
        program = MODELS / f"{name}.{backends}.mprog"
        program.unlink(missing_ok=True)
        flags = f"--backends={backends}", f"--precision={precision}"
        done = execute(BIN / "model-compile", model, "-o", program, *flags)
        error = error_of(name, program)
        ratio = f" (1/{lowering / done.seconds:.0f} of ExecuTorch's)" if lowering else ""
        print(
            f"{name} with {backends}: compiled in {done.seconds:.2f} s{ratio} and "
            f"{done.peak_mb:.0f} MB to {program.stat().st_size / 1e6:.1f} MB; "
            f"error {error:.1e}"
        )
        if precision == "f32" and not error <= tolerance_of(name):
            sys.exit(f"{name}: the outputs differ from ONNX Runtime's")
        runners[f"model-mlir {backends}"] = partial(model_mlir, program)
    runners |= python_peers(name, options.peers, precision)
    if lowering:
        runners["executorch"] = partial(python_peer, "executorch", lowered)
    if "rten" in options.peers and name in NAMES:
        runners["rten"] = partial(rten, model)
    return runners


def workloads(name: str) -> list[Path]:
    return sorted(path for path in MODELS.glob(f"{name}.*") if path.is_dir())


def time_in_turns(
    runners: dict[str, Runner], workload: Path, threads: int, rounds: int
) -> dict[str, Figures]:
    trial = next(iter(runners.values()))(workload, threads, 2)
    runs = max(5, round(SECONDS_PER_TURN * 1e3 / trial["median_ms"]))
    turns = [{k: run(workload, threads, runs) for k, run in runners.items()} for _ in range(rounds)]
    # Other work on the machine only ever slows a turn, so each runtime keeps its best.
    return {
        runner: {key: min(turn[runner][key] for turn in turns) for key in figures}
        for runner, figures in turns[0].items()
    }


def measure(
    runners: dict[str, Runner], workload: Path, threads: int, options: argparse.Namespace
) -> tuple[float, float]:
    """Prints a table, and gives the quickest peer's times to run and to start, over ours."""
    ours, rows = next(iter(runners)), time_in_turns(runners, workload, threads, options.rounds)
    title = f"{workload.name}, {threads} thread{'s' * (threads > 1)}"
    print(
        f"\n{title:32}{'ms':>9}{'ratio':>7}{'load ms':>9}{'first ms':>9}{'peak MB':>9}",
        "  load with a packed cache",
    )
    for runner, row in rows.items():
        print(
            f"  {runner:30}{row['median_ms']:9.2f}{row['median_ms'] / rows[ours]['median_ms']:7.2f}"
            f"{row['load_ms']:9.0f}{row['first_ms']:9.1f}{row['peak_rss_mb']:9.0f}",
            f"{row['cached_ms']:8.1f}" if "cached_ms" in row else "",
            flush=True,
        )
    peers = [rows[p] for p in PEERS if p in rows and (p != ROUNDING or options.precision == "f16")]
    starting = [rows[p] for p in ("onnxruntime", "openvino") if p in rows] or peers
    return (
        min(row["median_ms"] for row in peers) / rows[ours]["median_ms"],
        min(row["load_ms"] + row["first_ms"] for row in starting)
        / (rows[ours]["load_ms"] + rows[ours]["first_ms"]),
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("names", nargs="*", default=NAMES, help="of models.py or more_models.py")
    parser.add_argument("--backends", action="append", help="as model-compile's; may be repeated")
    parser.add_argument("--peers", nargs="+", default=PEERS, choices=PEERS)
    parser.add_argument("--precision", default="f32", choices=["f32", "f16"])
    parser.add_argument("--threads", nargs="+", default=[1, 2], type=int)
    parser.add_argument("--rounds", default=3, type=int, help="turns that each runtime takes")
    options = parser.parse_args()

    cpu = Path("/proc/cpuinfo").read_text()
    print(
        *re.findall(r"model name\s*: (.*)", cpu)[:1], *sorted(set(re.findall("avx2|avx512f", cpu)))
    )
    speedups: dict[int, list[tuple[float, float]]] = {threads: [] for threads in options.threads}
    for name in options.names:
        print()
        runners = prepare(name, options, options.precision)
        for workload in workloads(name):
            for threads, ratios in speedups.items():
                ratios.append(measure(runners, workload, threads, options))
    for index, title in enumerate(["Speed", "Speed of loading and the first run"]):
        print(f"\n{title} against the quickest peer on each workload")
        for threads, pairs in speedups.items():
            column = [pair[index] for pair in pairs]
            mean = statistics.geometric_mean(column)
            print(f"  threads={threads}: geometric mean {mean:.2f}, least {min(column):.2f}")


if __name__ == "__main__":
    main()
