"""Measures quantized models beside ONNX Runtime and llama.cpp: size, accuracy and speed."""

import argparse
import gzip
import logging
import re
import shutil
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import llama_cpp
import numpy as np
import numpy.typing as npt
import onnx
import onnxruntime
from onnxruntime import quantization
from runners import BIN, MODELS, execute, model_mlir, python, python_peer

Array: TypeAlias = npt.NDArray[Any]
Inputs = dict[str, Array]
# Takes a workload's folder, the threads and the number of runs, and gives milliseconds.
Timer = Callable[[Path, int, int], float]

OUT = MODELS / "quantized"
SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"
CONSTITUTION = Path("/usr/share/state/us-constitution.gz")
CONTEXT = 512


def source(name: str) -> Path:
    if not (MODELS / f"{name}.onnx").exists():
        python("models.py", MODELS, name)
    return MODELS / f"{name}.onnx"


def compiled(model: Path, name: str, *flags: str) -> Path:
    execute(BIN / "model-compile", model, "-o", OUT / f"{name}.mprog", *flags)
    return OUT / f"{name}.mprog"


def first_output(model: Path, samples: list[Inputs]) -> list[Array]:
    if model.suffix == ".onnx":
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = 1
        session = onnxruntime.InferenceSession(model, settings)
        return [session.run(None, inputs)[0] for inputs in samples]
    results = []
    with tempfile.TemporaryDirectory() as folder:
        for inputs in samples:
            for name, array in inputs.items():
                np.save(f"{folder}/{name}.npy", array)
            flags = [f"--input={name}={folder}/{name}.npy" for name in inputs]
            execute(BIN / "model-run", model, *flags, "--threads=1", f"--output-dir={folder}/out")
            results.append(np.load(f"{folder}/out/0.npy"))
    return results


def timer(model: Path) -> Timer:
    run = model_mlir if model.suffix == ".mprog" else partial(python_peer, "onnxruntime")
    return lambda workload, threads, runs: run(model, workload, threads, runs)["median_ms"]


def race(timers: dict[str, Timer], workload: str, runs: int, options: argparse.Namespace) -> None:
    """Each takes turns, and keeps its best median."""
    if not options.rounds:
        return
    best: dict[str, list[float]] = {name: [] for name in timers}
    for threads in options.threads:
        turns = [
            {name: time(MODELS / workload, threads, runs) for name, time in timers.items()}
            for _ in range(options.rounds)
        ]
        for name, times in best.items():
            times.append(min(turn[name] for turn in turns))
    print(f"\n{workload}, ms at {' / '.join(map(str, options.threads))} threads")
    for name, times in best.items():
        print(f"  {name:44}{' / '.join(f'{ms:.2f}' for ms in times)}", flush=True)


def read_text(path: Path) -> str:
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return " ".join(data.decode(errors="replace").split())


def tokenizer_of(name: str) -> Any:
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(hf_hub_download(name, "tokenizer.json"))
    tokenizer.no_padding()
    return tokenizer


def minilm(options: argparse.Namespace) -> None:
    from huggingface_hub import hf_hub_download
    from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

    model = source("minilm")
    theirs = {
        name: OUT / f"minilm.{name}.onnx" for name in ["dynamic", "Xenova", "nbits", "nbits4"]
    }
    quantization.quantize_dynamic(model, theirs["dynamic"])
    published = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx")
    shutil.copyfile(published, theirs["Xenova"])
    for name, level in [("nbits", None), ("nbits4", 4)]:
        quantizer = MatMulNBitsQuantizer(onnx.load(model), block_size=32, accuracy_level=level)
        quantizer.process()
        onnx.save(quantizer.model.model, theirs[name])
    files = {
        f"--quantize={q}": compiled(model, f"minilm.{q}", f"--quantize={q}")
        for q in ["int8", "int4"]
    }
    for name, path in theirs.items():
        files[f"{name} file, ours"] = compiled(path, path.stem)
        files[f"{name} file, ONNX Runtime"] = path

    tokenizer = tokenizer_of("sentence-transformers/all-MiniLM-L6-v2")
    sentences = [s for s in read_text(options.text).split(". ") if len(s) > 40][:40]
    samples = [
        {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        for ids in (np.array([tokenizer.encode(sentence).ids]) for sentence in sentences)
    ]

    def embeddings(path: Path) -> Array:
        means = np.stack([states[0].mean(axis=0) for states in first_output(path, samples)])
        return np.asarray(means / np.linalg.norm(means, axis=1, keepdims=True))

    exact = embeddings(model)
    print(f"\n{'minilm':46}size of f32's   cosine: mean, least")
    for name, path in files.items():
        cosines = (embeddings(path) * exact).sum(axis=1)
        share = path.stat().st_size / model.stat().st_size
        print(f"  {name:44}{share:13.3f}{cosines.mean():15.4f}{cosines.min():8.4f}")
    timers = {name: timer(path) for name, path in files.items()}
    race(timers, "minilm.t128", 30, options)
    race(timers, "minilm.t16", 100, options)


def crops(count: int, seed: int) -> list[Inputs]:
    """Random views of scikit-learn's two photographs, normalised as ImageNet's are."""
    from PIL import Image
    from sklearn.datasets import load_sample_images

    random, photographs, samples = np.random.default_rng(seed), load_sample_images().images, []
    for index in range(count):
        photograph, side = photographs[index % 2], random.integers(150, 420)
        top, left = (random.integers(size - side) for size in photograph.shape[:2])
        crop = Image.fromarray(photograph[top : top + side, left : left + side]).resize((224, 224))
        pixels = (np.asarray(crop) / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
        samples.append({"x": pixels.transpose(2, 0, 1)[None].astype(np.float32, order="C")})
    return samples


class Samples(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, samples: list[Inputs]) -> None:
        self.samples = iter(samples)

    def get_next(self) -> Inputs | None:
        return next(self.samples, None)


def static(name: str, options: argparse.Namespace) -> None:
    model, calibration, tests = source(name), crops(32, 0), crops(32, 1)
    with tempfile.TemporaryDirectory() as folder:
        for index, inputs in enumerate(calibration):
            np.save(f"{folder}/{index}.npy", inputs["x"])
        flags = ["--quantize=int8", f"--calibrate={folder}"]
        files = {"--quantize=int8 --calibrate": compiled(model, f"{name}.int8", *flags)}
    prepared = OUT / f"{name}.prepared.onnx"
    quantization.quant_pre_process(model, prepared, skip_symbolic_shape=True)
    for form in quantization.QuantFormat:
        path = OUT / f"{name}.{form.name}.onnx"
        # Unsigned activations are ONNX Runtime's quickest on x86.
        settings = {"per_channel": True, "activation_type": quantization.QuantType.QUInt8}
        quantization.quantize_static(prepared, path, Samples(calibration), form, **settings)
        files[f"{form.name} file, ours"] = compiled(path, path.stem)
        files[f"{form.name} file, ONNX Runtime"] = path
    exact = np.concatenate(first_output(model, tests))
    print(f"\n{name:46}size of f32's   error of the logits   same top class")
    for label, path in files.items():
        logits = np.concatenate(first_output(path, tests))
        error = np.linalg.norm(logits - exact) / np.linalg.norm(exact)
        share = path.stat().st_size / model.stat().st_size
        same = (logits.argmax(axis=1) == exact.argmax(axis=1)).sum()
        print(f"  {label:44}{share:13.3f}{error:22.4f}{same:11} of {len(tests)}")
    race({label: timer(path) for label, path in files.items()}, f"{name}.b1", 40, options)


def scoring_model() -> Path:
    """smollm2 with the logits of the second half of a context, and no other output."""
    path = OUT / "smollm2.scoring.onnx"
    if not path.exists():
        model = onnx.load(source("smollm2"))
        producers = {output: node for node in model.graph.node for output in node.output}
        last_token = producers[producers[model.graph.output[0].name].input[0]]
        assert last_token.op_type == "Slice"
        last_token.input[1] = "half"
        model.graph.initializer.append(
            onnx.numpy_helper.from_array(np.array([CONTEXT // 2]), "half")
        )
        del model.graph.output[1:]
        onnx.save(model, path.with_suffix(".partial"))
        path.with_suffix(".partial").rename(path)
    return path


def perplexity(program: Path, contexts: Array) -> float:
    """As llama.cpp takes it: over the second half of each context."""
    empty = {
        path.stem: np.load(path)[:, :, :0]
        for path in (MODELS / "smollm2.prefill128").glob("past_*")
    }
    losses = []
    for ids in contexts:
        inputs = {"input_ids": ids[None], "position_ids": np.arange(CONTEXT)[None], **empty}
        logits = first_output(program, [inputs])[0][0, :-1]
        logits -= logits.max(axis=1, keepdims=True)
        right = np.take_along_axis(logits, ids[CONTEXT // 2 + 1 :, None], axis=1)[:, 0]
        losses.append(np.log(np.exp(logits).sum(axis=1)) - right)
    return float(np.exp(np.mean(losses)))


def smollm2(options: argparse.Namespace) -> None:
    unquantized = OUT / "smollm2.gguf"
    if not unquantized.exists():
        llama_cpp.write_gguf(SMOLLM2, unquantized)
    theirs = {
        f"llama.cpp {kind}": llama_cpp.quantize(unquantized, kind) for kind in ["Q8_0", "Q4_0"]
    }
    flags = [f"--quantize={mode}" for mode in ["int8", "int4"]]
    ours = {flag: compiled(source("smollm2"), f"smollm2.{flag[-4:]}", flag) for flag in flags}

    if options.chunks:
        text = OUT / "text.txt"
        text.write_text(read_text(options.text))
        ids = np.array(tokenizer_of(SMOLLM2).encode(text.read_text()).ids)
        contexts = ids[: len(ids) // CONTEXT * CONTEXT].reshape(-1, CONTEXT)[: options.chunks]
        weights = llama_cpp.weight_bytes(unquantized) / 4
        print(f"\n{f'smollm2, {contexts.size} tokens':46}bits a weight   perplexity   of f32's")

        def show(name: str, size: int, score: float, exact: float) -> None:
            print(
                f"  {name:44}{8 * size / weights:13.2f}{score:13.3f}{score / exact:11.4f}",
                flush=True,
            )

        def score(*flags: str) -> float:
            return perplexity(compiled(scoring_model(), "smollm2.scoring", *flags), contexts)

        exact = score()
        show("f32", int(4 * weights), exact, exact)
        for flag, program in ours.items():
            show(flag, program.stat().st_size, score(flag), exact)
        pure = llama_cpp.quantize(unquantized, "Q4_0", "--pure")
        files = {"llama.cpp f32": unquantized, **theirs, "llama.cpp Q4_0 --pure": pure}
        scores = [
            llama_cpp.perplexity(path, text, CONTEXT, len(contexts)) for path in files.values()
        ]
        for (name, path), theirs_score in zip(files.items(), scores, strict=True):
            show(name, llama_cpp.weight_bytes(path), theirs_score, scores[0])

    def llama_timer(path: Path, tokens: int, past: int) -> Timer:
        return lambda _, threads, runs: llama_cpp.milliseconds(path, tokens, past, threads, 3)

    for workload, tokens, past, runs in [("prefill128", 128, 0, 5), ("decode256", 1, 256, 40)]:
        timers = {name: timer(path) for name, path in ours.items()}
        timers |= {name: llama_timer(path, tokens, past) for name, path in theirs.items()}
        race(timers, f"smollm2.{workload}", runs, options)


STUDIES: dict[str, Callable[[argparse.Namespace], None]] = {
    "minilm": minilm,
    "resnet18": partial(static, "resnet18"),
    "mobilenet_v2": partial(static, "mobilenet_v2"),
    "smollm2": smollm2,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench quantized", description=__doc__)
    parser.add_argument("names", nargs="*", default=list(STUDIES), help=", ".join(STUDIES))
    parser.add_argument("--threads", nargs="+", default=[1, 2], type=int)
    parser.add_argument("--rounds", default=3, type=int, help="turns of timing; 0 for none")
    parser.add_argument("--text", default=CONSTITUTION, type=Path, help="for the accuracy figures")
    parser.add_argument("--chunks", default=16, type=int, help="contexts of the text to score")
    options = parser.parse_args()
    if unknown := set(options.names) - set(STUDIES):
        parser.error(f"there is no study of {', '.join(sorted(unknown))}")
    if not options.text.exists():
        parser.error(f"{options.text} is missing; install Debian's miscfiles, or give --text")
    OUT.mkdir(parents=True, exist_ok=True)
    onnxruntime.set_default_logger_severity(3)
    logging.disable(logging.WARNING)
    cpu = Path("/proc/cpuinfo").read_text()
    features = sorted(set(re.findall("avx2|avx512f|avx512_vnni", cpu)))
    print(*re.findall(r"model name\s*: (.*)", cpu)[:1], *features)
    for name in options.names:
        STUDIES[name](options)


if __name__ == "__main__":
    main()
