"""Writes further models, in the form of models.py, to show that nothing is special to its five.

more_models.py DIR NAME...
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import models
import torch
from models import Model


def resnet50() -> Model:
    import timm

    return models.image(timm.create_model("resnet50.a1_in1k", pretrained=True))


def efficientnet() -> Model:
    import torchvision

    return models.image(models.calibrated(torchvision.models.efficientnet_b0()))


def convnext() -> Model:
    import torchvision

    return models.image(torchvision.models.convnext_tiny(layer_scale=0.1))


class Call(torch.nn.Module):
    """Gives a Transformers model positional inputs, and keeps some of its outputs."""

    def __init__(self, model: Any, inputs: list[str], outputs: list[str], **fixed: Any) -> None:
        super().__init__()
        self.model, self.inputs, self.outputs, self.fixed = model, inputs, outputs, fixed

    def forward(self, *values: torch.Tensor) -> tuple[torch.Tensor, ...]:
        result = self.model(**dict(zip(self.inputs, values, strict=True)), **self.fixed)
        return tuple(result[name] for name in self.outputs)


def pretrained(name: str, kind: str = "AutoModel") -> Any:
    import transformers

    return getattr(transformers, kind).from_pretrained(name)


def vit() -> Model:
    model = pretrained("google/vit-base-patch16-224", "AutoModelForImageClassification")
    return models.image(Call(model, ["pixel_values"], ["logits"]))


def gpt2() -> Model:
    return models.decoder("openai-community/gpt2")


def whisper_encoder() -> Model:
    call = Call(
        pretrained("openai/whisper-tiny").encoder, ["input_features"], ["last_hidden_state"]
    )
    return Model(call, {"s30": {"x": torch.randn(1, 80, 3000)}})


def whisper() -> Model:
    model = pretrained("openai/whisper-tiny", "WhisperForConditionalGeneration")
    names = ["input_features", "decoder_input_ids", "decoder_attention_mask"]
    ids = torch.randint(100, 20000, (1, 16))
    inputs = {"x": torch.randn(1, 80, 3000), "ids": ids, "mask": torch.ones_like(ids)}
    dynamic = {"ids": {1: "tokens"}, "mask": {1: "tokens"}}
    return Model(Call(model, names, ["logits"], use_cache=False), {"t16": inputs}, dynamic)


def detr() -> Model:
    model = pretrained("facebook/detr-resnet-50", "AutoModelForObjectDetection")
    return models.image(Call(model, ["pixel_values"], ["logits", "pred_boxes"]), 480)


def piper() -> Model:
    inputs = {
        "input": torch.randint(14, 60, (1, 64)),
        "input_lengths": torch.tensor([64]),
        "scales": torch.tensor([0.0, 1.0, 0.0]),  # No noise, so that runs repeat.
    }
    voice = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
    return Model(torch.nn.Module(), {"p64": inputs}, published=("rhasspy/piper-voices", voice))


MODELS: dict[str, Callable[[], Model]] = {
    make.__name__: make
    for make in (resnet50, efficientnet, convnext, vit, gpt2, whisper_encoder, whisper, detr, piper)
}

if __name__ == "__main__":
    for name in sys.argv[2:]:
        if name not in MODELS:
            sys.exit(f"There is no model {name}. Choose from {', '.join(models.MODELS | MODELS)}.")
        models.write(models.build(MODELS[name]), name, Path(sys.argv[1]))
