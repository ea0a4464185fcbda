"""Real models. Their files are written once, into the user's cache folder."""

import fcntl
import os
import re
import shutil
import tempfile
from pathlib import Path

import models
import more_models
import numpy as np
import pytest
import torch
import transformers
from harness import Program, assert_close, check, oracle, tool
from runners import MODELS, tolerance_of


def written(name):
    """The model's path, and the inputs of its workloads."""
    MODELS.mkdir(parents=True, exist_ok=True)
    with (MODELS / f"{name}-lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (MODELS / f"{name}.onnx").exists():
            with tempfile.TemporaryDirectory(dir=MODELS.parent) as draft:
                models.write(
                    models.build((models.MODELS | more_models.MODELS)[name]), name, Path(draft)
                )
                for folder in filter(Path.is_dir, Path(draft).iterdir()):
                    shutil.copytree(folder, MODELS / folder.name, dirs_exist_ok=True)
                os.replace(f"{draft}/{name}.onnx", MODELS / f"{name}.onnx")
    folders = filter(Path.is_dir, MODELS.glob(f"{name}.*"))
    return MODELS / f"{name}.onnx", [{p.stem: np.load(p) for p in f.glob("*.npy")} for f in folders]


def assert_all_delegated(program):
    for operator in ("conv", "linear"):
        assert program.count(operator) == program.count(operator, delegated_only=True)


@pytest.mark.parametrize("name", ["resnet18", "mobilenet_v2", "resnet50", "efficientnet"])
def test_an_image_model_is_one_region(name, tmp_path):
    path, feeds = written(name)
    program = check(path, tmp_path, *feeds)["xnnpack"]
    assert len(program.report["regions"]) == 1 and not program.report["not_delegated"]
    assert program.count("permute") == 1


def step_by_step(path, folder, *passes):
    """The program that the three tools give, and the IR without its weights."""
    steps = [folder / name for name in ("imported.mlirbc", "final.mlirbc", "model.mprog")]
    tool("model-translate", "--import-onnx", "--emit-bytecode", path, "-o", steps[0])
    tool("model-opt", *passes, "--emit-bytecode", steps[0], "-o", steps[1])
    tool("model-translate", "--emit-program", steps[1], "-o", steps[2])
    ir = tool("model-opt", "--mlir-elide-resource-strings-if-larger=16", steps[1])
    return Program.existing(steps[2], folder), ir


def regions_and_rest(ir):
    region = re.compile(r"model\.delegate .*?model\.yield", re.S)
    return region.findall(ir), region.sub("", ir)


@pytest.mark.parametrize("name", ["resnet18", "mobilenet_v2", "minilm", "smollm2"])
def test_the_headline_command(name, tmp_path):
    path, feeds = written(name)
    program, ir = step_by_step(
        path, tmp_path, "--fold-shapes", "--partition-xnnpack=dynamic-linear"
    )
    regions, rest = regions_and_rest(ir)
    assert not re.search(r"model\.(conv|linear|matmul|layer_norm|rms_norm|sqrt|erf)\b", rest)
    assert len(regions) == 1 or name in ("minilm", "smollm2")
    weights = re.findall(r"model\.linear %[\w#]+, (%\w+)", ir)
    assert weights and all(weight.startswith("%arg") for weight in weights)
    for inputs in feeds:
        assert_close(program.run(inputs), oracle(path, inputs))


@pytest.mark.parametrize("backend", ["native", "vulkan", "xnnpack=dynamic-linear"])
@pytest.mark.parametrize("name", ["mobilenet_v2", "minilm"])
def test_a_partition_pass_alone(name, backend, tmp_path):
    path, feeds = written(name)
    # Vulkan has to undo this.
    before = ["--channels-last"] * (backend == "vulkan")
    program, ir = step_by_step(path, tmp_path, *before, f"--partition-{backend}")
    regions, rest = regions_and_rest(ir)
    assert regions and not re.search(r"model\.(conv|linear|matmul|attention)\b", rest)
    assert_close(program.run(feeds[0]), oracle(path, feeds[0]))


def padded_sentences():
    """A batch for minilm, whose sentences have three lengths."""
    ids = np.random.default_rng(0).integers(1000, 9000, (3, 7))
    return {
        "input_ids": ids,
        "attention_mask": np.tri(3, 7, 4, np.int64),
        "token_type_ids": ids % 2,
    }


def test_minilm(tmp_path):
    path, feeds = written("minilm")
    padded = padded_sentences()
    for backends, program in check(path, tmp_path, *feeds, padded).items():
        assert program.report["operators"]["final"] <= 100
        assert program.report["operators"]["shape"] == program.count("compute_shape") <= 10
        assert program.count("attention") == 6
        if backends != "none":
            assert_all_delegated(program)


def test_smollm2(tmp_path):
    path, feeds = written("smollm2")
    for program in check(path, tmp_path, *feeds, backends=["native,xnnpack", "xnnpack"]).values():
        assert program.report["operators"]["final"] <= 550
        assert program.report["operators"]["shape"] == program.count("compute_shape") <= 10
        assert program.path.stat().st_size <= 1.02 * 538e6
        assert_all_delegated(program)
        program.path.unlink()


@pytest.mark.parametrize("name", ["lstm", "convnext", "piper", "whisper", "detr"])
def test_model(name, tmp_path):
    path, feeds = written(name)
    assert_all_delegated(check(path, tmp_path, *feeds, tolerance=tolerance_of(name))["xnnpack"])


def small_transformer(name):
    """A module with random weights, its inputs, and the axes that are dynamic."""
    t = transformers
    sizes = {
        "num_hidden_layers": 2,
        "num_attention_heads": 4,
        "hidden_size": 32,
        "intermediate_size": 48,
    }
    ids, mask = torch.randint(0, 99, (2, 7)), torch.tril(torch.ones(2, 7, dtype=torch.int64), 5)
    text = {"input_ids": ids, "attention_mask": mask}
    module, inputs = {
        "bert": lambda: (t.BertModel(t.BertConfig(vocab_size=99, **sizes)), text),
        "gpt2": lambda: (
            t.GPT2Model(
                t.GPT2Config(vocab_size=99, n_layer=2, n_head=4, n_embd=32, use_cache=False)
            ),
            text,
        ),
        "llama": lambda: (
            t.LlamaModel(
                t.LlamaConfig(vocab_size=99, num_key_value_heads=2, use_cache=False, **sizes)
            ),
            text,
        ),
        "t5": lambda: (
            t.T5Model(
                t.T5Config(
                    vocab_size=99,
                    d_model=32,
                    d_kv=8,
                    d_ff=48,
                    num_layers=2,
                    num_heads=4,
                    use_cache=False,
                )
            ),
            text | {"decoder_input_ids": ids.clone()},
        ),
        "vit": lambda: (
            t.ViTModel(t.ViTConfig(image_size=32, patch_size=8, **sizes)),
            {"pixel_values": torch.randn(2, 3, 32, 32)},
        ),
        "whisper": lambda: (
            t.WhisperModel(
                t.WhisperConfig(
                    d_model=32,
                    encoder_layers=2,
                    decoder_layers=1,
                    encoder_attention_heads=4,
                    decoder_attention_heads=4,
                    max_source_positions=20,
                )
            ).encoder,
            {"input_features": torch.randn(2, 80, 40)},
        ),
    }[name]()
    dynamic = {
        k: {0: "batch", 1: "tokens"} if v.dim() == 2 else {0: "batch"} for k, v in inputs.items()
    }
    return more_models.Call(module, list(inputs), ["last_hidden_state"]).eval(), inputs, dynamic


@pytest.mark.parametrize("exporter", ["tracing", "default", "opset 23"])
@pytest.mark.parametrize("name", ["bert", "gpt2", "llama", "t5", "vit", "whisper"])
def test_exported_transformer(name, exporter, tmp_path):
    torch.manual_seed(0)
    module, inputs, dynamic = small_transformer(name)
    if (name, exporter) == ("llama", "opset 23"):
        # Its rotary tables have a batch of 1, which ONNX Runtime does not broadcast.
        inputs = {key: value[:1] for key, value in inputs.items()}
        dynamic = {key: {1: "tokens"} for key in inputs}
    shapes = {"dynamic_shapes": (tuple(dynamic.values()),)}
    options = {
        "tracing": {"dynamo": False, "opset_version": 17, "dynamic_axes": dynamic},
        "default": shapes,
        "opset 23": shapes | {"opset_version": 23},
    }[exporter]
    path = tmp_path / "model.onnx"
    with torch.no_grad():
        torch.onnx.export(module, tuple(inputs.values()), path, input_names=list(inputs), **options)
    feed = {key: value.numpy() for key, value in inputs.items()}
    other = {key: value[:1, :4] if value.ndim == 2 else value[:1] for key, value in feed.items()}
    program = check(path, tmp_path, feed, other)["xnnpack"]
    assert program.count("attention") == (6 if name == "t5" else 2)
    assert program.count("softmax") == program.count("reduce_mean") == program.count("erf") == 0
    assert program.report["operators"]["shape"] == program.count("compute_shape")
    assert_all_delegated(program)
