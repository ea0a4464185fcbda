"""Measures model-mlir beside ONNX Runtime where the threads outnumber the cores.

The figures are means, since a median hides the stalls.
"""

import argparse
import contextlib
import os
import statistics
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from bench import NAMES, Runner, prepare, workloads

CORES = len(os.sched_getaffinity(0))
SECONDS_PER_TURN = 1.0


@dataclass(frozen=True)
class Setting:
    busy: int = 0
    threads: int = CORES
    copies: int = 1


SETTINGS = {
    "idle": Setting(),
    "1 busy process": Setting(busy=1),
    f"{CORES} busy processes": Setting(busy=CORES),
    f"{3 * CORES} busy processes": Setting(busy=3 * CORES),
    f"{4 * CORES} threads": Setting(threads=4 * CORES),
    "2 programs at once": Setting(copies=2),
}


@contextlib.contextmanager
def busy_processes(count: int) -> Iterator[None]:
    spinners = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(count)]
    try:
        yield
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


def mean_ms(run: Runner, workload: Path, setting: Setting, runs: int) -> float:
    with ThreadPoolExecutor(setting.copies) as pool:
        turns = [pool.submit(run, workload, setting.threads, runs) for _ in range(setting.copies)]
    return statistics.mean(turn.result()["mean_ms"] for turn in turns)


def measure(runners: dict[str, Runner], workload: Path, rounds: int) -> float:
    """Prints a table, and gives the least ratio of ONNX Runtime's time to that of our first row."""
    ours, ratios = next(iter(runners)), []
    runs = max(5, round(SECONDS_PER_TURN * 1e3 / runners[ours](workload, CORES, 3)["median_ms"]))
    print(f"\n{workload.name:24}", *(f"{name:>26}" for name in runners))
    for title, setting in SETTINGS.items():
        with busy_processes(setting.busy):
            turns = [
                {name: mean_ms(run, workload, setting, runs) for name, run in runners.items()}
                for _ in range(rounds)
            ]
        means = {name: statistics.mean(turn[name] for turn in turns) for name in runners}
        print(f"  {title:22}", *(f"{ms:23.2f} ms" for ms in means.values()), flush=True)
        ratios.append(means["onnxruntime"] / means[ours])
    return min(ratios)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench contended", description=__doc__)
    parser.add_argument("names", nargs="*", default=NAMES, help="of models.py or more_models.py")
    parser.add_argument("--backends", action="append", help="as model-compile's; may be repeated")
    parser.add_argument("--rounds", default=2, type=int, help="turns that each runtime takes")
    parser.set_defaults(peers=["onnxruntime"])
    options = parser.parse_args()
    options.backends = options.backends or ["native,xnnpack"]
    ratios: list[float] = []
    for name in options.names:
        runners = prepare(name, options)
        ratios += [measure(runners, workload, options.rounds) for workload in workloads(name)]
    print(f"\nThe least speed against ONNX Runtime is {min(ratios):.2f}")


if __name__ == "__main__":
    main()
