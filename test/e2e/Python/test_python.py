"""The package's own behaviour: what it takes, what it gives, and how it fails."""

import inspect
import re
import threading

import model_mlir
import numpy as np
import onnx
import pytest
import torch
from harness import Graph, assert_close, oracle, tool
from model_mlir import Error
from torch_harness import Function, export


@pytest.fixture
def difference():
    g = Graph()
    return g.model(g.Sub(g.input("a", ["N", 3]), g.input("b", ["N", 3])))


def test_inputs_by_name_or_position_in_any_layout(difference, tmp_path):
    model_mlir.compile(difference).save(tmp_path / "m.mprog")
    program = model_mlir.load(tmp_path / "m.mprog", threads=2)
    a, b = np.random.default_rng(0).random((2, 4, 3), np.float32)
    frozen = a.copy()
    frozen.flags.writeable = False
    kinds = [
        frozen,
        np.asfortranarray(a),
        a[::-1].copy()[::-1],
        a.astype(">f4"),
        torch.tensor(a, requires_grad=True),
        torch.tensor(a).t().contiguous().t(),
        a.tolist(),
    ]
    first = program.run([b, b])
    for value in kinds:
        assert_close(program.run({"b": b, "a": value}), [a - b], 0)
        assert_close(program.run([value, b]), [a - b], 0)
    assert not first[0].any(), "a later run changed an earlier output"
    assert program.run([a[:0], b[:0]])[0].shape == (0, 3)
    assert program.method().inputs[0] == model_mlir.Port("a", "float32", ("N", 3))


def test_an_output_that_is_an_input_is_the_callers_own():
    g = Graph()
    program = model_mlir.compile(g.model(g.Identity(g.input("x", [300, 300]))))
    x = np.random.default_rng(0).random((300, 300), np.float32)
    for given in (x, x.T):
        (y,) = program.run([given])
        assert_close([y], [given], 0)
        assert y.flags.writeable and not np.shares_memory(x, y)


@pytest.mark.parametrize("shape", [(), (0, 3), (2, 3)])
def test_an_output_in_bf16_comes_as_f32(shape):
    x = torch.randn(shape)
    (y,) = model_mlir.compile(export(Function(lambda _, x: x.bfloat16()), x)).run([x])
    np.testing.assert_array_equal(y, x.bfloat16().float().numpy(), strict=True)


def test_errors_are_exceptions_that_name_the_cause(difference, tmp_path):
    program, x = model_mlir.compile(difference, dims={"N": (1, 4)}), np.ones((2, 3), np.float32)
    for inputs, message in [
        ({"a": x}, "input 'b' is missing"),
        ({"a": x, "b": x, "c": x}, "no input 'c'"),
        ([x], "takes 2 inputs"),
        ([x, x.astype(np.float64)], "'b'.*f64"),
        ([x, x.astype(np.complex64)], "'b'"),
        ([x, "text"], "'b'"),
        ([x, x[:1]], "'b'.*N"),
        ([np.ones((5, 3), np.float32)] * 2, "'a'.*4"),
    ]:
        with pytest.raises(Error, match=message):
            program.run(inputs)
    assert not program.run([x, x])[0].any()
    for call in (model_mlir.load, model_mlir.compile):
        with pytest.raises(Error, match="absent.onnx"):
            call(tmp_path / "absent.onnx")
    with pytest.raises(Error, match="no back end 'fast'"):
        model_mlir.compile(difference, backends=["fast"])
    with pytest.raises(TypeError, match="torch.export.export"):
        model_mlir.compile(torch.nn.ReLU())


def test_a_run_releases_the_interpreter():
    endless = Function(lambda _, x: torch.while_loop(lambda x: x > 0, lambda x: (x.abs(),), (x,)))
    program = model_mlir.compile(export(endless, torch.tensor(0.0))).loaded
    threading.Timer(0.1, program.cancel).start()
    with pytest.raises(Error, match="cancel"):
        program.run([1.0])


def test_cancelling_ends_a_kernel_that_samples_for_hours():
    g, sizes = Graph(), {"output_height": 200, "output_width": 200, "sampling_ratio": 4096}
    x = g.input("x", [1, 1, 4, 4])
    model = g.model(g.RoiAlign(x, np.array([[0, 0, 3, 3]], np.float32), [0], **sizes))
    program = model_mlir.compile(model).loaded
    threading.Timer(0.1, program.cancel).start()
    with pytest.raises(Error, match="cancel"):
        program.run(g.feed())


def test_the_report_and_the_ir(tmp_path):
    g = Graph()
    onnx.save(g.model(g.MatMul(g.input("x", [2, 64]), g.weight(64, 64))), tmp_path / "m.onnx")
    program = model_mlir.compile(
        tmp_path / "m.onnx", backends=["xnnpack"], report=tmp_path / "r.html"
    )
    assert program.report["regions"][0]["operators"] == {"model.linear": 1}
    assert 'model.delegate "xnnpack"' in program.ir and len(program.ir) < 2000
    assert "m.onnx" in (tmp_path / "r.html").read_text()


def test_every_option_of_the_compiler_is_an_argument():
    own = tool("model-compile", "--help").split("model-compile options:")[1]
    flags = {flag.replace("-", "_") for flag in re.findall(r"^ +--([\w-]+)", own, re.M)}
    arguments = set(inspect.signature(model_mlir.compile).parameters)
    flags = {"attachments" if flag == "attach" else flag for flag in flags}
    # The program has its IR, and `verify` takes the inputs.
    assert {f for f in flags if not {f, f + "s"} & arguments} == {"emit_ir", "input", "quiet"}


def test_calibration_takes_an_iterable():
    g = Graph()
    model = g.model(g.Relu(g.Conv(g.input("x", [1, 8, 9, 9]), g.weight(8, 8, 3, 3))))
    program = model_mlir.compile(model, quantize="int8", calibrate=(g.feed() for _ in range(8)))
    assert "model.quantized_conv" in program.ir
    inputs = g.feed()
    assert_close(program.run(inputs), oracle(model, inputs), 0.05)


def test_verify_asks_the_framework():
    torch.manual_seed(0)
    g = Graph()
    layer, x = torch.nn.Linear(64, 64), torch.randn(2, 64)
    cases = [
        (export(layer, x), (x,), "PyTorch"),
        (g.model(g.MatMul(g.input("x", [2, 64]), g.weight(64, 64))), g.feed(), "ONNX Runtime"),
    ]
    for model, inputs, framework in cases:
        model_mlir.compile(model, verify=inputs)
        with pytest.raises(Error, match=f"compared with {framework}, output .* differs by"):
            model_mlir.compile(model, verify=inputs, quantize="int4", tolerance=1e-4)


def test_verify_leaves_the_state_of_both_as_it_was():
    module = Function(lambda m, x: m.total.add_(x) + 0, total=torch.zeros(2))
    program = model_mlir.compile(export(module, torch.ones(2)), verify=[torch.ones(2)])
    assert program.run([torch.ones(2)])[0].tolist() == [1, 1] and not module.total.any()


def test_a_compiled_program_has_all_that_a_loaded_one_has(tmp_path):
    g = Graph()
    compiled = model_mlir.compile(g.model(g.Relu(g.input("x", ["n", 2]))))
    compiled.save(tmp_path / "model.mprog")
    loaded = model_mlir.load(tmp_path / "model.mprog")
    assert {name for name in dir(loaded) if not name.startswith("_")} <= set(dir(compiled))
    assert (compiled.methods, compiled.method()) == (loaded.methods, loaded.method())
    assert compiled.fallback_reason is None
