"""Writes SmolLM2 with its cache as state, which only `./dev bench vulkan` needs.

    vulkan_models.py DIR

Writes DIR/chat.pt2, DIR/chat.Q4_0.gguf, and the workloads.
"""

import sys
from pathlib import Path

import llama_cpp
import numpy as np
from runners import HERE

SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"
# The number of tokens, and the position of the first.
CHAT_WORKLOADS = {"prefill128": (128, 0), "decode256": (1, 256)}
CONTEXT = 2048


def write_chat(folder: Path, source: str = SMOLLM2) -> None:
    import torch
    import transformers

    sys.path.append(str(HERE.parent / "build" / "python"))
    from model_mlir.generate import export

    random = np.random.default_rng(0)
    for workload, (tokens, first) in CHAT_WORKLOADS.items():
        inputs = folder / f"chat.{workload}"
        inputs.mkdir(parents=True, exist_ok=True)
        np.save(inputs / "input_ids.npy", random.integers(100, 20000, (1, tokens)))
        np.save(inputs / "cache_position.npy", np.arange(first, first + tokens))
    llama_cpp.write_gguf(source, folder / "chat.gguf")
    llama_cpp.quantize(folder / "chat.gguf", "Q4_0")
    (folder / "chat.gguf").unlink()
    model = transformers.AutoModelForCausalLM.from_pretrained(source, dtype="float32")
    torch.export.save(export(model.eval(), CONTEXT), folder / "chat.pt2")


if __name__ == "__main__":
    write_chat(Path(sys.argv[1]))
