#!/usr/bin/env python3
"""Measures the benchmark models as torch.export gives them, beside their ONNX import.

torch_models.py [NAME...]
"""

import json
import os
import statistics
import sys
import time
from typing import Any

import models
import torch
from runners import MODELS

ROUNDS = 15


def export(model: models.Model) -> Any:
    from torch.export._patches import register_lstm_while_loop_decomposition

    example, shapes = next(iter(model.workloads.values())), torch.export.ShapesCollection()
    for name, axes in model.dynamic.items():
        shapes[example[name]] = dict.fromkeys(axes, torch.export.Dim.AUTO)
    # An earlier export would leave the decomposition that fixes an LSTM's length.
    torch.ops.aten.lstm.input._dispatch_cache.clear()
    with torch.no_grad(), register_lstm_while_loop_decomposition():
        return torch.export.export(model.module, tuple(example.values()), dynamic_shapes=shapes)


def cpu_seconds() -> float:
    """With those of the processes that have been waited for."""
    return sum(os.times()[:4])


def measure(name: str) -> None:
    import model_mlir

    model = models.build(models.MODELS[name])
    if not (MODELS / f"{name}.onnx").exists():
        models.write(model, name, MODELS)
    exported, start = export(model), cpu_seconds()
    ours = model_mlir.compile(exported)
    seconds = cpu_seconds() - start
    lowered = MODELS / f"{name}.pte.json"
    theirs = f"{json.loads(lowered.read_text())['compile_s']:.0f}" if lowered.exists() else ""
    programs = [ours, model_mlir.compile(MODELS / f"{name}.onnx")]
    for workload, tensors in model.workloads.items():
        inputs = [tensor.numpy() for tensor in tensors.values()]
        times: list[list[float]] = [[], []]
        for _ in range(ROUNDS):
            for program, samples in zip(programs, times, strict=True):
                for _ in range(3):
                    start = time.perf_counter()
                    program.run(inputs)
                samples.append(1000 * (time.perf_counter() - start))
        pt2, onnx = map(statistics.median, times)
        row = f"{seconds:.2f} | {theirs} | {pt2:.2f} | {onnx:.2f} | {pt2 / onnx:.2f}"
        print(f"| {name}.{workload} | {row} |", flush=True)


if __name__ == "__main__":
    print("| Workload | Compiling, s | ExecuTorch's, s | torch.export, ms | ONNX, ms | Ratio |")
    print("|---|---|---|---|---|---|")
    for name in sys.argv[1:] or models.MODELS:
        measure(name)
