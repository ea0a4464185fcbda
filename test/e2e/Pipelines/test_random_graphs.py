"""Seeded random graphs against ONNX Runtime, on every back end and as .pte files.

MODEL_MLIR_GRAPHS sets how many. Starting a tool takes longer than compiling a graph, so the graphs
of a batch share one model. If that fails, each is tried alone.
"""

import os
import re

import model_mlir
import numpy as np
import onnx
import onnxruntime
import pytest
from graph_generator import Generator
from harness import BACKENDS, Graph, Program, assert_close, oracle, tool
from onnxruntime.capi import onnxruntime_pybind11_state as ort_errors
from pte_harness import Pte

GRAPHS = int(os.environ.get("MODEL_MLIR_GRAPHS", 200))
BATCH = 25
# These kinds of target bound the sizes, and fix those of every fourth graph.
BOUNDED = ("bounded", "pte")
REFUSALS = (ort_errors.Fail, ort_errors.InvalidArgument, ort_errors.RuntimeException)
RESHAPE_ASSUMPTION = r"the program assumes (.* ne 0,|.*select\(.* eq 0, .*\) eq )"
SIZES = [(2, 5, 11), (1, 1, 1), (0, 3, 2), (3, 0, 4)]


class Case:
    """A graph, with inputs and ONNX Runtime's outputs for those of SIZES that it is valid for."""

    def __init__(self, seed):
        self.seed, self.generator = seed, Generator(seed, prefix=f"g{seed}.")
        self.is_static = seed % 4 == 0
        self.runs, self.without_empties = {}, {}
        g, outputs = self.generator.g, self.generator.outputs
        inner = [node.output[0] for node in g.nodes if node.output[0] not in outputs]
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.log_severity_level, options.intra_op_num_threads = 4, 1
        try:
            session = onnxruntime.InferenceSession(
                g.model(*outputs, *inner).SerializeToString(), options
            )
        except REFUSALS:
            return
        for sizes in SIZES:
            inputs = self.generator.feed(sizes)
            try:
                values = session.run(None, inputs)
            except REFUSALS:
                continue
            self.runs[sizes] = inputs, values[: len(outputs)]
            if 0 not in sizes and all(value.size for value in values):
                self.without_empties[sizes] = self.runs[sizes]

    def dims(self):
        symbols = self.generator.symbols
        if self.is_static:
            return [f"--dim={name}={size}" for name, size in zip(symbols, SIZES[0], strict=True)]
        most = np.max(SIZES, axis=0)
        return [f"--dim={name}=0:{size}" for name, size in zip(symbols, most, strict=True)]

    def runs_on(self, target):
        """ExecuTorch's XNNPACK delegate takes no empty tensors."""
        return self.without_empties if target == "pte:xnnpack" else self.runs

    def at(self, sizes, target):
        """The run at these sizes if there is one, and otherwise the first."""
        runs, is_fixed = self.runs_on(target), self.is_static and target.startswith(BOUNDED)
        return runs[sizes if sizes in runs and not is_fixed else SIZES[0]]


def test_pooling_follows_its_channels(tmp_path):
    """XNNPACK alone would not notice, since the height and the width stay the same."""
    g, window = Graph(), {"kernel_shape": [3, 3], "pads": [1] * 4}
    x = g.input("x", [1, "C", 5, 4])
    model = g.model(g.MaxPool(x, **window), g.AveragePool(x, **window))
    program = model_mlir.load(Program(model, tmp_path, backends="xnnpack").path)
    pte = Pte(model, tmp_path, "--dim=C=1:40")
    for feed in (g.feed(C=9), g.feed(C=2), g.feed(C=40)):
        assert_close(program.run(feed), oracle(model, feed))
        assert_close(pte.run(feed), oracle(model, feed))


def test_pte_pools_no_channels(tmp_path):
    g, window = Graph(), {"kernel_shape": [3, 3], "pads": [1] * 4}
    x = g.input("x", [2, "C", 5, 4])
    model = g.model(g.MaxPool(x, **window), g.AveragePool(x, **window))
    pte = Pte(model, tmp_path, "--dim=C=0:3", "--backends=none")
    assert [y.shape for y in pte.run(g.feed(C=0))] == [(2, 0, 5, 4)] * 2
    feed = g.feed(C=3)
    assert_close(pte.run(feed), oracle(model, feed))


def test_a_reshape_beside_attention_may_copy_an_empty_axis(tmp_path):
    g = Graph()
    x, q = g.input("x", ["A", "B", "C"]), g.input("q", [1, 3, 3])
    dims = g.Shape(x)
    target = g.Concat(g.Slice(dims, [0], [1]), g.ReduceProd(g.Slice(dims, [1], [3])), axis=0)
    model = g.model(g.Reshape(x, target), g.MatMul(g.Softmax(g.MatMul(q, q)), q))
    program = model_mlir.load(Program(model, tmp_path).path)
    for feed in (g.feed(A=2, B=0, C=3), g.feed(A=2, B=4, C=3)):
        assert_close(program.run(feed), oracle(model, feed))


def valid_cases(seeds):
    return [case for case in map(Case, seeds) if SIZES[0] in case.runs]


def write_model(cases, path):
    whole = Graph()
    for g in (case.generator.g for case in cases):
        whole.nodes += g.nodes
        whole.inputs += g.inputs
        whole.initializers += g.initializers
    onnx.save(whole.model(*(name for case in cases for name in case.generator.outputs)), path)


def compile_for(target, cases, folder):
    """Gives a function that runs the graphs."""
    model, path = folder / "model.onnx", folder / "model.mprog"
    kind, _, backends = target.partition(":")
    write_model(cases, model)
    flags = [f"--backends={backends}"]
    flags += [flag for case in cases for flag in case.dims() if kind in BOUNDED]
    if kind == "pte":
        return Pte(model, folder, *flags).run
    if kind == "imported":
        imported = tool("model-translate", "--import-onnx", model)
        tool("model-translate", "--emit-program", "-o", path, input=imported)
    else:
        tool("model-compile", model, "-o", path, *flags)
    return model_mlir.load(path, threads=1).run


def compare(target, cases, folder):
    if not (cases := [case for case in cases if SIZES[0] in case.runs_on(target)]):
        return
    run = compile_for(target, cases, folder)
    for sizes in SIZES:
        runs = [case.at(sizes, target) for case in cases]
        try:
            outputs = run({name: array for feed, _ in runs for name, array in feed.items()})
        except model_mlir.Error as error:
            # docs/using.md states this difference.
            if 0 in sizes and re.search(RESHAPE_ASSUMPTION, str(error)):
                continue
            raise
        assert_close(outputs, [array for _, expected in runs for array in expected])


TARGETS = [f"free:{backends}" for backends in BACKENDS]
TARGETS += ["bounded:native,xnnpack", "imported", "pte:xnnpack", "pte:none"]


@pytest.mark.parametrize("first", range(0, GRAPHS, BATCH))
def test_random_graphs(first, tmp_path):
    cases = valid_cases(range(first, first + BATCH))
    assert len(cases) > BATCH / 2
    failures = []
    # Most of Vulkan's time goes into compiling shaders, so it gets one batch in ten.
    for target in TARGETS + ["bounded:vulkan"] * (first // BATCH % 10 == 0):
        try:
            compare(target, cases, tmp_path)
        except Exception as together:
            before = len(failures)
            for case in cases:
                try:
                    compare(target, [case], tmp_path)
                except Exception as error:
                    failures.append(f"seed {case.seed} on {target}: {error}")
            if len(failures) == before:
                failures.append(f"the batch on {target}: {together}")
    assert not failures, "\n".join(failures)


@pytest.mark.parametrize("seed", [3089, 18141])
def test_pte_sizes_from_quotients(seed, tmp_path):
    """One has a negative divisor, and the other a divisor of 0 in a branch that is not taken."""
    compare("pte:none", [Case(seed)], tmp_path)
