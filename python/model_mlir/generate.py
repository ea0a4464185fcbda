"""Writes a Transformers model as one file for model-generate, or answers a prompt with it.

python -m model_mlir.generate HuggingFaceTB/SmolLM2-135M-Instruct -o chat.mprog
python -m model_mlir.generate HuggingFaceTB/SmolLM2-135M-Instruct "a prompt"
"""

import argparse
import functools
import hashlib
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from . import Answer, Chat, Error, Program, _attachments, _files, _runtime, _tools, compile, load

DEFAULT_CONTEXT = 2048
SAMPLING_FLAGS = {
    "temperature": float,
    "top_k": int,
    "top_p": float,
    "min_p": float,
    "repetition_penalty": float,
}


def export(model: Any, context: int) -> Any:
    """Exports a loaded model as `(input_ids, cache_position) -> the last token's logits`, with a
    cache of `context` tokens as its state. One graph serves both prefill and decode."""
    from . import _export

    return _export.export_decoder(model, context)


def read_settings(name: str, config: Any) -> Any:
    import transformers

    try:
        return transformers.GenerationConfig.from_pretrained(name)
    except OSError:
        return transformers.GenerationConfig.from_model_config(config)


def fit_context(config: Any, context: int | None) -> int:
    wanted = DEFAULT_CONTEXT if context is None else context
    if wanted < 2:
        raise Error("the context must hold 2 tokens or more")
    limits = ("max_position_embeddings", "max_target_positions")
    return min(wanted, *(getattr(config.get_text_config(), key, None) or wanted for key in limits))


def files_of(name: str) -> list[Path]:
    import transformers

    return sorted(Path(transformers.utils.cached_file(name, "config.json")).parent.iterdir())


def change_sampling(settings: Any, given: Mapping[str, Any]) -> None:
    """Giving any but the penalty has the model sample, unless the temperature is 0."""
    for key, value in given.items():
        _runtime.check_options({key: value})
        setattr(settings, key, value)
        if key != "repetition_penalty":
            settings.do_sample = given.get("temperature") != 0


def write(
    name: str,
    path: str | os.PathLike[str],
    *,
    context: int | None = None,
    quantize: Any = None,
    bits: float | None = None,
    backends: Sequence[str] | None = None,
    sampling: Mapping[str, float] | None = None,
) -> None:
    """Writes a model of the hub or of a folder as a program that needs no other file.
    `sampling` replaces the model's own settings."""
    import transformers

    from . import _export

    path = Path(path)
    if path.suffix.lower() == ".pte":
        raise Error("generation takes a .mprog file, and no .pte")
    if path.is_dir() or not os.access(path.resolve().parent, os.W_OK):
        raise Error(f"cannot write {path}: it is a folder, or lies in none that can be written")
    config = transformers.AutoConfig.from_pretrained(name)
    loader = _export.loader(config)
    rounds = quantize == "int4" and not config.is_encoder_decoder
    if bits is not None and not rounds:
        raise Error("bits go with int4 and a causal language model")
    fitted = fit_context(config, context)
    if context not in (None, fitted):
        print(f"note: the model allows a context of {fitted} tokens at most", file=sys.stderr)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    hears = config.model_type == "whisper"
    extractor = transformers.AutoFeatureExtractor.from_pretrained(name) if hears else None
    generation = read_settings(name, config)
    change_sampling(generation, sampling or {})
    settings = _attachments.describe(config, generation, tokenizer, extractor) | {"context": fitted}
    # This refuses a tokenizer before the slow steps.
    _attachments.attachments(tokenizer, settings)

    model, loading = loader.from_pretrained(name, dtype="float32", output_loading_info=True)
    if missing := sorted(loading["missing_keys"]):
        raise Error(f"its files lack weights that generation needs, such as {missing[0]}")
    _files.check_not_among(path, [str(file) for file in files_of(name) if file.suffix != ".mprog"])
    model.eval()
    if rounds:
        from ._four_bits import round_weights

        round_weights(model, tokenizer, bits=bits)
    if config.is_encoder_decoder:
        methods = _export.export_encoder_decoder(model, fitted, extractor)
    else:
        methods = {"main": _export.export_decoder(model, fitted)}
    settings["recurrent"] = _export.is_recurrent(methods["main"])
    compile(
        methods,
        backends=backends,
        quantize=quantize,
        quantize_skip=_export.FEATURE_LAYERS if hears and quantize else (),
        attachments=_attachments.attachments(tokenizer, settings),
    ).save(path)


def cache_folder() -> Path:
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("MODEL_MLIR_CACHE") or home / "model-mlir") / "generate"


def stamp(path: Path) -> tuple[str, int, int]:
    return str(path.resolve()), path.stat().st_size, path.stat().st_mtime_ns


def write_once(name: str, **options: Any) -> Path:
    import transformers

    files = files_of(name)
    # On the hub, the folder of a model's files is named after its revision.
    source = list(map(stamp, files)) if Path(name).is_dir() else str(files[0].parent)
    ours = [_tools.FOLDER / "model-compile", *sorted(Path(__file__).parent.glob("*.py"))]
    key = (source, sorted(options.items()), transformers.__version__, list(map(stamp, ours)))
    path = cache_folder() / f"{hashlib.sha256(repr(key).encode()).hexdigest()[:32]}.mprog"
    if not path.exists():
        print(f"Compiling {name} into {path}", file=sys.stderr)
        path.parent.mkdir(parents=True, exist_ok=True)
        write(name, path, **options)
    return path


class Generator:
    """A model of the hub or of a folder. Its program is compiled once, and kept."""

    def __init__(
        self,
        name: str,
        *,
        context: int = DEFAULT_CONTEXT,
        threads: int = 0,
        quantize: Any = None,
        bits: float | None = None,
        backends: Sequence[str] | None = None,
    ) -> None:
        import transformers

        config = transformers.AutoConfig.from_pretrained(name)
        self._name, self._threads = name, threads
        self.context = fit_context(config, context)
        self.settings = read_settings(name, config)
        self.path = write_once(
            name, context=self.context, quantize=quantize, bits=bits, backends=backends
        )
        self.chat = Chat(self.path, threads)
        self.prefill_rate = self.decode_rate = 0.0

    @functools.cached_property
    def tokenizer(self) -> Any:
        import transformers

        return transformers.AutoTokenizer.from_pretrained(self._name)

    @functools.cached_property
    def program(self) -> Program:
        return load(self.path, self._threads)

    def encode(self, prompt: str, *, chat: bool = True) -> list[int]:
        """Applies the chat template, if the model has one."""
        if chat and self.chat.has_template:
            return self.chat.encode([{"role": "user", "content": prompt}])
        return self.chat.encode(prompt, raw=not chat) or [self.tokenizer.bos_token_id]

    def _complete(self, prompt: Sequence[int], most: int, seed: int | None) -> Answer:
        options = {"temperature": 1} | _attachments.sampling(self.settings)
        if not options.pop("do_sample", False):
            options["temperature"] = 0
        return self.chat.complete(prompt, max_new_tokens=most, seed=seed, **options)

    def _keep_rates(self, answer: Answer) -> None:
        done = answer.statistics
        self.prefill_rate = (done.prompt_tokens - done.reused_tokens) / (done.prefill_seconds or 1)
        self.decode_rate = max(done.new_tokens - 1, 0) / (done.decode_seconds or 1)

    def stream(self, prompt: Sequence[int], max_new_tokens: int = 256) -> Iterator[int]:
        """Yields tokens up to and including a stop token, or until the context is full. PyTorch's
        generator seeds the sampling."""
        import torch

        seed = int(torch.randint(2**53, ())) if self.settings.do_sample else None
        answer = self._complete(prompt, max_new_tokens, seed)
        for step in answer.steps():
            if step.token is not None:
                self._keep_rates(answer)
                yield step.token


def parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m model_mlir.generate",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("model", help="its name on the model hub, or its folder")
    parser.add_argument("prompt", nargs="?")
    parser.add_argument("-o", "--output", metavar="FILE.mprog", help="writes the program")
    parser.add_argument(
        "--context", type=int, help="the tokens that the cache holds; 2048 by default"
    )
    parser.add_argument("--quantize", choices=["int8", "int4"])
    parser.add_argument("--bits", type=float, help="for int4: the mean bits a weight, 4.5 to 8.5")
    parser.add_argument(
        "--backends", type=lambda text: text.split(","), help="as for model-compile"
    )
    group = parser.add_argument_group("sampling, in the place of the model's own settings")
    for name, kind in SAMPLING_FLAGS.items():
        group.add_argument("--" + name.replace("_", "-"), type=kind)
    group = parser.add_argument_group("with a prompt")
    group.add_argument("--max-new-tokens", type=int, help="256 by default")
    group.add_argument("--threads", type=int)
    group.add_argument(
        "--raw", action="store_true", default=None, help="leaves out the chat template"
    )
    group.add_argument("--seed", type=int)
    options = parser.parse_intermixed_args(arguments)
    if (options.prompt is None) == (options.output is None):
        parser.error("give either a prompt or -o")
    for name in ("max_new_tokens", "threads", "raw", "seed"):
        if options.output and getattr(options, name) is not None:
            parser.error(f"--{name.replace('_', '-')} goes with a prompt, or with model-generate")
    return options


def run(options: argparse.Namespace) -> None:
    sampling = {
        key: value for key in SAMPLING_FLAGS if (value := getattr(options, key)) is not None
    }
    how = {key: getattr(options, key) for key in ("context", "quantize", "bits", "backends")}
    if options.output is not None:
        write(options.model, options.output, sampling=sampling, **how)
        size = os.path.getsize(options.output)
        print(f"wrote {options.output}, {size / 1e6:.1f} MB", file=sys.stderr)
        return
    generator = Generator(options.model, threads=options.threads or 0, **how)
    change_sampling(generator.settings, sampling)
    prompt = generator.encode(options.prompt, chat=not options.raw)
    most = 256 if options.max_new_tokens is None else options.max_new_tokens
    answer = generator._complete(prompt, most, options.seed and options.seed % 2**53)
    for piece in answer:
        print(piece, end="", flush=True)
    print()
    generator._keep_rates(answer)
    print(
        f"prefill: {len(prompt)} tokens, {generator.prefill_rate:.1f} tokens/s; "
        f"decode: {len(answer.tokens)} tokens, {generator.decode_rate:.1f} tokens/s",
        file=sys.stderr,
    )


def main(arguments: Sequence[str] | None = None) -> None:
    options = parse(arguments)
    try:
        run(options)
    except ImportError as error:
        sys.exit(f"error: {error}; this needs torch and transformers")
    except (Error, OSError, ValueError) as error:
        sys.exit(f"error: {options.model}: {str(error).strip().partition(chr(10) * 2)[0]}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
