"""What a program carries for generation: the tokenizer, and the settings of docs/format.md."""

import json
import re
import sys
from collections.abc import Mapping
from typing import Any

from ._runtime import Error, Tokenizer

SAMPLING = [
    *["do_sample", "temperature", "top_k", "top_p", "min_p", "typical_p"],
    *["repetition_penalty", "no_repeat_ngram_size"],
]
# Settings of Transformers that change an answer and are not kept, with their neutral values.
LEFT_OUT = {
    "num_beams": 1,
    "bad_words_ids": None,
    "sequence_bias": None,
    "encoder_repetition_penalty": 1,
    "encoder_no_repeat_ngram_size": 0,
    "epsilon_cutoff": 0,
    "eta_cutoff": 0,
    "stop_strings": None,
}
SAMPLE_CHAT = [("user", " Où est 北京? 🙂\n"), ("assistant", "In  China."), ("user", "x = 10")]


def as_list(tokens: Any) -> list[int]:
    return [] if tokens is None else [tokens] if isinstance(tokens, int) else list(tokens)


def sampling(generation: Any) -> dict[str, Any]:
    # Transformers samples from the best 50 unless it is told otherwise.
    given = {name: getattr(generation, name, None) for name in SAMPLING}
    return {"top_k": 50} | {name: value for name, value in given.items() if value is not None}


def template(tokenizer: Any) -> dict[str, Any]:
    if not tokenizer.chat_template:
        return {}
    # These two tags only mark what a model is trained on.
    source = re.sub(
        r"(\{%[-+]?\s*)(end)?generation(\s*[-+]?%\})",
        lambda tag: tag[1] + ("endif" if tag[2] else "if true") + tag[3],
        tokenizer.get_chat_template(),
    )
    return {"chat_template": source, "template_names": tokenizer.special_tokens_map}


def speech(config: Any, generation: Any, extractor: Any) -> dict[str, Any]:
    if getattr(generation, "no_timestamps_token_id", None) is None:
        raise Error(
            "its generation_config.json lacks Whisper's tokens for timestamps and languages"
        )
    settings = {
        "rate": extractor.sampling_rate,
        "frame_size": extractor.n_fft,
        "hop": extractor.hop_length,
        "bands": extractor.feature_size,
        "window": extractor.nb_max_frames,
        "stride": extractor.nb_max_frames // config.max_source_positions,
        "no_timestamps": generation.no_timestamps_token_id,
        "max_initial_timestamp": getattr(generation, "max_initial_timestamp_index", None),
    }
    if languages := getattr(generation, "lang_to_id", None):
        settings["languages"] = {name.strip("<|>"): token for name, token in languages.items()}
        settings |= generation.task_to_id
    return settings


def describe(config: Any, generation: Any, tokenizer: Any, extractor: Any) -> dict[str, Any]:
    """All but what depends on the graph: "context" and "recurrent"."""
    for name, neutral in LEFT_OUT.items():
        if getattr(generation, name, None) not in (None, neutral):
            print(f"note: the model's setting {name} is left out", file=sys.stderr)
    stops = as_list(generation.eos_token_id) or as_list(tokenizer.eos_token_id)
    settings = {
        "stop_tokens": stops,
        "empty_prompt": as_list(tokenizer.bos_token_id) or stops[:1],
        "suppress_tokens": as_list(generation.suppress_tokens),
        "begin_suppress_tokens": as_list(generation.begin_suppress_tokens),
        "min_new_tokens": generation.min_new_tokens,
        "sampling": sampling(generation),
    }
    if config.is_encoder_decoder:
        start = as_list(generation.decoder_start_token_id) or as_list(generation.bos_token_id)
        if not start:
            raise Error("its settings lack decoder_start_token_id")
        start += as_list(generation.forced_bos_token_id)
        least = generation.min_new_tokens or max((generation.min_length or 0) - len(start), 0)
        settings |= {"start_tokens": start, "min_new_tokens": least}
    if extractor is not None:
        settings["speech"] = speech(config, generation, extractor)
    return settings


def check(ours: Tokenizer, theirs: Any) -> None:
    text = "".join(content for _, content in SAMPLE_CHAT)
    if ours.encode(text.encode(), True) != theirs.encode(text):
        raise Error("its tokenizer gives other tokens outside Python")
    if theirs.chat_template:
        messages = [{"role": role, "content": content} for role, content in SAMPLE_CHAT]
        expected = theirs.apply_chat_template(
            messages, add_generation_prompt=True, return_dict=False
        )
        if (
            ours.encode_chat([(role.encode(), said.encode()) for role, said in SAMPLE_CHAT])
            != expected
        ):
            raise Error("its chat template gives other tokens outside Python")


def attachments(tokenizer: Any, settings: Mapping[str, Any]) -> dict[str, bytes]:
    """Refuses a tokenizer or a template that the library would read otherwise."""
    if not hasattr(tokenizer, "backend_tokenizer"):
        raise Error(f"its tokenizer, {type(tokenizer).__name__}, runs only in Python")
    own = {"version": 1, "unknown_token": tokenizer.unk_token_id, **template(tokenizer)}
    made = {
        "tokenizer": Tokenizer.upgrade(tokenizer.backend_tokenizer.to_str()).encode(),
        "generation": json.dumps({**own, **settings}).encode(),
    }
    check(Tokenizer.create(made["tokenizer"], made["generation"]), tokenizer)
    return made
