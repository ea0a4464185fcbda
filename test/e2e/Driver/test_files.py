"""Files that are odd or bad. A refusal is exit status 1 with a message, and costs no old output."""

import json
import resource
import subprocess

import numpy as np
import onnx
import pytest
from harness import BUILD, ROOT, Graph, Program, ToolError, assert_close, oracle, tool
from onnx import helper


@pytest.fixture
def small():
    g = Graph()
    y = g.Relu(g.MatMul(g.Add(g.input("x", ["N", 40]), g.input("y", ["N", 40])), g.weight(40, 40)))
    return g, g.model(g.Reshape(y, [-1, 8]))


@pytest.mark.parametrize(
    "contents, message",
    [
        (None, "No such file"),
        (lambda b: b"", "not an ONNX model"),
        (lambda b: b[:3000], "truncated"),
        (lambda b: b"\x89PNG\r\n" * 99, "not an ONNX model"),
    ],
)
def test_a_bad_model_leaves_the_old_program(small, contents, message, tmp_path):
    if contents:
        (tmp_path / "bad.onnx").write_bytes(contents(small[1].SerializeToString()))
    (tmp_path / "old.mprog").write_text("old")
    with pytest.raises(ToolError, match=f"bad.onnx: .*{message}"):
        tool("model-compile", tmp_path / "bad.onnx", "-o", tmp_path / "old.mprog")
    assert (tmp_path / "old.mprog").read_text() == "old"


@pytest.mark.parametrize("name", ["old.mprog", "old.pte"])
def test_a_full_disk_leaves_the_old_program(small, name, tmp_path):
    """Past the limit on a file's size a write fails, as it does on a full disk."""

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    onnx.save(small[1], tmp_path / "model.onnx")
    (tmp_path / name).write_text("old")
    command = [BUILD / "bin/model-compile", "model.onnx", "-o", name, "--dim=N=2"]
    done = subprocess.run(command, cwd=tmp_path, preexec_fn=limit, capture_output=True, text=True)
    assert (tmp_path / name).read_text() == "old"
    assert done.returncode == 1 and f"cannot write {name}" in done.stderr
    assert len(list(tmp_path.iterdir())) == 2


def test_one_error_lists_every_unsupported_operator(tmp_path):
    g = Graph()
    x = g.Third(g.Second(g.First(g.First(g.input("x", [2])))), domain="com.example")
    with pytest.raises(ToolError) as error:
        Program(g.model(x), tmp_path)
    for part in (
        "First, at node 'First_0' and 1 more",
        "Second, at node 'Second_2'",
        "com.example.Third",
    ):
        assert part in str(error.value)


@pytest.mark.parametrize(
    "build, message",
    [
        (
            lambda g, x: g.Relu(x, slope=1.0),
            r"'Relu_0' \(Relu\): attribute 'slope' is not supported",
        ),
        (lambda g, x: g.Add(x, g.weight(3)), "'Add_0'.*sizes 2 and 3 do not broadcast"),
        (lambda g, x: g.Softmax(x, axis=4), "axis 4 is out of range"),
        (lambda g, x: g.Add(x, "nothing"), "nothing defines 'nothing'"),
        (lambda g, x: g.Add(x, "Add_0:0"), "cycle"),
        (lambda g, x: g.Cast(x, to=onnx.TensorProto.STRING), "strings are not supported"),
        (lambda g, x: g.Unsqueeze(x, list(range(8))), "rank would be above 8"),
    ],
)
def test_a_bad_node_is_named(build, message, tmp_path):
    g = Graph()
    with pytest.raises(ToolError, match=message):
        Program(g.model(build(g, g.input("x", [2]))), tmp_path)


def test_damaged_models_never_crash(small, tmp_path):
    whole, random = small[1].SerializeToString(), np.random.default_rng(0)
    refused = 0
    for _ in range(150):
        damaged = bytearray(whole)
        damaged[random.integers(-150, 250)] = random.integers(256)
        (tmp_path / "m.onnx").write_bytes(damaged)
        try:
            tool("model-compile", tmp_path / "m.onnx", "-o", tmp_path / "m.mprog")
        except ToolError:
            refused += 1
    assert refused > 75


@pytest.mark.parametrize(
    "change, message",
    [
        (lambda f: f.pop("y"), r"input 'y' is missing; it must be f32\[N, 40\]"),
        (lambda f: f.update(z=f["x"]), "there is no input 'z'; the inputs are 'x', 'y'"),
        (
            lambda f: f.update(x=f["x"].astype(np.float64)),
            "'x': expected the element type f32, but got f64",
        ),
        (lambda f: f.update(x=f["x"][0]), "'x': expected rank 2"),
        (lambda f: f.update(x=f["x"][:, :3]), "'x': axis 1 must be 40, but is 3"),
        (
            lambda f: f.update(y=f["y"][:1]),
            r"'y': axis 0 \(N\) must be 2, as in input 'x', but is 1",
        ),
        (lambda f: f.update(x=np.array(["text"])), "'x': .*input0.npy: the element type '<U4'"),
    ],
)
def test_a_bad_input_is_named(small, change, message, tmp_path):
    feed = small[0].feed(N=2)
    change(feed)
    with pytest.raises(ToolError, match=message):
        Program(small[1], tmp_path).run(feed)
    assert not (tmp_path / "outputs").exists()


@pytest.mark.parametrize(
    "change, message",
    [
        (lambda b: b[:-70], "truncated"),
        (lambda b: b"ONNX" + b[4:], "not a model-mlir program"),
        (lambda b: b[:20], "truncated"),
        (lambda b: b[:32] + b"\xff" * 8 + b[40:], "damaged"),
    ],
)
def test_a_bad_program_is_named(small, change, message, tmp_path):
    program = Program(small[1], tmp_path)
    program.path.write_bytes(change(program.path.read_bytes()))
    with pytest.raises(ToolError, match=f"model.mprog: .*{message}"):
        program.run(small[0].feed(N=1))


def test_npy_files_as_numpy_saves_them(small, tmp_path):
    (tmp_path / "a b é").mkdir()
    program, feed = Program(small[1], tmp_path / "a b é"), small[0].feed(N=3)
    odd = {"x": np.asfortranarray(feed["x"]), "y": feed["y"].astype(">f4")}
    assert_close(program.run(odd), oracle(small[1], feed))


@pytest.mark.parametrize("dtype", ["?", "i1", ">u2", "<f2", ">f4", ">i8", "<f8"])
def test_npy_files_of_any_rank_order_and_version(dtype, tmp_path):
    g, native = Graph(), np.dtype(dtype).newbyteorder("=")
    shapes = [[], [0], [3, 0, 2], [5], [2, 3, 4], [2, 1, 3, 1, 2, 2, 1, 2]]
    names = [g.input(f"x{index}", shape, native) for index, shape in enumerate(shapes)]
    program = Program(g.model(*map(g.Identity, names)), tmp_path)
    arrays = [np.asarray(g.random.integers(0, 99, shape) % 7).astype(dtype) for shape in shapes]
    for order, version in [("C", (1, 0)), ("F", (2, 0)), ("F", (3, 0))]:
        for name, array in zip(names, arrays, strict=True):
            with (tmp_path / name).open("wb") as file:
                np.lib.format.write_array(file, np.asarray(array, order=order), version)
        flags = [f"--input={name}={tmp_path / name}" for name in names]
        assert_close(program.run({}, *flags), [array.astype(native) for array in arrays], 0)


def test_an_untidy_model_gives_the_same_program(small, tmp_path):
    g, model = small
    clean = Program(model, tmp_path).path.read_bytes()
    model.graph.node.reverse()
    model.graph.input.append(helper.make_tensor_value_info("c0", onnx.TensorProto.FLOAT, [40, 40]))
    model.graph.value_info.append(
        helper.make_tensor_value_info("Add_0:0", onnx.TensorProto.INT8, [7])
    )
    assert Program(model, tmp_path).path.read_bytes() == clean


@pytest.mark.parametrize("name", ['a "b"\\ <é>\n%s ../', "-a=1,b:2={c}"])
def test_names_stay_text(name, tmp_path):
    g = Graph()
    model = g.model(g.Sin(g.input(name, [name])))
    model.graph.node[0].name = name
    program = Program(model, tmp_path, f"--dim={name}=1:4")
    assert program.report["not_delegated"][0]["location"] == name
    imported = tool("model-translate", "--import-onnx", tmp_path / "model.onnx")
    tool("model-translate", "--emit-program", "-o", program.path, input=imported)
    assert program.run({name: np.zeros(3, np.float32)}, f"--trace={tmp_path}/t.json")[0].shape == (
        3,
    )
    assert json.loads((tmp_path / "t.json").read_text())["traceEvents"][0]["args"]["source"] == name


@pytest.mark.parametrize("name", [b"\xff\xfe.\x80\xc3", b"a\0b\0c"])
def test_names_need_not_be_text(name, tmp_path):
    g = Graph(prefix="@@@@@")
    model = g.model(g.Sin(g.MatMul(g.input("x", [2, 3]), g.weight(3, 3))))
    (tmp_path / "m.onnx").write_bytes(model.SerializeToString().replace(b"@@@@@", name))
    feed = g.feed()
    assert_close(Program(tmp_path / "m.onnx", tmp_path).run(feed), oracle(model, feed))


def with_external_data(model, folder, location):
    data = b"odd"
    for tensor in model.graph.initializer:
        onnx.external_data_helper.set_external_data(
            tensor, location, len(data), len(tensor.raw_data)
        )
        data += tensor.raw_data
        tensor.ClearField("raw_data")
    (folder / "weights.bin").write_bytes(data)
    (folder / "m.onnx").write_bytes(model.SerializeToString())
    return folder / "m.onnx"


def test_external_data(small, tmp_path):
    feed = small[0].feed(N=2)
    expected = oracle(small[1], feed)
    path = with_external_data(small[1], tmp_path, "weights.bin")
    assert_close(Program(path, tmp_path).run(feed), expected)
    (tmp_path / "weights.bin").write_bytes(b"short")
    with pytest.raises(ToolError, match="weights.bin is truncated"):
        Program(path, tmp_path)


@pytest.mark.parametrize("location", ["../weights.bin", "a/../../weights.bin", "/weights.bin"])
def test_external_data_stays_in_the_folder(small, location, tmp_path):
    with pytest.raises(ToolError, match="not inside the model's folder"):
        Program(with_external_data(small[1], tmp_path, location), tmp_path)


@pytest.mark.parametrize(
    "location, target", [("link", "../weights.bin"), ("link/weights.bin", "..")]
)
def test_a_link_cannot_lead_out_of_the_folder(small, location, target, tmp_path):
    (tmp_path / "inner").mkdir()
    path = with_external_data(small[1], tmp_path, location).rename(tmp_path / "inner/m.onnx")
    (tmp_path / "inner/link").symlink_to(target)
    with pytest.raises(ToolError, match="not inside the model's folder"):
        Program(path, tmp_path)


def test_a_model_and_its_data_may_both_be_links_into_a_cache(small, tmp_path):
    feed = small[0].feed(N=2)
    expected = oracle(small[1], feed)
    (tmp_path / "blobs").mkdir(), (tmp_path / "snapshot").mkdir()
    (tmp_path / "snapshot/m.onnx").symlink_to(with_external_data(small[1], tmp_path / "blobs", "d"))
    (tmp_path / "snapshot/d").symlink_to("../blobs/weights.bin")
    tool("model-compile", "m.onnx", cwd=tmp_path / "snapshot")
    assert_close(Program.existing(tmp_path / "snapshot/m.mprog", tmp_path).run(feed), expected)


@pytest.mark.parametrize("backends", ["native", "xnnpack"])
def test_the_packed_cache_is_rebuilt_when_stale_or_damaged(small, backends, tmp_path):
    g, model = small
    cache, feed = tmp_path / "cache", g.feed(N=2)

    def run():
        assert_close(
            Program(model, tmp_path, backends=backends).run(feed, f"--packed-cache={cache}"),
            oracle(model, feed),
        )
        return cache.stat().st_ino, cache.read_bytes()

    first = run()
    assert run() == first
    for damaged in (first[1][:500], first[1][:500] + b"\x7f" * 8 + first[1][508:], b""):
        cache.write_bytes(damaged)
        assert run()[1] == first[1]
    model.graph.initializer[0].raw_data = g.floats(40, 40).tobytes()
    assert run()[1] != first[1]


def test_the_example_and_the_benchmark_figures(tmp_path):
    program = Program(ROOT / "examples/edges.mlir", tmp_path)
    ramp = np.tile(np.arange(8, dtype=np.float32), (2, 1, 8, 1))
    np.testing.assert_array_equal(program.run({"image": ramp})[0], np.full((2, 1, 6, 6), 8))
    figures = json.loads(
        tool("model-run", program.path, "--dim=batch=3", "--benchmark=2", "--json")
    )
    assert set(figures) == {"load_ms", "first_ms", "median_ms", "mean_ms", "peak_rss_mb"}
    assert "image: f32[batch, 1, 8, 8]" in tool("model-run", program.path, "--info")
    assert "native:conv" in tool("model-run", program.path, "--profile")
