"""--convert-model-to-linalg, with its result run outside our runtime. `./dev linalg` runs all of
ONNX's operator tests, of which these take a slice."""

import re

import numpy as np
import onnx
import pytest
from harness import ROOT, Graph, ToolError, assert_close, oracle, tool
from linalg_harness import RUNNERS, Failure, check_onnx_case, lower, onnx_cases, run_upstream
from Pipelines.test_models import written
from Pipelines.test_random_graphs import Case
from Target.test_format import STORED

NO_FORM = re.compile(r"model\.(non_max_suppression|roi_align|top_k|unique|global)")


def one_of_each_operator():
    """The last test of each, which is seldom the plainest."""
    single = {
        n: c.model.graph.node for n, c in onnx_cases().items() if len(c.model.graph.node) == 1
    }
    return list({nodes[0].op_type: name for name, nodes in single.items()}.values())


@pytest.mark.parametrize("name", one_of_each_operator())
def test_an_onnx_operator(name, tmp_path):
    try:
        check_onnx_case(name, "upstream", tmp_path)
    except ToolError as error:
        assert NO_FORM.search(str(error))


@pytest.mark.parametrize("runner", RUNNERS)
@pytest.mark.parametrize("name", ["resnet18", "mobilenet_v2", "minilm"])
def test_a_model(name, runner, tmp_path):
    path, feeds = written(name)
    lowered = lower(path, tmp_path)
    assert "model." not in re.sub(
        r'"[^"]*"|dense_resource<.*?>', "", lowered.read_text().split("{-#")[0]
    )
    inputs = [feeds[0][value.name] for value in onnx.load(path).graph.input]
    assert_close(RUNNERS[runner](lowered, inputs), oracle(path, feeds[0]))


@pytest.mark.parametrize("seed", range(1000, 1024))
def test_a_random_graph_at_each_size(seed, tmp_path):
    case = Case(seed)
    g = case.generator.g
    try:
        lowered = lower(g.model(*case.generator.outputs), tmp_path)
    except ToolError as error:
        assert NO_FORM.search(str(error)) or not case.runs
        return
    for inputs, expected in case.runs.values():
        assert_close(run_upstream(lowered, [inputs[x.name] for x in g.inputs]), expected)


@pytest.mark.parametrize(
    "name",
    [
        "control.native",
        "images.native",
        "images.vulkan",
        "quantized_images.int8",
        "quantized_language.int4",
        "quantized_language.int8",
        "recurrent.native",
        "transformer.native",
    ],
)
def test_what_the_back_ends_had_fused(name, tmp_path):
    """The lowered layers do not round their inputs, so the quantized ones are only close."""
    source, is_quantized = STORED / f"0.1/{name}.mlir", "quantized" in name
    data = np.load(source.with_name(f"{name if is_quantized else name.split('.')[0]}.npz"))
    names = re.findall(r'%arg\d+: tensor<[^>]*> \{[^}]*?model.name = "([^"]*)"', source.read_text())
    outputs = run_upstream(
        lower(source, tmp_path, "--inline-delegates"), [data[f"input {n}"] for n in names]
    )
    assert_close(
        outputs, [data[f"arr_{i}"] for i in range(len(outputs))], 0.05 if is_quantized else 1e-4
    )


@pytest.mark.parametrize("layout", ["--channels-first", "--channels-last"])
@pytest.mark.parametrize("axes", [1, 2, 3])
def test_each_kind_of_window(axes, layout, tmp_path):
    g = Graph()
    x = g.input("x", ["N", 4, "L", 6, 5][: 2 + axes])
    window = {"kernel_shape": [3, 2, 2][:axes], "strides": [2, 1, 2][:axes], "pads": [1] * 2 * axes}
    kernel = window["kernel_shape"]
    model = g.model(
        *(
            g.Conv(x, g.weight(n, 4 // groups, *kernel), g.weight(n), group=groups, **window)
            for n, groups in [(3, 1), (6, 2), (4, 4), (8, 4)]
        ),
        g.ConvTranspose(x, g.weight(4, 3, *kernel), g.weight(6), group=2, **window),
        g.AveragePool(x, ceil_mode=1, **window),
        *g.MaxPool(x, ceil_mode=1, outputs=2, **window),
    )
    feed = g.feed(N=2, L=8)
    assert_close(run_upstream(lower(model, tmp_path, layout), [feed["x"]]), oracle(model, feed))


def test_what_the_runtime_refuses_ends_the_lowered_code(tmp_path):
    g = Graph()
    x, y, at = g.input("x", ["N"]), g.input("y", ["M"]), g.input("at", [1], np.int64)
    model = g.model(g.Gather(g.Add(x, y), at), g.Div(np.int64([7]), at))
    lowered = lower(model, tmp_path)
    for sizes, index in [((3, 3), 2), ((3, 1), -3), ((1, 3), 1)]:
        feed = {**g.feed(N=sizes[0], M=sizes[1]), "at": np.int64([index])}
        assert_close(run_upstream(lowered, list(feed.values())), oracle(model, feed))
    for sizes, index in [((3, 2), 1), ((3, 3), 3), ((3, 3), -4), ((3, 3), 0)]:
        feed = {**g.feed(N=sizes[0], M=sizes[1]), "at": np.int64([index])}
        with pytest.raises(Failure, match="it ended with -6"):
            run_upstream(lowered, list(feed.values()))


def test_the_example_model(tmp_path):
    image = np.arange(64, dtype=np.float32).reshape(1, 1, 8, 8)
    (edges,) = run_upstream(lower(ROOT / "examples/edges.mlir", tmp_path), [image])
    assert_close([edges], [np.full((1, 1, 6, 6), 8 * 65**0.5, np.float32)])
    assert "model." not in tool("model-opt", tmp_path / "lowered.mlir")
