"""Measures a quantized chat model beside llama.cpp: size, KL divergence, speed and memory.

language_models.py NAME [--threads ...]; `./dev bench quantized` runs it. The model is a Llama with
SmolLM's tokenizer. Files are kept between runs.
"""

import argparse
import multiprocessing
import re
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import llama_cpp
from runners import BIN, HERE, MODELS, execute, only_avx2

OUT = MODELS / "quantized"
CONTEXT, CHUNKS, NEW_TOKENS, LONGEST = 512, 4, 32, 2304
KINDS = ["Q4_0", "Q4_K_M", "Q8_0"]


def apart(work: Callable[..., Any], *arguments: Any) -> Any:
    """Runs a large job in a process of its own, as a child's peak memory starts from ours."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def unseen_text() -> str:
    """The prose of our own manual, which is newer than the models."""
    pages = [
        HERE.parent / "docs" / f"{name}.md" for name in ("architecture", "executorch", "vulkan")
    ]
    prose = re.sub(r"(?s)```.*?```", "", "\n".join(page.read_text() for page in pages))
    return " ".join(re.sub(r"(?m)^[|#].*", "", prose).split())


def write_program(name: str, path: Path, mode: str, bits: float | None) -> None:
    from model_mlir import generate

    generate.write(name, path, context=LONGEST, quantize=mode, bits=bits)


def divergences(name: str, programs: list[Path], text: str) -> list[float]:
    """From Transformers in f32, over the second half of each context, as llama.cpp takes it."""
    import model_mlir
    import numpy as np
    import torch
    import transformers

    model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype="float32")
    tokens = transformers.AutoTokenizer.from_pretrained(name).encode(text)
    half, sums = CONTEXT // 2, [0.0] * len(programs)
    loaded = [model_mlir.load(path, threads=1) for path in programs]
    for ids in np.reshape(tokens[: CHUNKS * CONTEXT], (CHUNKS, 1, CONTEXT)):
        with torch.no_grad():
            exact = model(torch.tensor(ids), logits_to_keep=half).logits[0, :-1].log_softmax(-1)
        for index, program in enumerate(loaded):
            program.reset()
            steps = np.split(np.arange(CONTEXT - 1), range(half + 1, CONTEXT - 1))
            rows = [program.run({"input_ids": ids[:, at], "cache_position": at})[0] for at in steps]
            ours = torch.tensor(np.concatenate(rows)[:, -1]).log_softmax(-1)
            sums[index] += float((exact.exp() * (exact - ours)).sum(-1).mean())
    return [total / CHUNKS for total in sums]


def prompt_of(tokens: int) -> str:
    """Each word is a token, and a model goes on counting."""
    words = [" one", " two", " three", " four", " five", " six", " seven"]
    return "".join(words[index % len(words)] for index in range(tokens))


def our_command(path: Path, tokens: int, threads: int, new_tokens: int) -> list[object]:
    flags = ["--raw", "--stats", "--temperature=0", f"--packed-cache={path}.packed"]
    flags += [f"--threads={threads}", f"--max-new-tokens={new_tokens}"]
    return [BIN / "model-generate", path, prompt_of(tokens), *flags]


def our_figures(path: Path, tokens: int, threads: int) -> list[float]:
    done = execute(*our_command(path, tokens, threads, NEW_TOKENS + 1))
    [found] = re.findall(r"prompt: (\d+) .* ([\d.]+) ms; answer: (\d+) \w+, ([\d.]+)", done.errors)
    read, prefill, written, decode = map(float, found)
    assert (read, written) == (tokens, NEW_TOKENS + 1), done.errors
    return [prefill, decode / NEW_TOKENS, done.peak_mb, done.seconds * 1e3 - decode]


def their_figures(path: Path, tokens: int, threads: int) -> list[float]:
    turns = [
        llama_cpp.complete(path, prompt_of(tokens), NEW_TOKENS, LONGEST, threads, flash)
        for flash in (True, False)
    ]
    return [min(figures) for figures in zip(*turns, strict=True)]


def race(ours: dict[str, Path], theirs: dict[str, Path], options: argparse.Namespace) -> None:
    runners = {label: partial(our_figures, path) for label, path in ours.items()}
    for path in ours.values():
        execute(*our_command(path, 1, 1, 1))
    runners |= {label: partial(their_figures, path) for label, path in theirs.items()}
    for tokens in options.tokens if options.rounds else []:
        for threads in options.threads:
            turns = [
                {label: run(tokens, threads) for label, run in runners.items()}
                for _ in range(options.rounds)
            ]
            title = f"{tokens} tokens, {threads} threads"
            print(f"\n{title:26}  prefill ms   decode ms     peak MB   first token")
            for label in runners:
                best = map(min, zip(*(turn[label] for turn in turns), strict=True))
                print(f"  {label:24}", *(f"{figure:11.2f}" for figure in best), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name")
    parser.add_argument("--threads", nargs="+", default=[1, 2], type=int)
    parser.add_argument("--rounds", default=3, type=int)
    parser.add_argument("--tokens", nargs="+", default=[128, 2000], type=int, help="of the prompt")
    parser.add_argument("--modes", nargs="+", default=["int4", "int8"], help="int4:4.8 gives bits")
    parser.add_argument("--kinds", nargs="+", default=KINDS)
    parser.add_argument("--only-speed", action="store_true")
    parser.add_argument("--avx2", action="store_true")
    options = parser.parse_args()
    OUT.mkdir(parents=True, exist_ok=True)
    stem = options.name.rpartition("/")[2]
    exact = OUT / f"{stem}.gguf"
    if not exact.exists():
        apart(llama_cpp.write_gguf, options.name, exact)
    theirs = {kind: llama_cpp.quantize(exact, kind) for kind in options.kinds}
    ours = {mode: OUT / f"{stem}.{mode}.mprog" for mode in options.modes}
    for label, path in ours.items():
        mode, _, bits = label.partition(":")
        if not path.exists():
            apart(write_program, options.name, path, mode, float(bits) if bits else None)

    if not options.only_speed:
        text = OUT / "unseen.txt"
        text.write_text(unseen_text())
        scores = apart(divergences, options.name, list(ours.values()), text.read_text())
        scores += llama_cpp.divergences(exact, list(theirs.values()), text, CONTEXT, CHUNKS)
        print(f"\n{stem:26}      MB   KL divergence")
        for (label, path), score in zip((ours | theirs).items(), scores, strict=True):
            print(f"  {label:24}{path.stat().st_size / 1e6:8.1f}{score:16.4f}", flush=True)

    with only_avx2(options.avx2):
        race(ours, theirs, options)


if __name__ == "__main__":
    main()
