"""The com.microsoft operators with random attributes and optional inputs, against ONNX Runtime,
which defines them."""

import os
import random

import model_mlir
import numpy as np
import onnxruntime.capi.onnxruntime_pybind11_state as ort
import pytest
from harness import Graph, assert_close, oracle, tool

CASES = int(os.environ.get("MODEL_MLIR_MICROSOFT_CASES", 25))
ORACLE_ERRORS = (
    ort.Fail,
    ort.InvalidArgument,
    ort.InvalidGraph,
    ort.NotImplemented,
    ort.RuntimeException,
)


class Case:
    """One node. `c.given(array)` is an input of the graph, and a bare array a constant."""

    def __init__(self, seed):
        self.g, self.inputs, self.pick = Graph(seed=seed), {}, random.Random(seed)
        self.floats = self.g.floats

    def choose(self, *options):
        return self.pick.choice(options)

    def maybe(self, value, share=0.5):
        return value if self.pick.random() < share else None

    def size(self, most=4):
        return self.pick.randint(1, most)

    def ints(self, low, high, shape, dtype=np.int32):
        return self.g.random.integers(low, high, shape).astype(dtype)

    def bytes(self, shape, dtype):
        # Without VNNI, ONNX Runtime's sums of wider products saturate.
        return self.ints(-60 * (dtype == np.int8), 60 if dtype == np.int8 else 120, shape, dtype)

    def scale(self, *shape):
        return np.asarray(self.g.random.uniform(0.02, 0.06, shape), np.float32)

    def quantized(self, shape, dtype):
        return [self.given(self.bytes(shape, dtype)), *self.parameters(dtype)]

    def parameters(self, dtype):
        return [self.scale(), self.bytes((), dtype)]

    def given(self, array):
        if array is None:
            return None
        name = f"x{len(self.inputs)}"
        self.inputs[name] = array
        return self.g.input(name, list(array.shape), array.dtype)

    def node(self, op, *inputs, outputs=(True,), **attributes):
        inputs = ["" if x is None else x for x in inputs]
        while isinstance(inputs[-1], str) and not inputs[-1]:
            inputs.pop()
        attributes = {name: value for name, value in attributes.items() if value is not None}
        getattr(self.g, op)(*inputs, outputs=len(outputs), domain="com.microsoft", **attributes)
        names = self.g.nodes[-1].output
        for index, wanted in enumerate(outputs):
            names[index] = names[index] if wanted else ""
        while not names[-1]:
            names.pop()
        return self.g.model(*filter(None, names))


def padding_mask(c, batch, tokens, keys):
    """The first key stays: beside a huge filler alone, scores are lost to rounding."""
    lengths, shape = c.ints(1, keys + 1, batch), c.choose((batch, keys), (batch, tokens, keys))
    flags = c.ints(*c.choose((0, 2), (-1, 3)), shape)
    flags[..., 0] = 1
    return c.choose(None, None, lengths, np.concatenate([lengths, 0 * lengths]), flags, flags)


def attention_options(c):
    return {
        "unidirectional": c.choose(None, 0, 1, 1),
        "scale": c.maybe(0.3),
        "mask_filter_value": c.maybe(c.choose(-3.0, -1e9)),
    }


def attention(c, op):
    batch, tokens, heads, width, before = c.size(2), c.size(), c.size(3), 2 * c.size(), c.size()
    past = c.maybe(c.floats(2, batch, heads, before, width))
    keys = tokens + (0 if past is None else before)
    hidden = [heads * width] * 2 + [heads * (width if past is not None else c.size())]
    return c.node(
        op,
        c.given(c.floats(batch, tokens, 5)),
        c.floats(5, sum(hidden)) / 2,
        c.maybe(c.floats(sum(hidden)), 0.8),
        c.given(padding_mask(c, batch, tokens, keys)),
        c.given(past),
        c.given(c.maybe(c.floats(c.choose(1, batch), c.choose(1, heads), tokens, keys))),
        outputs=(True, past is not None or c.maybe(True, 0.2)),
        num_heads=heads,
        qkv_hidden_sizes=hidden if hidden[2] != hidden[0] else c.maybe(hidden),
        rotary_embedding_dim=c.maybe(width, 0.2),
        do_rotary=c.maybe(1, 0.05),
        **attention_options(c),
    )


def multi_head_attention(c, op):
    batch, tokens, heads, width = c.size(2), c.size(), c.size(3), 2 * c.size()
    fresh, before, is_split = c.choose(tokens, c.size(5)), c.choose(0, c.size()), c.maybe(True, 0.2)
    wide = c.choose(width, width, c.size())
    shapes = [
        (batch, heads, fresh, w) if is_split else (batch, fresh, heads * w) for w in (width, wide)
    ]
    return c.node(
        op,
        c.given(c.floats(batch, tokens, heads * width)),
        *(c.given(c.floats(*shape)) for shape in shapes),
        c.maybe(c.floats(heads * (2 * width + wide))),
        c.given(padding_mask(c, batch, tokens, before + fresh)),
        c.given(c.maybe(c.floats(c.choose(1, batch), c.choose(1, heads), tokens, before + fresh))),
        *(c.given(c.floats(batch, heads, before, w) if before else None) for w in (width, wide)),
        outputs=(True,) + (bool(before) or (not is_split and c.choose(False, True)),) * 2,
        num_heads=heads,
        **attention_options(c),
    )


def group_query_attention(c, op):
    few, width, tokens = c.size(2), 16 * c.size(2), c.choose(1, c.size())
    heads, before = few * c.size(3), c.choose(0, c.size())
    batch = 1 if before and tokens > 1 else c.size(2)
    total, rotates, is_packed = before + tokens, c.maybe(1), c.maybe(True, 0.3)
    lengths = c.ints(1 if not before else tokens, total + 1, batch)
    lengths[0] = total
    capacity = c.choose(before, before, total + 2)
    parts = [c.floats(batch, tokens, count * width) / 2 for count in (heads, few, few)]
    parts = [np.concatenate(parts, 2), None, None] if is_packed else parts
    half = c.choose(8, width // 2)
    return c.node(
        op,
        *map(c.given, parts),
        *(c.given(c.floats(batch, few, capacity, width) if capacity else None) for _ in "kv"),
        c.given(lengths - 1),
        c.given(np.array(total, np.int32)),
        *(c.floats(12, half) if rotates else None for _ in "cs"),
        c.given(rotates and c.maybe(c.ints(0, 12, (batch, tokens), np.int64))),
        c.given(c.maybe(c.floats(c.choose(1, batch), c.choose(1, heads), tokens, total), 0.3)),
        outputs=(True,) * 3,
        num_heads=heads,
        kv_num_heads=few,
        do_rotary=rotates,
        rotary_interleaved=c.maybe(1),
        scale=c.maybe(0.3),
        softcap=c.maybe(2.0, 0.3),
        local_window_size=c.maybe(c.choose(-1, 1, 2, 3)),
        smooth_softmax=c.maybe(c.choose(0, 1), 0.1),
    )


def rotary_embedding(c, op):
    batch, tokens, heads, width = c.size(2), c.size(), c.size(3), 4 * c.size()
    rotated = c.choose(None, 0, width, width // 2)
    shape = c.choose((batch, tokens, heads * width), (batch, heads, tokens, width))
    columns = c.choose(width, rotated or width) // 2
    positions = c.choose(c.ints(0, 10, (batch, tokens), np.int64), c.ints(0, 5, 1, np.int64))
    return c.node(
        op,
        c.given(c.floats(*shape)),
        c.given(positions - c.choose(0, 0, 0, 0, 2)),
        c.floats(10, columns),
        c.floats(10, columns),
        interleaved=c.maybe(1),
        num_heads=heads if rotated else c.maybe(heads),
        rotary_embedding_dim=rotated,
        scale=c.maybe(c.choose(1.0, 2.0), 0.1),
    )


def skip_norm(c, op):
    shape = c.choose((c.size(), 6), (c.size(2), c.size(), 6))
    vectors = [c.maybe(c.floats(6)) for _ in range(1 + ("Simplified" not in op))]
    skip = c.choose(shape, shape[-2:], (1, *shape[-2:]))
    return c.node(
        op,
        c.given(c.floats(*shape)),
        c.given(c.floats(*skip)),
        c.floats(6),
        *vectors,
        outputs=(True, False, False, c.choose(False, True)),
        epsilon=c.maybe(0.1),
    )


def embed_layer_norm(c, op):
    shape, segments = (c.size(2), c.size()), c.maybe(True)
    return c.node(
        op,
        c.given(c.ints(c.choose(0, 0, 0, -2), 9, shape)),
        c.given(segments and c.ints(0, 2, shape)),
        c.floats(9, 6),
        c.floats(5, 6),
        segments and c.floats(2, 6),
        c.floats(6),
        c.floats(6),
        c.given(c.maybe(c.ints(0, c.choose(2, 3), shape))),
        c.given(c.maybe(c.ints(0, 5, (c.choose(1, shape[0]), shape[1])))),
        outputs=(True, True, c.choose(False, True)),
        epsilon=c.maybe(0.1),
        mask_index_type=c.choose(None, 0, 1),
    )


def activation(c, op):
    bias = c.floats(5) if op == "BiasGelu" else c.maybe(c.floats(5)) if op == "FastGelu" else None
    alpha = c.maybe(c.choose(1.0, -0.5)) if op == "QuickGelu" else None
    return c.node(op, c.given(3 * c.floats(*c.choose((5,), (2, 3, 5)))), bias, alpha=alpha)


def fused_matmul(c, op):
    shapes = [c.choose((3,), (3, 3), (2, 3, 3), (2, 1, 3, 3)) for _ in "ab"]
    flags = {name: c.maybe(1) for name in ("transA", "transB")}
    operands = (c.given(c.floats(*shape)) for shape in shapes)
    return c.node(op, *operands, alpha=c.maybe(0.5), transBatchA=c.maybe(1, 0.1), **flags)


def quantize(c, op):
    dtype, axis = c.choose(np.uint8, np.int8), c.choose(None, None, 0, 1, -1)
    shape = () if axis is None else ((2, 3, 4)[axis],)
    x = c.floats(2, 3, 4) if op == "QuantizeLinear" else c.bytes((2, 3, 4), dtype)
    return c.node(op, c.given(x), c.scale(*shape), c.maybe(c.bytes(shape, dtype)), axis=axis)


def integer_product(c, op):
    dtype, shape = c.choose(np.uint8, np.int8), c.choose((), (1,), (5,))
    rows = c.choose((3, 8), (2, 3, 8))
    weight, zeros = c.bytes((8, 5), dtype), c.maybe(c.bytes(shape, dtype))
    if op == "DynamicQuantizeMatMul":
        inputs = [c.given(c.floats(*rows)), weight, c.scale(*shape), zeros]
    else:
        x, scale, zero = c.quantized(rows, np.uint8)
        inputs = [x, weight, scale, c.scale(*shape), c.maybe(zero), zeros]
    return c.node(op, *inputs, c.maybe(c.floats(5)))


def quantized_gemm(c, op):
    dtype, shape = c.choose(np.uint8, np.int8), c.choose((), (4,))
    return c.node(
        op,
        *c.quantized((4, 4), np.uint8),
        *(c.bytes((4, 4), dtype), c.scale(*shape), c.bytes(shape, dtype)),
        c.maybe(c.ints(-900, 900, c.choose((4,), (1,), (4, 1), (4, 4)))),
        *c.choose([], [c.scale() * 9, np.uint8(128)]),
        alpha=c.maybe(0.5),
        transA=c.maybe(1),
        transB=c.maybe(1),
    )


def on_bytes(c, op):
    dtype, shape = c.choose(np.uint8, np.int8), (2, 3, 5, 4)
    x, result, options = c.quantized(shape, dtype), c.parameters(dtype), {}
    if op in ("QLinearAdd", "QLinearMul", "QLinearWhere"):
        x += c.quantized(c.choose(shape, (4,), (3, 1, 1)), dtype)
    if op in ("QLinearAdd", "QLinearMul", "QLinearSigmoid", "QLinearLeakyRelu"):
        x[2] = c.maybe(x[2], 0.7)
    if op == "QLinearWhere":
        x.insert(0, c.given(c.ints(0, 2, shape, bool)))
    if op == "QLinearConcat":
        return c.node(op, *result, *x, *c.quantized(shape, dtype), axis=c.choose(0, 1, -1))
    if op == "QLinearLeakyRelu":
        options = {"alpha": c.maybe(0.3)}
    if op == "QLinearSoftmax":
        result = [np.float32(1 / 256), dtype(-128 if dtype == np.int8 else 0)]
        options = {"axis": c.choose(None, 1, 2, -1), "opset": c.choose(11, 13)}
    if op.endswith("AveragePool"):
        options = {"channels_last": c.choose(0, 1)}
    if op == "QLinearAveragePool":
        pads = c.maybe([c.choose(0, 1) for _ in range(4)])
        options |= {
            "kernel_shape": [2, 3],
            "strides": c.maybe([c.size(2), c.size(2)]),
            "pads": pads,
            "auto_pad": None if pads else c.choose(None, "VALID", "SAME_UPPER", "SAME_LOWER"),
            "ceil_mode": c.maybe(1) if pads else None,
            "count_include_pad": c.maybe(1),
        }
    return c.node(op, *x, *result, **options)


def matmul_nbits(c, op):
    bits, block, depth, rows = c.choose(2, 4, 8), c.choose(16, 32), c.choose(32, 40, 96), c.size(9)
    groups = -(-depth // block)
    zeros = c.ints(0, 256, (rows, -(-groups * bits // 8)), np.uint8)
    return c.node(
        op,
        c.given(c.floats(*c.choose((2,), (2, 3)), depth)),
        c.ints(0, 256, (rows, groups, block * bits // 8), np.uint8),
        c.scale(*c.choose((rows, groups), (rows * groups,))),
        c.choose(None, zeros, zeros, c.floats(rows, groups)),
        None,
        c.maybe(c.floats(rows)),
        K=depth,
        N=rows,
        bits=bits,
        block_size=block,
        accuracy_level=c.choose(None, 0, 1),
    )


def gather_block_quantized(c, op):
    bits, block, groups = c.choose(4, 8), c.choose(16, 32), c.size(3)
    return c.node(
        op,
        c.ints(0, 256, (6, groups * block * bits // 8), np.uint8),
        c.given(c.ints(-6, 6, c.choose((3,), (2, 2)), c.choose(np.int32, np.int64))),
        c.scale(6, groups),
        c.maybe(c.ints(0, 256, (6, -(-groups * bits // 8)), np.uint8)),
        bits=bits,
        block_size=block,
        gather_axis=c.maybe(0),
        quantize_axis=c.choose(None, 1, -1),
    )


def dynamic_lstm(c, op):
    direction, dtype = c.choose("forward", "reverse", "bidirectional"), c.choose(np.uint8, np.int8)
    ways = 1 + (direction == "bidirectional")
    shape = c.choose((ways,), (ways, 16))
    zeros = np.full(shape, 60 * (dtype == np.uint8), dtype)
    return c.node(
        op,
        c.given(c.floats(3, 2, 5)),
        *(c.bytes((ways, depth, 16), dtype) for depth in (5, 4)),
        c.maybe(c.floats(ways, 32)),
        c.given(c.maybe(c.ints(0, 4, 2))),
        *(c.given(c.maybe(c.floats(ways, 2, 4) / 2)) for _ in "hc"),
        c.maybe(c.floats(ways, 12)),
        *(c.scale(*shape) / 8, zeros) * 2,
        outputs=(True,) * 3,
        direction=direction,
        hidden_size=4,
        clip=c.maybe(0.7),
        input_forget=c.maybe(1),
    )


FAMILIES = {
    activation: "BiasGelu FastGelu Gelu QuickGelu",
    attention: "Attention",
    dynamic_lstm: "DynamicQuantizeLSTM",
    embed_layer_norm: "EmbedLayerNormalization",
    fused_matmul: "FusedMatMul",
    gather_block_quantized: "GatherBlockQuantized",
    group_query_attention: "GroupQueryAttention",
    integer_product: "DynamicQuantizeMatMul MatMulIntegerToFloat",
    matmul_nbits: "MatMulNBits",
    multi_head_attention: "MultiHeadAttention",
    on_bytes: "QLinearAdd QLinearAveragePool QLinearConcat QLinearGlobalAveragePool "
    "QLinearLeakyRelu QLinearMul QLinearSigmoid QLinearSoftmax QLinearWhere",
    quantize: "DequantizeLinear QuantizeLinear",
    quantized_gemm: "QGemm",
    rotary_embedding: "RotaryEmbedding",
    skip_norm: "SkipLayerNormalization SkipSimplifiedLayerNormalization",
}
BUILDERS = {op: build for build, ops in FAMILIES.items() for op in ops.split()}


def compare(op, ours, theirs):
    for a, b in zip(ours, theirs, strict=True):
        if b.dtype in (np.uint8, np.int8):
            # A value between two steps may round to either.
            assert (a.dtype, a.shape) == (b.dtype, b.shape)
            assert np.abs(a.astype(int) - b).max() <= 1
        else:
            # ONNX Runtime rounds the LSTM's state to 8 bits in every step, and we do not.
            assert_close([a], [b], 2e-2 if op == "DynamicQuantizeLSTM" else 1e-4)


def test_every_operator_has_cases():
    names = tool("model-translate", "--list-onnx-ops").split()
    assert {name for name in names if "." in name} == {f"com.microsoft.{op}" for op in BUILDERS}


@pytest.mark.parametrize("op", BUILDERS)
def test_random_cases(op):
    agreed, wrong = 0, {}
    for seed in range(CASES):
        case = Case(seed)
        model = BUILDERS[op](case, op)
        try:
            expected = oracle(model, case.inputs)
        except ORACLE_ERRORS as error:
            # What it merely does not implement has no answer to compare with.
            if "range" not in str(error):
                continue
            expected = None
        try:
            outputs = model_mlir.compile(model).run(case.inputs)
        except model_mlir.Error as error:
            assert f"{op}_0" in str(error)
            continue
        try:
            assert expected is not None, "it runs where ONNX Runtime raises"
            compare(op, outputs, expected)
            agreed += 1
        except AssertionError as error:
            wrong[seed] = error
    assert not wrong
    assert agreed >= CASES // 3
