"""torch.export's sizes, weights, writes, state and methods."""

import copy
import zipfile

import model_mlir
import numpy as np
import pytest
import torch
from harness import Program, ToolError, assert_close, tool
from model_mlir import Error
from torch import nn
from torch.export import Dim
from torch.nn import functional as F
from torch_harness import Function, check, count, eager, export


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def saved(exported, folder):
    torch.export.save(exported, folder / "model.pt2")
    return folder / "model.pt2"


def test_the_tools_take_an_archive_and_name_its_modules_and_lines(tmp_path):
    module, x = Function(lambda m, x: m.head(x).sin(), head=nn.Linear(4, 3)), torch.randn(2, 4)
    path = saved(export(module, x), tmp_path)
    assert_close(Program(path, tmp_path).run({"inputs_0": x.numpy()}), eager(module, x))
    text = tool("model-translate", "--import-torch", path)
    assert '"head/linear"' in text and 'torch_harness.py":' in text


def test_core_aten_arrives_as_written_and_is_recomposed(tmp_path):
    path = saved(export(nn.Linear(4, 3), torch.randn(2, 4)).run_decompositions(), tmp_path)
    text = tool("model-translate", "--import-torch", path)
    assert "model.permute" in text and "model.addmm" in text
    text = tool("model-opt", "--canonicalize", input=text)
    assert "model.linear" in text and "model.permute" not in text and "model.addmm" not in text


def test_dimensions_keep_their_bounds_and_relations():
    rows = Dim("rows", min=3, max=9)
    module = Function(lambda _, x, y, z: x + y + z[::2])
    inputs = torch.randn(4), torch.randn(4), torch.randn(8)
    program = check(module, *inputs, dynamic=[{0: rows}, {0: rows}, {0: 2 * rows}])
    method = program.loaded.method()
    assert method.inputs[0].shape == method.inputs[1].shape
    assert method.bounds[method.inputs[0].shape[0]] == (3, 9)

    def run(*sizes):
        return program.run([torch.ones(size) for size in sizes])[0]

    assert run(9, 9, 18).tolist() == [3] * 9
    for sizes in [(2, 2, 4), (10, 10, 20), (4, 5, 8), (4, 4, 7)]:
        with pytest.raises(Error):
            run(*sizes)


def test_a_branch_on_a_size_is_checked_on_each_call():
    module = Function(lambda _, x: x + 1 if x.shape[0] % 2 else x - 1)
    program = check(module, torch.randn(5), dynamic=[{0: Dim.AUTO}])
    assert program.run([torch.zeros(7)])[0].tolist() == [1] * 7
    with pytest.raises(Error):
        program.run([torch.zeros(6)])


WRITES = [
    "y += 1; out = y",
    "v = y[1]; y.mul_(2); out = v",
    "v = y.t(); v[1:3] = 7; out = y, v",
    "y.view(-1)[::5].zero_(); out = y",
    "torch.atleast_3d(y[0], y[1])[1].mul_(3); out = y",
    "y.t().reshape(-1).zero_(); out = y",
    "y.t().contiguous().add_(1); y.contiguous().add_(2); out = y",
    "y.float().relu_(); y.double().add_(1); out = y",
    "a, b = y.chunk(2, 1); a.copy_(b * 2); b.neg_(); out = y, a",
    "y.diagonal().fill_(9); out = y",
    "y[y > 0] = 0; y[:, torch.tensor([0, 2])] += 1; out = y",
    "before = y.clone(); y.masked_fill_(y < 0, 5).clamp_(max=1); out = before, y",
    "v = y[:, None].expand(3, 2, 4); y.sigmoid_(); out = v + 0",
    "y.unsqueeze(0).transpose(1, 2)[0, 1, 1:].sub_(y[0, :2]); out = y",
    "v = y[0]; y.t_(); y.unsqueeze_(0); y += 1; out = y, v",
    "i = y.long(); i //= 2; i |= 4; out = i",
]


@pytest.mark.parametrize("code", WRITES)
def test_writes_in_place_reach_every_view(code, tmp_path):
    def function(_, x):
        names = {"y": x * 3, "torch": torch}
        exec(code, names)
        return names["out"]

    module, x = Function(function), torch.randn(3, 4)
    program = model_mlir.compile(saved(export(module, x), tmp_path))
    assert_close(program.run([x]), eager(module, x))


def test_a_written_input_is_one_more_output_unless_it_is_returned():
    x = torch.arange(3.0)
    program = model_mlir.compile(
        export(Function(lambda _, x: x.add_(1) * 2), x.clone()), verify=[x]
    )
    assert [y.tolist() for y in program.run([x])] == [[2, 4, 6], [1, 2, 3]]
    assert program.loaded.method().outputs[1].name == program.loaded.method().inputs[0].name
    assert x.tolist() == [0, 1, 2]
    assert len(check(Function(lambda _, x: x.relu_()), x).loaded.method().outputs) == 1


def test_strided_and_tied_weights(tmp_path):
    storage = torch.randn(64, 96)
    module = Function(
        lambda m, ids: m.head(m.table(ids)) @ m.turned + m.gaps.sum() + m.spread,
        table=nn.Embedding(64, 512),
        head=nn.Linear(512, 64),
        turned=torch.randn(5, 64).t(),
        gaps=storage[3::2, 1:9],
        spread=torch.randn(1).expand(5),
    )
    module.head.weight = module.table.weight
    check(module, torch.tensor([1, 63])).save(tmp_path / "m.mprog")
    assert (tmp_path / "m.mprog").stat().st_size < 1.2 * 64 * 512 * 4


@pytest.mark.parametrize("dtype, tolerance", [(torch.float16, 3e-3), (torch.bfloat16, 2e-2)])
def test_16_bit_weights_stay_in_16_bits(dtype, tolerance, tmp_path):
    module = nn.Sequential(nn.Linear(256, 256), nn.GELU(), nn.LayerNorm(256)).to(dtype)
    check(module, torch.randn(3, 256).to(dtype), tolerance=tolerance).save(tmp_path / "m.mprog")
    assert (tmp_path / "m.mprog").stat().st_size < 1.2 * 256 * 256 * 2


@pytest.mark.parametrize("kind", [nn.LSTM, nn.GRU, nn.RNN])
def test_a_recurrent_layer_is_one_operator_of_any_length(kind):
    module = kind(5, 6, num_layers=2, bidirectional=True, batch_first=True).eval()
    assert count(check(module, torch.randn(2, 4, 5)), kind.__name__.lower()) == 2
    if kind is nn.RNN:
        return
    from torch.export import _patches

    getattr(torch.ops.aten, kind.__name__.lower()).input._dispatch_cache.clear()
    with getattr(_patches, f"register_{kind.__name__.lower()}_while_loop_decomposition")():
        exported = export(module, torch.randn(2, 4, 5), dynamic=[{1: Dim("steps")}])
    program, x = model_mlir.compile(exported), torch.randn(2, 9, 5)
    assert count(program, kind.__name__.lower()) == 2
    assert_close(program.run([x]), eager(module, x))


def test_cells():
    cells = {
        "lstm": nn.LSTMCell(3, 4),
        "gru": nn.GRUCell(3, 4),
        "rnn": nn.RNNCell(3, 4, True, "relu"),
    }
    check(Function(lambda m, x: (m.lstm(x), m.gru(x), m.rnn(x)), **cells), torch.randn(2, 3))


def test_branches_and_loops():
    def function(_, x):
        y = torch.cond(x.sum() > 0, lambda x: x.sin(), lambda x: x * 2, (x,))
        return torch.while_loop(lambda y: y.abs().sum() < 99, lambda y: (y * 2,), (y,))

    module = Function(function)
    program = check(module, torch.ones(3))
    assert_close(program.run([-torch.ones(3)]), eager(module, -torch.ones(3)))


def accumulate(m, x):
    before = m.total.clone()
    m.total.add_(x)
    m.calls += 1
    return before, m.total * m.calls


@pytest.mark.parametrize("is_functional", [False, True])
def test_written_buffers_are_state(is_functional):
    module = Function(accumulate, total=torch.arange(3.0), calls=torch.tensor(0))
    exported = export(copy.deepcopy(module), torch.ones(3))
    program = model_mlir.compile(exported.run_decompositions() if is_functional else exported)
    inputs = torch.randn(3, 3)
    expected = [eager(module, x) for x in inputs]
    for _ in range(2):
        for x, outputs in zip(inputs, expected, strict=True):
            assert_close(program.run([x]), outputs)
        program.reset()


class Cached(nn.Module):
    def __init__(self):
        super().__init__()
        self.project = nn.Linear(256, 256)
        self.register_buffer("keys", torch.zeros(1, 2, 8, 32))
        self.register_buffer("values", torch.zeros(1, 2, 8, 32))
        self.register_buffer("calls", torch.zeros(()))

    def forward(self, x, positions):
        self.calls += 1
        q, k, v = self.project(x).view(1, -1, 8, 32).transpose(1, 2).split([4, 2, 2], 1)
        self.keys.index_copy_(2, positions, k)
        self.values[:, :, positions] = v
        mask = torch.arange(8) <= positions[:, None]
        attended = F.scaled_dot_product_attention(q, self.keys, self.values, mask, enable_gqa=True)
        return attended, self.calls + 0


def test_methods_share_weights_and_a_cache_that_refuses_to_overflow(tmp_path):
    module, tokens = Cached(), Dim("tokens", max=8)
    prefill = export(module, torch.randn(3, 256), torch.arange(3), dynamic=[{0: tokens}] * 2)
    decode = export(module, torch.randn(1, 256), torch.arange(1))
    program = model_mlir.compile({"prefill": prefill, "decode": decode})
    assert count(program, "cached_attention") == 2 and count(program, "update") == 4
    assert count(program, "put") == 0
    program.save(tmp_path / "m.mprog")
    assert (tmp_path / "m.mprog").stat().st_size < 1.2 * 256 * 256 * 4

    def step(method, positions):
        inputs = torch.randn(len(positions), 256), torch.tensor(positions)
        assert_close(program.run(inputs, method), eager(module, *inputs))

    step("prefill", [0, 1, 2, 3, 4])
    step("decode", [5])
    with pytest.raises(Error, match="8"):
        program.run([torch.randn(3, 256), torch.tensor([0, 7, 8])], "prefill")
    step("decode", [6])
    with pytest.raises(Error, match="method must be one of"):
        program.run([torch.randn(1, 256), torch.tensor([7])])


@pytest.mark.parametrize("layer", [nn.Dropout(), nn.BatchNorm1d(3)])
def test_training_mode_is_refused(layer):
    with pytest.raises(Error, match=r"call eval\(\)"):
        model_mlir.compile(export(layer.train(), torch.randn(2, 3)))


def test_a_damaged_archive_is_named(tmp_path):
    path = saved(export(nn.Linear(40, 30), torch.randn(2, 40)), tmp_path)
    whole, damaged = path.read_bytes(), tmp_path / "damaged.pt2"
    for size in (0, 100, len(whole) // 2, len(whole) - 30):
        damaged.write_bytes(whole[:size])
        with pytest.raises(ToolError, match="damaged.pt2: "):
            tool("model-compile", damaged, "-o", tmp_path / "m.mprog")
    with zipfile.ZipFile(path) as source:
        entries = {name: source.read(name) for name in source.namelist()}
    for victim in (name for name in entries if name.endswith(("model.json", "weight_0"))):
        with zipfile.ZipFile(damaged, "w") as target:
            for name, data in entries.items():
                target.writestr(name, data[: len(data) // 2] if name == victim else data)
        with pytest.raises(ToolError, match="damaged.pt2: "):
            tool("model-compile", damaged, "-o", tmp_path / "m.mprog")


def test_outputs_of_a_class_that_pytorch_cannot_save():
    check(Function(lambda _, x: x.max(1)), torch.randn(2, 3))


def test_numbers_and_nested_values_as_inputs_and_outputs():
    class Nested(nn.Module):
        def forward(self, pair, scale, *, shift):
            return {"sum": pair[0] * scale + pair[1] + shift, "none": None, "size": 3}

    x = torch.ones(2)
    exported = torch.export.export(Nested(), ([x, x + 1], 4), {"shift": x * 5})
    outputs = model_mlir.compile(exported).run({"pair_0": x, "pair_1": x, "shift": x})
    assert [np.asarray(output).tolist() for output in outputs] == [[6, 6], 3]
