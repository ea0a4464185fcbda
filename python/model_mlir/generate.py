"""Generates text with a Transformers causal language model.

python -m model_mlir.generate HuggingFaceTB/SmolLM2-135M-Instruct "a prompt"
"""

import argparse
import functools
import hashlib
import os
import sys
import time
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from . import Error, _tools, compile, load

# A longer prompt goes through in parts, which bounds the activations.
MOST_TOKENS_A_CALL = 512


def export(model: Any, context: int) -> Any:
    """Exports a loaded model as `(input_ids, cache_position) -> the last token's logits`, with a
    cache of `context` tokens as its state. One graph serves both prefill and decode."""
    import torch
    from transformers.integrations.executorch import TorchExportableModuleForDecoderOnlyLM

    model.generation_config.update(use_cache=True, cache_implementation="static")
    model.forward = functools.partial(model.forward, logits_to_keep=1)
    try:
        wrapper = TorchExportableModuleForDecoderOnlyLM(model, batch_size=1, max_cache_len=context)
        tokens = torch.export.Dim("tokens", min=1, max=context)
        inputs = {
            "input_ids": torch.ones(1, 2, dtype=torch.long),
            "cache_position": torch.arange(2),
        }
        shapes = {"input_ids": {1: tokens}, "cache_position": {0: tokens}}
        with torch.no_grad(), warnings.catch_warnings(action="ignore"):
            return torch.export.export(wrapper.model, (), inputs, dynamic_shapes=shapes)
    finally:
        del model.forward


def cache_folder() -> Path:
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("MODEL_MLIR_CACHE") or home / "model-mlir") / "generate"


def stamp(path: Path) -> tuple[str, int, int]:
    return str(path.resolve()), path.stat().st_size, path.stat().st_mtime_ns


class Generator:
    """A model of the hub or of a folder. Its program is compiled once, and kept."""

    def __init__(
        self, name: str, *, context: int = 2048, threads: int = 0, quantize: Any = None
    ) -> None:
        import transformers

        config = transformers.AutoConfig.from_pretrained(name)
        text = config.get_text_config()
        # The exported cache does not slide, so it is right only within one window.
        slides = "sliding_attention" in (
            getattr(text, "layer_types", None) or ["sliding_attention"]
        )
        limits = ["max_position_embeddings", *(["sliding_window"] if slides else [])]
        self.context = min(context, *(getattr(text, key, None) or context for key in limits))
        if self.context < 2:
            raise Error("the context must hold 2 tokens or more")
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        try:
            self.settings = transformers.GenerationConfig.from_pretrained(name)
        except OSError:
            self.settings = transformers.GenerationConfig.from_model_config(config)

        # On the hub, the folder of a model's files is named after its revision.
        folder = Path(transformers.utils.cached_file(name, "config.json")).parent
        files = sorted(map(stamp, folder.iterdir())) if Path(name).is_dir() else str(folder)
        key = (files, self.context, quantize, transformers.__version__)
        digest = hashlib.sha256(repr((key, stamp(_tools.FOLDER / "model-compile"))).encode())
        self.path = cache_folder() / f"{digest.hexdigest()[:32]}.mprog"
        if not self.path.exists():
            print(f"Compiling {name} into {self.path}", file=sys.stderr)
            model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype="float32")
            self.path.parent.mkdir(parents=True, exist_ok=True)
            compile(export(model.eval(), self.context), quantize=quantize).save(self.path)
        self.program = load(self.path, threads)
        self.prefill_rate = self.decode_rate = 0.0

    def encode(self, prompt: str, *, chat: bool = True) -> list[int]:
        """Applies the chat template, if the model has one."""
        if chat and self.tokenizer.chat_template:
            turns = [{"role": "user", "content": prompt}]
            return self.tokenizer.apply_chat_template(
                turns, add_generation_prompt=True, return_dict=False
            )
        return self.tokenizer.encode(prompt) or [self.tokenizer.bos_token_id]

    def _processors(self) -> Any:
        import transformers as t

        kinds = [
            ("repetition_penalty", 1.0, t.RepetitionPenaltyLogitsProcessor),
            ("no_repeat_ngram_size", 0, t.NoRepeatNGramLogitsProcessor),
            ("suppress_tokens", [], t.SuppressTokensLogitsProcessor),
        ]
        if self.settings.do_sample:
            kinds += [
                ("temperature", 1.0, t.TemperatureLogitsWarper),
                ("top_k", 0, t.TopKLogitsWarper),
                ("top_p", 1.0, t.TopPLogitsWarper),
                ("min_p", 0.0, t.MinPLogitsWarper),
                ("typical_p", 1.0, t.TypicalLogitsWarper),
            ]
        # Transformers samples from the best 50 unless it is told otherwise.
        values = {"top_k": 50, **self.settings.to_diff_dict()}
        return t.LogitsProcessorList(
            make(values[key]) for key, off, make in kinds if values.get(key) not in (None, off)
        )

    def _step(self, tokens: Sequence[int], first: int) -> Any:
        positions = np.arange(first, first + len(tokens))
        return self.program.run({"input_ids": np.array([tokens]), "cache_position": positions})[0]

    def stream(self, prompt: Sequence[int], max_new_tokens: int = 256) -> Iterator[int]:
        """Yields tokens up to and including a stop token, or until the context is full."""
        import torch

        if not 0 < len(prompt) <= self.context:
            raise Error(f"the prompt has {len(prompt)} tokens, and the context {self.context}")
        tokens, processors = list(prompt), self._processors()
        stops = np.atleast_1d(self.settings.eos_token_id).tolist()
        self.program.reset()
        start = time.perf_counter()
        for first in range(0, len(tokens), MOST_TOKENS_A_CALL):
            logits = self._step(tokens[first : first + MOST_TOKENS_A_CALL], first)
        self.prefill_rate, self.decode_rate = len(tokens) / (time.perf_counter() - start), 0.0
        start = time.perf_counter()
        for count in range(1, max_new_tokens + 1):
            scores = processors(torch.tensor([tokens]), torch.from_numpy(logits[:, -1]))
            samples = self.settings.do_sample
            tokens.append(int(scores.softmax(-1).multinomial(1) if samples else scores.argmax()))
            yield tokens[-1]
            if tokens[-1] in stops or count == max_new_tokens or len(tokens) > self.context:
                return
            logits = self._step(tokens[-1:], len(tokens) - 1)
            self.decode_rate = count / (time.perf_counter() - start)


def parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m model_mlir.generate", description=__doc__)
    parser.add_argument("model", help="its name on the model hub, or its folder")
    parser.add_argument("prompt")
    parser.add_argument("--max-new-tokens", type=int, default=256)
    parser.add_argument("--context", type=int, default=2048, help="the tokens that the cache holds")
    parser.add_argument("--threads", type=int, default=0)
    parser.add_argument("--quantize", choices=["int8", "int4"])
    parser.add_argument("--raw", action="store_true", help="leaves out the chat template")
    parser.add_argument("--temperature", type=float, help="samples; 0 takes the likeliest token")
    parser.add_argument("--top-k", type=int)
    parser.add_argument("--top-p", type=float)
    parser.add_argument("--seed", type=int)
    return parser.parse_args(arguments)


def answer(options: argparse.Namespace) -> None:
    import torch
    import transformers

    generator = Generator(
        options.model, context=options.context, threads=options.threads, quantize=options.quantize
    )
    # PyTorch's idle threads would spin on the runtime's cores.
    torch.set_num_threads(1)
    torch.seed() if options.seed is None else torch.manual_seed(options.seed)
    for key in ("temperature", "top_k", "top_p"):
        if (value := getattr(options, key)) is not None:
            setattr(generator.settings, key, value)
            generator.settings.do_sample = options.temperature != 0
    prompt = generator.encode(options.prompt, chat=not options.raw)
    streamer = transformers.TextStreamer(generator.tokenizer, skip_special_tokens=True)
    count = 0
    for token in generator.stream(prompt, options.max_new_tokens):
        streamer.put(torch.tensor([token]))
        count += 1
    streamer.end()
    print(
        f"prefill: {len(prompt)} tokens, {generator.prefill_rate:.1f} tokens/s; "
        f"decode: {count} tokens, {generator.decode_rate:.1f} tokens/s",
        file=sys.stderr,
    )


def main(arguments: Sequence[str] | None = None) -> None:
    options = parse(arguments)
    try:
        answer(options)
    except ImportError as error:
        sys.exit(f"error: {error}; text generation needs torch and transformers")
    except (Error, OSError, ValueError) as error:
        sys.exit(f"error: {options.model}: {error}")


if __name__ == "__main__":
    main()
