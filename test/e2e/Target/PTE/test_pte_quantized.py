"""Static quantization in .pte files: on XNNPACK where it can, and in floats where it cannot."""

import numpy as np
import pytest
from harness import Graph, Program, assert_close
from pte_harness import Pte, check


def rounded(g, x, scale, zero):
    return g.DequantizeLinear(g.QuantizeLinear(x, scale, zero), scale, zero)


def weight(g, *shape, axis=0):
    integers = g.random.integers(-127, 128, shape, np.int8)
    scales = g.random.uniform(0.5, 1, shape[axis]).astype(np.float32) / 500
    return g.DequantizeLinear(integers, scales, np.zeros(shape[axis], np.int8), axis=axis)


@pytest.mark.parametrize("dtype", [np.int8, np.uint8])
def test_every_operator_on_bytes(dtype, tmp_path):
    g = Graph()

    def step(x, scale, zero=5):
        return rounded(g, x, scale, dtype(np.iinfo(dtype).min + 128 + zero))

    x = step(g.input("x", ["n", 4, 12, 12]), 0.03)
    x = step(g.Relu(g.Conv(x, weight(g, 8, 4, 3, 3), g.floats(8), pads=[1] * 4)), 0.02, -128)
    x = step(g.MaxPool(x, kernel_shape=[2, 2], strides=[2, 2]), 0.02, -128)
    y = step(g.Conv(x, weight(g, 8, 1, 3, 3), group=8, pads=[1] * 4), 0.03)
    x = step(g.Mul(step(g.Add(x, y), 0.06), step(g.Sigmoid(y), 0.004, -128)), 0.05)
    x = step(g.AveragePool(step(g.Concat(x, y, axis=1), 0.05), kernel_shape=[2, 2]), 0.04)
    means = step(g.GlobalAveragePool(x), 0.03)
    logits = g.Gemm(g.Flatten(means), weight(g, 16, 10, axis=1), g.floats(10))
    model = g.model(step(logits, 0.03), means, g.Conv(x, weight(g, 2, 16, 1, 1)))
    program = check(model, tmp_path, g.feed(n=3), g.feed(n=1), tolerance=0.025)
    for name in ("conv", "add", "mul", "max_pool", "mean"):
        assert program.delegated(f"quantized_{name}") > 0
    assert program.delegated("quantized_linear") == 1


def test_our_own_calibration(tmp_path):
    g = Graph()
    x = g.Relu(g.Conv(g.input("x", [1, 4, 8, 8]), g.weight(8, 4, 3, 3), g.floats(8)))
    x = g.Relu(g.Conv(x, g.weight(8, 8, 3, 3)))
    model, feed = g.model(g.MatMul(g.Flatten(x), g.weight(128, 5))), g.feed()
    (tmp_path / "samples/0").mkdir(parents=True)
    np.save(tmp_path / "samples/0/x.npy", feed["x"])
    flags = ["--quantize=int8", f"--calibrate={tmp_path}/samples"]
    program = Pte(model, tmp_path, *flags)
    assert_close(program.run(feed), Program(model, tmp_path, *flags).run(feed), 0.02)
    assert program.delegated("quantized_conv") == 2


def test_a_bias_on_an_input_that_is_not_rounded(tmp_path):
    g = Graph()
    x = g.Relu(g.Gemm(g.input("x", [3, 16]), weight(g, 16, 10, axis=1), g.floats(10)))
    assert check(g.model(x), tmp_path, g.feed()).delegated("quantized_linear") == 1


def test_bytes_that_come_in_and_go_out_keep_their_type(tmp_path):
    g = Graph()
    x = g.DequantizeLinear(g.Transpose(g.input("x", [16, 3], np.uint8)), 0.01, np.uint8(100))
    y = g.QuantizeLinear(g.MatMul(x, weight(g, 16, 10, axis=1)), 0.01, np.uint8(120))
    check(g.model(g.Transpose(y)), tmp_path, {"x": g.random.integers(0, 256, (16, 3), np.uint8)})
