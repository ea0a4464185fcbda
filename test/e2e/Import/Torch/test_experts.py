"""Mixtures of experts, against PyTorch."""

import model_mlir
import numpy as np
import pytest
import torch
import transformers
from harness import Graph, Program, assert_close
from harness import check as check_onnx
from pte_harness import Pte
from torch_harness import Function, check, eager, export

TOKENS = [{1: torch.export.Dim("tokens", max=512)}]
SIZES = {
    "vocab_size": 64,
    "hidden_size": 64,
    "intermediate_size": 96,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "num_key_value_heads": 2,
    "initializer_range": 0.1,
}
CONFIGS = {
    "mixtral": lambda: transformers.MixtralConfig(**SIZES, num_local_experts=8),
    "qwen3": lambda: transformers.Qwen3MoeConfig(
        **SIZES, num_experts=40, num_experts_per_tok=3, moe_intermediate_size=64
    ),
}


@pytest.mark.parametrize(
    ("name", "implementation"), [("mixtral", "grouped_mm"), ("qwen3", "batched_mm")]
)
def test_language_models(name, implementation, tmp_path):
    torch.manual_seed(0)
    config = CONFIGS[name]()
    model = transformers.AutoModelForCausalLM.from_config(
        config, experts_implementation=implementation
    )
    module = Function(lambda m, ids: m.model(ids, use_cache=False).logits, model=model)
    ids = torch.randint(64, (1, 512))
    archive = tmp_path / "model.pt2"
    torch.export.save(export(module, ids[:, :9].clone(), dynamic=TOKENS), archive)
    # Gathering a matrix for each token and choice would take 50 MB.
    program = model_mlir.load(Program(archive, tmp_path).path, memory_limit=8 << 20)
    pte = Pte(archive, tmp_path)
    for length in (1, 512, 7):
        expected = eager(module, ids[:, :length])
        assert_close(program.run([ids[:, :length]]), expected)
        assert_close(pte.run([ids[:, :length].numpy()]), expected)

    quantized = Program(archive, tmp_path, "--quantize=int4")
    assert quantized.count("linear") == quantized.count("matmul") == 0
    assert quantized.count("quantized_linear") > 2 * config.num_local_experts
    (ours,), (theirs,) = model_mlir.load(quantized.path).run([ids]), eager(module, ids)
    # Some tokens choose other experts now, so the typical one is compared.
    errors = np.linalg.norm(ours - theirs, axis=-1) / np.linalg.norm(theirs, axis=-1)
    assert np.median(errors) < 0.35


@pytest.mark.parametrize("is_constant", [True, False])
def test_grouped_mm(is_constant):
    x, weights = torch.randn(9, 16).bfloat16(), torch.randn(4, 16, 32).bfloat16()
    ends = torch.tensor([2, 2, 8, 9], dtype=torch.int32)
    module = Function(
        lambda m, x, w, ends: torch._grouped_mm(x, m.w if is_constant else w, ends), w=weights
    )
    check(module, x, weights, ends, tolerance=0.01)


def test_gathered_matrices_in_onnx(tmp_path):
    g = Graph()
    chosen = g.Gather(g.weight(5, 16, 32), g.input("ids", ["n", 2], np.int64))
    model = g.model(g.MatMul(g.input("x", ["n", 1, 1, 16]), chosen))
    feed = {**g.feed(n=3), "ids": np.array([[4, 0], [-1, 2], [0, 0]])}
    program = check_onnx(model, tmp_path, feed, g.feed(n=1))["none"]
    assert program.count("linear") == 5
    with pytest.raises(model_mlir.Error, match="5"):
        model_mlir.load(program.path).run({**feed, "ids": feed["ids"] + 1})
