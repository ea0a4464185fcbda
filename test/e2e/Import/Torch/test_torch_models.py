"""Whole models from torch.export, against eager PyTorch."""

import model_mlir
import models
import pytest
import torch
import torch_models
from harness import assert_close
from torch_harness import count, eager


def compare(model):
    program = model_mlir.compile(torch_models.export(model))
    for inputs in model.workloads.values():
        assert_close(program.run(list(inputs.values())), eager(model.module, *inputs.values()))
    return program


@pytest.mark.parametrize(
    "name, operator, number",
    [
        ("resnet18", "batch_norm", 0),
        ("mobilenet_v2", "batch_norm", 0),
        ("minilm", "attention", 6),
        ("smollm2", "attention", 30),
        ("lstm", "lstm", 2),
    ],
)
def test_benchmark_model(name, operator, number):
    assert count(compare(models.build(models.MODELS[name])), operator) == number


def vision(library, name, side, **options):
    import timm
    import torchvision

    make = timm.create_model if library == "timm" else torchvision.models.get_model
    module = make(name, **options)
    for layer in module.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = None
    with torch.no_grad():
        module.train()(torch.randn(4, 3, side, side))
    return models.image(module, side)


def transformer(family, inputs, **sizes):
    import more_models
    import transformers

    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4} | sizes
    module = transformers.AutoModel.from_config(transformers.AutoConfig.for_model(family, **sizes))
    module.config.use_cache = False
    call = more_models.Call(module, list(inputs(8)), ["last_hidden_state"])
    dynamic = {key: {1: "length"} for key, value in inputs(8).items() if value.dim() == 2}
    return models.Model(call, {"short": inputs(8), "long": inputs(13)}, dynamic)


def text(length):
    mask = torch.ones(2, length, dtype=torch.long).tril(length - 2)
    return {"input_ids": torch.randint(3, 99, (2, length)), "attention_mask": mask}


def sound(length):
    return {"input_values": torch.randn(1, 400 * length)}


def picture(_):
    return {"pixel_values": torch.randn(1, 3, 56, 56)}


WORDS = {"vocab_size": 99, "intermediate_size": 48, "pad_token_id": 0}
OTHERS = {
    "shufflenet": lambda: vision("torchvision", "shufflenet_v2_x0_5", 64),
    "mobilenet_v3": lambda: vision("torchvision", "mobilenet_v3_small", 64),
    "squeezenet": lambda: vision("torchvision", "squeezenet1_1", 64),
    "lraspp": lambda: vision("torchvision", "lraspp_mobilenet_v3_large", 64, weights_backbone=None),
    "swin": lambda: vision("timm", "swin_tiny_patch4_window7_224", 224, depths=(2, 2, 1, 1)),
    "mobilevit": lambda: vision("timm", "mobilevit_xxs", 64),
    "levit": lambda: vision("timm", "levit_128s", 224),
    "nfnet": lambda: vision("timm", "test_nfnet", 64),
    "deberta": lambda: transformer("deberta-v2", text, relative_attention=True, **WORDS),
    "modernbert": lambda: transformer("modernbert", text, local_attention=4, **WORDS),
    "gemma3": lambda: transformer("gemma3_text", text, num_key_value_heads=2, head_dim=8, **WORDS),
    "bloom": lambda: transformer("bloom", text, vocab_size=99),
    "wav2vec2": lambda: transformer("wav2vec2", sound, conv_dim=[16] * 7, intermediate_size=48),
    "dinov2": lambda: transformer("dinov2", picture, image_size=70),
}


@pytest.mark.parametrize("name", OTHERS)
def test_other_model(name):
    compare(models.build(OTHERS[name]))
