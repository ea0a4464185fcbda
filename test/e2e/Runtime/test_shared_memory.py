"""Slices, permutes and concatenations that need no copy, and chains that run as epilogues."""

import model_mlir
import numpy as np
import pytest
import torch
import torch.nn.functional as F
from harness import Graph, Program, assert_close, check, oracle
from torch_harness import Function, eager, export

BACKENDS = ["native,xnnpack", "xnnpack", "none"]


def cut(g, x, axis, start, end):
    return g.Slice(x, [start], [end], [axis])


class Network:
    """Random layers on images, each of which takes any of the earlier results."""

    def __init__(self, seed, axes):
        self.g, self.axes = Graph(seed=seed), axes
        image = self.g.input("x", ["N", 3, *"HW"[-axes:]])
        self.values = [self.conv(image, 3, taps=1 + 2 * (seed % 2))]

    def choose(self, options):
        return options[self.g.random.integers(len(options))]

    def conv(self, x, channels, taps=None, out=None, groups=1):
        g, taps, out = self.g, taps or self.choose([1, 3]), out or self.choose([8, 16, 40, 72])
        gap = self.choose([1, 1, 2])
        weight = g.floats(out, channels // groups, *[taps] * self.axes)
        weight /= np.float32(weight[0].size ** 0.5)
        window = {"pads": [gap * (taps // 2)] * 2 * self.axes, "dilations": [gap] * self.axes}
        return g.Conv(x, weight, g.weight(out), group=groups, **window), out

    def activate(self, x, channels):
        g, slopes = self.g, self.g.weight(channels, *[1] * self.axes)
        return self.choose(
            [
                lambda: g.Relu(x),
                lambda: g.Mul(x, g.Sigmoid(x)),
                lambda: g.Mul(x, g.Tanh(g.Softplus(x))),
                lambda: g.PRelu(x, slopes),
                lambda: g.Elu(g.Mul(x, slopes), alpha=0.7),
                lambda: g.Mul(x, g.Sigmoid(g.GlobalAveragePool(self.like(channels)))),
                lambda: g.Add(g.Tanh(x), self.like(channels)),
                lambda: g.Add(x, self.like(channels)),
            ]
        )(), channels

    def like(self, channels):
        found = [x for x, count in self.values if count == channels]
        return self.choose(found) if found else self.conv(*self.values[0], out=channels)[0]

    def slice(self, x, channels):
        start = self.choose([0, 1, channels // 2])
        end = self.choose([max(channels // 2, start + 1), channels]) if start < channels else start
        return (cut(self.g, x, 1, start, end), end - start) if end > start else (x, channels)

    def concat(self, x, channels):
        others = [self.choose(self.values) for _ in range(self.choose([1, 2]))]
        parts = [(x, channels), *others, self.activate(*self.conv(x, channels))]
        parts = parts[:: self.choose([1, -1])]
        return self.g.Concat(*[x for x, _ in parts], axis=1), sum(count for _, count in parts)

    def grow(self):
        g, (x, channels) = self.g, self.choose(self.values[-3:])
        pooled = {"kernel_shape": [3] * self.axes, "pads": [1] * 2 * self.axes}
        layers = [
            lambda: self.activate(*self.conv(x, channels)),
            lambda: self.activate(*self.conv(x, channels, 3, channels, channels)),
            lambda: self.activate(x, channels),
            lambda: (g.MaxPool(x, **pooled), channels),
            lambda: (g.AveragePool(x, **pooled), channels),
            *[lambda: self.slice(x, channels)] * 2,
            *[lambda: self.concat(x, channels)] * 3 * (channels < 200),
        ]
        self.values.append(self.choose(layers)())


@pytest.mark.parametrize("seed", range(24))
def test_random_networks(seed, tmp_path):
    network = Network(seed, axes=1 if seed % 3 == 2 else 2)
    for _ in range(14):
        network.grow()
    g, last = network.g, [network.conv(*value)[0] for value in network.values[-3:]]
    feeds = g.feed(N=2, H=5, W=3), g.feed(N=1, H=23, W=41 if network.axes == 2 else 333)
    check(g.model(*last), tmp_path, *feeds, backends=BACKENDS[:: 1 if seed < 4 else 3])


def dense_block():
    g = Graph()
    parts = [g.Conv(g.input("x", ["N", 3, 24, 24]), g.weight(16, 3, 3, 3), pads=[1] * 4)]
    for count in range(1, 8):
        joined = g.Concat(*parts, axis=1)
        parts.append(g.LeakyRelu(g.Conv(joined, g.weight(16, 16 * count, 3, 3), pads=[1] * 4)))
    return g, g.model(g.Conv(g.Concat(*parts, axis=1), g.weight(1, 128, 1, 1)))


def test_a_nan_stays_in_its_place(tmp_path):
    g, model = dense_block()
    feed = g.feed(N=2)
    feed["x"][1, 0, 0, 0] = np.nan
    check(model, tmp_path, feed, backends=BACKENDS[:1])


def test_parts_take_no_memory_of_their_own(tmp_path):
    g = Graph()
    x = g.input("x", [4096, 8])
    parts = [g.Elu(g.MatMul(x, g.weight(8, 256))) for _ in range(4)]
    model = g.model(g.MatMul(cut(g, g.Concat(*parts, axis=1), 1, 8, 1024), g.weight(1016, 1)))
    # The concatenation alone is 16 MB.
    feed = g.feed()
    outputs = Program(model, tmp_path).run(feed, "--memory-limit=20")
    assert_close(outputs, oracle(model, feed))


def test_parts_from_outside_a_loop_and_from_an_earlier_stage(tmp_path):
    g, body = Graph(), Graph(prefix="body")
    x = g.input("x", ["N", 16])
    outer = g.MatMul(x, g.weight(16, 16))
    body.input("trip", [], np.int64)
    going, carried = body.input("going", [], bool), body.input("carried", ["N", 16])
    joined = body.Concat(outer, body.MatMul(carried, body.weight(16, 16)), axis=1)
    step = body.graph(body.Identity(going), body.Tanh(cut(body, joined, 1, 8, 24)))
    looped = g.Loop(np.int64(3), np.bool_(True), x, body=step)
    later = g.Concat(outer, g.MatMul(looped, g.weight(16, 8)), axis=1)
    model = g.model(g.Relu(cut(g, later, 1, 4, 20)))
    check(model, tmp_path, g.feed(N=5), g.feed(N=0), backends=BACKENDS[:1])


def test_a_slice_is_not_overwritten(tmp_path):
    g = Graph()
    whole = g.Relu(g.input("x", [4, 16]))
    changed = g.ScatterND(cut(g, whole, 0, 1, 4), [[0]], g.floats(1, 16))
    check(g.model(g.Neg(changed), cut(g, whole, 0, 2, 3)), tmp_path, g.feed(), backends=BACKENDS)


def packed_attention(x, weight):
    q, k, v = (part.unflatten(-1, (2, 16)).transpose(1, 2) for part in (x @ weight).chunk(3, -1))
    return F.scaled_dot_product_attention(q, k, v, is_causal=True)


def shuffled(x, weight):
    y = F.conv2d(x[None, :, :, :], weight[:24, :2, None, None])
    y = y.view(1, 3, 8, *y.shape[2:]).transpose(1, 2).reshape(y.shape)
    return F.conv2d(y, weight[:5, :24, None, None])


READERS = {
    "attention": packed_attention,
    "shuffle": shuffled,
    "gate": lambda x, w: F.silu((y := x @ w)[..., :48]) * y[..., 48:],
    "norm": lambda x, w: F.layer_norm((x @ w)[..., 3:40], [37]),
    "transposed": lambda x, w: (y := x @ w)[..., :9] @ y[..., 9:18].transpose(1, 2),
    "batch_second": lambda x, w: x.transpose(0, 1) @ (x @ w).permute(1, 2, 0)[:, :32],
    "stepped": lambda x, w: x @ (x.sum() * w).flip(0)[:, ::3],
    "some_tokens": lambda x, w: ((x @ w)[:, 1:] * 2).exp() + (x @ w)[:1, :1].relu(),
    "one_column": lambda x, w: (y := x @ w)[..., 5:6].sigmoid() + y[..., 6:7],
    "short_rows": lambda x, w: ((x @ w[:, :3]) * w[0, :3] + x[..., :1]).erf(),
}


@pytest.mark.parametrize("name", READERS)
def test_readers(name):
    torch.manual_seed(0)
    weight = torch.randn(32, 96) / 8
    module = Function(lambda m, x: READERS[name](x, m.weight), weight=weight)
    exported = export(module, torch.randn(2, 7, 32), dynamic=[{1: torch.export.Dim.AUTO}])
    program = model_mlir.compile(exported)
    for tokens in (3, 7, 301):
        x = torch.randn(2, tokens, 32)
        assert_close(program.run([x]), eager(module, x))
