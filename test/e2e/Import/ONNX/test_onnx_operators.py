"""ONNX's own operator tests, on every back end."""

import warnings

import numpy as np
import onnx
import onnx_table
import pytest
from harness import BACKENDS, BUILD, ROOT, Program, ToolError
from onnx.backend.test.loader import load_model_tests

T = onnx.TensorProto
CORE_TYPES = {T.FLOAT, T.INT8, T.UINT8, T.INT32, T.INT64, T.BOOL}
OTHER_TYPES = {T.DOUBLE, T.FLOAT16, T.INT16, T.UINT16, T.UINT32, T.UINT64}


def types_of(case):
    graph = case.model.graph
    return {value.type.tensor_type.elem_type for value in [*graph.input, *graph.output]}


def is_random(case):
    """These expect the numbers of NumPy's generator. test_breadth.py tests the distributions."""
    return any(n.op_type == "Bernoulli" or "Random" in n.op_type for n in case.model.graph.node)


with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    CASES = {
        case.name: case
        for case in load_model_tests(kind="node")
        if types_of(case) <= CORE_TYPES | OTHER_TYPES
        and all(node.domain == "" for node in case.model.graph.node)
        and not is_random(case)
    }

LINES = (ROOT / "test/e2e/Import/ONNX/onnx_refusals.txt").read_text().splitlines()
REFUSALS = dict(line.split(": ", 1) for line in LINES if not line.startswith("#"))


def correct(name):
    """These expect 2e-7 where the answer is 0: the rounding of the f32 code that wrote them."""
    inputs, (expected,) = CASES[name].data_sets[0]
    exact = np.fft.ifft(inputs[0][..., 0] + 1j * inputs[0][..., 1].astype(np.float64), axis=1)
    exact = np.stack([exact.real, exact.imag], axis=-1).astype(np.float32)
    np.testing.assert_allclose(exact, expected, rtol=1e-5, atol=1e-6)
    CASES[name].data_sets = [(inputs, [exact])]


correct("test_dft_inverse")
correct("test_dft_inverse_opset19")


def as_array(value):
    return onnx.numpy_helper.to_array(value) if isinstance(value, T) else np.asarray(value)


def assert_as_expected(case, outputs, expected):
    for ours, theirs in zip(outputs, map(as_array, expected), strict=True):
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
        if theirs.dtype.kind == "f":
            np.testing.assert_allclose(ours, theirs, rtol=case.rtol, atol=case.atol)
        else:
            np.testing.assert_array_equal(ours, theirs)


def run_case(case, folder):
    seen = set()
    for backends in BACKENDS:
        program = Program(case.model, folder, backends=backends)
        if (contents := program.path.read_bytes()) in seen:
            continue
        seen.add(contents)
        for inputs, expected in case.data_sets:
            names = [value.name for value in case.model.graph.input]
            outputs = program.run(dict(zip(names, map(as_array, inputs), strict=True)))
            assert_as_expected(case, outputs, expected)
        if not program.report["regions"] and backends == "native,xnnpack":
            break  # Neither back end took anything, so the other programs are the same.


@pytest.mark.parametrize("name", CASES)
def test_operator(name, tmp_path):
    if name not in REFUSALS:
        run_case(CASES[name], tmp_path)
        return
    with pytest.raises(ToolError) as refusal:
        run_case(CASES[name], tmp_path)
    assert REFUSALS[name] in str(refusal.value)


def test_coverage():
    assert set(REFUSALS) <= set(CASES)
    passing = [c for name, c in CASES.items() if name not in REFUSALS and types_of(c) <= CORE_TYPES]
    assert len(passing) >= 1400


def test_the_table_of_operators_is_current():
    assert onnx_table.page(BUILD / "bin/model-translate") == onnx_table.PAGE.read_text()
