"""The installed package, moved elsewhere, as projects outside the source tree use it."""

import re
import shlex
import shutil
import subprocess

import numpy as np
import pytest
import reference
from harness import BUILD, ROOT, assert_close, oracle, tool
from Pipelines.test_models import written
from runners import CACHE


def build_example(name, folder, *options, source=ROOT / "examples"):
    shutil.copytree(source / name, folder / name)
    subprocess.run(["cmake", "-S", folder / name, "-B", folder / "build", *options], check=True)
    subprocess.run(["cmake", "--build", folder / "build"], check=True)
    return folder / "build" / name


def names_the_build(text):
    """conda-forge's compilers and MLIR lie in the cache too, but stand for the system's."""
    text = text.replace(str(CACHE / "conda"), "")
    return str(ROOT) in text or str(CACHE) in text


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    subprocess.run(["cmake", "--install", BUILD, "--prefix", folder / "first"], check=True)
    return (folder / "first").rename(folder / "moved here")


def test_the_package_names_no_folder_of_the_build(prefix):
    for path in prefix.rglob("*.cmake"):
        assert not names_the_build(path.read_text())


def test_a_c_app_links_the_runtime_alone(prefix, tmp_path):
    app = build_example("c-app", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    assert "MLIR_DIR:" not in (tmp_path / "build/CMakeCache.txt").read_text().replace(
        "ModelMLIR", ""
    )
    libraries = subprocess.check_output(["ldd", app], text=True)
    assert "LLVM" not in libraries and not names_the_build(libraries)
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


@pytest.mark.xfail(reference.has_mlir_21(), reason="to-llvm.txt is a pipeline of MLIR 22")
def test_an_app_whose_model_runs_on_xnnpack_and_on_its_own_code(prefix, tmp_path):
    model, _ = written("minilm")
    app = build_example("mixed-app", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}", f"-DMODEL={model}")
    ir = tool(
        "model-opt", "--mlir-elide-resource-strings-if-larger=16", tmp_path / "build/mixed.mlirbc"
    )
    assert "call @model_region" in ir and "linalg.generic" in ir
    assert not re.search(r"= model\.|linalg\.(contract|\w*matmul)", ir)
    for ids in ([101, 7592, 2088, 102], [101, *range(2000, 2030), 102]):
        tokens = np.int64([ids])
        feed = {"attention_mask": np.ones_like(tokens), "token_type_ids": np.zeros_like(tokens)}
        (states,) = oracle(model, {"input_ids": tokens, **feed})
        assert_close([np.float32(tool(app, *ids).split())], [states[0].mean(0)])
    assert subprocess.run([app, "101", "999999"], capture_output=True).returncode < 0


def test_a_host_from_gcc_and_mlir_see_the_same_traits(prefix, tmp_path):
    options = f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_CXX_COMPILER=g++"
    host = build_example("traits-host", tmp_path, *options, source=ROOT / "test/e2e/Pipelines")
    assert tool(host).splitlines() == ["symbol 1", "symbol user 0"]


def test_a_host_from_clang_gets_a_linker_wrapper_only_if_gcc_built_mlir(prefix, tmp_path):
    options = f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_CXX_COMPILER=clang++-22"
    host = build_example("traits-host", tmp_path, *options, source=ROOT / "test/e2e/Pipelines")
    assert tool(host).splitlines() == ["symbol 1", "symbol user 0"]
    command = (tmp_path / "build/CMakeFiles/traits-host.dir/link.txt").read_text()
    assert ("--wrap" in command) == (reference.llvm_folder() / "conda-meta").exists()


def test_the_plugin_has_every_pass(prefix):
    (plugin,) = prefix.rglob("ModelMLIRPlugin.so")
    for name in [*reference.passes().keys() - {"reduce-model"}, "model-pipeline"]:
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


def test_each_example_of_the_reference_parses():
    examples = reference.examples()
    assert len(examples) > 140
    for name, text in examples.items():
        assert name in text
    wrapped = "\n// -----\n".join(map(reference.as_module, examples.values()))
    tool("model-opt", "--split-input-file", input=wrapped)


def test_the_tutorial(tmp_path):
    page = (ROOT / "docs/tutorial.md").read_text()
    (source,) = re.findall(r"```mlir\n(func.*?)```", page, re.S)
    (tmp_path / "layer.mlir").write_text(source)
    steps = re.findall(r"```console\n(.*?)```", page, re.S)
    commands = re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", "".join(steps), re.M)
    assert len(commands) >= 5
    for command, shown in commands:
        path = f"PATH={shlex.quote(str(BUILD / 'bin'))}:$PATH"
        done = subprocess.run(
            f"{path}; {command}", shell=True, cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        pattern = ".*".join(re.escape(" ".join(part.split())) for part in shown.split("..."))
        assert re.search(pattern, " ".join((done.stdout + done.stderr).split())), done.stdout
