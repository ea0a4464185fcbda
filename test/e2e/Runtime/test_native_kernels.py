"""The native kernels at the sizes where they take their quicker ways, against ONNX Runtime."""

import model_mlir
import numpy as np
import pytest
import torch
import torch.nn.functional as F
from harness import Graph, Program, assert_close, check, oracle
from torch_harness import Function, count, export

NATIVE = ["native,xnnpack"]


@pytest.mark.parametrize(
    ("taps", "dilation", "pads"),
    [
        (3, 1, [1, 1]),
        (4, 2, [0, 3]),
        (5, 3, [6, 6]),
        (7, 5, [30, 0]),
        (9, 1, [0, 0]),
        (11, 3, [15, 15]),
    ],
)
def test_convolutions_along_a_line(taps, dilation, pads, tmp_path):
    g = Graph()
    x = g.input("x", ["N", 40, "T"])
    y = g.Conv(x, g.weight(136, 40, taps), g.weight(136), dilations=[dilation], pads=pads)
    z = g.Conv(g.Tanh(y), g.weight(40, 136, 3), pads=[1, 1])
    spoilt = g.feed(N=1, T=50)
    spoilt["x"][0, 3, 20] = np.nan
    feeds = g.feed(N=2, T=9), g.feed(N=1, T=1201), spoilt
    check(
        g.model(g.Relu(g.Add(z, x)) if sum(pads) == (taps - 1) * dilation else z),
        tmp_path,
        *feeds,
        backends=NATIVE,
    )


def layers():
    """Every kind of product, large enough to be paired or rounded."""
    g = Graph()
    image, tokens = g.input("image", ["N", 24, 30, 30]), g.input("tokens", ["T", "N", 200])
    wide = g.Relu(g.Conv(image, g.weight(160, 24, 1, 1)))
    thin = g.Conv(
        g.Conv(wide, g.weight(160, 1, 3, 3), group=160, pads=[1] * 4), g.weight(130, 160, 1, 1)
    )
    strided = g.Conv(
        g.Conv(thin, g.weight(150, 130, 3, 3)), g.weight(70, 150, 3, 3), strides=[2, 2]
    )
    linear = g.MatMul(g.Relu(g.MatMul(tokens, g.weight(200, 700))), g.weight(700, 90))
    recurrent = g.GRU(linear, g.weight(1, 240, 90), g.weight(1, 240, 80), hidden_size=80)
    return g, g.model(strided, linear, recurrent)


@pytest.mark.parametrize(("precision", "tolerance"), [("f32", 1e-5), ("f16", 2e-2)])
def test_products(precision, tolerance, tmp_path):
    g, model = layers()
    program = Program(model, tmp_path, f"--precision={precision}")
    assert program.count("separable_conv") == 1
    for feed, threads in ((g.feed(N=1, T=1), 1), (g.feed(N=2, T=111), 3)):
        assert_close(program.run(feed, f"--threads={threads}"), oracle(model, feed), tolerance)


@pytest.mark.parametrize(("taps", "stride", "gap"), [(3, 1, 1), (5, 2, 1), (3, 3, 2), (1, 2, 1)])
def test_separable_convolutions_of_any_size(taps, stride, gap, tmp_path):
    g = Graph()
    wide = g.Relu(g.Conv(g.input("x", ["N", 8, "H", "W"]), g.weight(40, 8, 1, 1), g.weight(40)))
    window = {"pads": [gap * (taps // 2), 1, 2, 2], "strides": [stride] * 2, "dilations": [gap] * 2}
    thin = g.Conv(
        g.Conv(wide, g.weight(40, 1, taps, taps), group=40, **window), g.weight(9, 40, 1, 1)
    )
    feeds = g.feed(N=1, H=14, W=14), g.feed(N=3, H=31, W=5), g.feed(N=1, H=3, W=130)
    [program] = check(g.model(g.Elu(thin)), tmp_path, *feeds, backends=NATIVE).values()
    assert program.count("separable_conv") == 1


def test_means_over_images(tmp_path):
    g = Graph()
    x = g.input("x", ["N", "P", "C"])
    feeds = g.feed(N=1, P=1001, C=300), g.feed(N=3, P=777, C=40), g.feed(N=20, P=9, C=3)
    check(g.model(g.Mul(x, g.ReduceMean(x, axes=[1]))), tmp_path, *feeds, backends=NATIVE)


@pytest.mark.parametrize("seed", range(12))
def test_chains(seed, tmp_path):
    g = Graph(seed=seed)
    shapes = [[], [1], ["C"], ["T", "C"], ["T", 1], ["N", 1, "C"], ["N", 1, 1], ["N", "T", "C"]]
    others = [g.input(f"b{i}", shape) for i, shape in enumerate(shapes)]
    values = [g.input("x", ["N", "T", "C"])]
    steps = [
        lambda a, b: g.Add(a, b),
        lambda a, b: g.Sub(b, a),
        lambda a, b: g.Mul(g.Tanh(a), b),
        lambda a, b: g.Div(a, g.Add(g.Abs(b), 1.0)),
        lambda a, b: g.Max(g.Sin(a), b),
        lambda a, b: g.Min(b, g.Cos(a)),
        lambda a, _: g.LeakyRelu(a, alpha=0.3),
        lambda a, _: g.Log(g.Clip(a, 0.5, 2.0)),
        lambda a, b: g.Mul(g.Mul(a, g.Sigmoid(a)), b),
    ]
    for _ in range(2 + 2 * seed):
        choices = others + values
        step, other = steps[g.random.integers(len(steps))], g.random.integers(len(choices))
        values.append(step(values[-1], choices[other]))
    feeds = g.feed(N=2, T=3, C=5), g.feed(N=3, T=77, C=36), g.feed(N=2, T=1, C=700)
    [program] = check(g.model(values[-1]), tmp_path, *feeds, backends=NATIVE).values()
    assert program.count("chain") > 0


def attend(module, q, k, v, at):
    module.keys.index_copy_(2, at, k)
    module.values.index_copy_(2, at, v)
    shown = torch.arange(module.keys.shape[2]) <= at[:, None]
    return F.scaled_dot_product_attention(q, module.keys, module.values, shown, enable_gqa=True)


@pytest.mark.parametrize(("precision", "tolerance"), [("f32", 1e-5), ("f16", 2e-2)])
@pytest.mark.parametrize(("heads", "key_heads"), [(6, 1), (9, 3)])
def test_attention_to_a_cache(heads, key_heads, precision, tolerance, tmp_path):
    torch.manual_seed(0)
    cache = torch.zeros(1, key_heads, 400, 72)
    module = Function(attend, keys=cache.clone(), values=cache.clone())

    def step(first, tokens):
        new = [torch.randn(1, number, tokens, 72) for number in (heads, key_heads, key_heads)]
        return *new, torch.arange(first, first + tokens)

    tokens = torch.export.Dim("tokens", max=400)
    exported = export(module, *step(0, 5), dynamic=[{2: tokens}] * 3 + [{0: tokens}])
    compiled = model_mlir.compile(exported, precision=precision)
    assert count(compiled, "cached_attention") == 1
    assert count(compiled, "cast") == 2 * (precision == "f16")
    compiled.save(tmp_path / "m.mprog")
    program = model_mlir.load(tmp_path / "m.mprog", threads=4)
    for inputs in (step(0, 1), step(1, 290), step(291, 1), step(292, 3), step(295, 7)):
        assert_close(program.run(inputs), [module(*inputs).numpy()], tolerance)
