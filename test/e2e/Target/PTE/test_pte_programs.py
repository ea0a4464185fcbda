"""Whole .pte programs on ExecuTorch's runtime: models, weights, state, control and the format."""

import re
from pathlib import Path

import executorch
import model_mlir
import numpy as np
import onnx
import pytest
import torch
from executorch.codegen.tools import selective_build
from harness import ROOT, Graph, ToolError, assert_close, oracle, tool
from Pipelines.test_models import padded_sentences, small_transformer, written
from pte_harness import BACKENDS, Pte, as_tensor, bounds, check, load
from Transforms.test_quantize import convolutional_model, distance, language_model, perceptron

WHEEL = Path(next(iter(executorch.__path__)))


@pytest.mark.parametrize("name", ["resnet18", "mobilenet_v2"])
def test_an_image_model_is_one_delegate(name, tmp_path):
    path, feeds = written(name)
    report = check(path, tmp_path, *feeds, backends=["xnnpack"]).report
    assert len(report["regions"]) == 1 and report["kernels"] == []


def test_minilm_takes_any_length_and_batch(tmp_path):
    path, feeds = written("minilm")
    padded = padded_sentences()
    program = check(path, tmp_path, *feeds, padded, *feeds, backends=["xnnpack"])
    assert program.delegated("linear") == 36 and program.delegated("matmul") == 12


def test_lstm_takes_any_length(tmp_path):
    path, (feed,) = written("lstm")
    shorter = [{"x": feed["x"][:, :steps]} for steps in (1, 9)]
    assert check(path, tmp_path, feed, *shorter, backends=["xnnpack"]).size < 14.8e6


@pytest.mark.parametrize("name", ["gpt2", "llama", "t5", "vit", "whisper"])
def test_transformer(name, tmp_path):
    torch.manual_seed(0)
    module, inputs, dynamic = small_transformer(name)
    path = tmp_path / "model.onnx"
    options = {"dynamo": False, "opset_version": 17, "dynamic_axes": dynamic}
    with torch.no_grad():
        torch.onnx.export(module, tuple(inputs.values()), path, input_names=list(inputs), **options)
    feed = {key: value.numpy() for key, value in inputs.items()}
    other = {key: value[:1, :4] if value.ndim == 2 else value[:1] for key, value in feed.items()}
    check(path, tmp_path, feed, other)


@pytest.mark.parametrize(
    "flags", [[], ["--dynamic-linear"], ["--dynamic-linear=shared"], ["--backends=none"]]
)
def test_a_tied_embedding_is_stored_once(flags, tmp_path):
    model, feed = language_model(), {"ids": np.array([0, 1999, -1, 7])}
    program = Pte(model, tmp_path, "--dim=tokens=1:8", *flags)
    assert_close(program.run(feed), oracle(model, feed))
    assert program.size < 1.01 * (2000 + 128) * 128 * 4
    owned = sum(region["owned_bytes"] for region in program.report["regions"])
    rows = {"--dynamic-linear=shared": 128 + 2000} | {flag: 0 for flag in flags if "=s" not in flag}
    assert owned == 128 * 4 * (rows[flags[0]] if flags else 128 + 2000)


@pytest.mark.parametrize("flags, owners", [([], 12), (["--dynamic-linear=shared"], 0)])
def test_regions_share_a_weight(flags, owners, tmp_path):
    g = Graph()
    x, weight = g.input("x", [3, 256]), g.weight(256, 256)
    for _ in range(12):
        x = g.Sin(g.Add(g.MatMul(x, weight), g.weight(256)))
    program = check(g.model(x), tmp_path, g.feed(), flags=flags, backends=["xnnpack"])
    assert len(program.report["regions"]) == 12 and program.size < 1.15 * 256 * 256 * 4
    assert sum(region["owned_bytes"] > 0 for region in program.report["regions"]) == owners


def test_equal_bytes_that_pack_differently(tmp_path):
    g = Graph()
    x, values = g.input("x", [2, 24]), g.floats(24, 24)
    products = [g.Gemm(x, values), g.Gemm(x, values, transB=1)]
    products.append(g.MatMul(g.Reshape(x, [4, 12]), values.reshape(12, 48)))
    check(g.model(*products), tmp_path, g.feed())


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("mode, share, bound", [("int8", 0.29, 0.02), ("int4", 0.17, 0.15)])
def test_quantized_linears(mode, share, bound, backend, tmp_path):
    g, model = perceptron((256, 512, 64))
    flags = [f"--quantize={mode}", f"--backends={backend}", "--dim=rows=1:67"]
    program = Pte(model, tmp_path, *flags)
    for feed in (g.feed(rows=67), g.feed(rows=1)):
        assert distance(program.run(feed)[0], oracle(model, feed)[0]) < bound
    assert program.delegated("quantized_linear") == (2 if backend == "xnnpack" else 0)
    assert program.size < share * (256 + 64) * 512 * 4


@pytest.mark.parametrize("mode, share, bound", [("int8", 0.28, 0.02), ("int4", 0.15, 0.2)])
def test_a_quantized_embedding_is_stored_once(mode, share, bound, tmp_path):
    model, feed = language_model(), {"ids": np.array([0, 1999, -1, 7])}
    program = Pte(model, tmp_path, "--dim=tokens=1:8", f"--quantize={mode}")
    assert distance(program.run(feed)[0], oracle(model, feed)[0]) < bound
    assert program.size < share * (2000 + 128) * 128 * 4


def dense(array):
    kind = {"float32": "f32", "int8": "i8", "uint8": "ui8"}[array.dtype.name]
    tensor = f"tensor<{'x'.join(map(str, array.shape))}x{kind}>"
    return f'model.constant dense<"0x{array.tobytes().hex()}"> : {tensor}', tensor


@pytest.mark.parametrize(
    "bits, features, group, rounding, delegated",
    [
        (8, 33, 0, "per_row", True),
        (8, 33, 0, "none", True),
        (4, 34, 0, "per_row", True),
        (4, 34, 0, "none", True),
        (4, 128, 64, "per_row", True),
        (4, 128, 32, "none", False),
        (4, 77, 32, "per_row", True),
        (4, 33, 0, "per_row", True),
        (4, 77, 16, "per_row", False),
        (8, 64, 32, "per_row", False),
        (5, 77, 32, "per_row", False),
        (6, 64, 32, "none", False),
    ],
)
def test_quantized_weights_mean_the_same(bits, features, group, rounding, delegated, tmp_path):
    """Each row of the input spans -128 to 127 in whole numbers, so rounding it loses nothing."""
    random = np.random.default_rng(0)
    integers = random.integers(-(2 ** (bits - 1)), 2 ** (bits - 1), (19, features))
    scales = (random.integers(1, 99, (19, -(-features // (group or features)))) / 64).astype("f4")
    stream = (integers[..., None] + 2 ** (bits - 1) >> np.arange(bits) & 1).reshape(19, -1)
    stored = integers.astype(np.int8) if bits == 8 else np.packbits(stream, 1, "little")
    (weight, weight_type), (scale, scale_type) = dense(stored), dense(scales)
    input_group = group if rounding == "per_row" else 0
    program = Pte(
        f"""func.func @forward(%x: tensor<3x{features}xf32>) -> tensor<3x19xf32> {{
          %w = {weight}
          %s = {scale}
          %y = model.quantized_linear %x, %w scale(%s) {{bits = {bits}, group_size = {group},
              input_group = {input_group}, rounding = "{rounding}"}}
              : (tensor<3x{features}xf32>, {weight_type}, {scale_type}) -> tensor<3x19xf32>
          return %y : tensor<3x19xf32>
        }}""",
        tmp_path,
    )
    x = random.integers(-128, 128, (3, features)).astype(np.float32)
    x[:, :2] = -128, 127
    floats = integers * np.repeat(scales, group or features, axis=1)[:, :features]
    assert_close(program.run([x]), [(x @ floats.T).astype(np.float32)], 1e-3)
    assert program.delegated("quantized_linear") == delegated


@pytest.mark.parametrize("backend", BACKENDS)
def test_convolutions_that_onnx_runtime_quantized(backend, tmp_path):
    from onnxruntime import quantization

    g, model = convolutional_model()
    onnx.save(model, tmp_path / "float.onnx")
    quantization.quantize_dynamic(tmp_path / "float.onnx", tmp_path / "int8.onnx")
    feed = g.feed(batch=2)
    program = Pte(tmp_path / "int8.onnx", tmp_path, f"--backends={backend}", *bounds(model, feed))
    assert distance(program.run(feed)[0], oracle(model, feed)[0]) < 0.05
    assert (program.delegated("quantized_conv") > 0) == (backend == "xnnpack")


STATEFUL = """
model.global @cache : tensor<2x6x4xf32>
model.global @total : tensor<2xf32> = dense<[10.0, 20.0]> : tensor<2xf32>

func.func @append(%at: tensor<?xi64> {model.dims = [#model.dim<"n" max 3>]},
                  %rows: tensor<2x?x4xf32> {model.dims = [#model.dim<"n" max 3>]})
    -> tensor<2x6x4xf32> {
  %cache = model.get_global @cache : !model.state<tensor<2x6x4xf32>>
  %old = model.read %cache : (!model.state<tensor<2x6x4xf32>>) -> tensor<2x6x4xf32>
  %new = model.put %old, %at, %rows {axis = 1}
      : (tensor<2x6x4xf32>, tensor<?xi64>, tensor<2x?x4xf32>) -> tensor<2x6x4xf32>
  model.write %cache, %new : !model.state<tensor<2x6x4xf32>>, tensor<2x6x4xf32>
  %twice = model.add %new, %new : (tensor<2x6x4xf32>, tensor<2x6x4xf32>) -> tensor<2x6x4xf32>
  return %twice : tensor<2x6x4xf32>
}

func.func @peek() -> tensor<2x6x4xf32> {
  %cache = model.get_global @cache : !model.state<tensor<2x6x4xf32>>
  %now = model.read %cache : (!model.state<tensor<2x6x4xf32>>) -> tensor<2x6x4xf32>
  return %now : tensor<2x6x4xf32>
}

func.func @exchange(%x: tensor<2xf32>) -> tensor<2xf32> {
  %total = model.get_global @total : !model.state<tensor<2xf32>>
  %old = model.read %total : (!model.state<tensor<2xf32>>) -> tensor<2xf32>
  model.write %total, %x : !model.state<tensor<2xf32>>, tensor<2xf32>
  %new = model.read %total : (!model.state<tensor<2xf32>>) -> tensor<2xf32>
  %change = model.sub %new, %old : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %change : tensor<2xf32>
}
"""


@pytest.mark.parametrize("backend", BACKENDS)
def test_methods_share_state(backend, tmp_path):
    """Each method is loaded only when it is first called."""
    program = Pte(STATEFUL, tmp_path, f"--backends={backend}")
    cache, floats = np.zeros((2, 6, 4), np.float32), Graph().floats
    for at in ([0, 1, 2], [3], [-1, 1]):
        cache[:, at] = rows = floats(2, len(at), 4)
        assert_close(program.run([np.array(at), rows], "append"), [2 * cache], 0)
        assert_close(program.run([], "peek"), [cache], 0)
    for x, change in [([1, 2], [-9, -18]), ([5, 1], [4, -1])]:
        assert program.run([np.float32(x)], "exchange")[0].tolist() == change
    assert_close(program.run([], "peek"), [cache], 0)


class Counter(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = torch.nn.Linear(8, 4)
        self.register_buffer("total", torch.ones(4))

    def forward(self, x):
        y = torch.nn.functional.gelu(self.linear(x))
        self.total.add_(y.sum(0))
        return y * self.total


def test_a_pt2_archive_brings_its_bounds_and_its_state(tmp_path):
    module, rows = Counter(), torch.export.Dim("rows", max=9)
    exported = torch.export.export(module, (torch.zeros(3, 8),), dynamic_shapes=({0: rows},))
    torch.export.save(exported, tmp_path / "model.pt2")
    program = Pte(tmp_path / "model.pt2", tmp_path)
    for x in (torch.randn(9, 8), torch.randn(2, 8), torch.randn(1, 8)):
        assert_close(program.run([x.numpy()]), [module(x).detach().numpy()])
    assert program.delegated("linear") == 1


def test_python_writes_several_methods_with_one_state(tmp_path):
    class Peek(Counter):
        def forward(self, x):
            return x * self.total

    step, peek, x = Counter(), Peek(), torch.randn(3, 8)
    methods = {
        "step": torch.export.export(step, (x,)),
        "peek": torch.export.export(peek, (torch.ones(4),)),
    }
    model_mlir.compile(methods, target="pte").save(tmp_path / "model.pte")
    program = load(tmp_path / "model.pte")
    methods = {name: program.load_method(name) for name in methods}
    for _ in range(2):
        torch.testing.assert_close(methods["step"]([x])[0], step(x))
        torch.testing.assert_close(methods["peek"]([torch.ones(4)])[0], step.total)


def test_a_branch_with_its_own_sizes(tmp_path):
    g, left, right = Graph(), Graph(prefix="l"), Graph(prefix="r")
    x = g.input("x", ["N", 4])
    branches = {
        "then_branch": left.graph(left.MatMul(x, left.weight(4, 4))),
        "else_branch": right.graph(right.Concat(x, right.Neg(x), axis=0)),
    }
    model = g.model(g.Relu(g.If(g.input("c", [], bool), **branches)))
    feeds = [g.feed(N=n) | {"c": np.array(c)} for n in (3, 1) for c in (True, False)]
    check(model, tmp_path, *feeds)


def test_a_loop_that_swaps_stacks_and_stops_early(tmp_path):
    g, body = Graph(), Graph(prefix="b")
    step, limit = g.Exp(g.input("x", [3])), g.input("limit", [])
    body.input("i", [], np.int64), body.input("go", [], bool)
    a, b = body.input("a", [3]), body.input("b", [3])
    total = body.Add(body.Add(a, b), step)
    proceeds = body.Less(body.ReduceSum(total, keepdims=0), limit)
    graph = body.graph(proceeds, total, body.Identity(a), body.Mul(b, body.Cast("i", to=1)))
    results = g.Loop(np.array(9), np.array(True), "x", g.Neg("x"), body=graph, outputs=3)
    feeds = [g.feed() | {"limit": np.array(limit, np.float32)} for limit in (1e9, 30, 0, 1e9)]
    check(g.model(*results), tmp_path, *feeds)


def test_outputs_that_are_not_computed(tmp_path):
    g = Graph()
    x = g.input("x", ["N", 2])
    y = g.Relu(x)
    outputs = [g.Identity(x), y, g.Identity(y), g.Reshape(y, [-1]), g.Identity([1.0, 2.0])]
    check(g.model(*outputs), tmp_path, g.feed(N=3), g.feed(N=1))


def test_memory_is_reused(tmp_path):
    from executorch.exir._serialize._program import deserialize_pte_binary

    g = Graph()
    x = g.input("x", ["N", 1000])
    for _ in range(20):
        x = g.Sin(x)
    program = check(g.model(x), tmp_path, g.feed(N=10), g.feed(N=1))
    (plan,) = deserialize_pte_binary(program.path.read_bytes()).program.execution_plan
    assert 2 * 40_000 <= sum(plan.non_const_buffer_sizes) < 2.1 * 40_000


def test_an_input_past_its_bound_is_an_error(tmp_path):
    g = Graph()
    program = Pte(g.model(g.Relu(g.input("x", ["N", 4]))), tmp_path, "--dim=N=1:4")
    with pytest.raises(RuntimeError):
        program.run(g.feed(N=5))


def test_all_problems_are_in_one_error(tmp_path):
    g = Graph()
    x, volume = g.input("x", ["batch", "length", 1]), g.input("v", [1, 1, 4, 4, 4])
    outputs = [g.DFT(x), g.MaxPool(volume, kernel_shape=[2, 2, 2]), g.Unique(volume)]
    (tmp_path / "model.pte").write_text("an earlier program")
    with pytest.raises(ToolError) as refusal:
        Pte(g.model(*outputs), tmp_path, "--dim=batch=1:4")
    message = str(refusal.value)
    assert "'length' of input 'x' has no upper bound; pass --dim length=MIN:MAX" in message
    assert "model.dft: ExecuTorch has no kernel for it, at DFT_0" in message
    assert "three spatial axes, at MaxPool_1" in message and "model.unique" in message
    assert message.count("error:") == 1 and len(message.splitlines()) == 5
    assert (tmp_path / "model.pte").read_text() == "an earlier program"


def test_vulkan_regions_are_refused(tmp_path):
    _, model = perceptron((256, 512, 64))
    with pytest.raises(ToolError, match="cannot hold a vulkan region; pass --backends=xnnpack"):
        Pte(model, tmp_path, "--backends=vulkan,xnnpack", "--dim=rows=64")


def test_the_tools_write_the_same_file(tmp_path):
    model, feed = language_model(), {"ids": np.array([5, 6])}
    program = Pte(model, tmp_path, "--dim=tokens=1:8")
    imported = tool("model-translate", "--import-onnx", tmp_path / "model.onnx")
    legal = tool("model-opt", "--model-pipeline=pte dims=tokens=1:8", input=imported)
    tool("model-translate", "--emit-pte", "-o", tmp_path / "piped.pte", input=legal)
    assert (tmp_path / "piped.pte").read_bytes() == program.path.read_bytes()
    piped = load(tmp_path / "piped.pte")
    (output,) = piped.load_method("forward")([as_tensor(feed["ids"])])
    assert_close([output.numpy()], oracle(model, feed))


def test_calls_as_release_0_1_stored_them(tmp_path):
    """It wrote a call's operands as "%0", "%1" and so on."""
    program = Pte(language_model(), tmp_path, "--dim=tokens=1:8")
    imported = tool("model-translate", "--import-onnx", tmp_path / "model.onnx")
    legal = tool("model-opt", "--model-pipeline=pte dims=tokens=1:8", input=imported)
    stored, count = re.subn(r"#model.operand<(\d+)>", r'"%\1"', legal)
    tool("model-translate", "--emit-pte", "-o", tmp_path / "stored.pte", input=stored)
    assert count and (tmp_path / "stored.pte").read_bytes() == program.path.read_bytes()


def test_the_report_lists_what_a_selective_build_finds(tmp_path):
    program = Pte(STATEFUL, tmp_path, "--backends=none")
    contents = program.path.read_bytes()
    found = selective_build._get_program_operators(
        selective_build._get_program_from_buffer(contents)
    )
    assert sorted(set(found)) == program.report["kernels"]
    assert "aten::add.out" in found


def parse_schema(*paths):
    """Gives each table's fields as (name, type, used), and each enum's or union's numbers."""
    text = re.sub(r"//.*", "", "".join(Path(path).read_text() for path in paths))
    declarations = {}
    for kind, name, body in re.findall(r"(table|enum|union)\s+(\w+)[^{]*\{([^}]*)\}", text):
        if kind == "table":
            fields = re.findall(r"(\w+)\s*:\s*([\w\[\]]+)([^;]*);", body)
            declarations[name] = [(n, t, "deprecated" not in rest) for n, t, rest in fields]
            continue
        number, declarations[name] = 0 if kind == "union" else -1, {}
        for member, table, stated in re.findall(r"(\w+)(?:\s*:\s*(\w+))?(?:\s*=\s*(\d+))?", body):
            number = int(stated) if stated else number + 1
            declarations[name][member] = (number, table)
    return declarations


@pytest.mark.parametrize(
    "ours, theirs",
    [
        ("Program.fbs", ["exir/_serialize/program.fbs", "exir/_serialize/scalar_type.fbs"]),
        ("Xnnpack.fbs", ["backends/xnnpack/serialization/schema.fbs"]),
    ],
)
def test_our_schema_is_part_of_the_wheels(ours, theirs):
    part = parse_schema(ROOT / "lib/Target/PTE/Write" / ours)
    whole = parse_schema(*(WHEEL / path for path in theirs))
    assert len(part) > 20
    for name, members in part.items():
        if isinstance(members, dict):
            assert members.items() <= whole[name].items()
            continue
        for field, original in zip(members, whole[name][: len(members)], strict=True):
            assert field == original if field[2] else field[0] == original[0]
