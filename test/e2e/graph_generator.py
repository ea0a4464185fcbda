"""Makes a random ONNX graph from a seed."""

from harness import Graph
from onnx import TensorProto


class Generator:
    """Grows a graph from tensors whose dimensions are numbers, or names for equal dynamic sizes."""

    def __init__(self, seed, prefix=""):
        """The prefix goes before every name, so that several graphs can share a model."""
        self.g = Graph(seed=seed, prefix=prefix)
        self.random, self.names = self.g.random, 0
        self.symbols = a, b, c = [prefix + name for name in "ABC"]
        shapes = [[a, 4, b, 6], [a, b, 6], [b, 6], [4, 1, 6], [a, 17, 9, c]]
        self.values = [(self.g.input(f"{prefix}x{i}", s), s) for i, s in enumerate(shapes)]
        steps = [getattr(self, name) for name in dir(self) if name.startswith("step_")]
        # These twice, since most patterns are about them.
        steps += [self.step_unary, self.step_binary, self.step_linear, self.step_transpose]
        while len(self.values) < len(shapes) + 12:
            x, shape = self.pick(self.values[-4:] if self.chance() else self.values)
            if made := self.pick(steps)(x, list(shape)):
                self.values.append(made)
        results = [name for name, _ in self.values[len(shapes) :]]
        outputs = {results[-1], self.pick(results), self.pick(results), self.size(results[-2], 1)}
        self.outputs = sorted(outputs | {self.odd_output()})
        self.model = self.g.model(*self.outputs)

    def feed(self, sizes):
        return self.g.feed(**dict(zip(self.symbols, sizes, strict=True)))

    def odd_output(self):
        g, (x, _), given = self.g, self.pick(self.values), self.values[self.number(0, 4)][0]
        makers = [
            lambda: given,
            lambda: g.weight(2, 3),
            lambda: g.Identity(x),
            lambda: g.Shape(x),
            lambda: g.Size(x),
            lambda: g.ReduceSum(g.Abs(x), keepdims=0),
            lambda: g.Greater(given, 0.0),
            lambda: g.Cast(g.Mul(given, 4.0), to=TensorProto.INT32),
        ]
        return self.pick(makers)()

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

    def step_clip(self, x, shape):
        return self.g.Clip(x, self.pick([0.0, -0.5, ""]), self.pick([6.0, 0.5, ""])), shape

    def step_gate(self, x, shape):
        g = self.g
        if self.chance():
            return g.Mul(x, g.Sigmoid(x)), shape
        return g.Mul(g.Mul(x, g.Add(g.Erf(g.Div(x, 2**0.5)), 1.0)), 0.5), shape

    def step_where(self, x, shape):
        g = self.g
        if self.chance():
            # Both sides meet at 0, so rounding cannot change the result much.
            return g.Where(g.Less(x, 0.0), g.Mul(x, 0.5), g.Tanh(x)), shape
        columns = g.Range(0, g.Gather(g.Shape(x), -1), 1)
        return g.Where(g.Less(columns, self.size(x, 1)), x, -1.0), shape

    def step_norm(self, x, shape):
        g, kind = self.g, self.number(0, 2)
        if kind == 0 and len(shape) > 1 and isinstance(shape[1], int):
            scale, bias, mean, spread = (g.weight(shape[1]) for _ in range(4))
            return g.BatchNormalization(x, scale, bias, mean, g.Exp(spread)), shape
        if kind > 0 and isinstance(shape[-1], int):
            scale = g.weight(shape[-1])
            if kind == 1:
                return g.LayerNormalization(x, scale, g.weight(shape[-1]), epsilon=0.1), shape
            squares = g.ReduceMean(g.Pow(x, 2.0), axes=[-1])
            return g.Mul(g.Div(x, g.Sqrt(g.Add(squares, 0.1))), scale), shape

    def step_attention(self, x, shape):
        g, rank = self.g, len(shape)
        if rank > 1 and isinstance(shape[-1], int):
            keys = g.Transpose(g.Tanh(x), perm=[*range(rank - 2), rank - 1, rank - 2])
            scores = g.Mul(g.MatMul(g.Sigmoid(x), keys), 0.3)
            return g.MatMul(g.Softmax(scores), x), shape

    def step_gather(self, x, shape):
        axis = self.number(0, len(shape) - 1)
        if isinstance(shape[axis], int):
            sizes = self.pick([[3], [1], [], [2, 2]] if 1 < len(shape) < 5 else [[3], [1]])
            indices = self.random.integers(-shape[axis], shape[axis], sizes)
            return self.g.Gather(x, indices, axis=axis), shape[:axis] + sizes + shape[axis + 1 :]

    def step_split(self, x, shape):
        axis = self.number(0, len(shape) - 1)
        if isinstance(shape[axis], int) and shape[axis] % 2 == 0:
            shape[axis] //= 2
            first, second = self.g.Split(x, axis=axis, outputs=2)
            return self.g.Mul(first, self.g.Sigmoid(second)), shape

    def step_unsqueeze(self, x, shape):
        if 1 in shape and len(shape) > 1:
            axis = shape.index(1)
            return self.g.Squeeze(x, [axis]), shape[:axis] + shape[axis + 1 :]
        if len(shape) < 5:
            axis = self.number(0, len(shape))
            return self.g.Unsqueeze(x, [axis]), [*shape[:axis], 1, *shape[axis:]]

    def step_tile(self, x, shape):
        axis = self.number(0, len(shape) - 1)
        shape[axis] = 2 * shape[axis] if isinstance(shape[axis], int) else self.fresh()
        return self.g.Tile(x, [1 + (each == axis) for each in range(len(shape))]), shape

    def step_cumulate(self, x, shape):
        axis = self.number(-len(shape), len(shape) - 1)
        y = self.g.CumSum(x, axis, exclusive=self.chance(), reverse=self.chance())
        return self.g.Mul(y, 0.25), shape

    def step_branch(self, x, shape):
        left, right = (Graph(prefix=f"{self.g.prefix}{self.fresh()}.") for _ in range(2))
        return self.g.If(
            self.g.Less(self.size(x, 1), [2]),
            then_branch=left.graph(left.Add(left.Relu(x), x)),
            else_branch=right.graph(right.Neg(x)),
        ), shape
