"""--quantize, against ONNX Runtime on the float model, and models of 16-bit floats."""

import ml_dtypes
import numpy as np
import onnx
import pytest
from harness import BACKENDS, Graph, Program, ToolError, assert_close, oracle, tool


def distance(ours, theirs):
    assert ours.shape == theirs.shape
    return np.linalg.norm(ours.astype(np.float64) - theirs) / np.linalg.norm(theirs)


def perceptron(sizes, seed=0):
    g = Graph(seed=seed)
    x = g.input("x", ["rows", sizes[0]])
    for index, (before, after) in enumerate(zip(sizes, sizes[1:], strict=False)):
        x = g.Add(g.MatMul(g.Tanh(x) if index else x, g.weight(before, after)), g.weight(after))
    return g, g.model(x)


def set_weight(model, index, change):
    tensor = model.graph.initializer[index]
    array = onnx.numpy_helper.to_array(tensor).copy()
    change(array)
    tensor.CopyFrom(onnx.numpy_helper.from_array(array, tensor.name))


MODES = [
    (["--quantize=int8"], 8, 0, 0.02),
    (["--quantize=int4"], 4, 32, 0.15),
    (["--quantize=int4", "--group-size=128"], 4, 128, 0.18),
]


@pytest.mark.parametrize("sizes", [(256, 192, 64), (77, 131, 1), (3, 33, 17)])
@pytest.mark.parametrize(("flags", "bits", "group", "bound"), MODES)
def test_linears(sizes, flags, bits, group, bound, tmp_path):
    g, model = perceptron(sizes)
    feeds = [g.feed(rows=rows) for rows in (67, 1)]
    results = []
    for backends in BACKENDS:
        program = Program(model, tmp_path, *flags, backends=backends)
        assert program.count("quantized_linear", delegated_only=backends != "none") == 2
        assert {(e["bits"], e["group_size"]) for e in program.report["quantized"]} == {
            (bits, group)
        }
        results.append([program.run(inputs, "--threads=2")[0] for inputs in feeds])
    assert distance(results[0][0], oracle(model, feeds[0])[0]) < bound
    for other in results[1:]:
        assert_close(other, results[0], 2e-3)
    assert program.run(g.feed(rows=0))[0].shape == (0, sizes[-1])


@pytest.mark.parametrize("mode", ["int8", "int4"])
def test_the_report_gives_the_true_size_and_error(mode, tmp_path):
    g = Graph()
    table = g.floats(50, 70) * np.logspace(-3, 3, 50, dtype=np.float32)[:, None]
    table[7] = table[8, :32] = 0
    program = Program(
        g.model(g.Gather(table, g.input("ids", [50], np.int64))), tmp_path, f"--quantize={mode}"
    )
    (rows,) = program.run({"ids": np.arange(50) - 50})
    (entry,) = program.report["quantized"]
    assert (entry["name"], entry["weight"]) == ("Gather_0", "c0")
    assert entry["original_bytes"] == table.nbytes
    assert entry["bytes"] == {"int8": 50 * (70 + 4), "int4": 50 * (35 + 3 * 2)}[mode]
    assert entry["error"] == pytest.approx(distance(rows, table), rel=1e-3)
    assert not rows[7].any() and not rows[8, :32].any()
    if mode == "int8":
        steps = np.abs(table).max(axis=1, keepdims=True) / 127
        assert (np.abs(rows - table) <= steps * 0.5001).all()
    with pytest.raises(ToolError, match="index 50 is out of range"):
        program.run({"ids": np.arange(50) + 1})


def test_int4_has_less_error_than_scaling_by_the_extreme(tmp_path):
    g = Graph()
    table = g.floats(256, 32)
    model = g.model(g.Gather(table, g.input("ids", [1], np.int64)))
    extremes = np.take_along_axis(table, np.abs(table).argmax(1)[:, None], 1) / -8
    simple = distance(np.clip(np.round(table / extremes), -8, 7) * extremes, table)
    assert (
        Program(model, tmp_path, "--quantize=int4").report["quantized"][0]["error"] < 0.97 * simple
    )


def on_a_grid(g, bits, rows, features):
    """Integers of so many bits, times a bf16 scale of either sign for each 32."""
    integers = g.random.integers(-(1 << bits) // 2, (1 << bits) // 2, (rows, features))
    integers[1], integers[2] = 0, integers[2] // 16
    scales = g.floats(rows, -(-features // 32)) / (1 << bits)
    scales = scales.astype(ml_dtypes.bfloat16).astype(np.float32)
    return integers.astype(np.float32) * scales.repeat(32, 1)[:, :features]


def rounded_before(bits, features):
    g = Graph()
    table = on_a_grid(g, bits, 70, features)
    rows = g.Gather(table, g.input("ids", ["tokens"], np.int64))
    return table, g.model(rows, g.MatMul(rows, on_a_grid(g, bits, 67, features).T.copy()))


@pytest.mark.parametrize("features", [11, 64, 301])
@pytest.mark.parametrize("bits", [4, 5, 6, 8])
def test_weights_that_were_rounded_before_are_stored_exactly(bits, features, tmp_path):
    table, model = rounded_before(bits, features)
    program = Program(model, tmp_path, "--quantize=int4")
    assert [(e["bits"], e["error"]) for e in program.report["quantized"]] == [(bits, 0)] * 2
    row_bytes = -(-features * bits // 8) + 2 * -(-features // 32)
    assert program.report["quantized"][0]["bytes"] == 70 * row_bytes
    for ids in (np.arange(70), np.array([5])):
        rows, product = program.run({"ids": ids}, "--threads=2")
        np.testing.assert_array_equal(rows, table[ids])
        assert distance(product, oracle(model, {"ids": ids})[1]) < 0.01


def language_model():
    g = Graph()
    table = g.weight(2000, 128)
    hidden = g.MatMul(g.Gather(table, g.input("ids", ["tokens"], np.int64)), g.weight(128, 128))
    return g.model(g.MatMul(hidden, g.Transpose(table)))


@pytest.mark.parametrize(("mode", "share", "bound"), [("int8", 0.27, 0.02), ("int4", 0.15, 0.2)])
def test_a_tied_embedding_is_stored_once(mode, share, bound, tmp_path):
    model, inputs = language_model(), {"ids": np.arange(0, 2000, 97)}
    program = Program(model, tmp_path, f"--quantize={mode}")
    assert program.path.stat().st_size < share * 4 * 2128 * 128
    assert (program.count("quantized_gather"), program.count("quantized_linear")) == (1, 2)
    assert distance(program.run(inputs)[0], oracle(model, inputs)[0]) < bound


def test_skipping_layers(tmp_path):
    _, model = perceptron((32, 32, 32, 32))
    matmuls = [node for node in model.graph.node if node.op_type == "MatMul"]
    for node, name in zip(matmuls, ["/block.1/up", "/block.10/up", "/head[0]/out"], strict=True):
        node.name = name

    def left(model, *names):
        flags = [f"--quantize-skip={name}" for name in names]
        report = Program(model, tmp_path, "--quantize=int8", *flags).report
        return [entry["name"] for entry in report["quantized"]]

    assert left(model, "block.1") == ["/block.10/up", "/head[0]/out"]
    assert left(model, "/head[0]/out", "c0") == ["/block.10/up"]
    assert left(model, "block.*/up") == ["/head[0]/out"]
    assert left(language_model(), "Gather_0") == ["MatMul_1"]
    with pytest.raises(ToolError, match="no layer or weight is named 'bloc'"):
        left(model, "bloc")


@pytest.mark.parametrize("mode", ["int8", "int4"])
@pytest.mark.parametrize(("value", "words"), [(np.nan, "a NaN"), (-np.inf, "an infinity")])
def test_a_weight_that_is_not_finite_is_named(mode, value, words, tmp_path):
    _, model = perceptron((40, 40, 40))
    set_weight(model, 2, lambda weight: weight.__setitem__((3, 21), value))
    with pytest.raises(ToolError, match=f"'c2' of layer 'MatMul_3': channel 21 has {words}"):
        Program(model, tmp_path, f"--quantize={mode}")
    assert (
        len(
            Program(model, tmp_path, f"--quantize={mode}", "--quantize-skip=c2").report["quantized"]
        )
        == 1
    )


@pytest.mark.parametrize("mode", ["int8", "int4"])
def test_odd_rows_of_input_keep_to_themselves(mode, tmp_path):
    g, model = perceptron((100, 20))
    set_weight(model, 0, lambda weight: weight[:, 5].fill(0))
    program, x = Program(model, tmp_path, f"--quantize={mode}"), g.floats(6, 100)
    (clean,) = program.run({"x": x})
    x[0], x[1, 99], x[2, 0], x[3] = 0, np.nan, np.inf, 1e-42
    (result,) = program.run({"x": x})
    bias = onnx.numpy_helper.to_array(model.graph.initializer[1])
    np.testing.assert_allclose(result[[0, 3]], [bias, bias])
    assert np.isnan(result[1:3]).all()
    np.testing.assert_array_equal(result[4:], clean[4:])
    assert (clean[:, 5] == bias[5]).all()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--quantize=int3"], "give int8 or int4"),
        (["--quantize=int4", "--group-size=48"], "multiple of 32"),
        (["--quantize=int4", "--group-size=-32"], "multiple of 32"),
        (["--quantize=int8", "--group-size=32"], "needs --quantize=int4"),
        (["--quantize=int4", "--calibrate=."], "needs --quantize=int8"),
        (["--quantize-skip=x"], "needs --quantize"),
    ],
)
def test_bad_options(flags, message, tmp_path):
    with pytest.raises(ToolError, match=message):
        Program(perceptron((8, 8))[1], tmp_path, *flags)


def conv(g, x, before, after, size=3, **attributes):
    groups = attributes.get("group", 1)
    weight = g.floats(after, before // groups, size, size) / np.float32(
        size * (before / groups) ** 0.5
    )
    return g.Conv(x, weight, g.weight(after), pads=[size // 2] * 4, **attributes)


def convolutional_model():
    """A stem, a residual block, an inverted block with a gate, two branches and a classifier."""
    g = Graph()
    x = g.Relu(conv(g, g.input("x", ["batch", 3, 31, 33]), 3, 24, 7, strides=[2, 2]))
    x = g.MaxPool(x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    x = g.Relu(g.Add(x, conv(g, g.Relu(conv(g, x, 24, 24)), 24, 24)))
    x = conv(g, g.Clip(conv(g, x, 24, 70, 1), 0.0, 6.0), 70, 70, 5, group=70)
    x = g.Mul(x, g.Sigmoid(x))
    x = g.Mul(x, g.Sigmoid(conv(g, g.GlobalAveragePool(x), 70, 70, 1)))
    branch = g.AveragePool(x, kernel_shape=[3, 3], pads=[1] * 4)
    x = g.Concat(g.LeakyRelu(conv(g, x, 70, 18, group=2)), branch, axis=1)
    x = g.Flatten(g.GlobalAveragePool(g.Relu(conv(g, x, 88, 32, 1))))
    return g, g.model(g.Gemm(x, g.weight(10, 32), g.weight(10), transB=1))


def write_samples(folder, samples):
    folder.mkdir()
    for index, inputs in enumerate(samples):
        (folder / str(index)).mkdir()
        for name, array in inputs.items():
            np.save(folder / str(index) / f"{name}.npy", array)
    return ["--quantize=int8", f"--calibrate={folder}"]


@pytest.mark.parametrize("backends", BACKENDS)
def test_static_int8_stays_in_bytes(backends, tmp_path):
    g, model = convolutional_model()
    flags = write_samples(tmp_path / "samples", [g.feed(batch=n) for n in (1, 4, 3)])
    program = Program(model, tmp_path, *flags, backends=backends)
    counts = {op: program.count(op) for op in ["quantize", "dequantize", "conv", "quantized_conv"]}
    assert counts == {"quantize": 1, "dequantize": 0, "conv": 0, "quantized_conv": 8}
    assert {entry["input"] for entry in program.report["quantized"]} == {"static int8"}
    for batch in (1, 3):
        inputs = g.feed(batch=batch)
        assert distance(program.run(inputs, "--threads=2")[0], oracle(model, inputs)[0]) < 0.03


def test_static_int8_around_a_skipped_layer(tmp_path):
    g, model = convolutional_model()
    (tmp_path / "flat").mkdir()
    for index in range(4):
        np.save(tmp_path / "flat" / f"{index}.npy", g.feed(batch=2)["x"])
    flags = ["--quantize=int8", f"--calibrate={tmp_path / 'flat'}", "--quantize-skip=Conv_3"]
    program, inputs = Program(model, tmp_path, *flags), g.feed(batch=2)
    assert (program.count("conv"), program.count("quantized_conv")) == (1, 7)
    assert distance(program.run(inputs)[0], oracle(model, inputs)[0]) < 0.03


def test_calibration_on_zeros(tmp_path):
    g = Graph()
    model = g.model(conv(g, conv(g, g.input("x", [1, 4, 5, 5]), 4, 4), 4, 4))
    inputs = {"x": np.zeros((1, 4, 5, 5), np.float32)}
    program = Program(model, tmp_path, *write_samples(tmp_path / "samples", [inputs]))
    assert distance(program.run(inputs)[0], oracle(model, inputs)[0]) < 0.03


IMAGE = np.zeros((1, 3, 31, 33), np.float32)


@pytest.mark.parametrize(
    ("sample", "message"),
    [
        ({"x": IMAGE[:, :, :30]}, r"samples/1: .*input 'x'.*30"),
        ({"x": IMAGE[0]}, r"samples/1: .*input 'x'"),
        ({"x": IMAGE.astype(np.float64)}, r"samples/1: .*input 'x'.*f64"),
        ({"y": IMAGE}, r"input 'x': .*samples/1/x.npy"),
        ({"x": IMAGE + np.nan}, r"samples/1: there is a NaN or an infinity in"),
    ],
)
def test_a_bad_sample_is_named(sample, message, tmp_path):
    flags = write_samples(tmp_path / "samples", [{"x": IMAGE}, sample])
    with pytest.raises(ToolError, match=message):
        Program(convolutional_model()[1], tmp_path, *flags)


def test_a_folder_without_samples(tmp_path):
    model = convolutional_model()[1]
    with pytest.raises(ToolError, match="samples has no .npy files"):
        Program(model, tmp_path, *write_samples(tmp_path / "samples", []))
    with pytest.raises(ToolError, match="absent: No such file"):
        Program(model, tmp_path, "--quantize=int8", f"--calibrate={tmp_path / 'absent'}")


def test_printed_ir_runs_the_same(tmp_path):
    g, model = convolutional_model()
    flags = write_samples(tmp_path / "samples", [g.feed(batch=2)])
    program, inputs = Program(model, tmp_path, *flags), g.feed(batch=1)
    expected = program.run(inputs)
    text = tool("model-translate", "--import-onnx", tmp_path / "model.onnx")
    pipeline = f"--model-pipeline=quantize=int8 calibrate={tmp_path / 'samples'}"
    text = tool("model-opt", pipeline, input=text)
    assert "!quant.uniform<u8:f32" in text
    tool("model-translate", "--emit-program", "-o", program.path, input=text)
    assert_close(program.run(inputs), expected, 0)


def mixed_model(dtype):
    """Every kind of weight, with values that both 16-bit types hold."""
    g = Graph(opset=22)

    def weight(*shape):
        return (g.random.integers(-64, 64, shape) / 1024).astype(np.float32).astype(dtype)

    x = g.Gather(weight(300, 64), g.input("ids", [1, 12], np.int64))
    x = g.Conv(g.Transpose(g.MatMul(x, weight(64, 96)), perm=[0, 2, 1]), weight(96, 96, 3))
    x = g.ConvTranspose(g.Conv(x, weight(96, 1, 3), group=96), weight(96, 64, 3), strides=[2])
    x = g.LSTM(
        g.Transpose(x, perm=[2, 0, 1]), weight(1, 256, 64), weight(1, 256, 64), hidden_size=64
    )
    return g.model(g.Cast(x, to=onnx.TensorProto.FLOAT))


@pytest.mark.parametrize("backends", BACKENDS)
@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_weights_of_16_bits_stay_so(dtype, backends, tmp_path):
    model, inputs = mixed_model(dtype), {"ids": np.arange(12)[None] * 20}
    expected = oracle(mixed_model(np.float32), inputs)[0]
    program = Program(model, tmp_path, backends=backends)
    assert program.path.stat().st_size < 1.05 * model.ByteSize()
    assert distance(program.run(inputs)[0], expected) < 0.01
    program = Program(model, tmp_path, "--quantize=int8", backends=backends)
    assert len(program.report["quantized"]) == 3
    assert distance(program.run(inputs)[0], expected) < 0.03
