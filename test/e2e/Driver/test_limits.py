"""The limits of docs/limits.md: a model at one works, and a model past it is refused."""

import numpy as np
import onnx
import pytest
from harness import Graph, Program, ToolError, check
from onnx import helper


def test_rank(tmp_path):
    g = Graph()
    check(g.model(g.Transpose(g.Relu(g.input("x", [2, 1] * 4)))), tmp_path, g.feed())
    with pytest.raises(ToolError, match="'y' needs a declared shape, of rank 8 at most"):
        Program(g.model(g.Relu(g.input("y", [1] * 9))), tmp_path)


def branch(graph, inner_name):
    """Adds an If on the input c, and gives its first branch, which is still empty."""
    other = Graph(prefix=inner_name)
    node = graph.node.add(op_type="If", input=["c"], output=[graph.output[0].name])
    node.attribute.append(helper.make_attribute("else_branch", other.graph(other.Abs("x"))))
    inner = node.attribute.add(name="then_branch", type=onnx.AttributeProto.GRAPH).g
    inner.output.add(name=inner_name)
    return inner


def nested_branches(depth):
    g = Graph()
    g.input("x", [2]), g.input("c", [], bool)
    model = g.model("y")
    graph = model.graph
    for level in range(depth):
        graph = branch(graph, f"y{level}.")
    graph.node.add(op_type="Neg", input=["x"], output=[graph.output[0].name])
    return model


def test_nested_graphs(tmp_path):
    program = Program(nested_branches(29), tmp_path, backends="xnnpack")
    assert program.run({"x": np.float32([1, -2]), "c": np.array(True)})[0].tolist() == [-1, 2]
    with pytest.raises(ToolError, match="graphs nest more than 30 deep"):
        Program(nested_branches(30), tmp_path)


def with_functions(count, body):
    """`body(function, callee)` adds a function's nodes. The last function only negates."""
    g = Graph()
    g.input("x", [2]), g.input("c", [], bool)
    model = g.model(g.F0("x", "c", domain="local"))
    model.opset_import.add(domain="local", version=1)
    for index in range(count):
        function = model.functions.add(
            name=f"F{index}", domain="local", input=["x", "c"], output=["y"]
        )
        if index + 1 < count:
            body(function, f"F{index + 1}")
        else:
            function.node.add(op_type="Neg", input=["x"], output=["y"])
    return model


def call(graph, callee, argument="x", result="y"):
    graph.node.add(op_type=callee, domain="local", input=[argument, "c"], output=[result])


def call_twice(function, callee):
    call(function, callee, result="t")
    call(function, callee, argument="t")


def call_in_a_branch(function, callee):
    holder = onnx.GraphProto(output=[{"name": "y"}])
    call(branch(holder, "inner"), callee, result="inner")
    function.node.extend(holder.node)


@pytest.mark.parametrize(
    "count, body, message",
    [
        (5000, call, "nest more than 200 deep"),
        (2, lambda function, _: call(function, "F0"), "nest more than 200 deep"),
        (100, call_twice, "more than 1000000 nodes"),
        (40, call_in_a_branch, "regions nest too deeply"),
    ],
)
def test_functions_that_stand_for_too_much(count, body, message, tmp_path):
    with pytest.raises(ToolError, match=message):
        Program(with_functions(count, body), tmp_path)


def test_functions_within_the_limits(tmp_path):
    feed = {"x": np.float32([1, -2]), "c": np.array(True)}
    assert Program(with_functions(199, call), tmp_path).run(feed)[0].tolist() == [-1, 2]
    assert Program(with_functions(8, call_twice), tmp_path).run(feed)[0].tolist() == [1, -2]


@pytest.mark.parametrize("size", [2**20, 2**40])
def test_a_huge_result_is_neither_folded_nor_allocated(size, tmp_path):
    g = Graph()
    program = Program(g.model(g.Sin(g.Range(0.0, float(size), 1.0))), tmp_path)
    assert program.path.stat().st_size < 4096
    with pytest.raises(ToolError, match="range at Range_0: .*past the memory limit"):
        program.run({}, *(["--memory-limit=1"] if size == 2**20 else []))


def test_an_endless_loop_that_stacks_meets_the_memory_limit(tmp_path):
    g, body = Graph(), Graph(prefix="b")
    body.input("i", [], np.int64), body.input("go", [], bool)
    graph = body.graph(body.Identity("go"), body.Neg(g.input("x", [100])))
    program = Program(g.model(g.Loop("", np.array(True), body=graph)), tmp_path)
    with pytest.raises(ToolError, match="loop at Loop_0: .*past the memory limit"):
        program.run(g.feed(), "--memory-limit=1")
