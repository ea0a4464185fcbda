"""One program gives the same results on every platform."""

import harness
import numpy as np
import pytest
from harness import Graph, Program, ToolError, assert_close, oracle
from Pipelines.test_models import written
from Target.test_format import PROGRAMS, STORED, check_stored
from targets import NATIVE, built, launcher, output

each_target = pytest.mark.parametrize("target", [*NATIVE, "wasm"])


@pytest.fixture(autouse=True)
def run_on(target, monkeypatch):
    """Has the harness use the target's model-run."""

    def choose(**options):
        command = [*launcher(target, **options), built(target, "model-run")]
        monkeypatch.setattr(harness, "RUNNER", command)

    choose()
    return choose


@each_target
def test_the_unit_tests(target):
    assert "[  PASSED  ]" in output(*launcher(target), built(target, "runtime-tests"))


@pytest.mark.parametrize("target", ["linux-aarch64"])
@pytest.mark.parametrize("cpu", ["cortex-a53", "max"])
def test_integer_products_without_dotprod_and_with_i8mm(target, cpu):
    tests = built(target, "runtime-tests"), "--gtest_filter=*Quantized.Products*/0"
    assert "[  PASSED  ] 3 tests" in output(*launcher(target, cpu), *tests)


@each_target
def test_the_stored_programs(target, tmp_path):
    assert len(PROGRAMS) > 30
    for name in PROGRAMS:
        check_stored(name, Program.existing(STORED / name, tmp_path))


@pytest.mark.parametrize("target", ["linux-x86_64"])
def test_a_vulkan_program(target, tmp_path, monkeypatch):
    # The system's driver needs the system's glibc.
    monkeypatch.setattr(harness, "RUNNER", [built(target, "model-run")])
    name = "0.2/images.vulkan.mprog"
    program = Program.existing(STORED / name, tmp_path)
    check_stored(name, program)
    program.run({}, "--make-up-inputs", "--device=0")


@pytest.mark.parametrize("target", ["linux-aarch64", "wasm"])
def test_a_device_is_refused_where_there_is_no_vulkan(target, tmp_path):
    program = Program.existing(STORED / "0.2/images.vulkan.mprog", tmp_path)
    with pytest.raises(ToolError, match="(?i)vulkan"):
        program.run({}, "--make-up-inputs", "--device=0")


MODELS = ["resnet18", "mobilenet_v2", "minilm", "lstm", "smollm2"]


@pytest.mark.parametrize("backends", ["native,xnnpack", "xnnpack"])
@pytest.mark.parametrize(
    "target, name",
    # The others take minutes under qemu.
    [(target, name) for target in ("linux-x86_64", "windows-x86_64", "wasm") for name in MODELS]
    + [("linux-aarch64", "mobilenet_v2"), ("linux-aarch64", "minilm")],
)
def test_a_benchmark_model(target, name, backends, tmp_path):
    """On two threads, with a packed cache and without, in a folder whose name is not ASCII."""
    folder = tmp_path / "é 模型 🙂"
    folder.mkdir()
    path, feeds = written(name)
    inputs = min(feeds, key=lambda feed: sum(array.size for array in feed.values()))
    program, cache = Program(path, folder, backends=backends), folder / "größe.packed"
    flags = "--threads=2", f"--packed-cache={cache}"
    first = program.run(inputs, *flags)
    assert_close(first, oracle(path, inputs))
    made = cache.stat()
    assert_close(program.run(inputs, *flags), first, 0)
    assert (cache.stat().st_ino, cache.stat().st_mtime_ns) == (made.st_ino, made.st_mtime_ns)


@each_target
def test_nan_and_infinities_are_kept(target, tmp_path):
    g = Graph()
    x = g.input("x", [4, 8])
    model = g.model(g.Relu(g.MatMul(x, g.weight(8, 8))), g.Sigmoid(g.MatMul(x, g.weight(8, 8))))
    inputs = g.feed()
    inputs["x"][0, 0], inputs["x"][1, 1] = np.nan, np.inf
    for backends in harness.BACKENDS:
        rectified, squashed = Program(model, tmp_path, backends=backends).run(inputs)
        assert np.isnan(rectified[0]).all() and np.isnan(squashed[0]).all()
        assert set(rectified[1]) == {0, np.inf} and set(squashed[1].round(6)) == {0, 1}


@pytest.mark.parametrize("target", ["linux-aarch64"])
def test_another_processor_packs_again(target, run_on, tmp_path):
    """The first two have the same instructions, but XNNPACK gives them different kernels."""
    g = Graph()
    model = g.model(g.MatMul(g.input("x", [8, 40]), g.weight(40, 40)))
    program, cache = Program(model, tmp_path, backends="xnnpack"), tmp_path / "cache"
    inputs, owners = g.feed(), []
    for cpu in ["cortex-a53", "cortex-a72", "cortex-a76", "max", "cortex-a53"]:
        run_on(cpu=cpu)
        assert_close(program.run(inputs, f"--packed-cache={cache}"), oracle(model, inputs))
        owners.append(cache.read_bytes()[8:16])
    assert len(set(owners)) == 4 and owners[0] == owners[-1]


@pytest.mark.parametrize("target", ["windows-x86_64"])
def test_a_path_longer_than_max_path(target, tmp_path):
    folder = tmp_path.joinpath(*["long" * 25] * 3)
    folder.mkdir(parents=True)
    program = Program(harness.ROOT / "examples/edges.mlir", folder)
    printed = harness.tool("model-run", program.path, "--dim=batch=1", f"--packed-cache={folder}/c")
    assert "f32[1, 1, 6, 6]" in printed and (folder / "c").exists()
