"""Faults that other compilers and runtimes have shipped, each with the right value."""

import numpy as np
import pytest
from harness import BACKENDS, Graph, Program, ToolError, assert_close, check, oracle, tool


def test_gemm_scales(tmp_path):
    g = Graph()
    x, w, b = g.input("x", [3, 4]), g.weight(5, 4), g.weight(5)
    scaled = g.Gemm(x, w, b, transB=1, alpha=2.0, beta=0.5)
    later = g.Add(g.Gemm(x, w, transB=1, beta=0.0), b)
    plain = g.Gemm(x, g.weight(4, 5), b)
    programs = check(g.model(scaled, later, plain), tmp_path, g.feed())
    assert programs["xnnpack"].count("linear", True) == programs["xnnpack"].count("linear") > 1


@pytest.mark.parametrize(
    "columns, shape", [(1, [1, 5]), (3, []), (3, [3, 1]), (3, [3, 3]), (3, [2, 1, 3]), (3, [1, 3])]
)
def test_only_a_bias_for_each_column_joins_a_linear(columns, shape, tmp_path):
    g = Graph()
    y = g.Add(g.MatMul(g.input("x", [3, 4]), g.weight(4, columns)), g.weight(*shape))
    programs = check(g.model(y), tmp_path, g.feed())
    assert programs["xnnpack"].count("add") == (shape != [1, 3])


@pytest.mark.parametrize("batch, transposed", [([], 0), ([], 1), ([2], 0)])
@pytest.mark.parametrize("depth", [5, 16])
def test_a_product_does_not_see_the_workspace_of_the_last(batch, transposed, depth, tmp_path):
    g = Graph()
    x = g.MatMul(g.input("x", [*batch, 5, 200]), g.input("y", [*batch, 200, depth]))
    z = g.input("z", [6, depth] if transposed else [*batch, depth, 6])
    check(g.model(g.MatMul(x, g.Transpose(z) if transposed else z)), tmp_path, g.feed())


def test_a_permute_stays_while_it_is_used(tmp_path):
    g = Graph()
    p = g.Transpose(g.input("x", [2, 3, 5]), perm=[2, 0, 1])
    w, a = g.Transpose(g.input("w", [5, 4])), g.input("a", [3, 4])
    products = [g.Gemm(a, w, g.weight(5)), g.Gemm(g.Neg(a), w, g.weight(5))]
    check(g.model(g.Reshape(p, [10, 3]), g.ReduceSum(p), w, *products), tmp_path, g.feed())


def test_regions_form_no_cycle(tmp_path):
    g = Graph()
    x, y = g.input("x", [4, 4]), g.input("y", [4, 4])
    a1, b1 = g.Relu(g.MatMul(x, g.weight(4, 4))), g.Atan(y)
    a2, b2 = g.MatMul(g.Add(a1, b1), g.weight(4, 4)), g.Cos(g.Add(g.Atan(a1), b1))
    a = g.Relu(x)
    check(g.model(a2, b2, g.Add(a, g.Atan(a)), g.MatMul(a2, b2)), tmp_path, g.feed())


def split_chain():
    g = Graph()
    x = g.input("x", [1, 16, 32, 32])
    for _ in range(14):
        x = g.Conv(g.Atan(x), g.weight(16, 16, 3, 3), pads=[1] * 4)
    return g, x


def test_reflecting_pads_split_no_region(tmp_path):
    g = Graph()
    x = g.input("x", [1, 16, 32, 32])
    for _ in range(14):
        x = g.Conv(g.Pad(x, [0, 0, 1, 1] * 2, mode="reflect"), g.weight(16, 16, 3, 3))
    program = check(g.model(x), tmp_path, g.feed())["xnnpack"]
    assert len(program.report["regions"]) == 1 and program.count("permute") == 2


def test_the_report_names_the_cause_of_each_split(tmp_path):
    g, y = split_chain()
    program = check(g.model(y), tmp_path, g.feed())["xnnpack"]
    left = [entry for entry in program.report["not_delegated"] if entry["operator"] == "model.atan"]
    assert len(program.report["regions"]) == 14 == len(left)
    assert all(e["location"].startswith("Atan_") and "no such" in e["reason"] for e in left)
    assert program.count("permute") == 2


@pytest.mark.parametrize("side", [7, "S"])
def test_ceil_mode(side, tmp_path):
    g = Graph()
    x = g.input("x", [1, 3, side, side])
    y = g.MaxPool(g.Conv(x, g.weight(3, 3, 1, 1)), kernel_shape=[2, 2], strides=[2, 2], ceil_mode=1)
    for program in check(g.model(y), tmp_path, g.feed(S=7)).values():
        assert program.run(g.feed(S=7))[0].shape == (1, 3, 4, 4)


@pytest.mark.parametrize("rows, message", [(8, "at most 4, but is 8"), (1, "at least 2, but is 1")])
def test_bounds(rows, message, tmp_path):
    g = Graph()
    program = Program(g.model(g.Relu(g.input("x", ["H", "W"]))), tmp_path, "--dim", "H=2:4")
    with pytest.raises(ToolError, match=rf"input 'x': axis 0 \(H\) must be {message}"):
        program.run(g.feed(H=rows, W=8))


@pytest.mark.parametrize("shape", [["B", "T", 8], [-1, -1, 8]])
def test_negative_indices_into_a_shape(shape, tmp_path):
    g = Graph()
    program = Program(g.model(g.Gather(g.Shape(g.input("x", shape)), [-1, -3])), tmp_path)
    assert program.run({"x": g.floats(5, 2, 8)})[0].tolist() == [8, 5]
    assert program.report["operators"]["final"] == program.report["operators"]["shape"] == 1


def test_integer_division_truncates(tmp_path):
    g = Graph()
    y = g.Neg(g.Div(g.Neg(g.Shape(g.input("x", ["N"]))), 3))
    assert Program(g.model(y), tmp_path).run(g.feed(N=7))[0].tolist() == [2]


def test_floor_division_floors(tmp_path):
    (tmp_path / "m.mlir").write_text("""
        !i = tensor<i64>
        func.func @main(%x: tensor<?xf32> {model.name = "x"}) -> !i {
          %three = model.constant dense<3> : !i
          %n = model.compute_shape [d0] of %x[0] : (tensor<?xf32>) -> !i
          %0 = model.neg %n : (!i) -> !i
          %1 = model.floor_div %0, %three : (!i, !i) -> !i
          %2 = model.neg %1 : (!i) -> !i
          return %2 : !i
        }""")
    assert Program(tmp_path / "m.mlir", tmp_path).run({"x": np.zeros(7, np.float32)}) == [3]


def test_shape_expressions_report_faults(tmp_path):
    g = Graph()
    n = g.Shape(g.input("x", ["N", 0]), end=1)
    program = Program(g.model(g.Div(g.Mul(n, n), g.Sub(n, 1))), tmp_path)
    assert program.run(g.feed(N=2**31 + 1))[0].tolist() == [2**31 + 2]
    for size, message in [(2**32, "overflows 64 bits"), (1, "divided by zero")]:
        with pytest.raises(ToolError, match=message):
            program.run(g.feed(N=size))


def test_a_learned_equality_is_checked(tmp_path):
    g = Graph()
    a, b = g.input("a", [2, "K"]), g.input("b", ["L", 2])
    difference = g.Sub(g.Size(a), g.Size(b))
    program = Program(g.model(g.MatMul(a, b), difference), tmp_path)
    assert program.report["operators"]["shape"] == 0
    with pytest.raises(ToolError, match="assumes L eq K, but the inputs have K = 3, L = 4"):
        program.run(g.feed(K=3, L=4))


def unrolled_lstm(steps, inputs=64, hidden=256):
    g = Graph()
    x, w, r = (
        g.input("x", [steps, 1, inputs]),
        g.weight(4 * hidden, inputs),
        g.weight(4 * hidden, hidden),
    )
    wb, rb = g.weight(4 * hidden), g.weight(4 * hidden)
    h = c = g.input("start", [1, hidden])
    for step in range(steps):
        gates = g.Add(g.Gemm(g.Gather(x, step), w, wb, transB=1), g.Gemm(h, r, rb, transB=1))
        i, f, new, o = g.Split(gates, axis=1, outputs=4)
        c = g.Add(g.Mul(g.Sigmoid(f), c), g.Mul(g.Sigmoid(i), g.Tanh(new)))
        h = g.Mul(g.Sigmoid(o), g.Tanh(c))
    return g, h


def sizes(program):
    """The bytes of constants and of packed weights."""
    lines = dict(
        line.split(": ")
        for line in tool("model-run", program.path, "--info").splitlines()
        if ": " in line
    )
    return [int(lines[name].split()[0]) for name in ("constants", "packed weights")]


@pytest.mark.parametrize("steps", [8, 128])
@pytest.mark.parametrize("flags", [[], ["--dynamic-linear"], ["--dynamic-linear=shared"]])
def test_an_unrolled_lstm_has_its_weights_once(steps, flags, tmp_path):
    g, y = unrolled_lstm(steps)
    for program in check(
        g.model(y), tmp_path, g.feed(), flags=flags, backends=BACKENDS[:2]
    ).values():
        constants, packed = sizes(program)
        assert 1.3e6 < constants < 1.35e6
        assert packed == 0 if flags else 1.3e6 < packed < 1.35e6
        assert program.count("linear", delegated_only=True) == 2 * steps


def test_the_dynamic_linear_command_works_on_a_fresh_import(tmp_path):
    g, y = unrolled_lstm(3)
    program = Program(g.model(y), tmp_path)
    imported = tool("model-translate", "--import-onnx", tmp_path / "model.onnx")
    ir = tool("model-opt", "--fold-shapes", "--partition-xnnpack=dynamic-linear", input=imported)
    tool("model-translate", "--emit-program", "-o", program.path, input=ir)
    linears = [line for line in ir.splitlines() if "model.linear" in line]
    assert "model.addmm" in imported and "model.addmm" not in ir
    assert len(linears) == 6 and all(
        line.count("%arg") >= 2 and "reason" not in line for line in linears
    )
    inputs = g.feed()
    assert_close(program.run(inputs), oracle(g.model(y), inputs))
    assert sizes(program)[1] == 0


@pytest.mark.parametrize("stored_twice", [False, True])
def test_a_tied_embedding_is_stored_once(stored_twice, tmp_path):
    g = Graph()
    table = g.floats(32000, 256)
    e = g.constant(table)
    y = g.MatMul(
        g.Gather(e, g.input("ids", ["T"], np.int64)),
        table.T.copy() if stored_twice else g.Transpose(e),
    )
    for program in check(g.model(y), tmp_path, g.feed(T=2)).values():
        assert program.path.stat().st_size < 33e6
        assert [weight["bytes"] for weight in program.report["weights"]] == [table.nbytes]


@pytest.mark.parametrize("biased", [False, True])
def test_a_weight_that_twelve_regions_share_is_packed_once(biased, tmp_path):
    g = Graph()
    x, w = g.input("x", [2, 512]), g.weight(512, 512)
    for _ in range(12):
        x = g.Atan(g.Gemm(x, w, g.weight(512)) if biased else g.MatMul(x, w))
    for program in check(g.model(x), tmp_path, g.feed(), backends=BACKENDS[:2]).values():
        assert len(program.report["regions"]) == 12
        assert all(2**20 <= size < 1.05 * 2**20 for size in sizes(program))
        assert len(max(program.report["weights"], key=lambda w: w["bytes"])["owners"]) == 12


def test_equal_bytes_in_two_shapes_are_packed_apart(tmp_path):
    g = Graph()
    w = g.floats(32, 48)
    y = g.MatMul(g.MatMul(g.input("x", [2, 32]), w), w.reshape(48, 32))
    check(g.model(y), tmp_path, g.feed())


def test_a_static_program_has_no_shape_operator(tmp_path):
    g = Graph()
    x = g.input("x", ["B", "T", 6])
    model = g.model(g.Reshape(g.Tanh(x), g.Concat(g.Shape(x, end=2), [2, 3], axis=0)))
    programs = check(model, tmp_path, g.feed(B=2, T=5), flags=["--dim=B=2", "--dim=T=5"])
    assert programs["none"].report["operators"] | {"imported": 0} == {
        "imported": 0,
        "final": 2,
        "shape": 0,
    }
