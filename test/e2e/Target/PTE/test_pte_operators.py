"""Every operator mapping of .pte programs, on ExecuTorch's own runtime."""

import contextlib
import re
from collections import defaultdict

import numpy as np
import onnx
import onnx.compose
import onnx.reference
import pytest
from harness import ROOT, Graph, ToolError, assert_close, oracle
from Import.ONNX.test_onnx_operators import CASES, REFUSALS, as_array
from Import.ONNX.test_recurrent import layer
from pte_harness import BACKENDS, Pte, bounds, check, runtime

# The ONNX tests that may be refused, and what the error must then say.
REFUSED = {
    r"uint(16|32|64)|ui64|bitwise_not_3d": "do not know u",
    r"pool_3d|pool_.*_3d|convtranspose_3d|col2im_5d": "three spatial axes",
    r"averagepool_.*dilations|lppool_2d_dilations": "dilated",
    r"cumprod|logcumsumexp": "only sums",
    r"reduce_(max|min|log_sum_exp)_empty_set": "its input is empty",
    r"resize_.*(antialias|exclude_outside|crop|not_larger|not_smaller)": "it antialiases",
    r"scatter.*(max|min|mul)": "it reduces by",
    r"constantofshape|range_|loop11": "no bound|may grow",
    r"with_argmax|dft|stft|volumetric|nonmaxsuppression|roialign|unique|integer|qlinear"
    r"|dynamicquantizelinear": "no kernel",
    r"window|melweightmatrix": "no bound",
}
# ExecuTorch's topk does not keep equal elements in their order.
DIFFERENT = r"top_k_same_values"


def with_constant_parameters(model, inputs):
    """ONNX's tests pass axes and sizes as inputs, where a real model has constants."""
    frozen, rest = onnx.ModelProto(), []
    frozen.CopyFrom(model)
    del frozen.graph.input[:]
    for index, (value, array) in enumerate(zip(model.graph.input, inputs, strict=True)):
        if index and array.size <= 16 and array.ndim <= 1:
            frozen.graph.initializer.append(onnx.numpy_helper.from_array(array, value.name))
        else:
            frozen.graph.input.append(value)
            rest.append(array)
    return frozen, rest


def joined(forms):
    """One model that computes several, since starting the compiler takes longer than a case."""
    whole = onnx.ModelProto(ir_version=10, opset_import=forms[0][0].opset_import)
    for index, (model, _) in enumerate(forms):
        whole.graph.MergeFrom(onnx.compose.add_prefix_graph(model.graph, f"{index}."))
    return whole, [array for _, arrays in forms for array in arrays]


def run_cases(names, folder, freeze):
    """Gives the reports of the programs that computed the cases."""
    forms, expected = [], []
    for case in map(CASES.get, names):
        inputs, outputs = ([as_array(value) for value in group] for group in case.data_sets[0])
        forms.append(
            with_constant_parameters(case.model, inputs) if freeze else (case.model, inputs)
        )
        expected += [(case, output) for output in outputs]
    model, arrays = joined(forms) if len(forms) > 1 else forms[0]
    reports = []
    for backend in BACKENDS:
        program = Pte(model, folder, f"--backends={backend}")
        for ours, (case, theirs) in zip(program.run(arrays), expected, strict=True):
            where = f"{case.name} with {backend}"
            assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape), where
            if theirs.dtype.kind == "f":
                np.testing.assert_allclose(
                    ours, theirs, case.rtol, max(case.atol, 1e-6), err_msg=where
                )
            else:
                np.testing.assert_array_equal(ours, theirs, where)
        reports.append(program.report)
        if not program.report["regions"]:
            break
    return reports


def grouped(names, key):
    groups = defaultdict(list)
    for name in names:
        model = CASES[name].model
        groups[model.opset_import[0].version, key(model)].append(name)
    return [group[i : i + 60] for group in groups.values() for i in range(0, len(group), 60)]


def size_arithmetic(folder):
    g = Graph()
    a, b = (g.Gather(g.Shape(g.input(name, [name.upper()])), [0]) for name in "ab")
    difference, divisor = g.Sub(a, g.Mul(b, [3])), g.Sub(g.Mul(b, [2]), [5])
    sizes = [g.Div(difference, divisor), g.Mod(difference, divisor), g.Min(a, b), g.Max(a, b)]
    sizes += [g.Range(g.Squeeze(b), g.Squeeze(a), 2)]
    sizes += [g.Where(test(a, b), g.Add(a, b), difference) for test in (g.Less, g.Equal)]
    feeds = [g.feed(A=a, B=b) for a in (0, 1, 4, 13) for b in (1, 4, 9)]
    return check(g.model(g.Concat(*sizes, axis=0), g.LessOrEqual(a, b)), folder, *feeds).report


def random_numbers(folder):
    g = Graph()
    x = g.input("x", [4000])
    program = Pte(g.model(g.RandomUniformLike(x), g.RandomNormalLike(x)), folder)
    uniform, normal = program.run(g.feed())
    assert 0 <= uniform.min() < 0.1 and 0.9 < uniform.max() < 1
    assert abs(normal.mean()) < 0.15 and abs(normal.std() - 1) < 0.15
    return program.report


def rare_operators(folder):
    g = Graph()
    x = g.input("x", [1, 3, 4, 5])
    return check(
        g.model(
            g.Div(1.0, g.Sqrt(g.Exp(x))),
            g.GlobalAveragePool(g.Conv(x, g.weight(2, 3, 1, 1))),
            g.Resize(g.Conv(x, g.weight(2, 3, 1, 1)), "", [1.0, 1.0, 2.0, 2.0], mode="linear"),
        ),
        folder,
        g.feed(),
    ).report


def test_onnx_operators(tmp_path):
    """One test, since it also shows that the cases reach every row of the compiler's tables."""
    reports, taken = [], []
    for name in CASES:
        if name in REFUSALS or "_expanded" in name or re.search(DIFFERENT, name):
            continue
        allowed = [reason for pattern, reason in REFUSED.items() if re.search(pattern, name)]
        if not allowed:
            taken.append(name)
            continue
        try:
            reports += run_cases([name], tmp_path, freeze=True)
        except ToolError as error:
            assert re.search("|".join(allowed), str(error)), name
    for names in grouped(taken, lambda model: None):
        reports += run_cases(names, tmp_path, freeze=True)
    # A parameter that comes at run time may be refused, but must not give wrong numbers.
    open_ended = [name for name in taken if len(CASES[name].model.graph.input) > 1]
    for names in grouped(open_ended, lambda model: model.graph.node[-1].op_type):
        with contextlib.suppress(ToolError):
            reports += run_cases(names, tmp_path, freeze=False)
    reports += [extra(tmp_path) for extra in (size_arithmetic, random_numbers, rare_operators)]

    kernels = re.findall(r'\{"(\w+::[\w.]+)", "', (ROOT / "lib/Target/PTE/Kernels.cpp").read_text())
    assert len(kernels) > 90 and set(kernels) <= set(runtime._get_operator_names())
    assert set(kernels) - {kernel for report in reports for kernel in report["kernels"]} == set()
    table = (ROOT / "lib/Target/PTE/XnnpackSupport.cpp").read_text()
    nodes = {name.lower() for name in re.findall(r"\{&ops::k(\w+), \w+\}", table)}
    delegated = {op for r in reports for region in r["regions"] for op in region["operators"]}
    # Other files test the quantized operators. A refine is written as a reshape is.
    missing = nodes - {op.removeprefix("model.").replace("_", "") for op in delegated}
    assert len(nodes) > 30 and {name for name in missing if "quantize" not in name} <= {"refine"}


def test_sizes_of_zero_at_run_time(tmp_path):
    """ATen's kernels alone would leave a product unwritten, and refuse the pad and the ranges."""
    g = Graph()
    x, y = g.input("x", [2, "K"]), g.input("y", ["K", "N"])
    k, n = (g.Gather(g.Shape(y), axis) for axis in (0, 1))
    outputs = [g.MatMul(x, y), g.Pad(y, [1, 0, 2, 0], 5.0), g.Range(k, n, 1), g.Range(k, n, -1)]
    feeds = [g.feed(K=k, N=n) for k, n in [(3, 4), (0, 4), (3, 0)]]
    check(g.model(*outputs), tmp_path, *feeds, backends=["none"])


def test_large_integers_are_exact(tmp_path):
    g = Graph()
    a, b = g.input("a", [4], np.int64), g.input("b", [4], np.int64)
    feed = {"a": np.array([2**62 + 1, -(2**53) - 3, 2**31 + 5, -7]), "b": np.array([3, 7, -2, -4])}
    check(
        g.model(g.Add(a, b), g.Div(a, b), g.Mod(a, b), g.Max(a, b), g.Less(a, g.Add(a, b))),
        tmp_path,
        feed,
    )


@pytest.mark.parametrize(
    "name", ["Exp", "Log", "Sqrt", "Sigmoid", "Tanh", "Softplus", "Reciprocal"]
)
def test_zeros_and_large_numbers(name, tmp_path):
    g = Graph()
    model = g.model(getattr(g, name)(g.input("x", [6])))
    feed = {"x": np.array([0, 1e-30, 1, 80, 200, 1e6], np.float32)}
    for backend in BACKENDS:
        (ours,) = Pte(model, tmp_path, f"--backends={backend}").run(feed)
        np.testing.assert_allclose(ours, oracle(model, feed)[0], rtol=1e-5, atol=1e-6)


def image(g, channels, size, dynamic):
    sizes = dict(zip("XY", size, strict=False))
    x = g.input("x", ["B", channels, *(sizes if dynamic else size)])
    smaller = {name: size - 3 * dynamic for name, size in sizes.items()}
    return x, [g.feed(B=2, **sizes), g.feed(B=1, **smaller)]


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize(
    "op, size, weight, attributes",
    [
        ("Conv", [9, 11], [5, 4, 3, 3], {"pads": [1, 0, 2, 1]}),
        ("Conv", [7, 8], [3, 2, 2, 3], {"auto_pad": "SAME_LOWER", "strides": [2, 3]}),
        ("Conv", [9, 13], [19, 1, 3, 5], {"group": 19, "dilations": [2, 1], "pads": [2, 2, 2, 2]}),
        ("Conv", [8, 8], [6, 5, 3, 2], {"group": 3}),
        ("Conv", [21], [4, 6, 5], {"dilations": [3], "pads": [6, 6]}),
        ("ConvTranspose", [6, 7], [6, 5, 4, 4], {"strides": [2, 2], "pads": [1, 1, 1, 1]}),
        (
            "ConvTranspose",
            [6, 7],
            [6, 5, 3, 2],
            {"strides": [3, 2], "group": 3, "output_padding": [2, 1]},
        ),
        ("ConvTranspose", [6, 7], [6, 1, 3, 3], {"group": 6, "dilations": [2, 1]}),
        ("ConvTranspose", [13], [4, 3, 5], {"strides": [2], "pads": [0, 3], "output_padding": [1]}),
    ],
)
def test_convolutions(op, size, weight, attributes, dynamic, tmp_path):
    g = Graph()
    grouped = weight[1] * attributes.get("group", 1)
    inputs, outputs = (grouped, weight[0]) if op == "Conv" else (weight[0], grouped)
    x, feeds = image(g, inputs, size, dynamic)
    y = g.Relu(getattr(g, op)(x, g.weight(*weight), g.weight(outputs), **attributes))
    assert "aten::convolution.out" not in check(g.model(y), tmp_path, *feeds).report["kernels"]


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize(
    "op, attributes",
    [
        ("MaxPool", {"kernel_shape": [2, 2], "strides": [2, 2], "ceil_mode": 1}),
        ("MaxPool", {"kernel_shape": [2, 3], "dilations": [2, 1], "pads": [1, 0, 1, 2]}),
        ("AveragePool", {"kernel_shape": [3, 2], "pads": [1, 0, 2, 1]}),
        ("AveragePool", {"kernel_shape": [3, 3], "strides": [2, 2], "auto_pad": "SAME_UPPER"}),
        (
            "AveragePool",
            {
                "kernel_shape": [3, 3],
                "strides": [2, 2],
                "pads": [1] * 4,
                "count_include_pad": 1,
                "ceil_mode": 1,
            },
        ),
        ("Resize", {"mode": "nearest"}),
        ("Resize", {"mode": "cubic"}),
        ("Resize", {"mode": "linear"}),
        ("Resize", {"mode": "linear", "coordinate_transformation_mode": "align_corners"}),
        ("Resize", {"mode": "linear", "coordinate_transformation_mode": "asymmetric"}),
        ("Pad", {"mode": "reflect"}),
        ("Pad", {"mode": "edge"}),
    ],
)
def test_between_convolutions(op, attributes, dynamic, tmp_path):
    g = Graph()
    x, feeds = image(g, 3, [7, 8], dynamic)
    parameters = {"Resize": ["", [1.0, 1.0, 2.0, 1.5]], "Pad": [[0, 0, 1, 2, 0, 0, 3, 0]]}
    y = getattr(g, op)(g.Conv(x, g.weight(5, 3, 1, 1)), *parameters.get(op, []), **attributes)
    check(g.model(g.Conv(y, g.weight(2, 5, 1, 1))), tmp_path, *feeds)


@pytest.mark.parametrize("direction", ["forward", "reverse", "bidirectional"])
@pytest.mark.parametrize(
    "kind, attributes",
    [
        ("LSTM", {}),
        ("LSTM", {"clip": 0.4, "input_forget": 1}),
        ("GRU", {}),
        ("GRU", {"linear_before_reset": 1, "clip": 0.4}),
        ("RNN", {"activations": ["Relu"]}),
    ],
)
def test_recurrent_layers(kind, attributes, direction, tmp_path):
    g = Graph()
    count = 1 + (direction == "bidirectional")
    extras = [g.input("lengths", ["B"], np.int32), g.input("h", [count, "B", 5])]
    if kind == "LSTM":
        extras += [g.input("c", [count, "B", 5]), g.weight(count, 15)]
    attributes = {k: v * count if k == "activations" else v for k, v in attributes.items()}
    model = g.model(*layer(g, kind, 5, direction, extras, **attributes))
    lengths = [np.array(each, np.int32) for each in ([6, 1, 4], [2])]
    check(model, tmp_path, *(g.feed(T=max(n), B=len(n)) | {"lengths": n} for n in lengths))


@pytest.mark.parametrize("mask", [None, ["B", 1, "T", "S"], [1, 4, "T", "S"], ["T", "S"]])
@pytest.mark.parametrize("causal", [0, 1])
def test_grouped_attention_with_a_past(mask, causal, tmp_path):
    g = Graph(opset=23)
    q, k, v = (g.input(n, ["B", heads, "T", 8]) for n, heads in zip("qkv", (4, 2, 2), strict=True))
    past = [g.input(name, ["B", 2, "P", 8]) for name in ("past_k", "past_v")]
    results = g.Attention(
        q, k, v, g.input("m", mask) if mask else "", *past, is_causal=causal, outputs=3
    )
    feeds = [g.feed(B=b, T=t, P=p, S=t + p) for b, t, p in [(2, 3, 4), (1, 1, 9), (1, 5, 0)]]
    expected = [onnx.reference.ReferenceEvaluator(g.model(*results)).run(None, f) for f in feeds]
    for backend in BACKENDS:
        model = g.model(*results)
        program = Pte(model, tmp_path, f"--backends={backend}", *bounds(model, *feeds))
        for inputs, outputs in zip(feeds, expected, strict=True):
            assert_close(program.run(inputs), outputs)


def test_a_row_that_sees_nothing_is_zero(tmp_path):
    g = Graph()
    q, k, v = (g.input(name, [1, 2, "T", 8]) for name in "qkv")
    scores = g.MatMul(q, g.Transpose(k, perm=[0, 1, 3, 2]))
    p = g.Softmax(g.Where(g.input("m", ["T", "T"], bool), scores, -np.inf), axis=-1)
    feed = g.feed(T=5)
    feed["m"][1] = False
    program = check(g.model(g.MatMul(g.Where(g.IsNaN(p), 0.0, p), v)), tmp_path, feed)
    assert program.delegated("softmax") == 1
