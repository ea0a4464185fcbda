"""The wheels, each installed into a Python of its own."""

import re
import subprocess
import zipfile

import numpy as np
import pytest
from generation_harness import once, write_small_chat
from harness import assert_close, oracle
from Pipelines.test_models import written
from targets import CONDA, DIST, VERSION, launcher, output

TARGET = "wheel"
TAGS = {"3.11": "cp311-cp311", "3.12": "cp312-abi3", "3.14": "cp312-abi3"}
SCRIPT = """
import model_mlir, numpy, sys
(y,) = model_mlir.compile(sys.argv[1]).run([numpy.load("x.npy")])
numpy.save("y.npy", y)
"""


def wheel_for(python):
    return DIST / f"model_mlir-{VERSION}-{TAGS[python]}-manylinux_2_28_x86_64.whl"


@pytest.mark.parametrize("python", ["3.11", "3.12"])
def test_it_is_small_and_needs_only_glibc(python, tmp_path):
    assert wheel_for(python).stat().st_size <= 50e6
    with zipfile.ZipFile(wheel_for(python)) as wheel:
        wheel.extractall(tmp_path)
    (notices,) = tmp_path.glob("*.dist-info/licenses/THIRD-PARTY-NOTICES.txt")
    assert all(f"== {name}" in notices.read_text() for name in ("LLVM", "nanobind", "xnnpack"))
    programs = [*tmp_path.glob("model_mlir/bin/*"), *tmp_path.rglob("*.so*")]
    assert len(programs) >= 6
    for file in programs:
        headers = output("llvm-objdump", "--private-headers", file)
        for name in re.findall(r"NEEDED +(\S+)", headers):
            assert re.fullmatch(r"(lib(c|dl|m|pthread|rt|z)|ld-linux-x86-64)\.so\.\d", name)
        assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", headers))) <= 28
        assert str(CONDA) not in headers


@pytest.mark.parametrize("python", TAGS)
def test_it_compiles_and_runs_a_model(python, tmp_path, tmp_path_factory):
    output(CONDA / f"python{python}/bin/python", "-m", "venv", tmp_path / "venv")
    tools = tmp_path / "venv/bin"
    output(tools / "pip", "install", wheel_for(python))
    model, (inputs,) = written("mobilenet_v2")
    np.save(tmp_path / "x.npy", inputs["x"])
    alone = {"cwd": tmp_path, "env": {"PATH": str(tools)}}
    output("python", "-c", SCRIPT, model, **alone)
    assert_close([np.load(tmp_path / "y.npy")], oracle(model, inputs))

    (compiler,) = tmp_path.glob(f"venv/lib/python{python}/*/model_mlir/bin/model-compile")
    output(*launcher("linux-x86_64"), compiler, model, "-o", "m.mprog", **alone)
    output("model-run", "m.mprog", "--input=x=x.npy", "--output-dir=out", **alone)
    assert_close([np.load(tmp_path / "out/0.npy")], oracle(model, inputs))
    chat = once(tmp_path_factory, "small-chat.mprog", write_small_chat)
    script = (
        "import model_mlir, sys; print(model_mlir.Chat(sys.argv[1]).ask('a', max_new_tokens=4))"
    )
    answer = output("model-generate", chat, "a", "--max-new-tokens=4", **alone)
    assert answer.strip() and answer == output("python", "-c", script, chat, **alone)
    (tmp_path / "bad.onnx").write_text("no model")
    failed = subprocess.run(["model-compile", "bad.onnx", "-o", "b"], capture_output=True, **alone)
    assert failed.returncode == 1 and b"bad.onnx" in failed.stderr
