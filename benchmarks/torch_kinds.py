#!/usr/bin/env python3
"""Measures whole models that PyTorch quantized, or that have rarer layers, beside ONNX Runtime.

torch_kinds.py [NAME...]

ONNX Runtime gets the same model through `torch.onnx.export`. That takes no model from torchao, so
there it gets the float one, quantized by its own `quantize_dynamic`.
"""

import copy
import functools
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import model_mlir
import numpy as np
import torch
import torch.nn.functional as F
import torchvision
import transformers
from executorch.backends.xnnpack.quantizer import xnnpack_quantizer
from onnxruntime.quantization import quantize_dynamic
from signals_and_boxes import measure, rotary
from torch import nn
from torchao import quantization as ao
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e

WIDTH, HEADS, TOKENS, LAYERS = 512, 8, 128, 4


@dataclass
class Case:
    module: Any
    example: Any
    # The same in floats, for ONNX Runtime to quantize.
    floats: Any = None


class Layer(nn.Module):
    """A transformer's, with rotary embedding by complex numbers."""

    def __init__(self) -> None:
        super().__init__()
        self.qkv, self.out = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.up, self.down = nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(4 * WIDTH, WIDTH)
        self.register_buffer("table", torch.randn(1, TOKENS, 1, WIDTH // HEADS // 2, 2))

    def forward(self, x: Any) -> Any:
        q, k, v = (
            part.unflatten(-1, (HEADS, -1))
            for part in self.qkv(F.layer_norm(x, [WIDTH])).chunk(3, -1)
        )
        heads = (one.transpose(1, 2) for one in (rotary(q, self.table), rotary(k, self.table), v))
        x = x + self.out(F.scaled_dot_product_attention(*heads).transpose(1, 2).flatten(2))
        return x + self.down(F.gelu(self.up(F.layer_norm(x, [WIDTH]))))


class Deformable(nn.Module):
    def __init__(self, conv: Any) -> None:
        super().__init__()
        self.weight, self.stride = conv.weight, conv.stride
        self.moves = nn.Conv2d(conv.in_channels, 27, 3, conv.stride, 1)

    def forward(self, x: Any) -> Any:
        offsets, mask = self.moves(x).split([18, 9], 1)
        return torchvision.ops.deform_conv2d(
            x, offsets, self.weight, stride=self.stride, padding=1, mask=mask.sigmoid()
        )


class Hidden(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, x: Any) -> Any:
        return self.model(inputs_embeds=x, use_cache=False).last_hidden_state


def transformer() -> Case:
    return Case(nn.Sequential(*[Layer() for _ in range(LAYERS)]), torch.randn(1, TOKENS, WIDTH))


def with_torchao(config: Any) -> Case:
    floats = transformer()
    module = copy.deepcopy(floats.module)
    ao.quantize_(module, config)
    return Case(module, floats.example, floats.module)


def pt2e_resnet18() -> Case:
    x, quantizer = torch.randn(1, 3, 224, 224), xnnpack_quantizer.XNNPACKQuantizer()
    quantizer.set_global(xnnpack_quantizer.get_symmetric_quantization_config())
    graph = torch.export.export(torchvision.models.resnet18().eval(), (x,)).module()
    prepared = prepare_pt2e(graph, quantizer)
    prepared(x)
    return Case(convert_pt2e(prepared), x)


def deformable_resnet50() -> Case:
    model = torchvision.models.resnet50()
    for block in (*model.layer2, *model.layer3, *model.layer4):
        block.conv2 = Deformable(block.conv2)
    return Case(model.eval(), torch.randn(1, 3, 224, 224))


def mixtral(tokens: int) -> Case:
    config = transformers.MixtralConfig(
        vocab_size=16, hidden_size=WIDTH, intermediate_size=2 * WIDTH, num_hidden_layers=LAYERS
    )
    config.num_attention_heads = config.num_key_value_heads = HEADS
    config._experts_implementation = "batched_mm"
    return Case(Hidden(transformers.MixtralModel(config)).eval(), torch.randn(1, tokens, WIDTH))


CASES: dict[str, Callable[[], Case]] = {
    "complex_rotary": transformer,
    "torchao_int8": lambda: with_torchao(ao.Int8DynamicActivationInt8WeightConfig()),
    "torchao_8da4w": lambda: with_torchao(
        ao.Int8DynamicActivationIntxWeightConfig(torch.int4, ao.PerGroup(32))
    ),
    "pt2e_resnet18": pt2e_resnet18,
    "deformable_resnet50": deformable_resnet50,
    "mixtral_1": functools.partial(mixtral, 1),
    "mixtral_16": functools.partial(mixtral, 16),
}


@torch.no_grad()
def write(name: str, folder: Path) -> None:
    torch.manual_seed(0)
    case, path = CASES[name](), folder / f"{name}.onnx"
    exported = torch.export.export(case.module, (case.example,))
    model_mlir.compile(exported).save(folder / f"{name}.mprog")
    if case.floats:
        exported = torch.export.export(case.floats, (case.example,))
    torch.onnx.export(exported, f=path, opset_version=20, external_data=False, verbose=False)
    if case.floats:
        quantize_dynamic(path, path)
    np.savez(folder / f"{name}.npz", case.example.numpy())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        for chosen in sys.argv[1:] or CASES:
            write(chosen, Path(temporary))
            measure(chosen, Path(temporary))
