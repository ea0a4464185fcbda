"""Drives the tools as a user would, and builds ONNX graphs to give them."""

import json
import os
import shlex
import struct
import subprocess
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("MODEL_MLIR_BUILD", ROOT / "build"))
BACKENDS = ["native,xnnpack", "xnnpack", "none"]
# A command that stands in for model-run, such as an emulator with another processor's build.
RUNNER = shlex.split(os.environ.get("MODEL_MLIR_RUNNER", ""))


class ToolError(Exception):
    """A tool refused its input: it exited 1 with a message. Any other failure is an assertion."""


def tool(name, *arguments, **options):
    start = RUNNER if RUNNER and name == "model-run" else [BUILD / "bin" / name]
    command = [*start, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", **options)
    if done.returncode == 1 and done.stderr:
        raise ToolError(done.stderr)
    assert done.returncode == 0, f"{name} ended with {done.returncode}: {done.stderr[-3000:]}"
    return done.stdout


class Program:
    """A model, or the path of one, compiled into a folder."""

    def __init__(self, model, folder, *flags, backends=None):
        self.folder = Path(folder)
        self.path = self.folder / "model.mprog"
        if isinstance(model, onnx.ModelProto):
            onnx.save(model, self.folder / "model.onnx")
            model = self.folder / "model.onnx"
        flags = [*flags, *([f"--backends={backends}"] if backends else [])]
        tool("model-compile", model, "-o", self.path, f"--report={self.folder}/report.json", *flags)
        self.report = json.loads((self.folder / "report.json").read_text())

    @classmethod
    def existing(cls, path, folder):
        """A file that is compiled already. It has no report."""
        program = cls.__new__(cls)
        program.path, program.folder = Path(path), Path(folder)
        return program

    def input_flags(self, inputs):
        for index, (name, array) in enumerate(inputs.items()):
            np.save(self.folder / f"input{index}.npy", array)
            yield f"--input={name}={self.folder}/input{index}.npy"

    def run(self, inputs, *flags):
        outputs = self.folder / "outputs"
        for stale in outputs.glob("*.npy"):
            stale.unlink()
        tool("model-run", self.path, "--output-dir", outputs, *self.input_flags(inputs), *flags)
        return [np.load(outputs / f"{i}.npy") for i in range(len(list(outputs.iterdir())))]

    def count(self, operator, delegated_only=False):
        name = f"model.{operator}"
        inside = sum(region["operators"].get(name, 0) for region in self.report["regions"])
        outside = sum(entry["operator"] == name for entry in self.report["not_delegated"])
        return inside if delegated_only else inside + outside


def oracle(model, inputs):
    """ONNX Runtime's outputs for the graph as it is written."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 4
    options.intra_op_num_threads = 1
    source = model.SerializeToString() if isinstance(model, onnx.ModelProto) else str(model)
    return onnxruntime.InferenceSession(source, options).run(None, inputs)


def assert_close(actual, expected, tolerance=1e-4):
    """Floats agree within a share of each output's largest magnitude, and all else exactly."""
    assert len(actual) == len(expected)
    for ours, theirs in zip(actual, expected, strict=True):
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
        if theirs.dtype.kind == "f":
            largest = np.abs(theirs[np.isfinite(theirs)]).max(initial=0)
            np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance * largest)
        else:
            np.testing.assert_array_equal(ours, theirs)


def check(model, folder, *feeds, flags=(), backends=BACKENDS, tolerance=1e-4):
    """Compares each back end with ONNX Runtime, and gives the programs by back end."""
    expected = [oracle(model, inputs) for inputs in feeds]
    programs = {}
    for backend in backends:
        (Path(folder) / backend).mkdir(exist_ok=True)
        program = Program(model, Path(folder) / backend, *flags, backends=backend)
        for inputs, outputs in zip(feeds, expected, strict=True):
            assert_close(program.run(inputs, "--threads=2"), outputs, tolerance)
        programs[backend] = program
    return programs


class Graph:
    """Builds a model: `g.Add(x, 1.0)` adds a node. Arrays and numbers become initializers."""

    def __init__(self, opset=17, seed=0, prefix=""):
        self.opset, self.prefix, self.random = opset, prefix, np.random.default_rng(seed)
        self.nodes, self.inputs, self.initializers = [], [], []

    def floats(self, *shape):
        return self.random.standard_normal(shape).astype(np.float32)

    def input(self, name, shape, dtype=np.float32):
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self.inputs.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def constant(self, value):
        array = np.asarray(value)
        if array.dtype == np.float64 and not isinstance(value, np.ndarray):
            array = array.astype(np.float32)
        name = f"{self.prefix}c{len(self.initializers)}"
        self.initializers.append(numpy_helper.from_array(array, name))
        return name

    def weight(self, *shape):
        return self.constant(self.floats(*shape) / np.float32(max(shape, default=1) ** 0.5))

    def __getattr__(self, op):
        def add(*inputs, outputs=1, **attributes):
            name = f"{self.prefix}{op}_{len(self.nodes)}"
            names = [x if isinstance(x, str) else self.constant(x) for x in inputs]
            results = [f"{name}:{i}" for i in range(outputs)]
            self.nodes.append(helper.make_node(op, names, results, name, **attributes))
            return results[0] if outputs == 1 else results

        return add

    def graph(self, *outputs):
        results = [helper.make_empty_tensor_value_info(name) for name in outputs]
        return helper.make_graph(self.nodes, "test", self.inputs, results, self.initializers)

    def model(self, *outputs):
        opsets = [helper.make_opsetid("", self.opset), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(self.graph(*outputs), opset_imports=opsets, ir_version=10)

    def feed(self, **sizes):
        """Random inputs, with these sizes for the symbols."""
        inputs = {}
        for info in self.inputs:
            tensor = info.type.tensor_type
            shape = [sizes[d.dim_param] if d.dim_param else d.dim_value for d in tensor.shape.dim]
            dtype = helper.tensor_dtype_to_np_dtype(tensor.elem_type)
            values = self.floats(*shape) if dtype.kind == "f" else self.random.integers(0, 2, shape)
            inputs[info.name] = np.asarray(values).astype(dtype)
        return inputs


def without_checksums(program):
    """A program's bytes, with the trailer that release 0.1 wrote."""
    trailer = sum(struct.unpack_from("<QQ", program, 16))
    return program[: trailer + 8] + bytes(56)
