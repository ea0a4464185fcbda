"""Each shader against the CPU's kernel, in every storage, at sizes that fill no whole texel."""

import itertools
import re

import numpy as np
import onnx
import pytest
from harness import Graph, ToolError, assert_close, tool
from vulkan_harness import STORAGES, Translated, placements

ROWS = ["texture_width", "buffer"]
CHANNELS = ["texture_height", "texture_channels", "buffer"]
SPECIAL = [np.nan, np.inf, -np.inf, 0, -0.0, 1e-5, -1e-5, 0.5, 1.5, 2.5, -2.5, 60, -60, 1, -1]
FAMILIES = {}


def family(operators, storages=STORAGES):
    """Registers a function that adds to a graph, and gives its outputs."""

    def register(build):
        FAMILIES[build.__name__] = (build, operators.split(), storages)
        return build

    return register


def fresh(g, *shape, dtype=np.float32):
    return g.input(f"x{len(g.inputs)}", shape, dtype)


def unary_functions(g, x):
    names = (
        "Abs Ceil Cos Erf Floor Gelu HardSwish Log Neg Round Sigmoid Sign Sin Softplus Sqrt Tanh"
    )
    return [
        *(getattr(g, name)(x) for name in names.split()),
        g.Exp(x),
        g.Clip(x, -0.5, 0.7),
        g.Elu(x, alpha=0.7),
        g.LeakyRelu(x, alpha=0.2),
        g.Gelu(x, approximate="tanh"),
    ]


@family(
    "abs ceil clamp cos elu erf exp floor gelu gelu_tanh hard_swish leaky_relu log neg round "
    "sigmoid sign sin softplus sqrt tanh"
)
def unary(g):
    return unary_functions(g, fresh(g, 2, 5, 3, 7))


@family("add sub mul div max min pow gated silu")
def binary(g):
    x, y, gate = (fresh(g, 2, 5, 3, 7) for _ in range(3))
    others = [fresh(g, *shape) for shape in [(), (7,), (3, 1), (5, 1, 1), (2, 1, 1, 1)]]
    return [
        *(getattr(g, name)(x, y) for name in ["Sub", "Mul", "Div", "Max", "Min"]),
        *(g.Add(x, other) for other in others),
        g.Relu(g.Add(x, g.weight(5, 1, 7))),
        g.Sub(others[2], others[3]),
        g.Pow(g.Add(g.Abs(x), 0.5), y),
        g.Pow(x, g.constant(np.float32([0, 1, 2, 3, 4, 0.5, 5]))),
        g.Mul(g.Mul(gate, g.Sigmoid(gate)), y),
        g.Mul(y, g.Sigmoid(y)),
    ]


@family("equal less less_equal and or xor not where cast")
def logic(g):
    x, y = fresh(g, 2, 5, 3, 7), fresh(g, 5, 1, 7)
    p, q = fresh(g, 2, 5, 3, 7, dtype=bool), fresh(g, 3, 1, dtype=bool)
    return [
        g.Equal(g.Round(x), g.Round(y)),
        g.Less(x, y),
        g.LessOrEqual(g.Round(x), g.Round(y)),
        *(getattr(g, name)(p, q) for name in ["And", "Or", "Xor"]),
        g.Not(p),
        g.Where(q, x, y),
        g.Cast(p, to=onnx.TensorProto.FLOAT),
        g.Cast(g.Round(x), to=onnx.TensorProto.BOOL),
    ]


@family("permute reshape squeeze unsqueeze slice expand tile pad concat gather")
def layout(g):
    x, thin = fresh(g, 2, 5, 3, 7), fresh(g, 5, 1, 7)
    parts = [
        [fresh(g, *[n if a == axis else 3 for a in range(4)]) for n in (1, 2, 6, 5)]
        for axis in range(4)
    ]
    return [
        *(g.Transpose(x, perm=perm) for perm in [(3, 1, 0, 2), (0, 2, 3, 1), (1, 0, 2, 3)]),
        g.Reshape(x, [7, 30]),
        g.Squeeze(thin, [1]),
        g.Unsqueeze(fresh(g, 5, 7), [1]),
        g.Slice(x, [1, -1, 2], [5, -9, 7], [1, 2, 3], [1, -1, 2]),
        g.Expand(thin, [3, 5, 6, 7]),
        g.Tile(x, [1, 2, 3, 2]),
        g.Pad(x, [0, 1, 2, -1, 1, -2, 0, 3], 2.5),
        *(g.Pad(x, [0, 2, 1, -1, 1, 1, 2, 3], mode=mode) for mode in ["reflect", "edge", "wrap"]),
        *(g.Concat(*parts[axis], axis=axis) for axis in range(4)),
        g.Concat(fresh(g, 1, 3, dtype=bool), fresh(g, 1, 6, dtype=bool), axis=1),
        *(g.Gather(x, [1, -1, 0], axis=axis) for axis in range(4)),
        g.Gather(g.weight(9, 6), fresh(g, 2, 3, dtype=np.int64)),
        g.Gather(thin, fresh(g, dtype=np.int32), axis=2),
    ]


@family("add permute concat reduce_sum softmax matmul", ["buffer"])
def above_rank_four(g):
    x = fresh(g, 2, 3, 2, 5, 3, 7)
    return [
        g.Add(x, fresh(g, 2, 1, 2, 1, 3, 1)),
        g.Transpose(x, perm=[5, 3, 1, 4, 2, 0]),
        g.Concat(x, fresh(g, 2, 3, 1, 5, 3, 7), axis=2),
        g.ReduceSum(x, [0, 2, 4]),
        g.Softmax(x, axis=1),
        g.MatMul(x, fresh(g, 3, 1, 5, 7, 2)),
    ]


@family("resize")
def resize(g):
    x = fresh(g, 2, 5, 3, 7)
    roundings = ["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]
    frames = [
        "half_pixel",
        "half_pixel_symmetric",
        "pytorch_half_pixel",
        "align_corners",
        "asymmetric",
    ]
    return [
        *(g.Resize(x, "", np.float32([1, 1, 2, 1.5]), nearest_mode=mode) for mode in roundings),
        *(
            g.Resize(
                x,
                "",
                np.float32([1, 1, 0.4, 2.3]),
                mode="linear",
                coordinate_transformation_mode=frame,
            )
            for frame in frames
        ),
        g.Resize(x, "", "", [2, 6, 5, 3], mode="linear"),
    ]


@family("reduce_max reduce_mean reduce_min reduce_prod reduce_sum")
def reductions(g):
    x, long = fresh(g, 2, 5, 3, 7), fresh(g, 3, 1, 387)
    return [
        *(getattr(g, f"Reduce{name}")(x, [1]) for name in ["Max", "Mean", "Min", "Prod"]),
        *(g.ReduceSum(x, axes, keepdims=0) for axes in [[3], [0, 2], [2, 3], [0, 1, 2, 3]]),
        g.ReduceMean(long, [2]),
        g.ReduceMax(long, [0, 2]),
        # These are long enough to be done in parts.
        g.ReduceSum(fresh(g, 131, 5, 127), [0, 2]),
        g.ReduceMin(fresh(g, 3, 67, 5, 21)),
    ]


@family("softmax log_softmax layer_norm rms_norm batch_norm")
def rows(g):
    x, long = fresh(g, 2, 5, 3, 7), fresh(g, 3, 1, 131)
    return [
        *(g.Softmax(x, axis=axis) for axis in range(4)),
        g.Softmax(g.Mul(long, 100.0)),
        g.LogSoftmax(x, axis=1),
        g.LayerNormalization(g.Add(x, 30.0), g.weight(7), g.weight(7)),
        g.LayerNormalization(long, fresh(g, 131)),
        g.LayerNormalization(fresh(g, 3, 8), g.weight(8), g.weight(8)),
        g.RMSNormalization(x, g.weight(7)),
        g.BatchNormalization(x, g.weight(5), fresh(g, 5), g.weight(5), np.abs(g.floats(5))),
    ]


def windows(g, *sizes):
    count = len(sizes)

    def conv(inputs, outputs, kernel, op=g.Conv, group=1, bias=True, **window):
        first, second = (inputs, outputs) if op is transposed else (outputs, inputs)
        weight = g.weight(first, second // group, *kernel[:count])
        window = {
            k: v[: count * (1 + (k == "pads"))] if k != "auto_pad" else v for k, v in window.items()
        }
        biases = [g.weight(outputs)] * bias
        return op(fresh(g, 2, inputs, *sizes), weight, *biases, group=group, **window)

    transposed = g.ConvTranspose
    return [
        g.Relu(g.Add(conv(5, 7, [1, 1]), fresh(g, 2, 7, *sizes))),
        conv(67, 3, [1, 1], strides=[2, 3], bias=False),
        g.HardSwish(conv(5, 41, [3, 2], pads=[1, 0, 2, 1], dilations=[2, 1])),
        conv(13, 6, [3, 3], strides=[2, 2], auto_pad="SAME_LOWER"),
        g.Clip(conv(7, 7, [3, 2], group=7, pads=[1, 1, 1, 0], strides=[2, 1]), 0.0, 0.5),
        conv(16, 24, [2, 3], group=2),
        g.Tanh(
            conv(5, 6, [3, 2], transposed, strides=[2, 3], pads=[1, 0, 0, 1], output_padding=[1, 0])
        ),
        conv(5, 6, [1, 1], transposed),
        conv(7, 7, [2, 3], transposed, group=7, strides=[2, 2], dilations=[1, 2]),
        conv(8, 16, [2, 2], transposed, group=2),
    ]


@family("conv conv_transpose", CHANNELS)
def convolutions(g):
    return [*windows(g, 9, 11), *windows(g, 11), g.Conv(fresh(g, 1, 5, 1, 3), g.weight(6, 5, 1, 1))]


@family("avg_pool max_pool", CHANNELS)
def pooling(g):
    outputs = [g.MaxPool(fresh(g, 1, 3, 9, 11), kernel_shape=[9, 11])]
    for count, x in [(2, fresh(g, 2, 5, 7, 9)), (1, fresh(g, 2, 5, 9))]:
        window = dict(kernel_shape=[3] * count, strides=[2] * count, pads=[1] * count + [0] * count)
        outputs += [
            g.MaxPool(x, **window, ceil_mode=1),
            g.MaxPool(x, **window, dilations=[2] * count),
            *(g.AveragePool(x, **window, ceil_mode=1, count_include_pad=n) for n in (0, 1)),
        ]
    return outputs


@family("linear", ROWS)
def linears(g):
    x = fresh(g, 2, 3, 5, 7)
    biased = g.Add(g.MatMul(x, g.weight(7, 9)), g.weight(9))
    return [
        g.Gelu(g.Add(biased, fresh(g, 2, 3, 5, 9))),
        g.Relu(g.Gemm(fresh(g, 1, 131), g.weight(5, 131), g.weight(5), transB=1)),
        g.MatMul(fresh(g, 67, 6), g.weight(6, 67)),
        g.MatMul(fresh(g, 5, 8), g.weight(8, 12)),
        g.MatMul(x, fresh(g, 7, 5)),
        g.Gemm(fresh(g, 5, 7), fresh(g, 6, 7), fresh(g, 6), transB=1),
    ]


@family("matmul", ROWS)
def products(g):
    return [
        g.Sigmoid(g.MatMul(fresh(g, 2, 1, 5, 7), fresh(g, 3, 7, 6))),
        g.Relu(g.MatMul(fresh(g, 2, 3, 2, 67), g.weight(2, 3, 67, 3))),
        g.MatMul(fresh(g, 2, 5, 8), fresh(g, 2, 8, 4)),
    ]


def attention_of(g, width, value_width, keys, mask="", past=None, **options):
    query, key = fresh(g, 2, 5, 6 * width), fresh(g, 2, keys, 3 * width)
    operands = [query, key, fresh(g, 2, keys, 3 * value_width), mask]
    if past is not None:
        operands += [fresh(g, 2, 3, past, width), fresh(g, 2, 3, past, value_width)]
    heads = dict(q_num_heads=6, kv_num_heads=3)
    results = g.Attention(*operands, outputs=1 if past is None else 3, **heads, **options)
    return [results] if past is None else results


@family("attention", ROWS)
def attention(g):
    shown = g.random.random((2, 1, 5, 7)) < 0.6
    shown[0, 0, 2] = False
    return [
        *attention_of(g, 8, 4, 7, g.constant(shown)),
        *attention_of(g, 8, 4, 37, fresh(g, 5, 37)),
        *attention_of(g, 4, 8, 5, past=6, is_causal=1),
    ]


@family("attention", ["buffer"])
def attention_with_odd_heads(g):
    return [*attention_of(g, 5, 3, 5, is_causal=1), *attention_of(g, 5, 3, 5, past=2)]


@family("rotary_embedding")
def rotary(g):
    x, cos, sin = fresh(g, 2, 5, 21), fresh(g, 2, 5, 3), fresh(g, 2, 5, 3)
    return [
        g.RotaryEmbedding(x, cos, sin, num_heads=3, rotary_embedding_dim=6, interleaved=n)
        for n in (0, 1)
    ]


def imported(g, outputs, folder):
    onnx.save(g.model(*outputs), folder / "model.onnx")
    ir = tool("model-translate", "--import-onnx", folder / "model.onnx")
    return tool("model-opt", "--fold-shapes", "--fuse-transformers", input=ir)


def tagged(ir, storage, limits=""):
    passes = [f"--partition-vulkan=tag=false {limits}", f"--tag-vulkan=prefer={storage} {limits}"]
    ir = tool("model-opt", *passes, input=ir)
    assert "vulkan: " not in ir, re.findall(r"vulkan: .*", ir)
    return ir


def compare(ir, vulkan_ir, inputs, folder):
    expected = Translated(ir, folder / "cpu").run(inputs)
    actual = Translated(vulkan_ir, folder / "vulkan").run(inputs)
    assert len(actual) == len(expected)
    for index, (ours, theirs) in enumerate(zip(actual, expected, strict=True)):
        try:
            assert_close([ours], [theirs], 1e-5)
        except AssertionError as error:
            raise AssertionError(f"output {index}: {error}") from None


@pytest.mark.parametrize("storage", STORAGES)
@pytest.mark.parametrize("name", FAMILIES)
def test_family(name, storage, tmp_path):
    build, operators, storages = FAMILIES[name]
    g = Graph(opset=23)
    ir = imported(g, build(g), tmp_path)
    vulkan_ir = tagged(ir, storage)
    placed = {op for op in operators if (op, storage) in placements(vulkan_ir)}
    assert placed == (set(operators) if storage in storages else set())
    if placed:
        compare(ir, vulkan_ir, g.feed(), tmp_path)


@pytest.mark.parametrize("storage", ["texture_channels", "texture_width", "buffer"])
def test_weights_in_buffers(storage, tmp_path):
    """Every weight here is too wide or too high for an image of 12 by 12."""
    g = Graph()
    x = fresh(g, 1, 13, 5, 7)
    outputs = [
        g.Conv(x, g.weight(14, 13, 1, 1)),
        g.Conv(x, g.weight(13, 1, 3, 5), group=13),
        g.Conv(x, g.weight(6, 13, 3, 2)),
        g.MatMul(fresh(g, 5, 7), g.weight(7, 13)),
    ]
    ir = imported(g, outputs, tmp_path)
    vulkan_ir = tagged(ir, storage, "texture-limits=12,12,12")
    assert "packed_buffer" in vulkan_ir and "packed_texture" not in vulkan_ir
    assert ("linear" if storage == "texture_width" else "conv", storage) in placements(vulkan_ir)
    compare(ir, vulkan_ir, g.feed(), tmp_path)


def test_every_conversion(tmp_path):
    """Each result is a chain of relayout, rsqrt and refine; no ONNX graph reliably gives those."""
    plain = "tensor<2x5x3x7xf32>"
    body, results = [], []
    for n, pair in enumerate(itertools.product(STORAGES, repeat=2)):
        source, target = (f"tensor<2x5x3x7xf32, #model.vulkan<{storage}>>" for storage in pair)
        body.append(f"""
          %r{n} = model.delegate "vulkan"(%x) : ({plain}) -> {plain} {{
          ^bb0(%a: {source}):
            %0 = model.relayout %a : ({source}) -> {target}
            %1 = model.rsqrt %0 : ({target}) -> {target}
            %2 = model.refine %1 : ({target}) -> {target}
            model.yield %2 : {target}
          }}""")
        results.append(f"%r{n}")
    types = ", ".join([plain] * len(results))
    ir = f"""func.func @main(%x: {plain}) -> ({types}) {{
      {"".join(body)}
      return {", ".join(results)} : {types}
    }}"""
    x = np.arange(1, 211, dtype=np.float32).reshape(2, 5, 3, 7)
    assert_close(Translated(ir, tmp_path).run({"input0": x}), [x**-0.5] * len(results), 1e-6)


def test_special_values(tmp_path):
    """NaN and infinities come out where they do on the CPU, and small results keep their digits."""
    g = Graph(opset=23)
    x, y = fresh(g, len(SPECIAL)), fresh(g, len(SPECIAL), 1)
    outputs = [*unary_functions(g, x), g.Max(x, y), g.Min(x, y), g.Add(x, y), g.Less(x, y)]
    outputs += [g.Equal(x, y), g.Cast(x, to=onnx.TensorProto.BOOL)]
    ir = imported(g, outputs, tmp_path)
    inputs = {x: np.float32(SPECIAL), y: np.float32(SPECIAL)[:, None]}
    expected = Translated(ir, tmp_path / "cpu").run(inputs)
    actual = Translated(tagged(ir, "texture_width"), tmp_path / "vulkan").run(inputs)
    for name, ours, theirs in zip(outputs, actual, expected, strict=True):
        # Vulkan promises its sine and cosine only an absolute error.
        floor = 1e-6 if name.startswith(("Sin", "Cos", "Log")) else 1e-9
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=floor, err_msg=name)


def test_every_operator_of_the_table_has_a_test():
    with pytest.raises(ToolError) as error:
        tool("model-opt", "--partition-vulkan=allow=nothing", input="")
    table = set(re.search(r"back end has (.*)", str(error.value))[1].split(", "))
    tested = {op for _, operators, _ in FAMILIES.values() for op in operators}
    of_state = {"cached_attention", "read", "update", "write"}
    quantized = {"quantized_gather", "quantized_linear"}
    assert table == tested | of_state | quantized | {"relayout", "rsqrt", "refine"}
