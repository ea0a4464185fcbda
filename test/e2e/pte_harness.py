"""Compiles .pte files, and runs them on the runtime of ExecuTorch's wheel."""

import json
from pathlib import Path

import numpy as np
import onnx
import torch
from executorch.extension.pybindings import _C as runtime
from harness import assert_close, oracle, tool

BACKENDS = ["xnnpack", "none"]


class Pte:
    """A model, the path of one, or the text of IR, compiled into a folder and loaded."""

    def __init__(self, model, folder, *flags):
        folder = Path(folder)
        if isinstance(model, onnx.ModelProto):
            onnx.save(model, folder / "model.onnx")
            model = folder / "model.onnx"
        elif isinstance(model, str):
            (folder / "model.mlir").write_text(model)
            model = folder / "model.mlir"
        self.path = folder / "model.pte"
        tool("model-compile", model, "-o", self.path, f"--report={folder}/report.json", *flags)
        self.report = json.loads((folder / "report.json").read_text())
        self.size = self.path.stat().st_size
        self.program = load(self.path)
        self.methods = {}

    def method(self, name="forward"):
        if name not in self.methods:
            self.methods[name] = self.program.load_method(name)
        return self.methods[name]

    def run(self, inputs, method="forward"):
        """Takes arrays in the order of the model's inputs, or a dictionary in that order."""
        arrays = inputs.values() if isinstance(inputs, dict) else inputs
        outputs = self.method(method)([as_tensor(array) for array in arrays])
        return [output.numpy().copy() for output in outputs]

    def delegated(self, operator):
        return sum(r["operators"].get(f"model.{operator}", 0) for r in self.report["regions"])


def input_names(model):
    graph = (model if isinstance(model, onnx.ModelProto) else onnx.load(model)).graph
    return [value.name for value in graph.input]


def as_tensor(array):
    """The runtime insists on PyTorch's strides, which NumPy does not give an empty array."""
    tensor = torch.from_numpy(np.array(array))
    return torch.empty(tensor.shape, dtype=tensor.dtype).copy_(tensor)


def load(path):
    return runtime._load_program(
        str(path), program_verification=runtime.Verification.InternalConsistency
    )


def bounds(model, *feeds):
    """Flags that bound each named dimension by its greatest size in the feeds."""
    graph = (model if isinstance(model, onnx.ModelProto) else onnx.load(model)).graph
    most = {}
    for value in graph.input:
        for axis, dim in enumerate(value.type.tensor_type.shape.dim):
            if dim.dim_param:
                sizes = [feed[value.name].shape[axis] for feed in feeds]
                most[dim.dim_param] = max(most.get(dim.dim_param, 1), *sizes)
    return [f"--dim={name}=0:{size}" for name, size in most.items()]


def check(model, folder, *feeds, flags=(), backends=BACKENDS, tolerance=1e-4):
    """Compares each back end's one file with ONNX Runtime on every feed, and gives the first."""
    expected = [oracle(model, inputs) for inputs in feeds]
    feeds = [{name: feed[name] for name in input_names(model)} for feed in feeds]
    flags = [*bounds(model, *feeds), *flags]
    programs = []
    for backend in backends:
        (Path(folder) / backend).mkdir(exist_ok=True)
        programs.append(Pte(model, Path(folder) / backend, f"--backends={backend}", *flags))
        for inputs, outputs in zip(feeds, expected, strict=True):
            assert_close(programs[-1].run(inputs), outputs, tolerance)
    return programs[0]
