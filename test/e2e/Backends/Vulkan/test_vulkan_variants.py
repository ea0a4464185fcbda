"""Each shader that a device's features and tuning can choose, on both lavapipes."""

import re

import numpy as np
import pytest
from Backends.Vulkan.test_vulkan_shaders import FAMILIES, attention_of, fresh, imported, tagged
from harness import Graph, Program, ToolError, assert_close, oracle, tool
from Transforms.test_quantize import rounded_before
from vulkan_drivers import LIKE_A_GPU, environment
from vulkan_harness import Translated, VulkanProgram

MS = {"domain": "com.microsoft"}


def run(program, inputs, tuning="", driver="recent", **mocked):
    """Gives the outputs, and the shaders that made them."""
    flags = ["--profile", f"--tuning={LIKE_A_GPU},{tuning}".rstrip(",")]
    outputs = program.run(inputs, *flags, env=environment(driver, **mocked))
    return outputs, set(re.findall(r"%  (\w+)$", program.printed, re.M))


def tiles(g):
    """Sizes that take several tiles and parts, and end inside each."""
    x = fresh(g, 2, 21, 9, 7)
    hidden = g.Conv(x, g.weight(70, 21, 3, 3), g.weight(70), pads=[1] * 4)
    return [
        g.Relu(g.Add(hidden, fresh(g, 2, 70, 9, 7))),
        g.Conv(fresh(g, 1, 133, 5, 3), g.weight(9, 133, 1, 1)),
        g.Conv(fresh(g, 1, 24, 37), g.weight(40, 12, 3), group=2, strides=[2]),
        g.ConvTranspose(x, g.weight(21, 6, 2, 3), strides=[2, 1]),
        g.Gelu(g.Add(g.MatMul(fresh(g, 3, 45, 131), g.weight(131, 67)), g.weight(67))),
        g.MatMul(fresh(g, 9, 264), g.weight(264, 12)),
        g.MatMul(fresh(g, 3, 131), g.weight(131, 9)),
        g.MatMul(fresh(g, 2, 1, 35, 70), fresh(g, 3, 70, 37)),
        g.Gemm(fresh(g, 33, 41), fresh(g, 35, 41), transB=1),
    ]


TILED = {"conv_tiled", "linear_tiled", "matmul_tiled"}


@pytest.mark.parametrize(
    "limits, driver, tuning, shaders",
    [
        ([], "system", "", TILED),
        ([], "recent", "large-rows=32,large-columns=128,small-rows=16,groups=2", TILED),
        (["--texture-limits=1,1,1"], "recent", "", TILED | {"linear_row"}),
        (["--texture-limits=1,1,1"], "system", "depth=16,most-parts=1,row-team=1", TILED),
        (["--texture-limits=200,200,200"], "recent", "large-rows=0,small-rows=0", {"conv_direct"}),
    ],
)
def test_products(limits, driver, tuning, shaders, tmp_path):
    g = Graph(opset=20)
    model, inputs = g.model(*tiles(g)), g.feed()
    outputs, used = run(VulkanProgram(model, tmp_path, *limits), inputs, tuning, driver)
    assert_close(outputs, oracle(model, inputs), 1e-5)
    assert shaders <= used and not any("matrices" in name for name in used)


@pytest.mark.parametrize("limits", [[], ["--texture-limits=1,1,1"]])
@pytest.mark.parametrize(
    "driver, tuning", [("recent", ""), ("recent", "matrices=0"), ("system", "")]
)
def test_products_in_f16(limits, driver, tuning, tmp_path):
    g = Graph(opset=20)
    model, inputs = g.model(*tiles(g)), g.feed()
    program = VulkanProgram(model, tmp_path, "--precision=f16", *limits)
    outputs, used = run(program, inputs, tuning, driver)
    expected = oracle(model, inputs)
    assert_close(outputs, expected, 2e-3)
    assert np.abs(outputs[0] - expected[0]).max() > 1e-5
    matrices = {"conv_matrices", "linear_matrices", "matmul_matrices"}
    assert used & matrices == (matrices if (driver, tuning) == ("recent", "") else set())


def test_f16_keeps_sums_and_norms_that_would_overflow(tmp_path):
    g = Graph(opset=23)
    x = g.input("x", [9, 64])
    stream = g.Add(g.Mul(x, 1e6), g.MatMul(g.RMSNormalization(x, g.weight(64)), g.weight(64, 64)))
    wide = g.MatMul(
        g.LayerNormalization(stream, np.full(64, 1e4, np.float32)), g.floats(64, 8) * 99
    )
    model = g.model(g.Neg(wide), g.MatMul(x, g.floats(64, 8) * 1e5))
    inputs = g.feed()
    outputs, _ = run(VulkanProgram(model, tmp_path, "--precision=f16"), inputs)
    assert all(np.abs(output).max() > 65504 for output in outputs)
    assert_close(outputs, oracle(model, inputs), 2e-3)


def test_a_feature_map_past_f16_is_infinite_and_not_cut(tmp_path):
    g = Graph()
    one = np.ones((1, 1, 1, 1), np.float32)
    model = g.model(g.Conv(g.Conv(g.input("x", [1, 1, 1, 4]), one * 100), one))
    inputs = {"x": np.float32([[[[655.1, 656, -9000, 20.4751]]]])}
    [y], _ = run(VulkanProgram(model, tmp_path, "--precision=f16"), inputs)
    assert y.ravel().tolist() == [65504, np.inf, -np.inf, 2048]


def test_an_unknown_precision(tmp_path):
    g = Graph()
    with pytest.raises(ToolError, match="no precision 'f8'; give f32 or f16"):
        Program(g.model(g.Neg(g.input("x", [1]))), tmp_path, "--precision=f8")


def long_attention(g, width, value_width, tokens, keys, mask="", **options):
    operands = [fresh(g, 1, tokens, 4 * width), fresh(g, 1, keys, 2 * width)]
    operands += [fresh(g, 1, keys, 2 * value_width), mask]
    return g.Attention(*operands, q_num_heads=4, kv_num_heads=2, **options)


@pytest.mark.parametrize("storage", ["texture_width", "buffer"])
@pytest.mark.parametrize(
    "driver, tuning",
    [("recent", ""), ("recent", "queries=64,subgroups=0"), ("system", "queries=16,most-parts=1")],
)
def test_attention(storage, driver, tuning, tmp_path):
    g = Graph(opset=23)
    shown = g.random.random((1, 1, 37, 530)) < 0.5
    shown[0, 0, 3] = shown[0, 0, 4, :300] = False
    outputs = [
        long_attention(g, 8, 40, 37, 530, g.constant(shown)),
        long_attention(g, 36, 8, 70, 70, is_causal=1),
        long_attention(g, 12, 12, 2, 777, fresh(g, 2, 777)),
        *attention_of(g, 4, 8, 5, past=6, is_causal=1),
    ]
    if storage == "buffer":
        outputs += [long_attention(g, 5, 3, 19, 33), long_attention(g, 512, 509, 9, 5)]
    ir, inputs = imported(g, outputs, tmp_path), g.feed()
    actual, used = run(Translated(tagged(ir, storage), tmp_path / "vulkan"), inputs, tuning, driver)
    assert_close(actual, Translated(ir, tmp_path / "cpu").run(inputs), 1e-5)
    assert_close(actual[1:3], oracle(g.model(*outputs[1:3]), inputs), 1e-5)
    assert {"attention_row", "attention_tiled"} <= used
    assert ("attention_join" in used) == ("most-parts=1" not in tuning)


@pytest.mark.parametrize("name", ["rows", "reductions", "pooling"])
@pytest.mark.parametrize("subgroups", [0, 1])
def test_teams(name, subgroups, tmp_path):
    g = Graph(opset=23)
    outputs = [*FAMILIES[name][0](g), g.Softmax(fresh(g, 3, 1100)), g.ReduceSum(fresh(g, 3000))]
    ir, inputs = imported(g, outputs, tmp_path), g.feed()
    program = Translated(tagged(ir, "buffer"), tmp_path / "vulkan")
    actual, _ = run(program, inputs, f"subgroups={subgroups}")
    assert_close(actual, Translated(ir, tmp_path / "cpu").run(inputs), 1e-5)


def four_bit_layer(g, x, features, outputs, block, zeros, **options):
    blocks = -(-features // block)
    stored = [
        g.random.integers(0, 256, (outputs, blocks, block // 2), np.uint8),
        g.floats(outputs * blocks) / 20,
        *[g.random.integers(0, 256, outputs * -(-blocks // 2), np.uint8)] * zeros,
    ]
    return g.MatMulNBits(
        x, *stored, K=features, N=outputs, bits=4, block_size=block, **options, **MS
    )


@pytest.mark.parametrize(
    "driver, tuning", [("recent", ""), ("system", "large-rows=0,small-rows=0")]
)
def test_weights_that_arrive_quantized(driver, tuning, tmp_path):
    g = Graph(opset=21)
    x, odd = g.input("x", ["T", 160]), g.input("odd", ["T", 77])
    eight = g.DequantizeLinear(
        g.random.integers(-128, 128, (77, 35), np.int8),
        g.floats(35) / 99,
        g.random.integers(-9, 9, 35, np.int8),
    )
    model = g.model(
        four_bit_layer(g, x, 160, 70, 32, zeros=False),
        g.Relu(four_bit_layer(g, odd, 77, 9, 16, zeros=True)),
        g.MatMul(odd, eight),
    )
    program = VulkanProgram(model, tmp_path)
    assert program.on_vulkan("quantized_linear") == 3
    for rows in (1, 3, 41):
        inputs = g.feed(T=rows)
        outputs, used = run(program, inputs, tuning, driver)
        assert_close(outputs, oracle(model, inputs), 1e-5)
        assert ("linear_row" in used) == (rows < 5) and "linear_dots" not in used


@pytest.mark.parametrize("tuning", ["", "narrow-depth=32,most-parts=1", "dots=0"])
def test_integer_dot_products(tuning, tmp_path):
    """Each run of the input is whole multiples of a step, so rounding it changes nothing."""
    g = Graph(opset=21)
    x = g.input("x", [41, 200])
    layers = [
        four_bit_layer(g, x, 200, 70, block, block > 32, accuracy_level=4) for block in (32, 64)
    ]
    model = g.model(*layers)
    steps = g.random.integers(-127, 128, (41, 200))
    steps[:, ::32] = 127
    inputs = {"x": (steps * g.floats(41, 1)).astype(np.float32)}
    outputs, used = run(VulkanProgram(model, tmp_path), inputs, tuning)
    assert_close(outputs, oracle(model, inputs), 1e-5)
    assert ("linear_dots" in used) == (tuning != "dots=0")


@pytest.mark.parametrize("mode", ["int8", "int4"])
@pytest.mark.parametrize("precision", ["f32", "f16"])
def test_the_quantize_option(mode, precision, tmp_path):
    g = Graph(opset=23)
    table = g.floats(301, 96)
    x = g.Gather(table, g.input("ids", ["T"], np.int64))
    normed = g.RMSNormalization(x, g.floats(96))
    gate, up = (g.MatMul(normed, g.weight(96, 130)) for _ in range(2))
    x = g.Add(x, g.MatMul(g.Mul(g.Mul(gate, g.Sigmoid(gate)), up), g.weight(130, 96)))
    model = g.model(g.MatMul(x, np.ascontiguousarray(table.T)))
    (tmp_path / "cpu").mkdir()
    on_cpu = Program(model, tmp_path / "cpu", f"--quantize={mode}")
    program = VulkanProgram(model, tmp_path, f"--quantize={mode}", f"--precision={precision}")
    assert (program.on_vulkan("quantized_linear"), program.on_vulkan("quantized_gather")) == (4, 1)
    assert program.path.stat().st_size < 1.05 * on_cpu.path.stat().st_size
    for ids in ([300], [0, -1, 7], range(40)):
        inputs = {"ids": np.array(ids)}
        outputs, used = run(program, inputs)
        # The two round their activations in different groups.
        assert_close(outputs, on_cpu.run(inputs), 0.01)
        assert ("rows" in used) == ("elementwise" in used) == (len(ids) > 4)
    with pytest.raises(ToolError, match="index 301 is out of range"):
        program.run({"ids": np.array([301])})


@pytest.mark.parametrize("bits", [5, 6, 8])
def test_weights_that_were_rounded_before(bits, tmp_path):
    table, model = rounded_before(bits, 77)
    program = VulkanProgram(model, tmp_path, "--quantize=int4")
    assert (program.on_vulkan("quantized_linear"), program.on_vulkan("quantized_gather")) == (1, 1)
    for ids in (np.arange(70), np.array([5])):
        outputs, _ = run(program, {"ids": ids})
        assert_close(outputs[:1], [table[ids]], 1e-6)
        assert_close(outputs, oracle(model, {"ids": ids}), 0.01)


def test_a_norm_and_a_gate_inside_a_linear(tmp_path):
    g = Graph(opset=23)
    x = g.input("x", ["T", 37])
    normed = g.RMSNormalization(x, g.floats(37))
    gate, up = (g.MatMul(normed, g.weight(37, 50)) for _ in range(2))
    model = g.model(g.Add(x, g.MatMul(g.Mul(g.Gelu(gate), up), g.weight(50, 37))))
    program = VulkanProgram(model, tmp_path)
    for rows in (1, 4, 5):
        inputs = g.feed(T=rows)
        outputs, used = run(program, inputs)
        assert_close(outputs, oracle(model, inputs), 1e-5)
        assert (used == {"linear_row"}) == (rows < 5)


@pytest.mark.parametrize("limits", [[], ["--texture-limits=1,1,1"]])
def test_a_chain_is_one_dispatch(limits, tmp_path):
    g = Graph()
    x, y, z = fresh(g, 2, 5, 3, 7), fresh(g, 5, 1, 7), fresh(g, 2, 5, 3, 7)
    scaled = g.Mul(g.Sub(x, y), 0.5)
    model = g.model(g.Where(g.Less(z, 0.1), g.Clip(g.Mul(scaled, scaled), 0.1, 2.0), y))
    program, inputs = VulkanProgram(model, tmp_path, *limits), g.feed()
    assert_close(program.run(inputs, "--profile"), oracle(model, inputs), 1e-6)
    assert re.findall(r"%  (\w+) \(vulkan:(?!delegate)", program.printed) == ["Where_5"]


def test_a_chain_that_is_marked_too_long(tmp_path):
    plain, stored = "tensor<3xf32>", "tensor<3xf32, #model.vulkan<buffer>>"
    types = [stored, *[stored.replace("buffer", "buffer fused")] * 6, stored]
    steps = "".join(
        f"%v{i + 1} = model.neg %v{i} : ({types[i]}) -> {types[i + 1]}\n" for i in range(7)
    )
    ir = f"""func.func @main(%x: {plain}) -> {plain} {{
      %y = model.delegate "vulkan"(%x) : ({plain}) -> {plain} {{
      ^bb0(%v0: {stored}): {steps} model.yield %v7 : {stored}
      }}
      return %y : {plain}
    }}"""
    with pytest.raises(ToolError, match="more is fused into it than one shader can compute"):
        Translated(ir, tmp_path).run({"input0": np.zeros(3, np.float32)})


@pytest.mark.parametrize(
    "tuning, message",
    [
        ("tiles=1", "there is no 'tiles'; the device has invocations="),
        ("depth=24", "depth must be a power of two from 16 to 64"),
        ("queries", "queries must be 0 or a power of two"),
        ("groups=1x", "groups must be a number from 1"),
    ],
)
def test_a_bad_tuning(tuning, message, tmp_path):
    g = Graph()
    program = VulkanProgram(g.model(g.Softmax(g.input("x", [3]))), tmp_path)
    with pytest.raises(ToolError, match=message):
        program.run(g.feed(), f"--tuning={tuning}")


def test_the_listed_tuning_can_be_given_back(tmp_path):
    g = Graph()
    program = VulkanProgram(g.model(g.Softmax(g.input("x", [3]))), tmp_path)
    flag = re.search(r"--tuning=\S+", tool("model-run", "--list-devices", "--info"))[0]
    assert program.run(g.feed(), flag)[0].sum() == pytest.approx(1)
