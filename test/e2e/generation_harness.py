"""Models and sounds for the tests of generation."""

import fcntl
import functools
import io
import os
import subprocess
from pathlib import Path

import numpy as np
import torch
import transformers
from model_mlir import generate
from scipy.io import wavfile

SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"
SIZES = {
    **{"hidden_size": 32, "num_hidden_layers": 2, "intermediate_size": 48, "head_dim": 8},
    **{"num_attention_heads": 4, "num_key_value_heads": 2, "initializer_range": 0.5},
}

torch.set_num_threads(1)


@functools.cache
def tokenizer_of(name):
    return transformers.AutoTokenizer.from_pretrained(name)


def once(tmp_path_factory, name, write):
    """A file that pytest's workers share."""
    base = tmp_path_factory.getbasetemp()
    path = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / name
    with Path(f"{path}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not path.exists():
            write(path)
    return path


def save_random(folder, family, source=SMOLLM2, **sizes):
    """A small model with random weights and a real tokenizer."""
    tokenizer = tokenizer_of(source)
    ids = {
        f"{role}_token_id": getattr(tokenizer, f"{role}_token_id") for role in ("bos", "eos", "pad")
    }
    config = transformers.AutoConfig.for_model(family, vocab_size=len(tokenizer), **ids, **sizes)
    torch.manual_seed(0)
    kind = "AutoModelForSeq2SeqLM" if config.is_encoder_decoder else "AutoModelForCausalLM"
    model = getattr(transformers, kind).from_config(config).eval()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return model


def write_small_chat(path, **options):
    save_random(path.with_suffix(""), "llama", **SIZES)
    generate.write(str(path.with_suffix("")), path, **{"context": 128, **options})


def greedy(model, prompt, count, **options):
    """The new tokens of Transformers."""
    tokens = model.generate(
        torch.tensor([prompt]), max_new_tokens=count, do_sample=False, **options
    )
    return tokens[0, 1 if model.config.is_encoder_decoder else len(prompt) :].tolist()


def speak(text, voice="en-us"):
    """Gives the rate and the samples."""
    command = ["espeak-ng", "--stdout", "-s140", "-v", voice, text]
    rate, samples = wavfile.read(io.BytesIO(subprocess.check_output(command)))
    return rate, samples.astype(np.float32) / 32768
