"""Sequences and optionals inside a graph, against ONNX Runtime."""

import numpy as np
import onnx
import pytest
from harness import Graph, Program, ToolError, check
from onnx import helper

FLOAT = helper.make_tensor_type_proto(onnx.TensorProto.FLOAT, None)
SEQUENCE = helper.make_sequence_type_proto(FLOAT)


def body(prefix, **carried):
    """That of a loop, with the iteration's number as "<prefix>i"."""
    g = Graph(prefix=prefix)
    g.input(f"{prefix}i", [], np.int64)
    g.input(f"{prefix}go", [], bool)
    g.inputs += [helper.make_value_info(name, kind) for name, kind in carried.items()]
    return g


def loop(g, trips, inner, *pairs):
    """Each pair is a carried value's first, and its next in the body."""
    graph = inner.graph(inner.Identity(f"{inner.prefix}go"), *(later for _, later in pairs))
    return g.Loop(trips, True, *(first for first, _ in pairs), body=graph, outputs=len(pairs))


def typed(graph):
    graph.output[0].type.CopyFrom(FLOAT)
    return graph


def branch(g, condition, taken, other):
    graphs = [Graph(prefix=f"{g.prefix}{len(g.nodes)}{side}") for side in "te"]
    made = [h.graph(h.Identity(build(h))) for h, build in zip(graphs, (taken, other), strict=True)]
    return g.If(condition, then_branch=made[0], else_branch=made[1])


@pytest.mark.parametrize("length", [7, "n"])
@pytest.mark.parametrize("split", ["unbind", "keep", "even", "lengths"])
def test_split_and_index(length, split, tmp_path):
    g = Graph()
    x, index = g.input("x", ["b", length, 2]), g.input("index", [], np.int64)
    given = {"even": [3], "lengths": [[2, 0, 5]]}.get(split, [])
    pieces = g.SplitToSequence(x, *given, axis=-2, keepdims=int(split != "unbind"))
    shorter = g.SequenceErase(pieces, index)
    longer = g.SequenceInsert(shorter, g.Neg(g.SequenceAt(pieces, 0)), index)
    model = g.model(
        *(g.SequenceAt(pieces, at) for at in (1, -1, index)),
        g.SequenceLength(shorter),
        g.ConcatFromSequence(g.SequenceErase(shorter), axis=1),
        g.ConcatFromSequence(longer, axis=1, new_axis=int(split == "keep")),
    )
    check(model, tmp_path, *({**g.feed(b=2, n=7), "index": np.array(i)} for i in (0, 2, -2)))


def test_constant_indices_are_plain_slices(tmp_path):
    g = Graph()
    pieces = g.SplitToSequence(g.input("x", [2, "n"]), 4, axis=1)
    model = g.model(g.Add(g.SequenceAt(pieces, 0), g.SequenceAt(pieces, 1)))
    program = check(model, tmp_path, g.feed(n=8), g.feed(n=11))["none"]
    assert (program.count("slice"), program.count("gather")) == (2, 0)
    with pytest.raises(ToolError, match="assumes"):
        program.run(g.feed(n=4))


def test_lengths_that_are_inputs(tmp_path):
    g = Graph()
    pieces = g.SplitToSequence(g.input("x", ["n", 3]), g.input("lengths", ["k"], np.int32))
    inner = Graph(prefix="m")
    sums = inner.CumSum(inner.Mul(inner.input("piece", None), inner.input("all", None)), 0)
    mapped = g.SequenceMap(pieces, g.weight(3), body=typed(inner.graph(sums)))
    model = g.model(g.ConcatFromSequence(mapped, axis=0), g.SequenceAt(mapped, -1))
    feeds = [
        {"x": g.floats(sum(lengths), 3), "lengths": np.array(lengths, np.int32)}
        for lengths in ([2, 5, 1], [4], [1, 1, 3, 2])
    ]
    program = check(model, tmp_path, *feeds)["none"]
    with pytest.raises(ToolError, match="must add up"):
        program.run({**feeds[0], "x": g.floats(9, 3)})


def test_a_list_may_mix_ranks(tmp_path):
    g = Graph()
    inner = Graph(prefix="m")
    mapped = g.SequenceMap(
        g.SequenceConstruct(g.input("a", [2]), g.input("b", ["n", 3])),
        body=typed(inner.graph(inner.Exp(inner.input("piece", None)))),
    )
    check(g.model(g.SequenceAt(mapped, 0), g.SequenceAt(mapped, 1)), tmp_path, g.feed(n=2))


@pytest.mark.parametrize("starts_empty", [True, False])
def test_a_loop_that_only_appends_carries_no_sequence(starts_empty, tmp_path):
    g = Graph()
    x, first = g.input("x", ["b", "t", 4]), g.input("h0", ["b", 4])
    steps = g.SplitToSequence(x, 1, axis=1, keepdims=0)
    inner = body("l", h=FLOAT, all=SEQUENCE)
    h = inner.Tanh(inner.Add(inner.MatMul("h", g.weight(4, 4)), inner.SequenceAt(steps, "li")))
    start = g.SequenceEmpty() if starts_empty else g.SequenceConstruct(first)
    _, states = loop(
        g, g.SequenceLength(steps), inner, (first, h), (start, inner.SequenceInsert("all", h))
    )
    model = g.model(g.ConcatFromSequence(states, axis=1, new_axis=1))
    flags = [f"--emit-ir={tmp_path}/ir"]
    check(model, tmp_path, g.feed(b=2, t=5), g.feed(b=1, t=1), flags=flags)
    inside = (tmp_path / "ir").read_text().partition("model.loop")[2].partition("model.yield")[0]
    assert "model.tanh" in inside
    assert "model.concat" not in inside


def test_a_loop_grows_reads_and_shrinks_a_sequence(tmp_path):
    g = Graph()
    x, trips = g.input("x", ["n", 2]), g.input("trips", [], np.int64)
    inner = body("l", all=SEQUENCE)
    grown = inner.SequenceInsert("all", inner.Concat(inner.SequenceAt("all", -1), x, axis=0))
    after = branch(
        inner,
        inner.Equal(inner.Mod("li", 3), 2),
        lambda h: h.SequenceErase(grown, 0),
        lambda _: grown,
    )
    result = loop(g, trips, inner, (g.SequenceConstruct(g.floats(1, 2)), after))
    model = g.model(
        g.ConcatFromSequence(result, axis=0), g.SequenceAt(result, 0), g.SequenceLength(result)
    )
    check(model, tmp_path, *({**g.feed(n=2), "trips": np.array(t)} for t in (0, 1, 7)))


def test_appended_tensors_may_differ_in_shape(tmp_path):
    g = Graph()
    x, trips = g.input("x", [6, 6]), g.input("trips", [], np.int64)
    inner = body("l", all=SEQUENCE)
    corner = inner.Slice(x, [0], inner.Add("li", [1]), [1])
    result = loop(g, trips, inner, (g.SequenceEmpty(), inner.SequenceInsert("all", corner)))
    model = g.model(g.ConcatFromSequence(result, axis=1), g.SequenceAt(result, -1))
    program = check(model, tmp_path, {**g.feed(), "trips": np.array(4)})["none"]
    with pytest.raises(ToolError, match="the sequence is empty"):
        program.run({**g.feed(), "trips": np.array(0)})


def test_optionals_in_loops_and_branches(tmp_path):
    g = Graph()
    x, trips = g.input("x", ["n", 2]), g.input("trips", [], np.int64)
    inner = body("l", sum=helper.make_optional_type_proto(FLOAT))
    total = branch(
        inner,
        inner.OptionalHasElement("sum"),
        lambda h: h.Add(h.OptionalGetElement("sum"), x),
        lambda h: h.Neg(x),
    )
    result = loop(g, trips, inner, (g.Optional(type=FLOAT), inner.Optional(total)))
    listed = branch(
        g,
        g.OptionalHasElement(result),
        lambda h: h.Optional(h.SequenceConstruct(x, h.OptionalGetElement(result))),
        lambda h: h.Optional(type=SEQUENCE),
    )
    model = g.model(g.ConcatFromSequence(g.OptionalGetElement(listed), axis=1))
    feeds = [{**g.feed(n=3), "trips": np.array(t)} for t in (1, 4, 0)]
    program = check(model, tmp_path, *feeds[:2])["none"]
    with pytest.raises(ToolError, match="an optional is empty"):
        program.run(feeds[2])


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda g, x: g.SequenceConstruct(x), "is a sequence, and a model takes and gives only"),
        (lambda g, x: g.Relu(g.SequenceConstruct(x)), "must be a tensor, but is a sequence"),
        (lambda g, x: g.SequenceAt(x, 0), "input 0 must be a sequence"),
        (lambda g, x: g.SequenceAt(g.SequenceConstruct(x), 1), "outside its sequence"),
        (lambda g, x: g.SplitToSequence(x, 0), "must be positive"),
        (lambda g, x: g.OptionalGetElement(g.Optional(type=FLOAT)), "is an empty optional"),
    ],
)
def test_refusals(build, message, tmp_path):
    g = Graph()
    with pytest.raises(ToolError, match=message):
        Program(g.model(build(g, g.input("x", [2]))), tmp_path)
