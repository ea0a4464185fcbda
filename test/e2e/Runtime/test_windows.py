"""Convolutions and pooling at sizes that fit no vector and no tile."""

import numpy as np
import pytest
from harness import Graph, check


@pytest.mark.parametrize(
    "size, weight, attributes",
    [
        ([19, 23], [21, 18, 3, 3], {"pads": [1, 0, 2, 1]}),
        ([61, 58], [16, 17, 3, 3], {"pads": [1, 1, 1, 1]}),
        ([7, 7], [33, 20, 3, 3], {"auto_pad": "SAME_LOWER"}),
        ([15, 9], [5, 3, 7, 5], {"strides": [2, 3], "auto_pad": "SAME_UPPER"}),
        ([9, 31], [19, 1, 3, 5], {"group": 19, "dilations": [2, 3], "pads": [2, 6, 0, 7]}),
        ([9, 17], [19, 1, 3, 3], {"group": 19, "strides": [2, 2], "pads": [1, 1, 1, 1]}),
        ([8, 8], [18, 5, 3, 2], {"group": 3, "dilations": [1, 2]}),
        ([5, 5], [70, 9, 1, 1], {"strides": [2, 2]}),
        ([41], [20, 6, 5], {"dilations": [3], "pads": [6, 6]}),
        ([5, 6, 7], [4, 3, 2, 3, 3], {"pads": [1, 0, 1, 0, 1, 1], "strides": [1, 2, 1]}),
        ([5, 6, 7], [4, 1, 3, 3, 3], {"group": 4, "pads": [1] * 6}),
    ],
)
@pytest.mark.parametrize("dynamic", [False, True])
def test_conv(size, weight, attributes, dynamic, tmp_path):
    g = Graph()
    sizes = dict(zip("XYZ", size, strict=False))
    x = g.input("x", ["B", weight[1] * attributes.get("group", 1), *(sizes if dynamic else size)])
    y = g.Conv(x, g.weight(*weight), g.weight(weight[0]), **attributes)
    statistics = [g.weight(weight[0]) for _ in range(3)] + [np.abs(g.floats(weight[0])) + 1]
    z = g.Conv(g.Neg(x), g.weight(*weight), **attributes)
    model = g.model(g.Relu(g.Add(g.BatchNormalization(z, *statistics), g.HardSwish(y))))
    check(model, tmp_path, g.feed(B=2, **sizes), g.feed(B=1, **sizes))


@pytest.mark.parametrize(
    "size, weight, attributes",
    [
        ([6, 7], [6, 5, 4, 4], {"strides": [2, 2], "pads": [1, 1, 1, 1]}),
        ([6, 7], [6, 5, 3, 2], {"strides": [3, 2], "group": 3, "output_padding": [2, 1]}),
        ([6, 7], [6, 1, 3, 3], {"group": 6, "dilations": [2, 1]}),
        ([6, 7], [6, 4, 1, 1], {"strides": [2, 2]}),
        ([33], [20, 18, 16], {"strides": [8], "pads": [4, 4]}),
        ([33], [20, 18, 5], {"strides": [2], "pads": [0, 3], "output_padding": [1]}),
        ([3, 4, 5], [2, 3, 2, 2, 3], {"strides": [2, 1, 2]}),
    ],
)
def test_conv_transpose(size, weight, attributes, tmp_path):
    g = Graph()
    x, bias = (
        g.input("x", ["B", weight[0], *size]),
        g.weight(weight[1] * attributes.get("group", 1)),
    )
    check(g.model(g.ConvTranspose(x, g.weight(*weight), bias, **attributes)), tmp_path, g.feed(B=2))


@pytest.mark.parametrize(
    "window, expands, projects",
    [
        ({"kernel_shape": [3, 3], "pads": [1] * 4}, True, True),
        ({"kernel_shape": [5, 5], "pads": [1, 2, 2, 1], "strides": [2, 2]}, True, False),
        ({"kernel_shape": [7, 7], "auto_pad": "SAME_UPPER"}, False, True),
        ({"kernel_shape": [3, 2], "pads": [5, 0, 6, 3], "dilations": [2, 3]}, True, True),
        ({"kernel_shape": [2, 3], "strides": [3, 1]}, True, False),
    ],
)
def test_separable_conv(window, expands, projects, tmp_path):
    g = Graph()
    y = x = g.input("x", ["B", 11 if expands else 70, 45, 47])
    if expands:
        y = g.HardSwish(g.Conv(y, g.weight(70, 11, 1, 1), g.weight(70)))
    y = g.Conv(y, g.floats(70, 1, *window["kernel_shape"]), g.weight(70), group=70, **window)
    y = g.Clip(y, -0.5, 1.0)
    if projects:
        y = g.Conv(y, g.weight(11, 70, 1, 1), g.weight(11))
        y = g.Tanh(g.Add(y, x) if window.get("pads") == [1] * 4 else y)
    program = check(g.model(y), tmp_path, g.feed(B=1), g.feed(B=3), backends=["native"])["native"]
    assert (program.count("separable_conv"), program.count("conv")) == (1, 0)


def test_nan_reaches_the_outputs(tmp_path):
    g = Graph()
    y = g.MatMul(g.Conv(g.input("x", [1, 3, 4, 20]), g.weight(5, 3, 1, 1)), g.weight(20, 9))
    feed = g.feed()
    feed["x"][0, 1, 2, 3] = np.nan
    # Not on XNNPACK, some of whose kernels clamp NaN to infinity.
    check(g.model(y, g.Softmax(y)), tmp_path, feed, backends=["native", "none"])
