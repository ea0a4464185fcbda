"""model_mlir.generate's own Generator, command and export."""

import os
import re
import subprocess
import sys

import model_mlir
import pytest
import torch
import transformers
from harness import BUILD, ToolError, tool
from model_mlir import generate
from torch_harness import count


def test_greedy_tokens_are_those_of_transformers(tmp_path, monkeypatch):
    name = "distilbert/distilgpt2"
    monkeypatch.setenv("MODEL_MLIR_CACHE", str(tmp_path))
    generator = generate.Generator(name, context=256, threads=1)
    prompt = generator.encode("Tell me a long story about a lighthouse keeper.")
    model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype="float32")
    torch.set_num_threads(1)
    expected = model.generate(torch.tensor([prompt]), max_new_tokens=64, do_sample=False)
    expected = expected[0, len(prompt) :].tolist()
    assert len(expected) == 64
    assert list(generator.stream(prompt, 64)) == expected
    assert list(generator.stream(prompt, 8)) == expected[:8]
    with pytest.raises(model_mlir.Error, match="the prompt has 257 tokens"):
        next(generator.stream([1] * 257))
    done = subprocess.run(
        [sys.executable, "-m", "model_mlir.generate", name, generator.tokenizer.decode(prompt)]
        + ["--context=256", "--max-new-tokens=8"],
        capture_output=True,
        text=True,
        env=os.environ | {"PYTHONPATH": str(BUILD / "python")},
    )
    assert done.stdout == generator.tokenizer.decode(expected[:8]) + "\n"
    assert re.search(r"prefill: .* tokens/s; decode: 8 tokens, .* tokens/s", done.stderr)
    assert "Compiling" not in done.stderr


@pytest.mark.parametrize("family", ["llama", "gpt2", "qwen3"])
def test_a_step_copies_no_cache_and_allocates_nothing(family, tmp_path):
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "vocab_size": 99}
    sizes["max_position_embeddings"] = 4096
    if family != "gpt2":
        sizes |= {"num_key_value_heads": 2, "intermediate_size": 48, "head_dim": 8}
    config = transformers.AutoConfig.for_model(family, **sizes)
    model = transformers.AutoModelForCausalLM.from_config(config).eval()
    program = model_mlir.compile(generate.export(model, 3000))
    assert count(program, "cached_attention") == 2 and count(program, "update") == 4
    assert not re.search(r"model\.(read|put|write) .*x3000x8xf32>", program.ir)
    assert program.loaded.method().outputs[0].shape == (1, 1, 99)
    program.save(tmp_path / "m.mprog")
    first, *later = tool("count-allocations", tmp_path / "m.mprog", 3000).splitlines()
    assert first.split()[0] != "0" and set(later) == {f"0 {first.split()[1]}"}
    with pytest.raises(ToolError, match="3000"):
        tool("count-allocations", tmp_path / "m.mprog", 3001)
