"""The Vulkan back end as a user meets it: limits, reasons, devices and whole models."""

import os
import re
import subprocess

import model_mlir
import numpy as np
import onnx
import pytest
from harness import BUILD, Graph, ToolError, assert_close, oracle, tool
from vulkan_harness import (
    Translated,
    VulkanProgram,
    check_vulkan,
    model_run,
    pipeline_ir,
    placements,
)


def storages(program, options=""):
    return placements(pipeline_ir(program.folder / "model.onnx", options))


def pointwise():
    g = Graph()
    y = g.Conv(g.input("x", [1, 320, 3, 3]), g.weight(1280, 320, 1, 1))
    return g.model(y), g.feed()


def test_a_packed_weight_stays_on_textures(tmp_path):
    model, inputs = pointwise()
    program = check_vulkan(model, tmp_path, inputs, limits=["--texture-limits=16384,16384,2048"])
    ir = pipeline_ir(program.folder / "model.onnx")
    assert placements(ir) == {("conv", "texture_channels")} and "packed_texture" in ir


def test_a_weight_that_is_too_wide_goes_to_a_buffer(tmp_path):
    model, inputs = pointwise()
    program = check_vulkan(model, tmp_path, inputs, limits=["--texture-limits=1279,1279,1279"])
    ir = pipeline_ir(program.folder / "model.onnx", "texture-limits=1279,1279,1279")
    assert placements(ir) == {("conv", "texture_channels")}
    assert "packed_buffer" in ir
    [note] = program.regions()[0]["notes"]
    assert (note["operator"], note["location"]) == ("model.conv", "Conv_0")
    assert "buffer: it needs an image of 1280x80, but maxImageDimension2D is 1279" in note["reason"]


def test_a_weight_that_fits_nowhere_stays_on_the_cpu(tmp_path):
    model, inputs = pointwise()
    limits = ["--texture-limits=1279,1279,1279", "--buffer-limit=1638399"]
    program = check_vulkan(model, tmp_path, inputs, limits=limits)
    assert not program.regions()
    assert re.search("too large even when packed.*1280x80.*1638400 bytes", program.reason("conv"))


@pytest.mark.parametrize(
    "compiled, held, message",
    [
        ([], "--texture-limits=1000,1000,1000", "1280x80, but maxImageDimension2D is 1000"),
        ([], "--texture-limits=16384,16384,319", "3x3x320, but maxImageDimension3D is 319"),
        (["--texture-limits=1,1,1"], "--buffer-limit=50000", "maxStorageBufferRange is 50000"),
    ],
)
def test_the_loader_names_the_limit(compiled, held, message, tmp_path):
    model, inputs = pointwise()
    with pytest.raises(ToolError, match=f"conv at Conv_0.*{message}"):
        VulkanProgram(model, tmp_path, *compiled).run(inputs, held)


def test_the_loader_checks_the_real_device(tmp_path):
    side = int(
        re.search(r"^\*.*--texture-limits=\d+,\d+,(\d+)", model_run("--list-devices"), re.M)[1]
    )
    g = Graph()
    model = g.model(g.MaxPool(g.input("x", [1, 1, 1, side + 1]), kernel_shape=[1, 1]))
    program = VulkanProgram(model, tmp_path, "--texture-limits=1000000,1000000,1000000")
    with pytest.raises(ToolError, match=f"maxImageDimension3D is {side}"):
        program.run(g.feed())


def test_a_dynamic_dimension_is_checked_at_its_bound(tmp_path):
    g = Graph()
    model = g.model(g.MatMul(g.input("x", ["T", 6]), g.weight(6, 5)))
    feeds = [g.feed(T=size) for size in (64, 0, 5)]
    program = check_vulkan(model, tmp_path, *feeds, flags=["--dim", "T=0:2048"])
    with pytest.raises(ToolError, match=r"f32\[2048, 5\].*maxImageDimension3D is 2047"):
        program.run(feeds[2], "--texture-limits=2047,2047,2047")
    assert storages(program, "dims=T=0:2048") == {("linear", "texture_width")}
    assert storages(program, "dims=T=0:2049") == storages(program) == {("linear", "buffer")}

    program = check_vulkan(model, tmp_path, *feeds)
    assert_close(program.run(feeds[2], "--buffer-limit=1024"), oracle(model, feeds[2]))
    with pytest.raises(ToolError, match=r"f32\[64, 6\].*maxStorageBufferRange is 1024"):
        program.run(feeds[0], "--buffer-limit=1024")


def test_rank_zero(tmp_path):
    g = Graph()
    m = g.ReduceMax(g.input("x", [16]), keepdims=0)
    program = check_vulkan(g.model(g.Mul(m, m)), tmp_path, g.feed())
    assert program.on_vulkan("reduce_max") == program.on_vulkan("mul") == 1


@pytest.mark.parametrize("rows", [16384, 16385])
def test_the_last_row_of_a_large_table(rows, tmp_path):
    g = Graph()
    model = g.model(g.Gather(g.weight(rows, 8), g.input("ids", [2], np.int64)))
    program = check_vulkan(model, tmp_path, {"ids": np.array([0, rows - 1])})
    assert storages(program) == {("gather", "buffer")}
    for index in (rows, -rows - 1, 2**32):
        with pytest.raises(ToolError, match=f"gather at Gather_0: index {index} is out of range"):
            program.run({"ids": np.array([0, index])})


def test_a_row_that_is_too_long_for_a_texture(tmp_path):
    g = Graph()
    model = g.model(g.Relu(g.input("x", [1, 84, 8400])))
    program = check_vulkan(model, tmp_path, g.feed(), limits=["--texture-limits=2048,2048,2048"])
    assert storages(program, "texture-limits=2048,2048,2048") == {("clamp", "buffer")}


def test_support_follows_from_the_shaders(tmp_path):
    g = Graph()
    flags, x = g.input("flags", [1, 4], bool), g.input("x", [1, 4])
    mask = g.Cast(g.input("mask", [1, 4], np.int64), to=onnx.TensorProto.BOOL)
    outputs = [
        g.Abs(g.Sub(g.input("n", [8], np.int32), np.int32(1))),
        g.Concat(flags, g.Less(x, 0.0), axis=1),
        g.Softmax(g.Where(mask, x, -3.0)),
    ]
    program = check_vulkan(g.model(*outputs), tmp_path, g.feed())
    assert program.on_vulkan("concat") == program.on_vulkan("where") == 1
    assert (
        program.reason("abs")
        == program.reason("cast")
        == "vulkan: no shader takes its element type"
    )


def test_a_cast_to_integers_stays_on_the_cpu(tmp_path):
    g = Graph()
    y = g.Cast(g.Mul(g.Softmax(g.input("x", [7])), 100.0), to=onnx.TensorProto.INT64)
    program = check_vulkan(g.model(y), tmp_path, g.feed())
    assert program.reason("cast") == "vulkan: no shader gives its element type"


def test_int64_is_exact(tmp_path):
    g = Graph()
    program = VulkanProgram(g.model(g.Add(g.input("x", [3], np.int64), 1)), tmp_path)
    assert program.run({"x": np.array([1, -1, 2**31 + 5])})[0].tolist() == [2, 0, 2**31 + 6]


@pytest.mark.parametrize("flags", [[], ["--dim", "T=1:64"]])
def test_squeeze_and_add_with_changing_sizes(flags, tmp_path):
    g = Graph()
    y = g.Add(g.Squeeze(g.input("x", [1, 2, "T", 6]), [0]), g.weight(6))
    program = check_vulkan(g.model(y), tmp_path, *(g.feed(T=n) for n in (64, 5, 33)), flags=flags)
    assert program.on_vulkan("add") == 1


@pytest.mark.parametrize("shape", [(1, 384), (5, 384), (1, 9_000_000)])
def test_every_thread_reaches_each_barrier(shape, tmp_path):
    g = Graph()
    model = g.model(g.ReduceSum(g.input("x", shape), [1]))
    x = g.random.integers(0, 2, shape).astype(np.float32)
    assert check_vulkan(model, tmp_path, {"x": x}).on_vulkan("reduce_sum") == 1


@pytest.mark.parametrize("buffer", [16, 64, 1000])
def test_partial_sums_keep_within_the_buffer_limit(buffer, tmp_path):
    g = Graph()
    model = g.model(g.ReduceMean(g.input("x", [3, 201, 199]), axes=[1, 2]))
    assert check_vulkan(model, tmp_path, g.feed(), limits=[f"--buffer-limit={buffer}"]).regions()


def test_a_very_long_loop_is_right_or_an_error(tmp_path):
    g = Graph()
    program = VulkanProgram(g.model(g.Softmax(g.input("x", [2**23]))), tmp_path)
    try:
        assert (program.run({"x": np.ones(2**23, np.float32)})[0] == 2**-23).all()
    except ToolError as error:
        assert "this driver ends a shader's loops after 65535" in str(error)


def test_more_work_groups_than_one_axis_takes(tmp_path):
    g = Graph()
    model = g.model(g.Transpose(g.input("x", [2900, 2900])))
    assert check_vulkan(model, tmp_path, g.feed(), limits=["--texture-limits=1,1,1"]).regions()


def block():
    g = Graph()
    x = g.Relu(g.Conv(g.input("x", [1, 5, 6, 6]), g.weight(7, 5, 3, 3), pads=[1] * 4))
    y = g.MatMul(g.Flatten(g.MaxPool(x, kernel_shape=[2, 2])), g.weight(175, 3))
    return g.model(g.Softmax(y)), g.feed()


def test_xnnpack_gets_what_vulkan_leaves(tmp_path):
    model, inputs = block()
    flags = ["--vulkan-refuse=linear,model.max_pool"]
    program = check_vulkan(model, tmp_path, inputs, flags=flags, backends="vulkan,xnnpack")
    assert [r["backend"] for r in program.report["regions"]] == ["vulkan", "xnnpack", "vulkan"]
    assert program.on_vulkan("conv") == 1 and program.on_vulkan("linear") == 0


def test_vulkan_after_another_back_end(tmp_path):
    g = Graph()
    y = g.LogSoftmax(g.MatMul(g.input("x", [3, 5]), g.weight(5, 7)))
    program = check_vulkan(g.model(y), tmp_path, g.feed(), backends="native,vulkan")
    assert [r["backend"] for r in program.report["regions"]] == ["native", "vulkan"]


def test_only_the_allowed_operators(tmp_path):
    model, inputs = block()
    program = check_vulkan(model, tmp_path, inputs, flags=["--vulkan-allow=linear"])
    assert [region["operators"] for region in program.regions()] == [{"model.linear": 1}]
    assert program.reason("conv") == "vulkan: the options exclude it"


@pytest.mark.parametrize(
    "flag, message",
    [
        ("--texture-limits=1,2", "three positive numbers"),
        ("--texture-limits=1,0,3", "three positive numbers"),
        ("--buffer-limit=-1", "positive"),
    ],
)
def test_bad_limits(flag, message, tmp_path):
    model, inputs = block()
    with pytest.raises(ToolError, match=message):
        VulkanProgram(model, tmp_path, flag)
    with pytest.raises(ToolError, match=message):
        VulkanProgram(model, tmp_path).run(inputs, flag)


def test_an_unknown_operator_name(tmp_path):
    with pytest.raises(ToolError, match="no operator 'relu'.*clamp"):
        VulkanProgram(block()[0], tmp_path, "--vulkan-refuse=relu")


def test_a_region_in_a_loop(tmp_path):
    body = Graph(prefix="body_")
    body.input("i", [], np.int64)
    again = body.Identity(body.input("again", [], bool))
    x = body.input("h", ["N", 5])
    grown = body.Concat(x, body.Tanh(body.MatMul(x, body.weight(5, 5))), axis=0)
    g = Graph()
    y = g.Loop(3, True, g.input("x", ["M", 5]), body=body.graph(again, grown))
    assert check_vulkan(g.model(y), tmp_path, g.feed(M=3)).on_vulkan("linear") == 1


def test_choosing_a_device(tmp_path):
    model, inputs = block()
    program = VulkanProgram(model, tmp_path)
    name = re.match(r"\* 0: ([^;]*);", model_run("--list-devices"))[1]
    for choice in ("0", name[:6]):
        assert_close(program.run(inputs, "--device", choice), oracle(model, inputs))
    for choice in ("9", "abacus"):
        with pytest.raises(ToolError, match=f"no Vulkan device '{choice}'.*{re.escape(name)}"):
            program.run(inputs, "--device", choice)


def test_the_validation_layer_is_there_and_is_heard(tmp_path):
    command = [VulkanProgram(block()[0], tmp_path).path, "--make-up-inputs", "--validate"]
    with pytest.raises(ToolError, match="the validation layer is not installed"):
        tool("model-run", *command, env=os.environ | {"VK_LAYER_PATH": str(tmp_path)})
    # Its advice on style is the one way to get a message from a correct program.
    advice = {"VK_LAYER_ENABLES": "VK_VALIDATION_FEATURE_ENABLE_BEST_PRACTICES_EXT"}
    with pytest.raises(ToolError, match=r"validation layer gave \d+ messages"):
        tool("model-run", *command, env=os.environ | advice)


@pytest.mark.parametrize("missing", ["loader", "driver"])
def test_a_machine_without_vulkan(missing, tmp_path):
    (tmp_path / "libvulkan.so.1").touch()
    paths = f"{tmp_path}:{os.environ.get('LD_LIBRARY_PATH', '')}"
    lack = {"LD_LIBRARY_PATH": paths} if missing == "loader" else {"VK_DRIVER_FILES": "none.json"}
    env = os.environ | lack
    model, inputs = block()
    program = VulkanProgram(model, tmp_path, "--precision=f16")
    command = [BUILD / "bin" / "model-run", program.path, *program.input_flags(inputs)]
    done = subprocess.run([*command, "--output-dir", tmp_path], env=env, capture_output=True)
    assert re.search(f"note: the Vulkan regions run on the CPU: .*{missing}", done.stderr.decode())
    assert_close([np.load(tmp_path / "0.npy")], oracle(model, inputs), 1e-6)
    for arguments in ([*command[1:], "--device=0"], ["--list-devices"]):
        with pytest.raises(ToolError, match=missing):
            tool("model-run", *arguments, env=env)


def test_python_tells_why_a_program_runs_on_the_cpu(tmp_path):
    g = Graph()
    model = g.model(g.MaxPool(g.input("x", [1, 1, 1, 99999]), kernel_shape=[1, 2]))
    too_wide = VulkanProgram(model, tmp_path, "--texture-limits=1000000,1000000,1000000")
    program, inputs = model_mlir.load(too_wide.path), g.feed()
    assert "maxImageDimension3D" in program.fallback_reason
    assert_close(program.run(inputs), oracle(model, inputs))
    assert model_mlir.load(VulkanProgram(model, tmp_path).path).fallback_reason is None


@pytest.mark.parametrize(
    "source, target, message",
    [
        ("", "", "without --tag-vulkan"),
        (', "buffer"', ', "texture_width"', "cannot have .* in a buffer"),
        (', "packed_buffer"', ', "packed_buffer"', "cannot have .* in a packed_buffer"),
        (', "buffer up to x"', ', "buffer"', "not an encoding"),
    ],
)
def test_storage_that_no_shader_takes(source, target, message, tmp_path):
    ir = f"""func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {{
      %y = model.delegate "vulkan"(%x) : (tensor<3xf32>) -> tensor<3xf32> {{
      ^bb0(%a: tensor<3xf32{source}>):
        %0 = model.neg %a : (tensor<3xf32{source}>) -> tensor<3xf32{target}>
        model.yield %0 : tensor<3xf32{target}>
      }}
      return %y : tensor<3xf32>
    }}"""
    with pytest.raises(ToolError, match=message):
        Translated(ir, tmp_path).run({"input0": np.zeros(3, np.float32)})


def test_intermediates_share_memory(tmp_path):
    g = Graph()
    x = g.input("x", [512, 512])
    for _ in range(40):
        x = g.Sin(x)
    program = check_vulkan(g.model(x), tmp_path, g.feed())
    used = int(re.search(r"workspace: (\d+)", model_run(program.path, "--info"))[1])
    # Two images, the staging of the input and of the result, and the result on the host.
    assert 5 * 2**20 <= used < 6 * 2**20
    with pytest.raises(ToolError, match="past the memory limit"):
        program.run(g.feed(), "--memory-limit=3")


def test_a_profile_sees_inside_a_region(tmp_path):
    profile = model_run(VulkanProgram(block()[0], tmp_path).path, "--profile")
    times = dict(row[::-1] for row in re.findall(r"(\S+) +\S+%  (.*)", profile))
    assert {"Conv_0 (vulkan:conv)", "vulkan:linear", "vulkan:delegate"} <= set(times)
    assert all(float(ms) >= 0 for ms in times.values())
