"""The installed package, moved elsewhere, as projects outside the source tree use it."""

import re
import shutil
import subprocess

import pytest
import reference
from harness import BUILD, ROOT, tool


def build_example(name, folder, *options, source=ROOT / "examples"):
    shutil.copytree(source / name, folder / name)
    subprocess.run(["cmake", "-S", folder / name, "-B", folder / "build", *options], check=True)
    subprocess.run(["cmake", "--build", folder / "build"], check=True)
    return folder / "build" / name


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    subprocess.run(["cmake", "--install", BUILD, "--prefix", folder / "first"], check=True)
    return (folder / "first").rename(folder / "moved here")


def test_the_package_names_no_folder_of_the_build(prefix):
    for path in prefix.rglob("*.cmake"):
        assert str(ROOT) not in path.read_text() and "/.cache/" not in path.read_text()


def test_a_c_app_links_the_runtime_alone(prefix, tmp_path):
    app = build_example("c-app", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    assert "MLIR_DIR:" not in (tmp_path / "build/CMakeCache.txt").read_text().replace(
        "ModelMLIR", ""
    )
    libraries = subprocess.check_output(["ldd", app], text=True)
    assert "LLVM" not in libraries and "/.cache/" not in libraries
    tool(prefix / "bin/model-compile", ROOT / "examples/edges.mlir", "-o", tmp_path / "m.mprog")
    # The image rises by 1 to the right and by 8 downwards.
    assert tool(app, tmp_path / "m.mprog").split() == [f"{8 * 65**0.5:g}"] * 36


def test_a_compiler_with_its_own_dialect_and_back_end(prefix, tmp_path):
    compiler = build_example("host-compiler", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    printed = tool(compiler, tmp_path / "host-compiler/model.mlir")
    # Its region has the convolution with its sum and clamp, and the division as a product.
    assert "2 delegated" in printed and "regions: 1 acme" in printed
    assert not re.search(r"left out: . model\.(add|clamp|conv|div)", printed)
    assert "left out: 1 model.floor" in printed
    assert printed.split()[-4:] == ["3", "1", "9", "4"]


def test_a_host_from_gcc_and_mlir_see_the_same_traits(prefix, tmp_path):
    options = f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_CXX_COMPILER=g++"
    host = build_example("traits-host", tmp_path, *options, source=ROOT / "test/e2e/Pipelines")
    assert tool(host).splitlines() == ["symbol 1", "symbol user 0"]


def test_a_host_from_clang_gets_no_linker_wrapper(prefix, tmp_path):
    options = f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_CXX_COMPILER=clang++-22"
    host = build_example("traits-host", tmp_path, *options, source=ROOT / "test/e2e/Pipelines")
    assert tool(host).splitlines() == ["symbol 1", "symbol user 0"]
    assert "--wrap" not in (tmp_path / "build/CMakeFiles/traits-host.dir/link.txt").read_text()


def test_the_plugin_has_every_pass(prefix):
    (plugin,) = prefix.rglob("ModelMLIRPlugin.so")
    for name in [*reference.passes(), "model-pipeline"]:
        options = "{backend=native}" if name == "partition-backend" else ""
        done = subprocess.run(
            [reference.llvm_folder() / "bin/mlir-opt", f"--load-dialect-plugin={plugin}"]
            + ["--dump-pass-pipeline"]
            + [f"--pass-pipeline=builtin.module({name}{options})", "/dev/null"],
            capture_output=True,
            text=True,
        )
        assert "Pass Manager with" in done.stderr, done.stderr


def test_the_reference_is_current():
    for name, text in reference.pages().items():
        assert (ROOT / "docs" / name).read_text() == text, "run scripts/reference.py"
