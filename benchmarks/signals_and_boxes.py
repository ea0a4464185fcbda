#!/usr/bin/env python3
"""Measures small models of complex numbers, Fourier transforms and boxes, beside ONNX Runtime.

signals_and_boxes.py [NAME...]
"""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import model_mlir
import numpy as np
import onnxruntime
import torch
from torch import fft, rand, randn
from torchvision import ops

ROUNDS, THREADS = 9, 2


class Model(torch.nn.Module):
    def __init__(self, function: Callable[..., Any], inputs: list[Any], *weights: Any) -> None:
        super().__init__()
        self.function, self.inputs = function, tuple(inputs)
        self.weights = torch.nn.ParameterList(weights).requires_grad_(False)

    def forward(self, *inputs: Any) -> Any:
        return self.function(*inputs, *self.weights)


def log_mel(x: Any, window: Any, mel: Any) -> Any:
    power = torch.stft(x, 400, 160, window=window, return_complex=True).abs() ** 2
    return (mel @ power).clamp(min=1e-10).log10()


def spectral_filter(x: Any, weight: Any) -> Any:
    return fft.irfft2(fft.rfft2(x) * torch.view_as_complex(weight))


def rotary(x: Any, table: Any) -> Any:
    pairs = torch.view_as_complex(x.reshape(*x.shape[:-1], -1, 2))
    return torch.view_as_real(pairs * torch.view_as_complex(table)).flatten(3)


def boxes(count: int) -> Any:
    corners = rand(count, 2) * 600
    return torch.cat([corners, corners + rand(count, 2) * 200], 1)


MODELS: dict[str, Callable[[], Model]] = {
    "log_mel": lambda: Model(log_mel, [randn(1, 480000)], torch.hann_window(400), rand(80, 201)),
    "rfft_1024": lambda: Model(lambda x: torch.view_as_real(fft.rfft(x)), [randn(512, 1024)]),
    "rfft_prime": lambda: Model(lambda x: torch.view_as_real(fft.rfft(x)), [randn(1, 100003)]),
    "fft2_filter": lambda: Model(spectral_filter, [randn(1, 64, 56, 56)], randn(64, 56, 29, 2)),
    "rotary": lambda: Model(rotary, [randn(1, 128, 32, 128)], randn(1, 128, 1, 64, 2)),
    "nms": lambda: Model(lambda x, scores: ops.nms(x, scores, 0.5), [boxes(3000), rand(3000)]),
    "roi_align": lambda: Model(
        lambda x, rois: ops.roi_align(x, rois, 7, 1 / 16, 2),
        [randn(1, 256, 50, 50), torch.cat([torch.zeros(300, 1), boxes(300)], 1)],
    ),
    "deform_conv": lambda: Model(
        lambda x, offsets, mask, weight: ops.deform_conv2d(
            x, offsets, weight, padding=1, mask=mask
        ),
        [randn(1, 128, 56, 56), randn(1, 18, 56, 56), rand(1, 9, 56, 56)],
        randn(128, 128, 3, 3),
    ),
}


def milliseconds(run: Callable[[], Any]) -> float:
    for _ in range(2):
        start = time.perf_counter()
        run()
    return 1000 * (time.perf_counter() - start)


def write(name: str, folder: Path) -> None:
    torch.manual_seed(0)
    model = MODELS[name]().eval()
    exported = torch.export.export(model, model.inputs)
    model_mlir.compile(exported).save(folder / f"{name}.mprog")
    torch.onnx.export(exported, f=folder / f"{name}.onnx", opset_version=20, verbose=False)
    np.savez(folder / f"{name}.npz", *(x.numpy() for x in model.inputs))


def measure(name: str, folder: Path) -> None:
    inputs = list(np.load(folder / f"{name}.npz").values())
    ours = model_mlir.load(folder / f"{name}.mprog", THREADS)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    # Its idle threads would otherwise keep spinning through our turn.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    theirs = onnxruntime.InferenceSession(folder / f"{name}.onnx", options)
    feed = {port.name: x for port, x in zip(theirs.get_inputs(), inputs, strict=True)}
    runs = [lambda: ours.run(inputs), lambda: theirs.run(None, feed)]
    times = [[milliseconds(run) for run in runs] for _ in range(ROUNDS)]
    a, b = map(statistics.median, zip(*times, strict=True))
    print(f"| {name} | {a:.2f} | {b:.2f} | {a / b:.2f} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        for chosen in sys.argv[1:] or MODELS:
            write(chosen, Path(temporary))
            measure(chosen, Path(temporary))
