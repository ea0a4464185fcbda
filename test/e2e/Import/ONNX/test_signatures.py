"""Ranks that depend on sizes, and the names and defaults of inputs, against ONNX Runtime."""

import model_mlir
import numpy as np
import onnx
import pytest
from harness import Graph, Program, ToolError, assert_close, check, oracle
from onnx import helper
from pte_harness import Pte

DEFAULT = ["native,xnnpack"]


def traced_squeeze(g, x, axis):
    """As PyTorch's tracing exporter writes it."""
    taken, other = (Graph(prefix=f"{len(g.nodes)}{side}") for side in "te")
    return g.If(
        g.Equal(g.Gather(g.Shape(x), [axis]), [1]),
        then_branch=taken.graph(taken.Squeeze(x, [axis])),
        else_branch=other.graph(other.Identity(x)),
    )


def with_ranks(model, *ranks):
    for output, rank in zip(model.graph.output, ranks, strict=True):
        output.CopyFrom(
            helper.make_tensor_value_info(output.name, onnx.TensorProto.FLOAT, [None] * rank)
        )
    return model


def test_a_squeeze_is_assumed_to_happen_and_that_is_checked(tmp_path):
    g = Graph()
    features = g.Conv(g.input("x", ["b", 1, "t"]), g.weight(4, 1, 5))
    model = g.model(g.MatMul(traced_squeeze(g, features, -1), g.weight(4, 3)))
    program = check(model, tmp_path, g.feed(b=2, t=5), g.feed(b=1, t=5))["none"]
    assert program.count("if") == 0
    with pytest.raises(ToolError, match=r"assumes .* but the inputs have b = 2, t = 8"):
        program.run(g.feed(b=2, t=8))
    check(model, tmp_path, g.feed(b=2, t=8), flags=["--dim=t=8"])
    check(model, tmp_path, g.feed(b=2, t=8), flags=["--dim=t=6:9"], backends=DEFAULT)


def test_each_squeeze_follows_its_use(tmp_path):
    g = Graph()
    x = g.input("x", ["b", 4, "h", "w"])
    total = g.floats(4)
    for _ in range(12):
        vectors = traced_squeeze(g, traced_squeeze(g, traced_squeeze(g, x, -1), -1), 0)
        total = g.Add(total, g.Transpose(g.Transpose(vectors, perm=[1, 0]), perm=[1, 0]))
    check(g.model(total), tmp_path, g.feed(b=3, h=1, w=1), backends=DEFAULT)


@pytest.mark.parametrize(("rank", "sizes"), [(1, (1, 1)), (2, (3, 1)), (3, (3, 2))])
def test_a_squeeze_without_axes_follows_the_declared_rank(rank, sizes, tmp_path):
    g = Graph()
    model = with_ranks(g.model(g.Relu(g.Squeeze(g.input("x", ["b", 1, 4, "t"])))), rank)
    program = check(model, tmp_path, g.feed(b=sizes[0], t=sizes[1]), backends=["none"])["none"]
    with pytest.raises(ToolError, match="assumes"):
        program.run(g.feed(b=1, t=2))


def test_a_size_that_depends_on_data_is_checked_too(tmp_path):
    g = Graph()
    found = g.Cast(g.NonZero(g.input("x", [4])), to=onnx.TensorProto.FLOAT)
    model = g.model(g.Transpose(traced_squeeze(g, found, 1), perm=[1, 0]))
    program = check(model, tmp_path, {"x": np.float32([1, 0, 2, 3])})["none"]
    with pytest.raises(ToolError, match="a rank depends on a size"):
        program.run({"x": np.float32([0, 0, 2, 0])})


def test_a_rank_may_not_depend_on_data(tmp_path):
    g, taken, other = Graph(), Graph(prefix="t"), Graph(prefix="e")
    x = g.input("x", [1, 2])
    either = g.If(
        g.input("flag", [], bool),
        then_branch=taken.graph(taken.Squeeze(x, [0])),
        else_branch=other.graph(other.Identity(x)),
    )
    with pytest.raises(ToolError, match="differ in element type or rank"):
        Program(g.model(either), tmp_path)


def test_a_broadcast_hides_the_rank_of_one_element(tmp_path):
    g, taken, other = Graph(), Graph(prefix="t"), Graph(prefix="e")
    factor = g.If(
        g.input("flag", [], bool),
        then_branch=taken.graph(taken.Identity(2.0)),
        else_branch=other.graph(other.Identity([3.0])),
    )
    product = g.Mul(g.input("x", [4]), factor)
    check(g.model(product), tmp_path, *({**g.feed(), "flag": np.array(b)} for b in (True, False)))
    with pytest.raises(ToolError, match="the rank of input 0 depends on data"):
        Program(g.model(g.Shape(factor)), tmp_path)


@pytest.mark.parametrize("name", ["dynamic", "n"])
def test_one_name_on_axes_of_different_sizes(name, tmp_path):
    g = Graph()
    image = g.Add(g.input("a", [name, 3, name, name]), g.input("b", [name, 3, name, name]))
    model = g.model(g.Conv(image, g.weight(2, 3, 3, 3)))
    feed = {"a": g.floats(2, 3, 5, 7), "b": g.floats(2, 3, 5, 7)}
    program = check(model, tmp_path, feed, flags=[f"--dim={name}=1:7"], backends=DEFAULT)
    with pytest.raises(ToolError, match="must be at most 7"):
        program[DEFAULT[0]].run({"a": g.floats(2, 3, 5, 8), "b": g.floats(2, 3, 5, 8)})

    g = Graph()
    model = g.model(g.Concat(g.input("a", [name, 3]), g.input("b", [name, 3]), axis=0))
    check(model, tmp_path, {"a": g.floats(2, 3), "b": g.floats(5, 3)}, backends=DEFAULT)


def test_a_name_stays_one_size_where_the_graph_relates_its_axes():
    g = Graph()
    a, b, c = (g.input(x, ["batch", "tokens", size]) for x, size in zip("abc", "nnn", strict=True))
    program = model_mlir.compile(g.model(g.Concat(g.Mul(a, b), c, axis=1)))
    assert {port.shape for port in program.method().inputs} == {("batch", "tokens", "n")}


def with_default(g, name, value):
    """It comes first among the inputs, as a file may have it."""
    g.initializers.append(onnx.numpy_helper.from_array(value, name))
    g.input(name, value.shape, value.dtype)
    g.inputs.insert(0, g.inputs.pop())
    return name


def test_inputs_with_defaults(tmp_path):
    g = Graph()
    hidden = g.MatMul(g.input("x", ["n", 3]), g.weight(3, 4))
    hidden = g.Mul(hidden, with_default(g, "gain", g.floats(4)))
    model = g.model(g.Add(hidden, with_default(g, "shift", g.floats())))
    x, gain, shift = g.floats(2, 3), g.floats(4), g.floats()
    feeds = [{"x": x}, {"x": x, "gain": gain}, {"x": x, "shift": shift}, {"x": x}]
    check(model, tmp_path, *feeds, flags=["--verify"])
    program = model_mlir.compile(model, verify=[x])
    assert [(port.name, port.has_default) for port in program.method().inputs] == [
        ("x", False),
        ("shift", True),
        ("gain", True),
    ]
    for given, feed in [*zip(feeds, feeds, strict=True), (x, feeds[0]), ([x, shift], feeds[2])]:
        assert_close(program.run(given), oracle(model, feed))
    with pytest.raises(model_mlir.Error, match="input 'x' is missing"):
        program.run({"gain": gain})
    assert_close(Pte(model, tmp_path, "--dim=n=2").run([x]), oracle(model, feeds[0]))


def test_weights_that_are_listed_as_inputs_stay_constants():
    g = Graph()
    hidden = g.MatMul(g.input("x", [2, 3]), with_default(g, "weight", g.floats(3, 4)))
    model = g.model(g.Add(hidden, with_default(g, "bias", g.floats(4))))
    assert [port.name for port in model_mlir.compile(model).method().inputs] == ["x"]
