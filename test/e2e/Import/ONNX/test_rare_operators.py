"""Operators that are put together from many others, beyond what ONNX's own tests try."""

import numpy as np
import pytest
from harness import Graph, Program, ToolError, assert_close, check
from onnx import helper
from onnx.reference import ReferenceEvaluator

BLOCK_BYTES = {
    "q4_0": 18, "q4_1": 20, "q5_0": 22, "q5_1": 24, "q8_0": 34, "q8_1": 36, "iq4_nl": 18,
    "mxfp4": 17, "q2_k": 84, "q3_k": 110, "q4_k": 144, "q5_k": 176, "q6_k": 210, "iq4_xs": 136,
}  # fmt: skip


@pytest.mark.parametrize("width", [2, 4, 8])
def test_bit_casts_are_exact(width, tmp_path):
    g, integer, real = Graph(opset=26), np.dtype(f"i{width}"), np.dtype(f"f{width}")
    limits = np.finfo(real)
    ends = [0, -0.0, np.inf, -np.inf, limits.max, limits.tiny, -limits.smallest_subnormal]
    floats = np.concatenate([np.frombuffer(g.random.bytes(8192), real), np.array(ends, real)])
    floats = floats[~np.isnan(floats)]
    casts = [
        g.BitCast(g.input(source.name, ["n"], source), to=helper.np_dtype_to_tensor_dtype(target))
        for source, target in [(real, integer), (integer, real)]
    ]
    program = Program(g.model(*casts), tmp_path)
    for output in program.run({real.name: floats, integer.name: floats.view(integer)}):
        assert output.tobytes() == floats.tobytes()
    with pytest.raises(ToolError, match="cannot read the bits of a NaN"):
        program.run({real.name: np.array([np.nan], real), integer.name: np.zeros(1, integer)})


@pytest.mark.parametrize("name", BLOCK_BYTES)
def test_packed_formats(name, tmp_path):
    g = Graph(opset=29)
    blocks = 2 if name.endswith(("_k", "_xs")) else 16
    # No scale is then infinite.
    data = g.random.integers(0, 256, blocks * BLOCK_BYTES[name], np.uint8) & 0xBF
    options = {"format": f"gguf:{name}", "shape": [2, 256]}
    given = g.DequantizePacked(g.input("x", data.shape, np.uint8), **options)
    weight = g.Transpose(g.DequantizePacked(data, **options))
    model = g.model(given, g.MatMul(g.input("y", [3, 256]), weight))
    feed = {"x": data ^ 0x80, "y": g.floats(3, 256)}
    program = Program(model, tmp_path)
    assert_close(program.run(feed), ReferenceEvaluator(model).run(None, feed), 1e-5)
    assert program.count("quantized_linear") == (name in ("q4_0", "q8_0"))


def test_determinants(tmp_path):
    g = Graph()
    model = g.model(g.Det(g.input("x", [2, "b", "n", "n"])))
    singular = np.float32([[0, 1, 2], [0, 3, 4], [0, 5, 7]])
    swapped = np.eye(3, dtype=np.float32)[[1, 0, 2]]
    check(
        model,
        tmp_path,
        g.feed(b=3, n=9),
        g.feed(b=1, n=1),
        {"x": np.stack([[singular], [swapped]])},
    )


@pytest.mark.parametrize("dtype", [np.int8, np.int64, np.uint64])
def test_means_of_integers_do_not_overflow(dtype, tmp_path):
    g, limits = Graph(opset=29), np.iinfo(dtype)
    x, updates = g.input("x", [3], dtype), g.input("updates", [9], dtype)
    model = g.model(g.ScatterElements(x, [0, 1] * 4 + [0], updates, reduction="mean"))
    feed = {
        name: g.random.integers(limits.min, limits.max, size, dtype)
        for name, size in [("x", 3), ("updates", 9)]
    }
    assert_close(Program(model, tmp_path).run(feed), ReferenceEvaluator(model).run(None, feed))


def test_a_scan_of_opset_8_with_lengths(tmp_path):
    g, inner = Graph(opset=8), Graph(prefix="s")
    total = inner.Add(inner.input("sum", [2]), inner.input("next", [2]))
    results = g.Scan(
        g.input("lengths", [3], np.int64),
        g.input("start", [3, 2]),
        g.input("x", [3, 4, 2]),
        body=inner.graph(total, inner.Neg(total)),
        num_scan_inputs=1,
        directions=[1],
        outputs=2,
    )
    check(g.model(*results), tmp_path, {**g.feed(), "lengths": np.array([4, 1, 3])})
