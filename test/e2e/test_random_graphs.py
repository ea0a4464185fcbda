"""Seeded random graphs against ONNX Runtime. MODEL_MLIR_GRAPHS sets how many."""

import os

import numpy as np
import pytest
from harness import BACKENDS, Graph, Program, assert_close, oracle, tool
from onnxruntime.capi import onnxruntime_pybind11_state as ort_errors

GRAPHS = int(os.environ.get("MODEL_MLIR_GRAPHS", 150))
REFUSALS = (ort_errors.Fail, ort_errors.InvalidArgument, ort_errors.RuntimeException)


class Generator:
    """Grows a graph from tensors whose dimensions are numbers, or names for equal dynamic sizes."""

    def __init__(self, seed):
        self.g = Graph(seed=seed)
        self.random, self.names = self.g.random, 0
        shapes = [["A", 4, "B", 6], ["A", "B", 6], ["B", 6], [4, 1, 6], ["A", 17, 9, "C"]]
        self.values = [(self.g.input(f"x{i}", shape), shape) for i, shape in enumerate(shapes)]
        steps = [getattr(self, name) for name in dir(self) if name.startswith("step_")]
        while len(self.values) < len(shapes) + 12:
            x, shape = self.pick(self.values[-4:] if self.chance() else self.values)
            if made := self.pick(steps)(x, list(shape)):
                self.values.append(made)
        results = [name for name, _ in self.values[len(shapes) :]]
        outputs = {results[-1], self.pick(results), self.pick(results), self.size(results[-2], 1)}
        self.model = self.g.model(*sorted(outputs))

    def pick(self, items):
        return items[self.random.integers(len(items))]

    def chance(self):
        return self.random.random() < 0.5

    def number(self, low, high):
        return int(self.random.integers(low, high + 1))

    def fresh(self):
        self.names += 1
        return f"d{self.names}"

    def size(self, x, depth):
        """An integer computed from dimensions, as a list of one."""
        if depth == 0:
            return self.g.Gather(self.g.Shape(x), [self.pick([0, -1])])
        left = self.size(x, depth - 1)
        if self.chance():
            return getattr(self.g, self.pick(["Div", "Mod"]))(left, [self.pick([-3, 2, 3])])
        right = (
            self.size(self.pick(self.values)[0], depth - 1)
            if self.chance()
            else [self.number(-3, 3)]
        )
        return getattr(self.g, self.pick(["Add", "Sub", "Mul", "Min", "Max"]))(left, right)

    def step_unary(self, x, shape):
        names = [
            "Relu",
            "Tanh",
            "Sigmoid",
            "Neg",
            "Abs",
            "Sin",
            "HardSwish",
            "LeakyRelu",
            "Elu",
            "Softmax",
        ]
        return getattr(self.g, self.pick(names))(x), shape

    def step_binary(self, x, shape):
        fits = [
            y
            for y, other in self.values
            if len(other) <= len(shape)
            and all(b in (1, a) for a, b in zip(shape[::-1], other[::-1], strict=False))
        ]
        sizes = [
            d if isinstance(d, int) and self.chance() else 1
            for d in shape[self.number(0, len(shape)) :]
        ]
        operands = [x, self.pick(fits) if self.chance() else self.g.weight(*sizes)][
            :: self.pick([1, -1])
        ]
        return getattr(self.g, self.pick(["Add", "Add", "Sub", "Mul", "Max"]))(*operands), shape

    def step_linear(self, x, shape):
        if isinstance(shape[-1], int):
            columns = self.pick([1, 6, 19])
            y = self.g.MatMul(x, self.g.weight(shape[-1], columns))
            return self.g.Add(y, self.g.weight(columns)) if self.chance() else y, [
                *shape[:-1],
                columns,
            ]

    def step_conv(self, x, shape):
        if len(shape) in (3, 4) and isinstance(shape[1], int):
            count, kernel, stride = len(shape) - 2, self.pick([1, 3, 3]), self.pick([1, 1, 2])
            groups = self.pick([1, shape[1]])
            out = groups * self.number(1, 2) if groups > 1 else self.pick([4, 17])
            w = self.g.weight(out, shape[1] // groups, *[kernel] * count)
            padding = self.pick([{"pads": [kernel // 2] * 2 * count}, {"auto_pad": "SAME_UPPER"}])
            y = self.g.Conv(
                x, w, self.g.weight(out), group=groups, strides=[stride] * count, **padding
            )
            return y, [shape[0], out, *(d if stride == 1 else self.fresh() for d in shape[2:])]

    def step_pool(self, x, shape):
        if len(shape) in (3, 4):
            count, pool = len(shape) - 2, self.pick([self.g.MaxPool, self.g.AveragePool])
            # ONNX Runtime gives an empty axis one window, where ONNX's formula gives none.
            x = self.g.Pad(x, [0] * (len(shape) + 2) + [1] * count)
            y = pool(
                x,
                kernel_shape=[3] * count,
                pads=[1] * 2 * count,
                strides=[self.number(1, 2)] * count,
                ceil_mode=self.chance(),
            )
            return y, [*shape[:2], *(self.fresh() for _ in range(count))]

    def step_transpose(self, x, shape):
        perm = self.random.permutation(len(shape)).tolist()
        return self.g.Transpose(x, perm=perm), [shape[axis] for axis in perm]

    def step_reduce(self, x, shape):
        axis, keep = self.number(0, len(shape) - 1), len(shape) == 1 or self.chance()
        # ONNX Runtime's mean of nothing is 0 and not NaN, so only static axes get one.
        if isinstance(shape[axis], int) and self.chance():
            y = self.g.ReduceMean(x, axes=[axis], keepdims=keep)
        else:
            y = self.g.ReduceSum(x, [axis], keepdims=keep)
        return y, shape[:axis] + [1] * keep + shape[axis + 1 :]

    def step_concat(self, x, shape):
        axis = self.number(0, len(shape) - 1)
        shape[axis] = 2 * shape[axis] if isinstance(shape[axis], int) else self.fresh()
        return self.g.Concat(x, self.g.Cos(x), axis=axis), shape

    def step_slice(self, x, shape):
        axis, step = self.number(0, len(shape) - 1), self.pick([1, 1, 2, -1])
        start, end = (
            self.pick([[0], [-2], self.size(x, 1)]),
            self.pick([[2**40], [-(2**40)], self.size(x, 2)]),
        )
        shape[axis] = self.fresh()
        return self.g.Slice(x, start, end, [axis], [step]), shape

    def step_pad(self, x, shape):
        pads = self.g.Concat([0] * (2 * len(shape) - 1), self.g.Max(self.size(x, 2), [0]), axis=0)
        return self.g.Pad(x, self.g.Min(pads, [3])), [*shape[:-1], self.fresh()]

    def step_merge(self, x, shape):
        if len(shape) > 1:
            dims = self.g.Shape(x)
            merged = self.pick([[-1], self.g.ReduceProd(self.g.Slice(dims, [-2], [9]))])
            y = self.g.Reshape(x, self.g.Concat(self.g.Slice(dims, [0], [-2]), merged, axis=0))
            return y, [*shape[:-2], self.fresh()]

    def step_round_trip(self, x, shape):
        return self.g.Reshape(
            self.g.Flatten(x, axis=self.number(0, len(shape))), self.g.Shape(x), allowzero=1
        ), shape

    def step_expand(self, x, shape):
        if len(shape) < 5:
            count = self.g.Min(self.g.Abs(self.size(x, 1)), [3])
            return self.g.Expand(x, self.g.Concat(count, [1] * len(shape), axis=0)), [
                self.fresh(),
                *shape,
            ]


@pytest.mark.parametrize("seed", range(GRAPHS))
def test_random_graph(seed, tmp_path):
    generator = Generator(seed)
    cases = []
    for sizes in [(2, 5, 11), (1, 1, 1), (0, 3, 2), (3, 0, 4)]:
        inputs = generator.g.feed(**dict(zip("ABC", sizes, strict=True)))
        try:
            cases.append((inputs, oracle(generator.model, inputs)))
        except REFUSALS:
            continue  # The graph is not valid for these sizes.
    for backends in BACKENDS:
        try:
            program = Program(generator.model, tmp_path, backends=backends)
        except Exception as error:
            assert not cases, error
            return
        for inputs, expected in cases:
            assert_close(program.run(inputs), expected)
    imported = tool("model-translate", "--import-onnx", tmp_path / "model.onnx")
    for ir in (imported, tool("model-opt", "--fold-shapes", input=imported)):
        tool("model-translate", "--emit-program", "-o", program.path, input=ir)
        for inputs, expected in cases:
            assert_close(program.run(inputs), expected)


def test_most_graphs_are_valid():
    valid = 0
    for seed in range(30):
        generator = Generator(seed)
        try:
            outputs = oracle(generator.model, generator.g.feed(A=2, B=5, C=11))
            valid += any(np.size(output) > 1 for output in outputs)
        except REFUSALS:
            continue
    assert valid >= 15
