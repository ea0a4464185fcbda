"""The forms that exporters write, and the near misses that must stay as they are."""

import numpy as np
import pytest
from harness import Graph, check

LOWEST = float(np.finfo(np.float32).min)


def fused(g, output, folder, operator, *feeds):
    outputs = output if isinstance(output, list) else [output]
    return check(g.model(*outputs), folder, *feeds)["none"].count(operator)


def cubic(g, x, k=0.044715):
    return g.Add(g.Tanh(g.Mul(g.Add(x, g.Mul(g.Pow(x, 3.0), k)), 0.7978845608)), 1.0)


ACTIVATIONS = {
    "erf": ("gelu", 1, lambda g, x: g.Mul(g.Mul(x, 0.5), g.Add(g.Erf(g.Mul(x, 0.70710678)), 1.0))),
    "erf, other root": (
        "gelu",
        0,
        lambda g, x: g.Mul(g.Mul(x, 0.5), g.Add(g.Erf(g.Div(x, 1.4)), 1.0)),
    ),
    "tanh": ("gelu_tanh", 1, lambda g, x: g.Mul(g.Mul(0.5, x), cubic(g, x))),
    "tanh, other cubic": ("gelu_tanh", 0, lambda g, x: g.Mul(g.Mul(0.5, x), cubic(g, x, 0.045))),
    "silu": ("silu", 1, lambda g, x: g.Mul(g.Sigmoid(x), x)),
    "quick gelu": ("silu", 0, lambda g, x: g.Mul(g.Sigmoid(g.Mul(x, 1.702)), x)),
    "hard swish": ("hard_swish", 1, lambda g, x: g.Mul(x, g.HardSigmoid(x, alpha=1 / 6))),
    "hard sigmoid": ("hard_swish", 0, lambda g, x: g.Mul(x, g.HardSigmoid(x))),
    "gated": ("gated", 1, lambda g, x: g.Mul(g.Mul(x, g.Sigmoid(x)), g.Cos(x))),
}


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_activations(name, tmp_path):
    operator, count, build = ACTIVATIONS[name]
    g = Graph()
    y = build(g, g.MatMul(g.input("x", ["T", 8]), g.floats(8, 19)))
    assert fused(g, y, tmp_path, operator, g.feed(T=7)) == count


@pytest.mark.parametrize("axis, power, count", [(-1, 2.0, 1), (1, 2.0, 0), (-1, 4.0, 0)])
def test_layer_norm(axis, power, count, tmp_path):
    g = Graph()
    x = g.input("x", ["B", 9, 9])
    d = g.Sub(x, g.ReduceMean(x, axes=[axis]))
    y = g.Div(d, g.Sqrt(g.Add(g.ReduceMean(g.Pow(d, power), axes=[axis]), 1e-5)))
    y = g.Add(g.Mul(y, g.weight(9)), g.weight(9, 1))
    assert fused(g, y, tmp_path, "layer_norm", g.feed(B=2), g.feed(B=0)) == count


@pytest.mark.parametrize("negate_first, count", [(True, 1), (False, 0)])
def test_rotary_embedding(negate_first, count, tmp_path):
    g = Graph()
    x, cos, sin = g.input("x", ["B", 3, "T", 8]), g.input("cos", ["T", 8]), g.input("sin", ["T", 8])
    low, high = g.Split(x, axis=-1, outputs=2)
    turned = (
        g.Concat(g.Neg(high), low, axis=3) if negate_first else g.Concat(high, g.Neg(low), axis=3)
    )
    y = g.Add(g.Mul(x, cos), g.Mul(turned, sin))
    assert fused(g, y, tmp_path, "rotary_embedding", g.feed(B=2, T=5), g.feed(B=1, T=1)) == count


MASKS = {
    "none": (1, lambda g, s, m: s),
    "additive": (1, lambda g, s, m: g.Add(s, g.Where(m, 0.0, -np.inf))),
    "additive lowest": (1, lambda g, s, m: g.Add(g.Where(m, 0.0, LOWEST), s)),
    "additive small": (1, lambda g, s, m: g.Add(s, g.Where(m, 0.0, -100.0))),
    "boolean": (1, lambda g, s, m: g.Where(m, s, -np.inf)),
    "boolean inverted": (1, lambda g, s, m: g.Where(g.Not(m), LOWEST, s)),
    "small filler": (1, lambda g, s, m: g.Where(m, s, -10.0)),
    "scaled after the mask": (0, lambda g, s, m: g.Mul(g.Add(s, g.Where(m, 0.0, -9.0)), 2.0)),
}


@pytest.mark.parametrize("safe", [False, True])
@pytest.mark.parametrize("mask", MASKS)
def test_attention_masks(mask, safe, tmp_path):
    count, apply = MASKS[mask]
    g = Graph()
    q, k, v = (
        g.input("q", ["B", 2, "T", 8]),
        g.input("k", ["B", 2, "S", 8]),
        g.input("v", ["B", 2, "S", 5]),
    )
    m = g.input("m", ["B", 1, "T", "S"], bool)
    scores = g.MatMul(g.Mul(q, 0.6), g.Mul(g.Transpose(k, perm=[0, 1, 3, 2]), 0.6))
    p = g.Softmax(apply(g, scores, m), axis=-1)
    y = g.MatMul(g.Where(g.IsNaN(p), 0.0, p) if safe else p, v)
    feeds = [g.feed(B=2, T=53, S=19), g.feed(B=1, T=2, S=1)]
    for feed in feeds:
        feed["m"][0, 0, 1] = False  # A row that sees nothing.
    assert fused(g, y, tmp_path, "attention", *feeds) == count


@pytest.mark.parametrize("repeat_axis", [2, 1])
def test_grouped_heads_with_a_past(repeat_axis, tmp_path):
    """Repeating along axis 1 tiles the heads, which is no grouped attention."""
    g = Graph()
    q = g.input("q", [1, 4, "T", 8])
    caches = [
        g.Concat(g.input(f"past_{n}", [1, 2, "P", 8]), g.input(n, [1, 2, "T", 8]), axis=2)
        for n in "kv"
    ]
    k, v = (
        g.Reshape(g.Expand(g.Unsqueeze(c, [repeat_axis]), [1, 2, 2, 1, 1]), [1, 4, -1, 8])
        for c in caches
    )
    y = g.MatMul(g.Softmax(g.Div(g.MatMul(q, g.Transpose(k, perm=[0, 1, 3, 2])), 3.0), axis=3), v)
    program = check(g.model(y, *caches), tmp_path, g.feed(T=6, P=0), g.feed(T=1, P=37))["none"]
    assert program.count("attention") == 1
    assert program.count("expand") == program.count("concat") == (0 if repeat_axis == 2 else 2)
