"""Control flow, sizes that depend on data, functions, element types and com.microsoft."""

import numpy as np
import onnx
import pytest
from harness import Graph, Program, ToolError, check
from onnx import helper

MS = {"domain": "com.microsoft"}


def test_branches_capture_values_and_are_partitioned(tmp_path):
    g, taken, other = Graph(), Graph(prefix="t"), Graph(prefix="e")
    x = g.Tanh(g.input("x", ["N", 4]))
    branches = {
        "then_branch": taken.graph(taken.MatMul(x, g.weight(4, 4))),
        "else_branch": other.graph(other.Concat(x, x, axis=0)),
    }
    y = g.MatMul(g.If(g.Greater(g.Size(x), 8), **branches), g.weight(4, 2))
    programs = check(g.model(y), tmp_path, g.feed(N=2), g.feed(N=3))
    assert programs["xnnpack"].count("linear", delegated_only=True) == 2
    assert Program(g.model(y), tmp_path, "--dim=N=3:9").count("if") == 0


def test_a_loop_grows_swaps_and_stacks(tmp_path):
    g, body = Graph(), Graph(prefix="b")
    step, go = body.input("step", [], np.int64), body.input("go", [], bool)
    a, b = body.input("a", [None, 4]), body.input("b", [None, 4])
    grown = body.Concat(body.Tanh(body.MatMul(a, g.weight(4, 4))), g.input("x", ["N", 4]), axis=0)
    graph = body.graph(
        body.And(go, body.Less(step, 4)),
        body.Identity(b),
        grown,
        body.ReduceSum(a, [0], keepdims=0),
    )
    model = g.model(
        *g.Loop(g.input("trips", [], np.int64), True, "x", g.weight(1, 4), body=graph, outputs=3)
    )
    feeds = [g.feed(N=2) | {"trips": np.array(trips)} for trips in (1, 3, 99)]
    assert check(model, tmp_path, *feeds)["xnnpack"].count("linear", delegated_only=True) == 1


def test_scan_axes_and_directions(tmp_path):
    g, body = Graph(), Graph(prefix="b")
    total = body.Add(body.input("total", [3]), body.input("item", [3]))
    results = g.Scan(
        g.weight(3),
        g.input("x", [3, "T"]),
        body=body.graph(total, body.Neg(total)),
        outputs=2,
        num_scan_inputs=1,
        scan_input_axes=[1],
        scan_input_directions=[1],
        scan_output_axes=[-1],
        scan_output_directions=[1],
    )
    check(g.model(*results), tmp_path, g.feed(T=5))


def test_operators_below_a_size_from_data_are_delegated(tmp_path):
    g = Graph()
    x = g.input("x", ["N", 4])
    rows = g.Compress(x, g.Greater(g.ReduceSum(x, [1], keepdims=0), 0.0), axis=0)
    y = g.MatMul(g.Tanh(rows), g.weight(4, 3))
    steps = g.Range(0, g.ArgMax(g.Reshape(x, [-1]), keepdims=0), 1)
    feeds = [g.feed(N=9), {"x": -np.ones((3, 4), np.float32)}]
    assert check(g.model(y, steps), tmp_path, *feeds)["xnnpack"].count("linear", True) == 1


def test_model_local_functions(tmp_path):
    inner = helper.make_node("LeakyRelu", ["v"], ["w"])
    inner.attribute.append(
        helper.make_attribute_ref("alpha", onnx.AttributeProto.FLOAT, ref_attr_name="slope")
    )
    function = helper.make_function(
        "local",
        "Leak",
        ["v"],
        ["w"],
        [inner],
        [helper.make_opsetid("", 17)],
        attribute_protos=[helper.make_attribute("slope", 0.5)],
    )
    g = Graph()
    model = g.model(g.Leak(g.Leak(g.input("x", [9]), domain="local", slope=0.1), domain="local"))
    model.functions.append(function)
    model.opset_import.append(helper.make_opsetid("local", 1))
    check(model, tmp_path, g.feed())


@pytest.mark.parametrize("opset", [7, 9, 10, 11, 13, 18])
def test_forms_that_changed_between_opsets(opset, tmp_path):
    g = Graph(opset)
    x = g.input("x", [2, 3, 4, 5])
    scales = [1.0, 1.0, 2.0, 2.0]
    outputs = [
        g.Softmax(x, axis=2),
        g.Clip(x, min=-0.5) if opset < 11 else g.Clip(x, -0.5),
        g.Slice(x, starts=[1], ends=[3], axes=[-1]) if opset < 10 else g.Slice(x, [1], [3], [-1]),
        g.Pad(x, pads=[1] * 8, value=2.0) if opset < 11 else g.Pad(x, [1] * 8, 2.0),
        g.ReduceMax(x, axes=[1]) if opset < 18 else g.ReduceMax(x, [1]),
        g.Upsample(x, scales=scales, mode="linear")
        if opset == 7
        else g.Upsample(x, scales)
        if opset == 9
        else g.Resize(x, scales)
        if opset == 10
        else g.Resize(x, np.zeros(0, np.float32), scales),
    ]
    check(g.model(*outputs), tmp_path, g.feed())


def test_a_half_precision_model(tmp_path):
    g = Graph()
    x = g.input("x", ["N", 64], np.float16)
    w = (g.floats(64, 64) / 8).astype(np.float16)
    program = Program(g.model(g.Softmax(g.MatMul(x, w))), tmp_path)
    feed = g.feed(N=3)
    terms = np.exp(feed["x"].astype(np.float64) @ w)
    np.testing.assert_allclose(program.run(feed)[0], terms / terms.sum(1, keepdims=True), rtol=1e-3)
    assert [weight["bytes"] for weight in program.report["weights"]] == [w.nbytes]


def test_bf16_is_f32_in_npy_files(tmp_path):
    g = Graph()
    g.inputs.append(helper.make_tensor_value_info("x", onnx.TensorProto.BFLOAT16, [2]))
    program = Program(g.model(g.Add("x", "x")), tmp_path)
    assert program.run({"x": np.array([1.5, 1.001], np.float32)})[0].tolist() == [3, 2]


def test_random_operators_follow_the_seed(tmp_path):
    g = Graph()
    p = g.input("p", [20000])
    draws = [
        g.RandomNormalLike(p, mean=3.0, scale=2.0),
        g.RandomUniform(shape=[20000], low=-1.0),
        g.Bernoulli(p),
    ]
    choices = g.Multinomial(np.log(np.array([[0.2, 0.8]], np.float32)), sample_size=20000)
    program = Program(g.model(*draws, choices, g.RandomUniform(shape=[20000], low=-1.0)), tmp_path)
    first, again, other = (
        program.run({"p": np.full(20000, 0.3, np.float32)}, f"--seed={s}") for s in (1, 1, 2)
    )
    np.testing.assert_allclose([x.mean() for x in first], [3, 0, 0.3, 0.8, 0], atol=0.05)
    np.testing.assert_allclose([x.std() for x in first[:2]], [2, 3**-0.5], atol=0.05)
    assert all(map(np.array_equal, first, again)) and not any(map(np.array_equal, first, other))
    assert not np.array_equal(first[1], first[4])


@pytest.mark.parametrize(
    "build, message",
    [
        (lambda g, i: g.Gather(g.weight(3, 2), i), "gather at Gather_0: index -7 is out of range"),
        (lambda g, i: g.ConstantOfShape(i), "at ConstantOfShape_0: a size would be negative"),
        (lambda g, i: g.Expand(1.0, g.Mul(i, -(2**40))), "at Expand_1: .* past the memory limit"),
    ],
)
def test_run_time_errors_name_the_node(build, message, tmp_path):
    g = Graph()
    program = Program(g.model(build(g, g.input("i", [1], np.int64))), tmp_path)
    with pytest.raises(ToolError, match=message):
        program.run({"i": np.array([-7])})


def test_microsoft_norms_and_activations(tmp_path):
    g = Graph()
    x, skip, ids = (
        g.input("x", [2, "T", 16]),
        g.input("skip", [2, "T", 16]),
        g.input("ids", [2, "T"], np.int32),
    )
    scale, bias = g.weight(16), g.weight(16)
    tables = [g.weight(9, 16) for _ in range(3)]
    outputs = [
        g.SkipLayerNormalization(x, skip, scale, bias, g.weight(16), epsilon=1e-5, **MS),
        g.SkipSimplifiedLayerNormalization(x, skip, scale, epsilon=1e-5, outputs=4, **MS)[3],
        g.SkipSimplifiedLayerNormalization(x, skip, scale, bias, epsilon=1e-5, **MS),
        g.SimplifiedLayerNormalization(x, scale, epsilon=1e-5),
        *g.EmbedLayerNormalization(ids, ids, *tables, scale, bias, ids, outputs=2, **MS),
        g.BiasGelu(x, bias, **MS),
        g.FastGelu(x, bias, **MS),
        g.Gelu(x, **MS),
        g.QuickGelu(x, **MS),
        g.FusedMatMul(x, skip, transB=1, alpha=0.5, **MS),
    ]
    g.nodes[1].output[1:3] = ["", ""]
    check(g.model(*outputs), tmp_path, g.feed(T=5))


@pytest.mark.parametrize("causal", [0, 1])
def test_microsoft_attention(causal, tmp_path):
    g = Graph()
    x, memory, mask = (
        g.input("x", [2, "T", 16]),
        g.input("m", [2, "T", 16]),
        g.input("mask", [2, "T"], np.int32),
    )
    options = {"num_heads": 2, "unidirectional": causal, **MS}
    pasts = [g.weight(2, 2, 3, 8) for _ in range(2)]
    outputs = [
        g.Attention(x, g.weight(16, 48), g.weight(48), mask, **options),
        g.Attention(x, g.weight(16, 48), g.weight(48), np.array([5, 2], np.int32), **options),
        *g.Attention(
            x, g.weight(16, 48), g.weight(48), "", g.weight(2, 2, 2, 3, 8), outputs=2, **options
        ),
        g.MultiHeadAttention(
            x, memory, memory, g.weight(48), mask, g.weight(1, 2, 5, 5), **options
        ),
        *g.MultiHeadAttention(x, memory, memory, "", "", "", *pasts, outputs=3, **options),
    ]
    check(g.model(*outputs), tmp_path, g.feed(T=5) | {"mask": np.tri(2, 5, 2, np.int32)})


@pytest.mark.parametrize(
    "options", [{}, {"do_rotary": 1}, {"local_window_size": 3, "softcap": 2.0}]
)
def test_group_query_attention(options, tmp_path):
    g = Graph()
    qkv = [g.input(name, [1, "T", width]) for name, width in [("q", 64), ("k", 32), ("v", 32)]]
    pasts = [g.input(name, [1, 2, "P", 16]) for name in ("past_k", "past_v")]
    lengths = [g.input("last", [1], np.int32), g.input("total", [], np.int32)]
    tables = [g.weight(32, 8), g.weight(32, 8)] if "do_rotary" in options else []
    outputs = g.GroupQueryAttention(
        *qkv, *pasts, *lengths, *tables, num_heads=4, kv_num_heads=2, outputs=3, **options, **MS
    )
    feeds = [
        g.feed(T=t, P=p)
        | {"last": np.array([t + p - 1], np.int32), "total": np.array(t + p, np.int32)}
        for t, p in [(6, 0), (1, 6)]
    ]
    check(g.model(*outputs), tmp_path, *feeds)


@pytest.mark.parametrize("interleaved", [0, 1])
def test_microsoft_rotary_embedding(interleaved, tmp_path):
    g = Graph()
    tables = [g.weight(20, 4), g.weight(20, 4)]
    outputs = [
        g.RotaryEmbedding(
            g.input("x", [2, "T", 24]),
            g.input("at", [2, "T"], np.int64),
            *tables,
            interleaved=interleaved,
            **MS,
        ),
        g.RotaryEmbedding(
            g.input("y", [2, 3, "T", 8]), [5], *tables, interleaved=interleaved, **MS
        ),
    ]
    check(g.model(*outputs), tmp_path, g.feed(T=3))
