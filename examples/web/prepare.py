"""Takes the page's two models from the model hub, and compiles them."""

import json
from pathlib import Path

import model_mlir
import timm
import timm.data
import torch
import transformers

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


class Picture(torch.nn.Module):
    """Gives the probability of each of ImageNet's labels."""

    def __init__(self) -> None:
        super().__init__()
        self.network = timm.create_model("resnet18.a1_in1k", pretrained=True)

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        return self.network(pixels).softmax(-1)


class Sentence(torch.nn.Module):
    """Gives the cosine between a sentence and each label's definition."""

    def __init__(self, definitions: list[list[int]]) -> None:
        super().__init__()
        self.encoder = transformers.AutoModel.from_pretrained(ENCODER).eval()
        labels = torch.cat([self.embed(torch.tensor([tokens])) for tokens in definitions])
        self.register_buffer("labels", labels)

    def embed(self, tokens: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.normalize(self.encoder(tokens).last_hidden_state.mean(1))

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        return self.embed(tokens) @ self.labels.T


@torch.no_grad()
def prepare(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    picture = torch.export.export(Picture().eval(), (torch.zeros(1, 3, 224, 224),))
    model_mlir.compile(picture).save(folder / "picture.mprog")

    imagenet = timm.data.ImageNetInfo()
    tokenizer = transformers.AutoTokenizer.from_pretrained(ENCODER)
    sentence = torch.export.export(
        Sentence(tokenizer(imagenet.label_descriptions(detailed=True)).input_ids).eval(),
        (torch.zeros(1, 8, dtype=torch.int64),),
        dynamic_shapes=({1: torch.export.Dim("length", max=256)},),
    )
    model_mlir.compile(sentence).save(folder / "sentence.mprog")

    vocabulary = tokenizer.convert_ids_to_tokens(list(range(len(tokenizer))))
    (folder / "vocabulary.json").write_text(json.dumps(vocabulary))
    labels = [names.split(",")[0] for names in imagenet.label_descriptions()]
    (folder / "labels.json").write_text(json.dumps(labels))
