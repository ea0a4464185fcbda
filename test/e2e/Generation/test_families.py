"""Each way of keeping a cache, on small random models, against Transformers."""

import pytest
import transformers
from generation_harness import SIZES, SMOLLM2, greedy, save_random, tokenizer_of
from harness import tool
from model_mlir import Chat, Error, _export, generate

T5 = "google-t5/t5-small"
DECODERS = {
    "mistral": {**SIZES, "sliding_window": 8},
    "gemma3_text": {
        **SIZES,
        "sliding_window": 8,
        "layer_types": ["sliding_attention", "full_attention"],
        "tie_word_embeddings": False,
    },
    "opt": {
        "hidden_size": 32,
        "word_embed_proj_dim": 32,
        "ffn_dim": 48,
        "num_hidden_layers": 1,
        "num_attention_heads": 4,
        "init_std": 0.5,
    },
    "lfm2": {**SIZES, "layer_types": ["conv", "full_attention"], "tie_word_embeddings": False},
    "mamba": {
        "hidden_size": 32,
        "num_hidden_layers": 2,
        "state_size": 4,
        "initializer_range": 0.5,
        "tie_word_embeddings": False,
    },
}
ENCODER_DECODERS = {
    "t5": {
        "d_model": 32,
        "d_kv": 8,
        "d_ff": 48,
        "num_layers": 2,
        "num_heads": 4,
        "initializer_factor": 3.0,
        "decoder_start_token_id": 0,
    },
    "bart": {
        **{"d_model": 32, "encoder_layers": 1, "decoder_layers": 2, "init_std": 0.5},
        **{"encoder_ffn_dim": 48, "decoder_ffn_dim": 48, "forced_eos_token_id": None},
    },
}


def written(folder, family, source, sizes):
    model = save_random(folder / "model", family, source, **sizes)
    generate.write(str(folder / "model"), folder / "m.mprog", context=320)
    return model, Chat(folder / "m.mprog", 1)


@pytest.mark.parametrize("family", DECODERS)
def test_a_decoder(family, tmp_path):
    model, chat = written(tmp_path, family, SMOLLM2, DECODERS[family])
    # Past a window and past a chunk; then on from there, back, and from one token.
    long = list(range(100, 370))
    longer = [*long, *greedy(model, long, 12), 5, 6]
    for prompt in (long, longer, long[:20], [9]):
        answer = chat.complete(prompt, max_new_tokens=12)
        assert answer.text and answer.tokens == greedy(model, prompt, 12)
        assert len(set(answer.tokens)) > 3
        if prompt is longer:
            assert answer.statistics.reused_tokens == len(longer) - 3


@pytest.mark.parametrize("family", ENCODER_DECODERS)
def test_an_encoder_decoder(family, tmp_path):
    model, chat = written(tmp_path, family, T5, ENCODER_DECODERS[family])
    texts, answers = ["translate English to German: The house is old, and so am I.", "Hi", ""], []
    for text in texts:
        answer = chat.ask(text, max_new_tokens=12)
        answers.append(answer.text)
        assert answer.tokens == greedy(model, tokenizer_of(T5).encode(text), 12)
    assert len(set(answers)) == 3
    said = tool("model-generate", tmp_path / "m.mprog", texts[0], "--max-new-tokens=12")
    assert said == answers[0] + "\n"
    with pytest.raises(Error, match="the prompt has 401 tokens, and the context 320"):
        chat.ask("the " * 400)
    with pytest.raises(Error, match="takes no system prompt"):
        Chat(tmp_path / "m.mprog", system="s")


def test_a_decoder_need_not_call_itself_one():
    assert _export.loader(transformers.GPTNeoXConfig()) is transformers.AutoModelForCausalLM


@pytest.mark.parametrize("family", ["bert", "vit", "rwkv"])
def test_a_model_that_cannot_gets_one_line(family, tmp_path, capfd):
    if family == "rwkv":
        save_random(tmp_path, family, hidden_size=32, num_hidden_layers=2)
    else:
        transformers.AutoConfig.for_model(family).save_pretrained(tmp_path)
    with pytest.raises(
        SystemExit, match=f"^error: .*: this {family} model cannot generate here: .*$"
    ):
        generate.main([str(tmp_path), "-o", str(tmp_path / "m.mprog")])
    assert "Traceback" not in capfd.readouterr().err and not (tmp_path / "m.mprog").exists()
