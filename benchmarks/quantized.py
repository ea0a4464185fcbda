"""Measures quantized models beside ONNX Runtime and llama.cpp: size, accuracy and speed."""

import argparse
import gzip
import logging
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt
import onnx
import onnxruntime
from onnxruntime import quantization
from runners import BIN, HERE, MODELS, execute, model_mlir, only_avx2, python, python_peer

Array: TypeAlias = npt.NDArray[Any]
Inputs = dict[str, Array]
# Takes a workload's folder, the threads and the number of runs, and gives milliseconds.
Timer = Callable[[Path, int, int], float]

OUT = MODELS / "quantized"
CONSTITUTION = Path("/usr/share/state/us-constitution.gz")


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
        with only_avx2(options.avx2):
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


def kokoro(options: argparse.Namespace) -> None:
    from huggingface_hub import hf_hub_download

    model, workload = OUT / "kokoro.onnx", OUT / "kokoro.p24"
    published = hf_hub_download("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model_quantized.onnx")
    shutil.copyfile(published, model)
    workload.mkdir(exist_ok=True)
    random = np.random.default_rng(0)
    np.save(workload / "input_ids.npy", np.pad(random.integers(43, 69, 24), 1)[None])
    np.save(workload / "style.npy", random.normal(0, 0.1, (1, 256)).astype(np.float32))
    np.save(workload / "speed.npy", np.ones(1, np.float32))
    timers = {"ours": timer(compiled(model, "kokoro")), "ONNX Runtime": timer(model)}
    race(timers, f"quantized/{workload.name}", 2, options)


def chat(name: str, modes: list[str], options: argparse.Namespace) -> None:
    flags = ["--rounds", str(options.rounds), "--threads", *map(str, options.threads)]
    flags += ["--avx2"] * options.avx2 + ["--modes", *modes]
    subprocess.run([sys.executable, HERE / "language_models.py", name, *flags], check=True)


STUDIES: dict[str, Callable[[argparse.Namespace], None]] = {
    "minilm": minilm,
    "resnet18": partial(static, "resnet18"),
    "mobilenet_v2": partial(static, "mobilenet_v2"),
    "kokoro": kokoro,
    "smollm2": partial(chat, "HuggingFaceTB/SmolLM2-135M-Instruct", ["int4", "int8"]),
    "smollm2_360m": partial(chat, "HuggingFaceTB/SmolLM2-360M-Instruct", ["int4", "int4:5.4"]),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench quantized", description=__doc__)
    parser.add_argument("names", nargs="*", default=list(STUDIES), help=", ".join(STUDIES))
    parser.add_argument("--threads", nargs="+", default=[1, 2], type=int)
    parser.add_argument("--rounds", default=3, type=int, help="turns of timing; 0 for none")
    parser.add_argument("--text", default=CONSTITUTION, type=Path, help="for minilm's accuracy")
    parser.add_argument("--avx2", action="store_true", help="hides later instructions from all")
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
    if options.avx2:
        print("Timed with AVX2 alone")
    for name in options.names:
        STUDIES[name](options)


if __name__ == "__main__":
    main()
