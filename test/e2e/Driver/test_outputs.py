"""What the tools and the package write, and what they must leave alone."""

import os
import resource
import stat

import model_mlir
import numpy as np
import onnx
import pte_harness
import pytest
from harness import Graph, ToolError, assert_close, oracle, tool
from model_mlir import Error


def write_model(folder, seed=0, outputs=1):
    g = Graph(seed=seed)
    y = g.MatMul(g.input("x", [2, 256]), g.weight(256, 256))
    model = g.model(y, *(g.Add(y, float(i)) for i in range(1, outputs)))
    expected = oracle(model, feed := g.feed())
    (folder / "m.onnx.data").unlink(missing_ok=True)
    onnx.save(model, folder / "m.onnx", save_as_external_data=True, location="m.onnx.data")
    return feed, expected


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    feed, _ = write_model(tmp_path)
    os.mkdir("samples")
    for name in ("x.npy", "0.npy", "samples/0.npy"):
        np.save(name, feed["x"])
    os.symlink("m.onnx.data", "link")
    os.link("m.onnx", "twin")
    tool("model-compile", "m.onnx")
    tool("model-translate", "--import-onnx", "m.onnx", "-o", "m.mlir")
    return tmp_path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "command",
    [
        "model-compile m.onnx -o m.onnx.data",
        "model-compile m.onnx -o link",
        "model-compile m.onnx -o twin",
        "model-compile m.onnx --report=./m.onnx.data",
        "model-compile m.onnx --emit-ir=m.onnx.data",
        "model-compile m.onnx -o x.npy --verify --input=x=x.npy",
        "model-compile m.onnx -o samples/0.npy --quantize=int8 --calibrate=samples",
        "model-translate --import-onnx m.onnx -o m.onnx",
        "model-translate --import-onnx m.onnx -o m.onnx.data",
        "model-translate --emit-program m.mlir -o m.mlir",
        "model-opt m.mlir -o m.mlir",
        "model-kernels --header m.mprog m.mprog",
        "model-run m.mprog --make-up-inputs --trace m.mprog",
        "model-run m.mprog --input x=x.npy --trace x.npy",
        "model-run m.mprog --input x=0.npy --output-dir .",
        "model-run m.mprog --make-up-inputs --packed-cache m.mprog",
        "model-run m.mprog --make-up-inputs --packed-cache m.onnx",
    ],
)
def test_no_output_replaces_an_input_or_what_is_no_cache(command, folder):
    before = contents(folder)
    with pytest.raises(ToolError, match="is not replaced"):
        tool(*command.split())
    assert contents(folder) == before


def test_saving_replaces_no_source(folder):
    before, compiled = contents(folder), model_mlir.compile("m.onnx")
    for path in ("m.onnx", "m.onnx.data", "link", "twin"):
        with pytest.raises(Error, match="is not replaced"):
            compiled.save(path)
    assert contents(folder) == before


@pytest.mark.parametrize("target", ["mprog", "pte"])
def test_both_formats_hold_the_model_as_it_was_compiled(target, tmp_path):
    feed, expected = write_model(tmp_path)
    compiled = model_mlir.compile(tmp_path / "m.onnx", target=target)
    write_model(tmp_path, seed=1)
    compiled.save(tmp_path / "M.PTE")
    assert_close(compiled.run(feed), expected)
    program = pte_harness.load(tmp_path / "M.PTE")
    outputs = program.load_method("forward")([pte_harness.as_tensor(feed["x"])])
    assert_close([outputs[0].numpy()], expected)


def test_suffixes_in_capitals(folder):
    os.rename("m.mlir", "S.MLIR")
    tool("model-compile", "S.MLIR", "-o", "U.PTE", "--report=R.HTML")
    assert (folder / "U.PTE").read_bytes()[4:8] == b"ET12"
    assert (folder / "R.HTML").read_text().lower().startswith("<!doctype html")
    os.rename("m.mprog", "P.MPROG")
    assert tool("model-kernels", "P.MPROG") == "native:linear\n"
    os.rename("samples/0.npy", "samples/0.NPY")
    tool("model-compile", "m.onnx", "--quantize=int8", "--calibrate=samples")


def test_no_output_of_an_earlier_run_stays(folder):
    for outputs in (3, 1):
        write_model(folder, outputs=outputs)
        tool("model-compile", "m.onnx")
        tool("model-run", "m.mprog", "--make-up-inputs", "--output-dir=out")
        (folder / "out" / "2026.npy").touch()
    assert sorted(os.listdir("out")) == ["0.npy", "2026.npy"]


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_file_keeps_its_mode(mode, folder):
    os.chmod("m.mprog", mode)
    tool("model-compile", "m.onnx")
    assert stat.S_IMODE(os.stat("m.mprog").st_mode) == mode
    model_mlir.compile("m.onnx").save("m.mprog")
    assert stat.S_IMODE(os.stat("m.mprog").st_mode) == mode


def limit_file_size():
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))


@pytest.mark.parametrize(
    "command",
    [
        "model-compile m.onnx",
        "model-opt m.mlir -o other.mlir",
        "model-translate --emit-program m.mlir -o m.mprog",
        "model-run m.mprog --make-up-inputs --output-dir .",
    ],
)
def test_a_limit_on_file_sizes_is_a_plain_error(command, folder):
    before = contents(folder)
    with pytest.raises(ToolError, match=r"^model-\w+: error: cannot write .*: File too large\n$"):
        tool(*command.split(), preexec_fn=limit_file_size)
    assert contents(folder) == before


@pytest.mark.parametrize("cache", ["missing/cache", "samples", "cache"])
def test_a_program_runs_without_a_cache_that_cannot_be_written(cache, folder):
    before, command = contents(folder), ["model-run", "m.mprog", "--input=x=x.npy"]
    assert tool(*command, f"--packed-cache={cache}", preexec_fn=limit_file_size) == tool(*command)
    assert contents(folder) == before


@pytest.mark.parametrize("flags", ["", "--backends=xnnpack", "--backends=none", "--quantize=int8"])
def test_a_flipped_byte_is_an_error_or_is_not_read(flags, tmp_path):
    g = Graph()
    rows = g.Gather(g.weight(512, 64), g.input("ids", [512], np.int64))
    onnx.save(g.model(g.Add(g.MatMul(rows, g.weight(64, 512)), g.weight(512))), tmp_path / "m.onnx")
    path, cache = tmp_path / "m.mprog", tmp_path / "cache"
    tool("model-compile", tmp_path / "m.onnx", "-o", path, *flags.split())
    whole, ids = path.read_bytes(), np.arange(512)
    expected = model_mlir.load(path, packed_cache=cache).run(ids)
    offset, size = np.frombuffer(whole, np.uint64, 2, 16).tolist()
    for at in range(40, offset + size, size // 37):
        path.unlink()
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 0x10]) + whole[at + 1 :])
        with pytest.raises(Error, match="m.mprog"):
            model_mlir.load(path, packed_cache=tmp_path / "new").run(ids)
        try:
            np.testing.assert_array_equal(
                model_mlir.load(path, packed_cache=cache).run(ids), expected
            )
        except Error as error:
            assert "m.mprog" in str(error)
        path.unlink()
        path.write_bytes(whole)
        repaired = model_mlir.load(path, packed_cache=tmp_path / "new")
        np.testing.assert_array_equal(repaired.run(ids), expected)
        (tmp_path / "new").unlink()
