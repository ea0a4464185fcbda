"""Measures llama.cpp on the same language model, from install_llama_cpp.sh or from the PATH."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

from runners import CACHE, HERE, execute

RENAMES = {
    "model.embed_tokens": "token_embd",
    "model.norm": "output_norm",
    "model.layers": "blk",
    "input_layernorm": "attn_norm",
    "post_attention_layernorm": "ffn_norm",
    "self_attn.o_proj": "attn_output",
    **{f"self_attn.{part}_proj": f"attn_{part}" for part in "qkv"},
    **{f"mlp.{part}_proj": f"ffn_{part}" for part in ("gate", "up", "down")},
}


def tool(name: str) -> str:
    is_capped = "avx2_only" in os.getenv("LD_PRELOAD", "")
    prefix = CACHE / ("llama.cpp-avx2" if is_capped else "llama.cpp")
    found = shutil.which(name, path=prefix / "bin") or shutil.which(name)
    if not found:
        sys.exit(f"{name} is missing: run {HERE}/install_llama_cpp.sh {prefix}")
    return found


def write_gguf(name: str, path: Path) -> None:
    """Writes a Llama model with a tied embedding and SmolLM's tokenizer, in f32."""
    import gguf
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file

    config = json.loads(Path(hf_hub_download(name, "config.json")).read_text())
    tokenizer = json.loads(Path(hf_hub_download(name, "tokenizer.json")).read_text())
    width = config["hidden_size"] // config["num_attention_heads"]
    writer = gguf.GGUFWriter(path.with_suffix(".partial"), "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_dimension_count(width)
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    vocabulary = tokenizer["model"]["vocab"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(sorted(vocabulary, key=vocabulary.get))
    merges = tokenizer["model"]["merges"]
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    for key, tensor in load_file(hf_hub_download(name, "model.safetensors")).items():
        array = tensor.float().numpy()
        if "q_proj" in key or "k_proj" in key:
            # llama.cpp rotates neighbouring features, and the checkpoint one from each half.
            array = array.reshape(-1, 2, width // 2, array.shape[1]).swapaxes(1, 2)
            array = array.reshape(tensor.shape)
        for theirs, ours in RENAMES.items():
            key = key.replace(theirs, ours)
        writer.add_tensor(key, array)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    path.with_suffix(".partial").rename(path)


def quantize(source: Path, kind: str) -> Path:
    path = source.with_suffix(f".{kind}.gguf")
    if not path.exists():
        execute(tool("llama-quantize"), source, path.with_suffix(".partial"), kind)
        path.with_suffix(".partial").rename(path)
    return path


def divergences(
    exact: Path, others: list[Path], text: Path, context: int, chunks: int
) -> list[float]:
    """The mean KL divergence of each from the first, over the second half of each context."""
    logits = exact.with_suffix(".logits")
    score = [tool("llama-perplexity"), "-c", context, "-b", context, "-t", 1, "--device", "none"]
    score += ["--kl-divergence-base", logits]
    execute(*score, "-m", exact, "-f", text, "--chunks", chunks)
    outputs = [execute(*score, "-m", path, "--kl-divergence").output for path in others]
    logits.unlink()
    return [float(re.findall(r"Mean +KLD: +([\d.]+)", output)[0]) for output in outputs]


def complete(
    path: Path, prompt: str, steps: int, context: int, threads: int, flash: bool
) -> list[float]:
    """Milliseconds for the prompt and for a step, peak MB, and the whole time less the steps."""
    flags = ["-p", prompt, "-n", steps + 1, "-c", context, "-t", threads, "-fa", int(flash)]
    flags += ["--temp", 0, "--ignore-eos", "-no-cnv", "--no-warmup", "--device", "none"]
    done = execute(tool("llama-completion"), "-m", path, *flags, "--fit", "off")
    prefill, decode = map(float, re.findall(r"eval time = +([\d.]+) ms", done.errors))
    return [prefill, decode / steps, done.peak_mb, done.seconds * 1e3 - decode]


def milliseconds(
    path: Path, tokens: int, past: int, threads: int, runs: int, device: str = "none"
) -> float:
    """The median for a prompt or for one step, with or without flash attention as is quicker."""
    steps = 8 if device == "none" else 32
    work = (
        ["-p", tokens, "-n", 0] if tokens > 1 else ["-p", 0, "-n", steps, "-d", past - steps // 2]
    )
    flags = ["-t", threads, "-r", runs, "-fa", "0,1", "--device", device, "-o", "json"]
    rows = json.loads(execute(tool("llama-bench"), "-m", path, *work, *flags).output)
    best = min(sorted(row["samples_ns"])[runs // 2] for row in rows)
    return float(best) / 1e6 / (1 if tokens > 1 else steps)
