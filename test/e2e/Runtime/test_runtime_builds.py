"""The runtime without the compiler: a selective build, and a kernel of the user's own."""

import re
import subprocess

import numpy as np
import onnx
import pytest
from harness import BUILD, ROOT, Graph, Program, ToolError, tool

HOST = f"""
cmake_minimum_required(VERSION 3.25)
project(Host LANGUAGES C CXX)
add_subdirectory("{ROOT}" model-mlir)
add_subdirectory("{ROOT}/examples/c-app" app)
if(TARGET ModelMLIR::Pipelines)
  add_subdirectory("{ROOT}/examples/host-compiler" compiler)
endif()
"""


def configure_host(folder, *options):
    (folder / "CMakeLists.txt").write_text(HOST)
    subprocess.run(["cmake", "-S", folder, "-B", folder / "build", "-GNinja", *options], check=True)


def test_a_compiler_that_adds_the_source_tree_finds_every_header(tmp_path):
    """It generates the headers and parses the host, since a second whole build takes minutes."""
    configure_host(tmp_path, "-DCMAKE_CXX_COMPILER=clang++-22")
    ninja, main = (
        ["ninja", "-C", tmp_path / "build"],
        "compiler/CMakeFiles/host-compiler.dir/main.cpp.o",
    )
    targets = subprocess.check_output([*ninja, "-t", "targets", "all"], text=True)
    assert "runtime-tests" not in targets
    headers = re.findall(r"^(model-mlir/include/\S+(?:\.h\.inc|Format/\w+\.h)):", targets, re.M)
    subprocess.run([*ninja, *headers], check=True)
    command = subprocess.check_output([*ninja, "-t", "commands", "-s", main], text=True)
    subprocess.run(
        f"{command.strip()} -fsyntax-only", shell=True, check=True, cwd=tmp_path / "build"
    )


def test_a_selective_build_has_exactly_its_kernels(tmp_path):
    g = Graph()
    x = g.input("x", [2, 4])
    program = Program(g.model(g.Sin(g.MatMul(x, g.weight(4, 4)))), tmp_path, backends="xnnpack")
    assert tool("model-kernels", program.path).split() == ["sin", "xnnpack:linear"]
    prefix = re.search(r"CMAKE_PREFIX_PATH:\w+=(.*)", (BUILD / "CMakeCache.txt").read_text())
    options = [
        "-DMODEL_MLIR_BUILD_COMPILER=OFF",
        "-DCMAKE_CXX_COMPILER=g++",
        "-DCMAKE_BUILD_TYPE=MinSizeRel",
        f"-DCMAKE_PREFIX_PATH={prefix[1] if prefix else ''}",
        f"-DMODEL_MLIR_KERNELS={program.path};cos",
    ]
    configure_host(tmp_path, *options)
    subprocess.run(["ninja", "-C", tmp_path / "build", "-j2", "model-run", "c-app"], check=True)
    runner = tmp_path / "build/model-mlir/bin/model-run"
    assert tool(tmp_path / "build/app/c-app", program.path) == tool("c-app", program.path)
    assert not re.search(r"libLLVM|/llvm-", (tmp_path / "build/build.ninja").read_text())
    symbols = subprocess.check_output(["nm", "-C", runner], text=True)
    assert sorted(re.findall(r"kernels::((?:plain|native|xnnpack)_\w+)$", symbols, re.M)) == [
        "plain_cos",
        "plain_linear",
        "plain_sin",
        "xnnpack_linear",
    ]
    assert tool(runner, program.path, "--make-up-inputs") == tool(
        "model-run", program.path, "--make-up-inputs"
    )

    other = Program(g.model(g.Sin(g.Tan(g.Exp(x)))), tmp_path)
    with pytest.raises(
        ToolError, match=r"lacks the kernels for exp \(version 1\), tan \(version 1\);"
    ):
        tool(runner, other.path, "--make-up-inputs")


def test_a_custom_kernel(tmp_path):
    g = Graph()
    sums = g.ScaledSum(g.input("x", ["N", 3]), domain="com.example", factor=2.0)
    model = g.model(g.Neg(sums))
    model.graph.value_info.append(
        onnx.helper.make_tensor_value_info(sums, onnx.TensorProto.FLOAT, ["N"])
    )
    program = Program(model, tmp_path, "--custom-op=com.example.ScaledSum")
    np.save(tmp_path / "x.npy", np.arange(6, dtype=np.float32).reshape(2, 3))
    assert tool("custom-kernel-example", program.path, tmp_path / "x.npy").split() == ["-6", "-24"]
    with pytest.raises(ToolError, match="lacks the kernels for com.example.ScaledSum"):
        program.run(g.feed(N=2))
