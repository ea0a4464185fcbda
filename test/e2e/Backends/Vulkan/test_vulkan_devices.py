"""Devices that are as weak as the specification allows, or that fail, from mock/Loader.cpp."""

import model_mlir
import numpy as np
import pytest
from Backends.Vulkan.test_vulkan_shaders import FAMILIES, fresh, imported, tagged
from Backends.Vulkan.test_vulkan_variants import long_attention, run, tiles
from harness import Graph, ToolError, assert_close, oracle
from vulkan_drivers import Remote, environment, take_events
from vulkan_harness import Translated, VulkanProgram

BUFFERS = "--texture-limits=1,1,1"


def perceptron(layers=3, width=64, rows=8):
    g = Graph()
    x = g.input("x", [rows, width])
    for _ in range(layers):
        x = g.Tanh(g.Add(g.MatMul(x, g.weight(width, width)), g.weight(width)))
    return g, g.model(x)


@pytest.mark.parametrize("device", ["old", "portable", "phone"])
def test_a_weaker_kind_of_device(device, tmp_path):
    g = Graph(opset=23)
    outputs = [*tiles(g)[4:7], g.Softmax(fresh(g, 3, 1100)), long_attention(g, 64, 64, 20, 40)]
    model, inputs = g.model(*outputs), g.feed()
    program = VulkanProgram(model, tmp_path, "--precision=f16")
    outputs, used = run(program, inputs, **{device: 1})
    assert_close(outputs, oracle(model, inputs), 2e-3)
    assert "attention_tiled" in used and (device == "phone" or "linear_matrices" not in used)


@pytest.mark.parametrize("name", ["linears", "products", "convolutions", "rows", "attention"])
def test_four_storage_buffers(name, tmp_path):
    g = Graph(opset=23)
    ir, inputs = imported(g, FAMILIES[name][0](g), tmp_path), g.feed()
    program = Translated(tagged(ir, "buffer", "texture-limits=1,1,1"), tmp_path / "vulkan")
    outputs, _ = run(program, inputs, buffers=4)
    assert_close(outputs, Translated(ir, tmp_path / "cpu").run(inputs), 1e-5)


def test_quotients_and_roots_are_exact_on_a_rough_device(tmp_path):
    g = Graph()
    x, y = g.input("x", [9000]), g.input("y", [9000])
    program = VulkanProgram(
        g.model(g.Div(x, y), g.Sqrt(g.Abs(x)), g.Floor(g.Div(x, 41.0))), tmp_path
    )
    wide = g.floats(2, 6000) * np.float32(10) ** g.random.integers(-15, 15, (2, 6000), np.int8)
    whole = np.arange(1, 3001, dtype=np.float32)
    a, b = np.concatenate([wide[0], whole * 41]), np.concatenate([wide[1], whole])
    outputs, _ = run(program, {"x": a, "y": b}, rough=1)
    np.testing.assert_array_equal(
        outputs, [a / b, np.sqrt(np.abs(a)), np.floor(a / np.float32(41))]
    )


def test_sines_are_accurate_at_any_angle_on_a_rough_device(tmp_path):
    g = Graph()
    x = g.input("x", [9000])
    angles = g.floats(9000) * np.float32(10) ** g.random.integers(-9, 37, 9000, np.int8)
    angles[:3000] = np.arange(3000) * np.pi / 2
    outputs, _ = run(VulkanProgram(g.model(g.Sin(x), g.Cos(x)), tmp_path), {"x": angles}, rough=1)
    exact = [np.sin(angles.astype(np.float64)), np.cos(angles.astype(np.float64))]
    np.testing.assert_allclose(outputs, exact, rtol=4e-7, atol=1e-11)


def test_finite_inputs_need_no_infinity(tmp_path):
    g = Graph(opset=23)
    x = g.Sub(g.Mul(g.Abs(fresh(g, 1, 5, 9, 7)), -1e30), 1.0)
    lowest = np.where(g.random.random((20, 40)) < 0.5, np.finfo(np.float32).min, 0)
    model = g.model(
        g.ReduceMax(x, [2]),
        g.ReduceMin(g.Neg(x), [3]),
        g.MaxPool(x, kernel_shape=[3, 3], pads=[1] * 4),
        g.Softmax(x),
        g.Sigmoid(x),
        g.Conv(fresh(g, 1, 5, 3, 3), g.weight(6, 5, 1, 1)),
        long_attention(g, 8, 8, 20, 40, g.constant(lowest.astype(np.float32))),
        long_attention(g, 8, 8, 2, 40, g.constant(lowest[:2] == 0)),
        long_attention(g, 8, 8, 20, 20, is_causal=1),
    )
    inputs, log = g.feed(), tmp_path / "log"
    program = VulkanProgram(model, tmp_path)
    for mocked, kind in [({"rough": 1}, "careless-shader"), ({}, "careful-shader")]:
        assert_close(run(program, inputs, log=log, **mocked)[0], oracle(model, inputs))
        assert {name for name in take_events(log) if name.endswith("-shader")} == {kind}


def test_memory_comes_from_the_host_when_the_device_has_none_left(tmp_path):
    g, model = perceptron(layers=9, width=512)
    inputs, log = g.feed(), tmp_path / "log"
    outputs, _ = run(VulkanProgram(model, tmp_path), inputs, log=log, heap=5 << 20)
    assert_close(outputs, oracle(model, inputs))
    assert 0 < take_events(log)["device-memory"] <= 5 << 20


def test_many_regions_and_weights_take_few_allocations(tmp_path):
    g = Graph()
    x = g.input("x", [2, 700])
    for _ in range(30):
        x = g.Atan(g.MatMul(x, g.weight(700, 700)))
    model, inputs = g.model(x), g.feed()
    program = VulkanProgram(model, tmp_path)
    assert len(program.regions()) == 30
    assert_close(run(program, inputs, allocations=20)[0], oracle(model, inputs))
    with pytest.raises(ToolError, match="maxMemoryAllocationCount is 3"):
        run(program, inputs, allocations=3)


@pytest.mark.parametrize("limits", [[], [BUFFERS]])
def test_no_allocation_is_larger_than_the_device_takes(limits, tmp_path):
    g = Graph()
    x = g.input("x", [300, 300])
    model = g.model(*(g.Softmax(g.Add(x, g.weight(300, 300))) for _ in range(5)))
    program, inputs = VulkanProgram(model, tmp_path, *limits), g.feed()
    assert_close(run(program, inputs, largest=1_000_000)[0], oracle(model, inputs))
    with pytest.raises(ToolError, match="is 300000"):
        run(program, inputs, largest=300_000)


def test_a_run_is_cut_into_short_submits_and_can_be_cancelled(tmp_path):
    g, model = perceptron(layers=2, width=256, rows=600)
    inputs = g.feed()
    with Remote(VulkanProgram(model, tmp_path).path, "submit-work=2", phone=1) as program:
        assert_close(program.run(inputs), oracle(model, inputs))
        whole = program.events()["submit"]
        assert whole >= 2 * 600 * 256 * 256 / 2e6
        with pytest.raises(model_mlir.Error, match="cancelled"):
            program.run(inputs, delay=200, cancel_after=0.3)
        assert program.events()["submit"] < whole
        assert_close(program.run(inputs), oracle(model, inputs))


@pytest.mark.parametrize("fault, message", [("lose", "was lost"), ("hang", "does not answer")])
def test_an_instance_outlives_its_device(fault, message, tmp_path):
    g, model = perceptron()
    inputs = g.feed()
    with Remote(VulkanProgram(model, tmp_path).path, phone=1) as program:
        program.run(inputs)
        with pytest.raises(model_mlir.Error, match=message):
            program.run(inputs, cancel_after=0.2 if fault == "hang" else None, **{fault: 1})
        assert_close(program.run(inputs), oracle(model, inputs))
        assert program.events()["device"] == 1


@pytest.mark.parametrize("flags", [["--dim=T=1:300"], ["--dim=T=1:300", BUFFERS], []])
def test_a_change_of_shape_compiles_and_allocates_nothing(flags, tmp_path):
    g = Graph(opset=23)
    x = g.input("x", [1, "T", 64])
    heads = [g.MatMul(g.RMSNormalization(x, g.weight(64)), g.weight(64, 64)) for _ in range(3)]
    y = g.Add(x, g.Attention(*heads, q_num_heads=2, kv_num_heads=2))
    model = g.model(g.Mul(y, g.ReduceMean(y, [1])), g.Softmax(g.Transpose(y)), g.ReduceSum(y))
    with Remote(VulkanProgram(model, tmp_path, *flags).path) as program:
        # Without a bound, memory can only follow the largest size so far.
        program.run(g.feed(T=1 if flags else 300))
        for size in (2, 300, 1, 37, 9):
            inputs = g.feed(T=size)
            assert_close(program.run(inputs), oracle(model, inputs))
            made = {"pipeline", "device-memory", "host-memory", "image", "descriptors"}
            assert not made & set(program.events())


def test_barriers_stand_only_between_what_depends(tmp_path):
    g = Graph()
    x = g.input("x", [4, 64])
    for _ in range(3):
        a, b, c = (g.MatMul(x, g.weight(64, 64)) for _ in range(3))
        x = g.Mul(g.Sub(a, b), c)
    model, inputs = g.model(x), g.feed()
    with Remote(VulkanProgram(model, tmp_path, BUFFERS).path) as program:
        assert_close(program.run(inputs), oracle(model, inputs))
        events = program.events()
        assert (events["dispatch"], events["shader-barrier"], events["submit"]) == (12, 5, 1)
        program.run(inputs)
        assert program.events() == {"submit": 1}


def test_pipelines_are_kept_beside_the_packed_weights(tmp_path):
    g, model = perceptron()
    program, inputs, log = VulkanProgram(model, tmp_path), g.feed(), tmp_path / "log"
    kept = tmp_path / "cache.pipelines"

    def bytes_adopted():
        flag = f"--packed-cache={tmp_path}/cache"
        assert_close(program.run(inputs, flag, env=environment(log=log)), oracle(model, inputs))
        return take_events(log)["cached-bytes"]

    assert bytes_adopted() == 0
    whole = kept.read_bytes()
    assert 0 < bytes_adopted() < len(whole)
    for damaged in (whole[:-1] + bytes([whole[-1] ^ 1]), whole[:-1], whole[:9], b""):
        kept.write_bytes(damaged)
        assert bytes_adopted() == 0
        assert kept.read_bytes() == whole
    kept.write_text("somebody's notes")
    assert bytes_adopted() == 0
    assert kept.read_text() == "somebody's notes"
