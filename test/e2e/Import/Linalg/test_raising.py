"""--convert-linalg-to-model, on what other compilers write."""

import re
import subprocess

import onnx
import pytest
from harness import Graph, Program, assert_close, oracle, tool
from Import.TOSA.test_tosa import CASES, Case
from iree.compiler.tools.binaries import find_tool
from linalg_harness import LLVM, lower, run_upstream
from Pipelines.test_models import assert_all_delegated, written

TOSA_TO_LINALG = (
    "builtin.module(func.func(tosa-optional-decompositions,tosa-to-linalg-named,tosa-to-linalg,"
    "tosa-to-arith,tosa-to-tensor),canonicalize)"
)
# MLIR's lowering of the others uses linalg.index, or comparisons that ignore NaN.
WHOLE = r"abs|add|ceil|clamp 2|conv\dd|depthwise|exp|log|matmul|max_pool2d 2|mul|reduce_sum|sigmoid"


@pytest.mark.parametrize("text", CASES, ids=lambda text: text.split()[0])
def test_upstreams_lowering_of_tosa(text, tmp_path):
    """What is converted is lowered again, and runs beside what stayed."""
    case = Case(text)
    command = [
        LLVM / "bin/mlir-opt",
        f"--pass-pipeline={TOSA_TO_LINALG}",
        "-o",
        tmp_path / "l.mlir",
    ]
    subprocess.run(command, input=case.function(), text=True, check=True)
    inputs, expected = {name: x for name, (x, _) in case.inputs.items()}, case.upstream()
    if re.match(WHOLE, text):
        assert_close(Program(tmp_path / "l.mlir", tmp_path).run(inputs), expected)
    else:
        lowered = lower(tmp_path / "l.mlir", tmp_path, "--convert-linalg-to-model")
        assert_close(run_upstream(lowered, list(inputs.values())), expected)


def through_torch_mlir(model, folder):
    """IREE carries torch-mlir's importer of ONNX, and its lowering to Linalg."""
    onnx.save(onnx.shape_inference.infer_shapes(model), folder / "m.onnx")
    subprocess.run(["iree-import-onnx", folder / "m.onnx", "-o", folder / "torch.mlir"], check=True)
    passes = (
        "torch-onnx-to-torch-backend-pipeline,torch-backend-to-linalg-on-tensors-backend-pipeline"
    )
    command = [find_tool("iree-opt"), f"--pass-pipeline=builtin.module({passes})"]
    subprocess.run([*command, folder / "torch.mlir", "-o", folder / "linalg.mlir"], check=True)
    return folder / "linalg.mlir"


def test_torch_mlirs_layers_are_recomposed_and_delegated(tmp_path):
    g = Graph()
    x = g.input("x", [2, 4, 9, 9])
    x = g.Relu(g.Conv(x, g.weight(8, 4, 3, 3), g.weight(8), pads=[1] * 4, strides=[2, 2]))
    x = g.Add(x, g.Conv(x, g.weight(8, 1, 3, 3), g.weight(8), group=8, pads=[1] * 4))
    x = g.Conv(x, g.weight(6, 4, 1, 1), group=2)
    x = g.Reshape(g.MaxPool(x, kernel_shape=[2, 2], pads=[1, 1, 0, 0]), [2, 6, 25])
    x = g.Tanh(g.Add(g.MatMul(x, g.weight(25, 7)), g.weight(7)))
    model = g.model(g.Gemm(g.Flatten(x), g.weight(5, 42), g.weight(5), transB=1))
    program, feed = (
        Program(through_torch_mlir(model, tmp_path), tmp_path, backends="xnnpack"),
        g.feed(),
    )
    assert_close(program.run({"input0": feed["x"]}), oracle(model, feed))
    assert len(program.report["regions"]) == 1 and not program.report["not_delegated"]
    counts = [program.count(name) for name in ("conv", "linear", "matmul", "clamp", "pad", "add")]
    assert counts == [3, 2, 0, 0, 0, 1]


@pytest.mark.parametrize("layout", ["--channels-first", "--channels-last"])
def test_a_model_comes_back_from_our_own_lowering(layout, tmp_path):
    path, (feed,) = written("mobilenet_v2")
    program = Program(lower(path, tmp_path, layout), tmp_path, backends="xnnpack")
    assert_close(program.run({"input0": feed["x"]}), oracle(path, feed))
    assert_all_delegated(program)
    assert (program.count("conv"), program.count("linear")) == (52, 1)


@pytest.mark.parametrize("layout", ["--channels-first", "--channels-last"])
@pytest.mark.parametrize("axes", [1, 2, 3])
def test_each_named_window_with_dynamic_sizes(axes, layout, tmp_path):
    g = Graph()
    x = g.input("x", ["N", 4, "L", 6, 5][: 2 + axes])
    window = {"kernel_shape": [3, 2, 2][:axes], "strides": [2, 1, 2][:axes], "pads": [1] * 2 * axes}
    shapes = [(3, 1), (4, 4), (6, 2)][: 3 if axes == 2 else 2]
    model = g.model(
        *(
            g.Conv(
                x,
                g.weight(n, 4 // groups, *window["kernel_shape"]),
                g.weight(n),
                group=groups,
                **window,
            )
            for n, groups in shapes
        ),
        g.MaxPool(x, **window),
        g.AveragePool(x, count_include_pad=1, **window),
    )
    raised = tool("model-opt", "--convert-linalg-to-model", lower(model, tmp_path, layout))
    assert not re.search(r"linalg\.\w*(conv|pooling)", raised)
    (tmp_path / "raised.mlir").write_text(raised)
    feed = g.feed(N=2, L=8)
    assert_close(
        run_upstream(lower(tmp_path / "raised.mlir", tmp_path), [feed["x"]]), oracle(model, feed)
    )
