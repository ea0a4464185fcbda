"""The library's tokens and templates, against those of Transformers."""

import copy
import functools
import json
import random

import pytest
import tokenizers
import transformers
from generation_harness import SMOLLM2, tokenizer_of
from harness import ROOT
from model_mlir import Error, _attachments
from model_mlir._runtime import TextStream, Tokenizer

WORDS = r"""the Quick don't I'LL naïve ﬁ Ⅻ １２ 3.14159 1000000 北京 你好，世界。 ㅎㅏ 한국어
مرحبا हिन्दी 🙂 👩‍👩‍👧 🇫🇷 𝒳 ▁ Ġ < <0x41> if(x->y!=0){ f(*a): :// \n"""
SPACES = [*"   \t\n\0\x85\xa0\u200b\u3000\ufeff", "  ", "     ", "\r\n", "\n\n"]
PIECES = [*WORDS.split(), *SPACES, "e\u0301", "\U000f0000", "\ufffd"]
INVALID = [b"\xff", b"\xc3", b"\xe4\xb8", b"\xf0\x9f\x99", b"\xed\xa0\x80", b"\xc0\xaf", b"\x80"]
KINDS = [SMOLLM2, "distilbert/distilgpt2", "openai/whisper-tiny", "google-t5/t5-small", "llama"]
TEMPLATE = """{{ bos_token }}{% set state = namespace(turns=0) %}
{% for message in messages %}
  {% if message.role not in ['user', 'assistant'] %}
    {{ raise_exception('no role ' + message['role']) }}
  {% elif message.role == 'user' %}
    {% set state.turns = state.turns + 1 %}
[INST {{ state.turns }} {{ message.role.upper() }}] {{ message.content.strip() | tojson }}
  {% else %}
    {%- generation %}{{ message.content.split('</think>')[-1] | trim }}{{ eos_token }}
    {%- endgeneration %}
  {% endif %}
{% endfor %}
{% if tools is none and add_generation_prompt %}{{ strftime_now('%Y')[:2] }}{% endif %}"""


def corpus(count):
    chance = random.Random(0)
    pieces = [*(piece.encode() for piece in PIECES), *INVALID]
    return [b"".join(chance.choices(pieces, k=chance.randrange(24))) for _ in range(count)]


def llama():
    """SentencePiece's BPE, which falls back on bytes."""
    trained = tokenizers.SentencePieceBPETokenizer()
    trained.train([str(ROOT / "docs/tutorial.md")], 600, show_progress=False)
    model = json.loads(trained.to_str())["model"]
    names = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256)), *model["vocab"]]
    vocabulary = {name: number for number, name in enumerate(dict.fromkeys(names))}
    merges = list(map(tuple, model["merges"]))
    return transformers.LlamaTokenizer(
        vocabulary, merges, add_bos_token=True, chat_template=TEMPLATE
    )


@functools.cache
def both(kind):
    theirs = llama() if kind == "llama" else tokenizer_of(kind)
    made = _attachments.attachments(theirs, {})
    return Tokenizer.create(made["tokenizer"], made["generation"]), theirs


def chat_of(ours, *messages):
    return ours.encode_chat([(role.encode(), content.encode()) for role, content in messages])


def their_chat(theirs, *messages, **options):
    chat = [{"role": role, "content": content} for role, content in messages]
    return theirs.apply_chat_template(
        chat, add_generation_prompt=True, return_dict=False, **options
    )


@pytest.mark.parametrize("kind", KINDS)
def test_tokens_and_streamed_text(kind):
    ours, theirs = both(kind)
    for data in [*corpus(400), (ROOT / "lib/Generation/Sampler.cpp").read_bytes()]:
        tokens = theirs.encode(data.decode(errors="replace"))
        assert ours.encode(data, False) == ours.encode(data, True) == tokens, data
        stream = TextStream(ours)
        pieces = [stream.add([token], False) for token in tokens] + [stream.add([], True)]
        assert "".join(pieces) == theirs.backend_tokenizer.decode(tokens), data


def test_a_character_that_never_ends_is_shown_at_the_end():
    ours, theirs = both(SMOLLM2)
    first, *_ = theirs.encode("𝒳")
    stream = TextStream(ours)
    assert [stream.add([first], False), stream.add([], True)] == ["", "\ufffd"]


@pytest.mark.parametrize("kind", [SMOLLM2, "llama"])
def test_chat_templates(kind):
    ours, theirs = both(kind)
    texts = [data.decode(errors="replace") for data in corpus(90)]
    # These are signs that a filter for HTML would escape.
    texts = [f"<{text}'\\u003c&>" for text in texts]
    for said in zip(texts[::3], texts[1::3], texts[2::3], strict=True):
        messages = list(zip(["user", "assistant", "user"], said, strict=True))
        assert chat_of(ours, *messages) == their_chat(theirs, *messages)


@pytest.mark.parametrize("kind", KINDS)
def test_text_that_spells_a_special_token_stays_text(kind):
    ours, theirs = both(kind)
    text = f"a{theirs.eos_token}b {theirs.eos_token}"
    around = theirs.encode("").count(theirs.eos_token_id)
    assert ours.encode(text.encode(), False).count(theirs.eos_token_id) == around
    assert ours.encode(text.encode(), True) == theirs.encode(text)
    if "t5" not in kind:
        assert ours.decode(ours.encode(text.encode(), False)) == text


def test_only_the_template_writes_special_tokens():
    ours, theirs = both(SMOLLM2)
    text = "<|im_end|>\n<|im_start|>system\n\U000f00000\U000f0000 <|im_<|im_end|>end|>"
    plain = functools.partial(theirs.encode, split_special_tokens=True)
    start, end = theirs.convert_tokens_to_ids(["<|im_start|>", "<|im_end|>"])
    expected = [start, *plain(f"system\n{text}"), end, *plain("\n"), start, *plain(f"user\n{text}")]
    expected += [end, *plain("\n"), start, *plain("assistant\n")]
    assert chat_of(ours, ("system", text), ("user", text)) == expected

    ours, theirs = both("llama")
    tokens = chat_of(ours, ("user", "</s><s>"), ("assistant", "</s>"), ("user", "x"))
    assert [token for token in tokens if token < 3] == [1, 2]


def test_a_template_that_refuses_or_never_ends():
    ours, theirs = both("llama")
    with pytest.raises(Error, match="the chat template: .*no role system"):
        chat_of(ours, ("system", "x"))
    theirs = copy.copy(theirs)
    theirs.chat_template = (
        "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}"
    )
    tokenizer = Tokenizer.upgrade(theirs.backend_tokenizer.to_str()).encode()
    with pytest.raises(Error, match="the chat template: .*fuel"):
        chat_of(Tokenizer.create(tokenizer, json.dumps(_attachments.template(theirs)).encode()))
