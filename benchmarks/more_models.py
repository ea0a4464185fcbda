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


def kokoro() -> Model:
    ids = torch.randint(43, 68, (1, 24))
    ids[0, 0] = ids[0, -1] = 0
    inputs = {"input_ids": ids, "style": torch.randn(1, 256) / 10, "speed": torch.ones(1)}
    published = ("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model.onnx")
    return Model(torch.nn.Module(), {"p24": inputs}, published=published)


def t5() -> Model:
    model = pretrained("google-t5/t5-small", "T5ForConditionalGeneration")
    ids, answer = torch.randint(100, 20000, (1, 128)), torch.randint(100, 20000, (1, 32))
    inputs = {"ids": ids, "mask": torch.ones_like(ids), "answer": answer}
    names = ["input_ids", "attention_mask", "decoder_input_ids"]
    return Model(Call(model, names, ["logits"], use_cache=False), {"t128": inputs})


IMAGES = (resnet50, efficientnet, convnext, vit, detr)
MODELS: dict[str, Callable[[], Model]] = {
    make.__name__: make for make in (*IMAGES, gpt2, t5, whisper_encoder, whisper, piper, kokoro)
}

if __name__ == "__main__":
    for name in sys.argv[2:]:
        if name not in MODELS:
            sys.exit(f"There is no model {name}. Choose from {', '.join(models.MODELS | MODELS)}.")
        models.write(models.build(MODELS[name]), name, Path(sys.argv[1]))
