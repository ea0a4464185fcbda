"""Searches for the tuning under which a Vulkan device runs some workloads soonest."""

import statistics
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

Tuning = dict[str, int]
# Takes a value of model-run's --tuning and a number of runs, and gives milliseconds.
Timer = Callable[[str, int], float]

# Each group of settings, and the values to try for it.
CHOICES: dict[str, list[tuple[int, ...]]] = {
    "large-rows large-columns": [(0, 0), (32, 64), (64, 64), (128, 64), (64, 128)],
    "small-rows small-columns": [(0, 0), (32, 32), (32, 64), (64, 32)],
    "depth narrow-depth": [(16, 32), (32, 64), (64, 128)],
    "groups": [(32,), (128,), (256,), (512,), (1024,)],
    "most-parts part-inputs": [(1, 128), (4, 256), (16, 128), (16, 256), (32, 64)],
    "least-inputs": [(0,), (64,), (256,)],
    "invocations": [(8192,), (65536,), (262144,)],
    "row-team": [(8,), (16,), (32,), (64,), (128,)],
    "queries": [(0,), (16,), (32,), (64,)],
    "depthwise-pixels": [(1,), (2,), (4,)],
    "subgroups": [(0,), (1,)],
    "dots": [(0,), (1,)],
    "matrices": [(0,), (1,)],
}
SECONDS_PER_TRIAL = 0.05
# A smaller gain is taken for noise.
LEAST_GAIN = 1.01


def text_of(tuning: Tuning) -> str:
    return ",".join(f"{name}={value}" for name, value in tuning.items())


def search(timers: dict[str, Timer], start: str, only: list[str]) -> str:
    """Changes one group at a time, and keeps a change that lowers the geometric mean."""
    best = {name: int(value) for name, value in (item.split("=") for item in start.split(","))}

    def trial(change: Tuning) -> float:
        tuning = text_of(best | change)
        # The first runs compile the pipelines, which takes far longer than the timed ones.
        with ThreadPoolExecutor() as pool:
            guesses = list(pool.map(lambda timer: timer(tuning, 1), timers.values()))
        times = [
            timer(tuning, max(10, round(SECONDS_PER_TRIAL * 1e3 / guess)))
            for timer, guess in zip(timers.values(), guesses, strict=True)
        ]
        mean = statistics.geometric_mean(times)
        print(*(f"{ms:7.3f}" for ms in [*times, mean]), text_of(change), flush=True)
        return mean

    print(f"Milliseconds of {', '.join(timers)}, and their geometric mean")
    least = trial({})
    for group, choices in CHOICES.items():
        if only and not set(only) & set(group.split()):
            continue
        changes = [dict(zip(group.split(), values, strict=True)) for values in choices]
        for change in [change for change in changes if best | change != best]:
            if (mean := trial(change)) * LEAST_GAIN < least:
                best, least = best | change, mean
    return text_of(best)
