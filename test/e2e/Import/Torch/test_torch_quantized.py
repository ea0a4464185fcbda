"""Graphs that PT2E and torchao quantized, as programs and as .pte files, against PyTorch."""

import model_mlir
import pytest
import torch
from executorch.backends.xnnpack.quantizer import xnnpack_quantizer
from harness import Program, assert_close
from pte_harness import Pte
from torch import nn
from torch_harness import Function, check, count, eager, export
from torchao import quantization as ao
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e

pytestmark = pytest.mark.filterwarnings("ignore")
BATCH = [{0: torch.export.Dim("batch", max=8)}]
DECOMPOSED = torch.ops.quantized_decomposed


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def pt2e(module, x, fold=True, **options):
    quantizer = xnnpack_quantizer.XNNPACKQuantizer()
    quantizer.set_global(xnnpack_quantizer.get_symmetric_quantization_config(**options))
    prepared = prepare_pt2e(export(module.eval(), x, dynamic=BATCH).module(), quantizer)
    prepared(x)
    return convert_pt2e(prepared, fold_quantize=fold)


def compare(module, x, folder, tolerance, pte_tolerance=None):
    """Gives the program and the .pte file, which were compiled from an archive."""
    torch.export.save(export(module, x, dynamic=BATCH), folder / "model.pt2")
    program, pte = Program(folder / "model.pt2", folder), Pte(folder / "model.pt2", folder)
    loaded = model_mlir.load(program.path)
    for given in (x, x[1:]):
        expected = eager(module, given)
        assert_close(loaded.run([given]), expected, tolerance)
        assert_close(pte.run([given.numpy()]), expected, pte_tolerance or tolerance)
    return program, pte


def network(m, x):
    x = nn.functional.max_pool2d(m.norm(m.stem(x)).relu(), 2)
    x = (x + m.point(nn.functional.hardswish(m.depth(x)))).relu()
    x = torch.cat([x * m.gate(x).sigmoid(), x], 1)
    return m.head(nn.functional.adaptive_avg_pool2d(x, 1).flatten(1))


@pytest.mark.parametrize(("per_channel", "fold"), [(True, True), (False, False)])
def test_static(per_channel, fold, tmp_path):
    layers = {
        "stem": nn.Conv2d(3, 8, 3, padding=1),
        "norm": nn.BatchNorm2d(8),
        "depth": nn.Conv2d(8, 8, 3, padding=1, groups=8),
        "point": nn.Conv2d(8, 8, 1, bias=False),
        "gate": nn.Conv2d(8, 8, 1),
        "head": nn.Linear(16, 10),
    }
    x = torch.randn(3, 3, 16, 16)
    module = pt2e(Function(network, **layers), x, fold, is_per_channel=per_channel)
    # A step of the output is up to 1/128 of its largest magnitude.
    program, pte = compare(module, x, tmp_path, 0.017)
    assert (program.count("quantized_conv"), program.count("quantized_linear")) == (4, 1)
    assert (pte.delegated("quantized_conv"), pte.delegated("quantized_linear")) == (4, 1)
    assert len(pte.report["regions"]) == 1
    plain = Pte(tmp_path / "model.pt2", tmp_path, "--backends=none")
    assert_close(plain.run([x.numpy()]), eager(module, x), 0.017)


def two_layers():
    return nn.Sequential(nn.Linear(64, 96), nn.ReLU(), nn.Linear(96, 32))


def test_dynamic(tmp_path):
    x = torch.randn(3, 5, 64)
    module = pt2e(two_layers(), x, is_per_channel=True, is_dynamic=True)
    # ExecuTorch's XNNPACK finds a range for each row.
    program, pte = compare(module, x, tmp_path, 1e-3, 0.02)
    assert program.count("quantized_linear") == pte.delegated("quantized_linear") == 2
    assert program.count("reduce_max") == program.count("fake_quantize") == 0


GROUPS = ao.PerGroup(32)
CONFIGS = {
    "8da4w": ao.Int8DynamicActivationIntxWeightConfig(torch.int4, GROUPS),
    "8da4w by row": ao.Int8DynamicActivationIntxWeightConfig(torch.int4, ao.PerAxis(0)),
    "8da8w": ao.Int8DynamicActivationIntxWeightConfig(torch.int8, ao.PerAxis(0)),
    "4w": ao.IntxWeightOnlyConfig(torch.int4, GROUPS, ao.MappingType.ASYMMETRIC),
    "8w": ao.Int8WeightOnlyConfig(),
    "symmetric": ao.Int8DynamicActivationInt8WeightConfig(),
}


@pytest.mark.parametrize("name", CONFIGS)
def test_torchao(name, tmp_path):
    module, x = two_layers(), torch.randn(3, 5, 64)
    ao.quantize_(module, CONFIGS[name])
    # With groups in the weight, our kernel rounds the input in those, and so more finely.
    program, pte = compare(module, x, tmp_path, 0.02 if name == "8da4w" else 2e-3)
    assert program.count("quantized_linear") == 2
    assert {layer["bits"] for layer in program.report["quantized"]} == {4 if "4w" in name else 8}
    assert pte.delegated("quantized_linear") == (0 if name == "4w" else 2)


def test_an_embedding_stays_quantized():
    module = nn.Sequential(nn.Embedding(50, 64), nn.Linear(64, 8))
    ao.quantize_(
        module, ao.IntxWeightOnlyConfig(torch.int4, GROUPS), lambda m, _: hasattr(m, "weight")
    )
    ids = torch.randint(50, (2, 5))
    assert count(check(module, ids, verify=[ids]), "quantized_gather") == 1


def per_token(x):
    scale, zero = DECOMPOSED.choose_qparams_per_token(x, torch.int8)
    steps = DECOMPOSED.quantize_per_token(x, scale, zero, -128, 127, torch.int8)
    return steps, DECOMPOSED.dequantize_per_token(
        steps, scale, zero, -128, 127, torch.int8, x.dtype
    )


def in_blocks(x, mapping):
    block = [1, 2, 4]
    scale, zero = ao.choose_qparams_affine(x, mapping, block, torch.int8, -8, 7)
    steps = ao.quantize_affine(x, block, scale, zero, torch.int8, -8, 7)
    return scale, zero, steps, ao.dequantize_affine(steps, block, scale, zero, torch.int8, -8, 7)


def per_channel(x):
    given = (torch.linspace(0.01, 0.04, 4), torch.arange(4) * 9, 1, 0, 255, torch.uint8)
    steps = DECOMPOSED.quantize_per_channel(x, *given)
    return steps, DECOMPOSED.dequantize_per_channel(steps, *given)


def narrow(x):
    given = (0.02, 3, 0, 127, torch.uint8)
    return DECOMPOSED.dequantize_per_tensor(DECOMPOSED.quantize_per_tensor(x, *given), *given)


@pytest.mark.parametrize(
    "function",
    [
        per_token,
        per_channel,
        narrow,
        lambda x: [in_blocks(x, mapping) for mapping in ao.MappingType],
        lambda x: DECOMPOSED.choose_qparams_symmetric.tensor(x, -127, 127, 1e-7, torch.int8),
        lambda x: torch._int_mm(x[0].mul(40).to(torch.int8), x[1].mul(40).to(torch.int8).t()),
    ],
)
def test_the_arithmetic_of_other_forms(function):
    check(Function(lambda _, x: function(x)), torch.randn(3, 4, 8), dynamic=BATCH, tolerance=1e-6)
