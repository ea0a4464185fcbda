"""Rounding a language model on its own text, and storing the result exactly."""

import copy

import model_mlir
import numpy as np
import pytest
import tokenizers
import torch
import transformers
from model_mlir import _four_bits

WORDS = 96


@pytest.fixture(autouse=True)
def little_text(monkeypatch):
    monkeypatch.setattr(_four_bits, "TEXTS", 16)
    monkeypatch.setattr(_four_bits, "TOKENS", 32)


def tokenizer():
    words = tokenizers.models.WordLevel({str(i): i for i in range(WORDS)}, unk_token="0")
    return transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizers.Tokenizer(words))


def tiny(kind="llama", **settings):
    """As in a trained model, a few directions carry most of each layer's input."""
    torch.manual_seed(0)
    sizes = {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
    sizes |= {"intermediate_size": 80, "vocab_size": WORDS, "bos_token_id": 1, "eos_token_id": 2}
    config = transformers.AutoConfig.for_model(kind, **sizes | settings)
    model = transformers.AutoModelForCausalLM.from_config(config, dtype="float32").eval()
    for _, values in _four_bits.matrices(model):
        values += 0.03 * torch.randn(len(values), 6) @ torch.randn(6, values.shape[1])
    return model


class Logits(torch.nn.Module):
    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, ids):
        return self.model(ids, use_cache=False).logits


def divergence(exact, other, ids):
    with torch.no_grad():
        p, q = (model(ids).logits.log_softmax(-1) for model in (exact, other))
    return float((p.exp() * (p - q)).sum(-1).mean())


@pytest.mark.parametrize(
    ("kind", "settings", "bits"),
    [
        ("llama", {"tie_word_embeddings": True}, None),
        ("llama", {}, 6.3),
        ("gpt2", {"n_positions": 32}, 5.5),
    ],
)
def test_the_compiler_stores_what_was_chosen(kind, settings, bits):
    model, ids = tiny(kind, **settings), torch.arange(20)[None] * 3
    _four_bits.round_weights(model, tokenizer(), bits)
    compiled = model_mlir.compile(torch.export.export(Logits(model), (ids,)), quantize="int4")
    layers = {layer["weight"]: layer for layer in compiled.report["quantized"]}.values()
    assert len(layers) >= 9 and {layer["error"] for layer in layers} == {0}
    assert len({layer["bits"] for layer in layers}) > 1
    count = sum(layer["original_bytes"] / 4 for layer in layers)
    mean = sum((layer["bits"] + 0.5) * layer["original_bytes"] / 4 for layer in layers) / count
    wanted = bits or 4.5 + 3.5 * WORDS * 64 / count
    assert mean == pytest.approx(wanted, abs=0.25)
    expected = model(ids).logits.detach().numpy()
    error = compiled.run([ids.numpy()])[0] - expected
    assert np.linalg.norm(error) < 0.03 * np.linalg.norm(expected)


def test_it_beats_rounding_to_the_nearest_and_more_bits_do_better():
    exact, ids = tiny(), torch.randint(WORDS, (16, 32))
    nearest, four, five, again = (copy.deepcopy(exact) for _ in range(4))
    for _, values in _four_bits.matrices(nearest):
        for group in values.split(32, 1):
            scale = group.gather(1, group.abs().argmax(1, keepdim=True)) / -8
            group.copy_((group / scale).round().clamp(-8, 7) * scale)
    state = torch.get_rng_state()
    for model, bits in [(four, 4.5), (five, 5.5), (again, 5.5)]:
        _four_bits.round_weights(model, tokenizer(), bits)
    assert divergence(exact, four, ids) < 0.6 * divergence(exact, nearest, ids)
    assert divergence(exact, five, ids) < 0.3 * divergence(exact, four, ids)
    assert all(map(torch.equal, five.parameters(), again.parameters()))
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("mamba", {"state_size": 4}),
        ("gemma", {"head_dim": 32, "num_key_value_heads": 2}),
        ("mixtral", {"num_key_value_heads": 2, "num_local_experts": 2}),
        ("opt", {"ffn_dim": 80, "max_position_embeddings": 20}),
    ],
)
def test_other_kinds_of_model_keep_their_answers(kind, settings):
    exact, ids = tiny(kind, **settings), torch.randint(WORDS, (4, 16))
    model = copy.deepcopy(exact)
    _four_bits.round_weights(model, tokenizer(), 8.5)
    assert 0 < divergence(exact, model, ids) < 1e-3


def test_a_layer_of_zeros_and_those_that_it_silences_stay_finite():
    model = tiny()
    model.model.layers[0].mlp.down_proj.weight.data.zero_()
    model.model.layers[1].self_attn.v_proj.weight.data.zero_()
    exact = copy.deepcopy(model)
    _four_bits.round_weights(model, tokenizer())
    assert not model.model.layers[0].mlp.down_proj.weight.any()
    assert divergence(exact, model, torch.randint(WORDS, (4, 16))) < 0.1


def test_bad_input_is_named():
    model = tiny()
    for bits in (4, 9, float("nan")):
        with pytest.raises(model_mlir.Error, match="from 4.5 to 8.5"):
            _four_bits.round_weights(model, tokenizer(), bits)
    model.model.layers[1].mlp.up_proj.weight.data[3, 5] = float("inf")
    with pytest.raises(model_mlir.Error, match="layers.1.mlp.up_proj.weight"):
        _four_bits.round_weights(model, tokenizer())
