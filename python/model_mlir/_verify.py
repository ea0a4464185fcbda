"""Compares a program with the framework that its model came from."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ._program import Array, Method, Program
from ._runtime import Error

TOLERANCE, NARROW_TOLERANCE, QUANTIZED_TOLERANCE = 1e-4, 3e-2, 0.2


def describe_difference(ours: Array, theirs: Array, tolerance: float) -> str | None:
    if ours.shape != theirs.shape:
        return f"has the shape {ours.shape}, and not {theirs.shape}"
    if theirs.dtype.kind not in "fc":
        return None if (ours == theirs).all() else f"differs in {(ours != theirs).sum()} elements"
    largest = float(np.abs(theirs[np.isfinite(theirs)]).max(initial=0))
    agrees = np.isclose(ours, theirs, rtol=0, atol=tolerance * largest, equal_nan=True)
    if agrees.all():
        return None
    worst = np.abs(ours[~agrees].astype(np.complex128) - theirs[~agrees]).max()
    return f"differs by {worst:.3g}, where the largest magnitude is {largest:.3g}"


def run_onnx(path: Path, method: Method, inputs: list[Any]) -> list[Array]:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    feed = {
        port.name: value if isinstance(value, np.ndarray) else np.from_dlpack(value)
        for port, value in zip(method.inputs, inputs, strict=True)
        if value is not None
    }
    return session.run(None, feed)


def compare(
    program: Program,
    model: Any,
    source: Path,
    examples: Any,
    tolerance: float | None,
    is_quantized: bool,
) -> None:
    """Runs each method from the initial state, and leaves the program in it."""
    if source.suffix.lower() in (".mlir", ".mlirbc"):
        raise Error("IR has no framework to compare with; use model-compile --verify")
    if len(program.methods) == 1:
        examples = {program.method().name: examples}
    elif not isinstance(examples, Mapping):
        raise Error("with several methods, verify must map each one's name to its inputs")
    for name, example in examples.items():
        method = program.method(name)
        if source.suffix.lower() == ".pt2":
            from . import _torch

            exported = _torch.find_method(model, name)
            inputs = method.arrange(_torch.flatten_inputs(exported, example))
            oracle, is_narrow = "PyTorch", _torch.computes_in_16_bits(exported)
            outputs, expected = program.run(inputs, name), _torch.run(exported, inputs)
        else:
            inputs = method.arrange(example)
            oracle = "ONNX Runtime"
            is_narrow = any(port.dtype.endswith("float16") for port in method.outputs)
            outputs, expected = program.run(inputs, name), run_onnx(source, method, inputs)
        program.reset()
        usual = (
            QUANTIZED_TOLERANCE if is_quantized else NARROW_TOLERANCE if is_narrow else TOLERANCE
        )
        allowed = usual if tolerance is None else tolerance
        # The inputs that a graph writes may follow its own outputs.
        for port, ours, theirs in zip(method.outputs, outputs, expected, strict=False):
            if problem := describe_difference(ours, theirs, allowed):
                raise Error(
                    f"compared with {oracle}, output '{port.name}' of {name} {problem} and the "
                    f"tolerance {allowed:g}; model-compile --verify finds the operator"
                )
