"""NaN and infinities appear where PyTorch has them, on every back end."""

import model_mlir
import numpy as np
import pytest
import torch
import torch.nn.functional as F
from harness import Graph, assert_close, oracle
from torch import inf, nan, nn
from torch_harness import Function, count, eager, export

BACKENDS = [["native", "xnnpack"], ["xnnpack"], [], ["vulkan"]]
EDGES = [nan, inf, -inf, 0.0, -0.0, 1e-40, -1e-40, 1e-30, 3e38, -3e38, 200.0, -200.0, 1.0, -2.5]


def spoilt(shape, value, *places):
    x = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    for place in places:
        x[place] = value
    return x


def compare(module, *feeds, backends=BACKENDS):
    exported = export(module, *feeds[0])
    for chosen in backends:
        program = model_mlir.compile(exported, backends=chosen)
        for inputs in feeds:
            # PyTorch's own convolution, since oneDNN's may take Winograd's algorithm too.
            with torch.backends.mkldnn.flags(enabled=False):
                assert_close(program.run(inputs), eager(module, *inputs))
    return model_mlir.compile(exported)


LAYERS = {
    "avg_pool": lambda: nn.AvgPool2d(3, 2, 1, count_include_pad=False),
    "global_pool": lambda: nn.AdaptiveAvgPool2d(1),
    "max_pool": lambda: nn.MaxPool2d(3, 2, 1),
    "winograd": lambda: nn.Conv2d(16, 16, 3, padding=1),
    "winograd_relu": lambda: nn.Sequential(nn.Conv2d(16, 24, 3), nn.ReLU()),
    "small_winograd": lambda: nn.Sequential(nn.MaxPool2d(2), nn.Conv2d(16, 16, 3, padding=1)),
    "strided": lambda: nn.Sequential(nn.Conv2d(16, 8, 3, 2), nn.BatchNorm2d(8), nn.ReLU6()),
    "separable": lambda: nn.Sequential(
        nn.Conv2d(16, 32, 1), nn.ReLU6(), nn.Conv2d(32, 32, 3, groups=32), nn.Conv2d(32, 8, 1)
    ),
    "transposed": lambda: nn.ConvTranspose2d(16, 4, 4, 2),
    "linear": lambda: nn.Sequential(nn.Linear(18, 7), nn.ReLU()),
    "norm": lambda: nn.Sequential(nn.LayerNorm(18), nn.Linear(18, 7), nn.Softmax(-1)),
    "bilinear": lambda: nn.Upsample(scale_factor=2, mode="bilinear"),
    "aligned": lambda: nn.Upsample((35, 35), mode="bilinear", align_corners=True),
}


@pytest.mark.parametrize("name", LAYERS)
def test_layers(name):
    torch.manual_seed(0)
    shape, places = (1, 16, 18, 18), [(0, 3, 5, 6), (0, 0, 17, 1)]
    feeds = [[spoilt(shape, value, *places)] for value in (nan, inf, -inf, 0.5)]
    compare(LAYERS[name]().eval(), *feeds)


def test_the_indices_of_a_max_pool():
    module = nn.MaxPool2d(2, return_indices=True)
    compare(module, [spoilt((1, 2, 4, 4), nan, (0, 0, 0, 1), (0, 0, 1, 0), (0, 1, 3, 3))])


@pytest.mark.parametrize("edge", EDGES)
def test_the_elementwise_kernels_of_xnnpack(edge):
    """One value at a time, since a NaN sends the whole operator to the plain kernel."""
    g = Graph(opset=20)
    x, anchor = g.input("x", [1, 40]), g.input("anchor", [40, 2])
    unary = (
        "Abs Ceil Elu Floor Gelu HardSwish LeakyRelu Log Neg Relu Round Sigmoid Softmax Sqrt Tanh"
    )
    results = [getattr(g, op)(x) for op in unary.split()] + [g.Reciprocal(g.Sqrt(x))]
    for op in ("Div", "Max", "Min", "Mul", "Sub"):
        results += [getattr(g, op)(x, 2.0), getattr(g, op)(2.0, x)]
    model, feed = g.model(*results, g.MatMul(x, anchor)), g.feed()
    feed["x"] = np.abs(feed["x"]) + np.float32(0.1)
    feed["x"][0, [3, 38]] = edge
    program = model_mlir.compile(model, backends=["xnnpack"])
    assert not program.report["not_delegated"]
    for name, ours, theirs in zip(results, program.run(feed), oracle(model, feed), strict=False):
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-6, err_msg=name)


@pytest.mark.parametrize("filler", [-inf, torch.finfo().min, -1e4])
@pytest.mark.parametrize("adds", [False, True])
def test_a_masked_score_may_be_nan(filler, adds):
    def attend(_, q, x, keep, bias):
        scores = (q @ (x / x.norm(dim=-1, keepdim=True)).mT).masked_fill(~keep, filler)
        return (scores + bias if adds else scores).softmax(-1) @ x

    feeds = []
    for length in (5, 8, 0):
        x, keep = spoilt((2, 3, 8, 4), 0, np.s_[1, :, length:]), torch.ones(2, 1, 1, 8, dtype=bool)
        keep[1, ..., length:] = False
        feeds.append([torch.randn(2, 3, 6, 4), x, keep, torch.randn(6, 8).round()])
    # A key that is not masked keeps its NaN.
    feeds.append([*feeds[0][:2], torch.ones_like(keep), feeds[0][3]])
    assert count(compare(Function(attend), *feeds), "attention") == 1


@pytest.mark.parametrize("which", range(3))
@pytest.mark.parametrize("causal", [False, True])
def test_fused_attention(which, causal):
    def attend(_, q, k, v, mask):
        return F.scaled_dot_product_attention(q, k, v, None if causal else mask, is_causal=causal)

    inputs = [spoilt((1, 2, 100, 8), nan, *[(0, 1, 90, 2)] * (i == which)) for i in range(3)]
    compare(Function(attend), [*inputs, torch.arange(100).expand(100, 100) < 80])


def test_attention_whose_nan_weights_become_zeros():
    g = Graph()
    q, k, v, mask = (g.input(name, [1, 2, 5, 5]) for name in ("q", "k", "v", "mask"))
    weights = g.Softmax(g.Add(g.MatMul(q, k), mask), axis=-1)
    model, feed = g.model(g.MatMul(g.Where(g.IsNaN(weights), 0.0, weights), v)), g.feed()
    feed["q"][0, 0, 1, 2], feed["v"][0, 1, 3, 3], feed["mask"][0, :, 4] = nan, inf, -inf
    for backends in BACKENDS:
        program = model_mlir.compile(model, backends=backends)
        assert count(program, "attention") == 1
        assert_close(program.run(feed), oracle(model, feed))


def test_the_hidden_part_of_a_cache():
    def step(self, q, new, at, seen):
        self.keys.index_copy_(2, at, q), self.values.index_copy_(2, at, new)
        mask = torch.arange(8)[None] < seen
        return F.scaled_dot_product_attention(q, self.keys, self.values, mask)

    def make():
        return Function(step, keys=torch.zeros(1, 2, 8, 4), values=torch.zeros(1, 2, 8, 4))

    q, module = torch.randn(1, 2, 1, 4), make()
    program = model_mlir.compile(export(make(), q, q + 1, torch.tensor([0]), torch.tensor(1)))
    assert count(program, "cached_attention") == 1
    for at, new in [(0, q), (6, spoilt(q.shape, nan, (0, 1, 0, 2))), (1, q + 1)]:
        inputs = [q, new, torch.tensor([at]), torch.tensor(2)]
        assert_close(program.run(inputs), eager(module, *inputs))
