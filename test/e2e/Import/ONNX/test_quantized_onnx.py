"""Quantized ONNX files, as other tools write them, against ONNX Runtime."""

import ml_dtypes
import numpy as np
import onnx
import pytest
from harness import Graph, Program, ToolError, assert_close, oracle
from onnx.reference import ReferenceEvaluator
from onnxruntime import quantization
from onnxruntime.quantization import QuantFormat, QuantType
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from Transforms.test_quantize import convolutional_model, distance, perceptron

MS = {"domain": "com.microsoft"}
FLOAT_LAYERS = ["conv", "linear", "matmul", "dequantize_weight", "integer_matmul", "integer_conv"]


def saved(model, folder):
    """The tools need the outputs' types."""
    for output in model.graph.output:
        output.type.tensor_type.elem_type = onnx.TensorProto.FLOAT
    onnx.save(onnx.shape_inference.infer_shapes(model), folder / "float.onnx")
    return folder / "float.onnx"


def compare(model, folder, feeds, bound, expected=None, absent=FLOAT_LAYERS):
    for backends in ["none", "native,xnnpack"]:
        program = Program(model, folder, backends=backends)
        assert {op: program.count(op) for op in absent} == dict.fromkeys(absent, 0)
        for inputs in feeds:
            theirs = (expected or oracle)(model, inputs)[0]
            assert distance(program.run(inputs, "--threads=2")[0], theirs) <= bound
    return program


class Samples(quantization.CalibrationDataReader):
    def __init__(self, feeds):
        self.feeds = iter(feeds)

    def get_next(self):
        return next(self.feeds, None)


# Without VNNI, ONNX Runtime's products of u8 and i8 saturate unless the weights have 7 bits.
@pytest.mark.parametrize("form", [QuantFormat.QDQ, QuantFormat.QOperator])
@pytest.mark.parametrize(
    ("activations", "weights", "per_channel"),
    [
        (QuantType.QUInt8, QuantType.QInt8, True),
        (QuantType.QInt8, QuantType.QInt8, False),
        (QuantType.QUInt8, QuantType.QUInt8, False),
    ],
)
def test_static(form, activations, weights, per_channel, tmp_path):
    g, model = convolutional_model()
    path = tmp_path / "quantized.onnx"
    quantization.quantize_static(
        saved(model, tmp_path),
        path,
        Samples([g.feed(batch=4)]),
        form,
        per_channel=per_channel,
        reduce_range=weights == QuantType.QInt8,
        activation_type=activations,
        weight_type=weights,
    )
    program = compare(path, tmp_path, [g.feed(batch=3)], 0.01)
    assert program.count("quantized_conv") == 8
    assert (program.count("quantize"), program.count("dequantize")) == (1, 1)


def encoder():
    g = Graph()
    x = g.Gather(g.weight(500, 50), g.input("ids", [2, "tokens"], np.int64))
    hidden = g.Relu(g.Add(g.MatMul(x, g.weight(50, 130)), g.weight(130)))
    return g.model(g.Add(g.MatMul(hidden, g.weight(130, 50)), x))


TOKENS = [{"ids": np.arange(2 * count).reshape(2, count) * 7} for count in (1, 30)]


@pytest.mark.parametrize(
    ("weights", "per_channel"),
    [(QuantType.QInt8, False), (QuantType.QInt8, True), (QuantType.QUInt8, False)],
)
def test_dynamic(weights, per_channel, tmp_path):
    path = tmp_path / "quantized.onnx"
    quantization.quantize_dynamic(
        saved(encoder(), tmp_path),
        path,
        per_channel=per_channel,
        reduce_range=True,
        weight_type=weights,
    )
    program = compare(path, tmp_path, TOKENS, 1e-3)
    assert program.report["operators"]["final"] == 3
    assert program.path.stat().st_size < 1.1 * path.stat().st_size


def test_dynamic_convolutions(tmp_path):
    g, model = convolutional_model()
    path = tmp_path / "quantized.onnx"
    quantization.quantize_dynamic(saved(model, tmp_path), path, weight_type=QuantType.QUInt8)
    assert compare(path, tmp_path, [g.feed(batch=2)], 0.01).count("quantized_conv") == 8


@pytest.mark.parametrize("per_channel", [False, True])
def test_dynamic_lstm(per_channel, tmp_path):
    g = Graph()
    weights = [g.weight(2, 96, 20), g.weight(2, 96, 24), g.weight(2, 192)]
    y = g.LSTM(g.input("x", [7, 2, 20]), *weights, hidden_size=24, direction="bidirectional")
    path = tmp_path / "quantized.onnx"
    quantization.quantize_dynamic(
        saved(g.model(y), tmp_path), path, per_channel=per_channel, reduce_range=True
    )
    assert onnx.load(path).graph.node[0].op_type == "DynamicQuantizeLSTM"
    assert compare(path, tmp_path, [g.feed()], 0.01, absent=["linear"]).count("quantized_linear")


@pytest.mark.parametrize(
    ("bits", "block", "symmetric", "accuracy", "form"),
    [
        (4, 32, True, None, QuantFormat.QOperator),
        (4, 16, False, None, QuantFormat.QOperator),
        (4, 64, False, 4, QuantFormat.QOperator),
        (8, 32, False, 4, QuantFormat.QOperator),
        (8, 128, True, None, QuantFormat.QOperator),
        (2, 32, True, None, QuantFormat.QOperator),
        (4, 32, True, None, QuantFormat.QDQ),
        (4, 32, False, None, QuantFormat.QDQ),
    ],
)
def test_weights_in_blocks(bits, block, symmetric, accuracy, form, tmp_path):
    gathers = bits == 4 and form == QuantFormat.QOperator
    quantizer = MatMulNBitsQuantizer(
        onnx.load(saved(encoder(), tmp_path)),
        bits=bits,
        block_size=block,
        is_symmetric=symmetric,
        accuracy_level=accuracy,
        quant_format=form,
        op_types_to_quantize=("MatMul", "Gather") if gathers else ("MatMul",),
    )
    quantizer.process()
    program = compare(quantizer.model.model, tmp_path, TOKENS, 0.01 if accuracy else 1e-5)
    assert [e["bits"] for e in program.report["quantized"]] == [max(bits, 4)] * (2 + gathers)


def integers(g, dtype, *shape):
    limits = ml_dtypes.iinfo(dtype)
    return g.random.integers(limits.min, limits.max + 1, shape).astype(dtype)


def scales(g, *shape):
    return g.random.uniform(0.01, 0.02, shape).astype(np.float32)


def reference(model, inputs):
    return ReferenceEvaluator(model).run(None, inputs)


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, ml_dtypes.int4, ml_dtypes.uint4])
@pytest.mark.parametrize(
    ("parameters", "attributes", "fuses"),
    [
        ((), {}, True),
        ((301,), {"axis": 1}, True),
        ((7, 301), {"axis": 0, "block_size": 32}, True),
        ((41, 301), {"axis": 0, "block_size": 5}, True),
        ((203,), {"axis": 0}, False),
        ((203, 19), {"axis": -1, "block_size": 16}, False),
    ],
)
def test_a_dequantized_weight_is_never_expanded(dtype, parameters, attributes, fuses, tmp_path):
    g = Graph(opset=21)
    stored = [integers(g, dtype, 203, 301), scales(g, *parameters), integers(g, dtype, *parameters)]
    model = g.model(g.MatMul(g.input("x", ["n", 203]), g.DequantizeLinear(*stored, **attributes)))
    absent = FLOAT_LAYERS if fuses else []
    program = compare(model, tmp_path, [g.feed(n=1), g.feed(n=30)], 1e-5, reference, absent)
    assert program.path.stat().st_size < sum(array.nbytes for array in stored) + 5000


@pytest.mark.parametrize("dtype", [np.int8, ml_dtypes.int4])
def test_a_weight_that_the_graph_quantizes(dtype, tmp_path):
    g = Graph(opset=21)
    parameters = [scales(g, 90), np.zeros(90, dtype)]
    stored = g.QuantizeLinear(g.weight(90, 200), *parameters, axis=0)
    weight = g.DequantizeLinear(stored, *parameters, axis=0)
    model = g.model(g.Gemm(g.input("x", [3, 200]), weight, transB=1))
    program = compare(model, tmp_path, [g.feed()], 1e-5, reference)
    assert program.path.stat().st_size < 90 * 200 * ml_dtypes.iinfo(dtype).bits / 8 + 2000


@pytest.mark.parametrize("seed", range(12))
def test_qlinear_conv(seed, tmp_path):
    g = Graph(seed=seed)
    axes, dtype = seed % 3 + 1, [np.uint8, np.int8][seed % 2]
    groups, before, after = [(1, 5, 67), (3, 2, 4), (19, 1, 1), (1, 16, 8)][seed % 4]
    x = g.input("x", [2, groups * before, *g.random.integers(7, 10, axes).tolist()], dtype)
    out = groups * after
    window = {
        "strides": g.random.integers(1, 3, axes).tolist(),
        "dilations": g.random.integers(1, 3, axes).tolist(),
        "pads": (g.random.integers(0, 3, 2 * axes) * (seed < 8)).tolist(),
    }
    y = g.QLinearConv(
        *[x, 0.02, integers(g, dtype)],
        integers(g, dtype, out, before, *g.random.integers(1, 4, axes)),
        *[scales(g, out), np.full(out, 0 if dtype == np.int8 else 120, dtype)],
        *[0.3, dtype(9), integers(g, np.int16, out).astype(np.int32)],
        group=groups,
        **window,
    )
    model = g.model(y)
    inputs = {"x": integers(g, dtype, *g.feed()["x"].shape)}
    (theirs,) = oracle(model, inputs)
    for backends in ["none", "native"]:
        program = Program(model, tmp_path, backends=backends)
        assert program.count("quantized_conv") == 1
        # A sum may round the other way where it lies within f32's error of a tie.
        misses = np.abs(program.run(inputs, "--threads=2")[0].astype(int) - theirs)
        assert misses.max() <= 1 and misses.mean() < 2e-3


def test_integer_sums_are_exact(tmp_path):
    g = Graph()
    a, b = g.input("a", [2, 3, 9, 8], np.uint8), g.input("b", [3, 8, 5], np.int8)
    product = g.MatMulInteger(a, b, np.uint8(200), integers(g, np.int8, 5))
    weight = integers(g, np.uint8, 6, 1, 3, 2)
    sums = g.ConvInteger(a, weight, np.uint8(7), np.uint8(99), group=3, pads=[1, 0, 2, 1])
    model = g.model(product, sums)
    inputs = {"a": integers(g, np.uint8, 2, 3, 9, 8), "b": integers(g, np.int8, 3, 8, 5)}
    assert_close(Program(model, tmp_path).run(inputs), reference(model, inputs))


@pytest.mark.parametrize("seed", range(12))
def test_integer_products_of_any_shape(seed, tmp_path):
    g = Graph(seed=seed)
    left, right = (g.random.choice([np.int8, np.uint8]) for _ in range(2))
    rows, depth, columns = (int(size) for size in g.random.integers(1, 80, 3))
    first, second = [((), ()), ((2, 3), ()), ((2, 1), (3,)), ((), (2,))][seed % 4]
    a, b = integers(g, left, *first, rows, depth), integers(g, right, *second, depth, columns)
    a_zero = integers(g, left, *([*first, rows, 1] if seed % 3 else []))
    b_zero = integers(g, right, *([*second, 1, columns] if seed % 3 != 1 else []))
    inputs = {"a": a, "b": b} if seed % 5 > 1 else {"a": a}
    given = {name: g.input(name, array.shape, array.dtype) for name, array in inputs.items()}
    model = g.model(g.MatMulInteger(given["a"], given.get("b", b), a_zero, b_zero))
    expected = (a.astype(np.int32) - a_zero) @ (b.astype(np.int32) - b_zero)
    np.testing.assert_array_equal(Program(model, tmp_path).run(inputs, "--threads=2")[0], expected)


@pytest.mark.parametrize("seed", range(9))
def test_integer_convolutions_of_any_shape(seed, tmp_path):
    g, rank, groups = Graph(seed=seed), seed % 3 + 1, [1, 2, 6][seed // 3]
    left, right = (g.random.choice([np.int8, np.uint8]) for _ in range(2))
    x = integers(g, left, 2, 6, *[7] * rank)
    weight = integers(g, right, 72, 6 // groups, *g.random.integers(1, 4, rank))
    inputs = {"x": x, "w": weight} if seed % 2 else {"x": x}
    given = {name: g.input(name, array.shape, array.dtype) for name, array in inputs.items()}
    window = {key: g.random.integers(1, 3, rank).tolist() for key in ("strides", "dilations")}
    window |= {"pads": g.random.integers(0, 2, 2 * rank).tolist(), "group": groups}
    zeros = integers(g, left), integers(g, right)
    model = g.model(g.ConvInteger(given["x"], given.get("w", weight), *zeros, **window))
    # Sums this small are exact in floats.
    floats = Graph()
    centred = floats.Conv(
        floats.input("x", x.shape), weight.astype(np.float32) - zeros[1], **window
    )
    expected = oracle(floats.model(centred), {"x": x.astype(np.float32) - zeros[0]})
    np.testing.assert_array_equal(
        Program(model, tmp_path).run(inputs, "--threads=2")[0], expected[0]
    )


@pytest.mark.parametrize("rank", [0, 1, 2])
def test_a_bias_that_is_rounded_on_each_run(rank, tmp_path):
    """Rank 0 is a matrix product. The bias is near the scale, so its rounding shows."""
    g = Graph()
    x, scale, zero = g.DynamicQuantizeLinear(g.input("x", ["n", 6, *[9] * rank]), outputs=3)
    both = g.Mul(scale, np.float32(0.5))
    bias = g.Cast(g.Floor(g.Div(g.floats(20) / 8, both)), to=onnx.TensorProto.INT32)
    weight = g.random.integers(97, 104, (20, 6, *[3] * rank)).astype(np.uint8)
    if rank:
        sums = g.ConvInteger(x, weight, zero, np.uint8(100), pads=[1] * 2 * rank)
    else:
        sums = g.MatMulInteger(x, weight.T.copy(), zero, np.uint8(100))
    sums = g.Add(sums, g.Reshape(bias, np.array([1, -1, *[1] * rank])))
    model = g.model(g.Mul(g.Cast(sums, to=onnx.TensorProto.FLOAT), both))
    compare(model, tmp_path, [g.feed(n=1), g.feed(n=3)], 1e-6)


def test_equal_integers_with_different_scales(tmp_path):
    g = Graph()
    stored, x = integers(g, np.int8, 64, 64), g.input("x", [4, 64])
    for scale in (0.01, 0.03):
        x = g.Gemm(x, g.DequantizeLinear(stored, scale), transB=1)
    compare(g.model(x), tmp_path, [g.feed()], 1e-5)


U8 = np.uint8


@pytest.mark.parametrize(
    "build",
    [
        lambda g, x: g.QLinearSoftmax(*x, 1 / 256, U8(0), axis=1, opset=13, **MS),
        lambda g, x: g.QLinearSoftmax(*x, 1 / 256, U8(0), axis=2, opset=11, **MS),
        lambda g, x: g.QLinearGlobalAveragePool(*x, 0.0217, U8(90), channels_last=1, **MS),
        lambda g, x: g.QLinearAveragePool(
            *x, 0.03, U8(90), kernel_shape=[3, 2], pads=[1, 1, 1, 0], count_include_pad=1, **MS
        ),
        lambda g, x: g.QLinearAdd(*x, integers(g, U8, 6, 1), 0.02, U8(3), 0.07, U8(70), **MS),
        lambda g, x: g.QLinearMul(*x, U8(77), 0.02, U8(3), 0.07, U8(70), **MS),
        lambda g, x: g.QLinearWhere(
            g.floats(8) > 0, *x, integers(g, U8, 8), 0.02, U8(3), 0.07, U8(70), **MS
        ),
        lambda g, x: g.QLinearMatMul(*x, integers(g, U8, 8, 3), 0.02, U8(99), 0.2, U8(120)),
    ],
)
def test_operators_on_bytes(build, tmp_path):
    g = Graph()
    model = g.model(build(g, [g.input("x", [2, 5, 6, 8], U8), 0.05, U8(100)]))
    inputs = {"x": integers(g, U8, 2, 5, 6, 8)}
    misses = np.abs(Program(model, tmp_path).run(inputs)[0].astype(int) - oracle(model, inputs)[0])
    assert misses.max() <= 1 and misses.mean() < 0.03


def test_fused_dynamic_products(tmp_path):
    g = Graph()
    x, weight = g.input("x", [5, 40]), [integers(g, U8, 40, 40), scales(g, 40), integers(g, U8, 40)]
    rounded, scale, zero = g.DynamicQuantizeLinear(
        g.DynamicQuantizeMatMul(x, *weight, g.weight(40), **MS), outputs=3
    )
    y = g.MatMulIntegerToFloat(rounded, weight[0], scale, weight[1], zero, weight[2], **MS)
    compare(g.model(y), tmp_path, [g.feed()], 1e-3)


def test_matmul_nbits_in_f16(tmp_path):
    g = Graph()
    stored = [integers(g, U8, 40, 2, 16), scales(g, 80).astype(np.float16)]
    y = g.MatMulNBits(
        g.input("x", [3, 64], np.float16), *stored, K=64, N=40, bits=4, block_size=32, **MS
    )
    program = compare(g.model(y), tmp_path, [g.feed()], 2e-3)
    assert program.report["quantized"][0]["bytes"] == 40 * (32 + 2 * 2)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"K": 96}, "the weight has 1280 bytes"),
        ({"N": 0}, "out of range"),
        ({"bits": 3}, "3 bits are not supported"),
        ({"block_size": 0}, "block size of 0"),
        ({"block_size": 16}, "the scales must be"),
    ],
)
def test_a_malformed_matmul_nbits_is_refused(changes, message, tmp_path):
    g = Graph()
    attributes = {"K": 64, "N": 40, "bits": 4, "block_size": 32, **MS, **changes}
    y = g.MatMulNBits(
        g.input("x", [3, 64]), integers(g, U8, 40, 2, 16), scales(g, 80), **attributes
    )
    with pytest.raises(ToolError, match=f"MatMulNBits_0.*{message}"):
        Program(g.model(y), tmp_path)


def test_static_perceptron(tmp_path):
    g, model = perceptron((30, 50, 20))
    path = tmp_path / "quantized.onnx"
    quantization.quantize_static(saved(model, tmp_path), path, Samples([g.feed(rows=50)]))
    assert compare(path, tmp_path, [g.feed(rows=20)], 0.01).count("quantized_linear") == 2
