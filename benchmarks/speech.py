"""Times model-generate and whisper.cpp on the same sound: ./dev bench speech [tiny|base]...

Each figure is the least wall time of a whole command, from loading the model to the transcript.
Both decode greedily, are told the language, and read no window's text into the next. The last
column says whether our transcript is that of Transformers.

conda-forge's whisper.cpp uses nothing past SSE3. So it is given the ggml of install_llama_cpp.sh,
whose kernels are built for this machine.
"""

import re
import struct
import subprocess
import sys
from pathlib import Path
from typing import Any

from runners import BIN, CACHE, HERE, MODELS, execute, python

FOLDER = MODELS / "speech"
ROUNDS = 3
LLAMA_CPP = CACHE / "llama.cpp"
GGML = [LLAMA_CPP / f"lib/libggml{part}.so.0" for part in ("", "-base", "-cpu")]
SENTENCES = [
    "The old lighthouse stands on a rock at the end of the island.",
    "Every evening the keeper climbs the stairs and lights the lamp.",
    "Ships that pass in the night can see it from twenty miles away.",
    "In the winter the storms are so strong that no boat can land for weeks.",
    "Then the keeper reads books, and writes long letters to his sister in the city.",
    "When the spring comes, the birds return and build their nests on the roof.",
    "He counts them every morning before breakfast, and writes the number in a red book.",
    "Last year there were more than ever before, and he could hardly sleep for the noise.",
]
SOUNDS = {"short": 2, "long": len(SENTENCES)}
# From the names of Transformers to those of whisper.cpp, in this order.
RENAMES = [
    (r"^model\.", ""),
    (r"coder\.layers\.", "coder.blocks."),
    (r"embed_positions\.weight", "positional_embedding"),
    ("embed_tokens", "token_embedding"),
    (r"encoder\.layer_norm", "encoder.ln_post"),
    (r"decoder\.layer_norm", "decoder.ln"),
    ("final_layer_norm", "mlp_ln"),
    ("_layer_norm", "_ln"),
    ("self_attn", "attn"),
    ("encoder_attn", "cross_attn"),
    *[("q_proj", "query"), ("k_proj", "key"), ("v_proj", "value"), ("out_proj", "out")],
    *[("fc1", "mlp.0"), ("fc2", "mlp.2")],
]


def write_ggml(model: Any, processor: Any, path: Path) -> None:
    """With matrices in f16, as whisper.cpp's own files have them."""
    from transformers.convert_slow_tokenizer import bytes_to_unicode

    def numbers(*values: int) -> bytes:
        return struct.pack(f"<{len(values)}i", *values)

    c, filters = model.config, processor.feature_extractor.mel_filters.T.astype("<f4")
    parts = [
        numbers(0x67676D6C, c.vocab_size),
        numbers(c.max_source_positions, c.d_model, c.encoder_attention_heads, c.encoder_layers),
        numbers(c.max_target_positions, c.d_model, c.decoder_attention_heads, c.decoder_layers),
        numbers(c.num_mel_bins, 1, *filters.shape) + filters.tobytes() + numbers(c.eos_token_id),
    ]
    byte_of = {letter: byte for byte, letter in bytes_to_unicode().items()}
    for token in processor.tokenizer.convert_ids_to_tokens(list(range(c.eos_token_id))):
        parts.append(numbers(len(token)) + bytes(map(byte_of.__getitem__, token)))
    for name, tensor in model.model.state_dict().items():
        for old, new in RENAMES:
            name = re.sub(old, new, name)
        is_half = tensor.ndim > 1 and "positional" not in name
        array = tensor.numpy().astype("<f2" if is_half else "<f4")
        array = array[:, None] if re.search(r"conv\d\.bias", name) else array
        parts += [numbers(array.ndim, len(name), is_half, *array.shape[::-1]), name.encode()]
        parts.append(array.tobytes())
    path.write_bytes(b"".join(parts))


def prepare(size: str) -> None:
    import io

    import transformers
    from model_mlir import generate
    from scipy.io import wavfile
    from scipy.signal import resample_poly

    name = f"openai/whisper-{size}"
    generate.write(name, FOLDER / f"{size}.mprog")
    model = transformers.AutoModelForSpeechSeq2Seq.from_pretrained(name, dtype="float32")
    processor = transformers.AutoProcessor.from_pretrained(name)
    write_ggml(model, processor, FOLDER / f"{size}.ggml")
    for sound, count in SOUNDS.items():
        command = ["espeak-ng", "--stdout", "-s140", "-ven-us", " ".join(SENTENCES[:count])]
        rate, samples = wavfile.read(io.BytesIO(subprocess.check_output(command)))
        samples = resample_poly(0.9 * samples, 16000, rate).astype("<i2")
        wavfile.write(FOLDER / f"{sound}.wav", 16000, samples)
        is_long = len(samples) > 30 * 16000
        whole = {"truncation": False, "padding": "longest"} if is_long else {}
        inputs = processor(samples / 32768, sampling_rate=16000, return_tensors="pt", **whole)
        tokens = model.generate(**inputs, language="en", return_timestamps=is_long)
        text = processor.decode(tokens[0], skip_special_tokens=True)
        (FOLDER / f"{size}.{sound}.txt").write_text(text.strip())


def measure(size: str, sound: str, threads: int) -> None:
    wav = FOLDER / f"{sound}.wav"
    ours = [BIN / "model-generate", FOLDER / f"{size}.mprog", "--audio", wav, "--language=en"]
    theirs = ["whisper-cli", "-m", FOLDER / f"{size}.ggml", "-f", wav, "-l", "en", "-np", "-nf"]
    theirs += ["-bs", "1", "-bo", "1", "-mc", "0", *(["-nt"] if sound == "short" else [])]
    preload = ["env", f"LD_PRELOAD={':'.join(map(str, GGML))}"]
    commands = [[*ours, "--threads", threads], [*preload, *theirs, "-t", threads]]
    rounds = [[execute(*command) for command in commands] for _ in range(ROUNDS)]
    a, b = (min(runs, key=lambda run: run.seconds) for runs in zip(*rounds, strict=True))
    if "lighthouse" not in b.output.lower().replace(" ", ""):
        sys.exit(f"whisper.cpp did not understand its model, and wrote: {b.output}")
    same = a.output.strip() == (FOLDER / f"{size}.{sound}.txt").read_text()
    print(
        f"| {size} | {wav.stat().st_size / 32000:.0f} s | {threads} | {a.seconds:.2f} "
        f"| {b.seconds:.2f} | {b.seconds / a.seconds:.2f} | {a.peak_mb:.0f}, {b.peak_mb:.0f} "
        f"| {'yes' if same else 'NO'} |",
        flush=True,
    )


def main() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    if sys.argv[1:2] == ["--prepare"]:
        return prepare(sys.argv[2])
    if not all(library.exists() for library in GGML):
        execute(HERE / "install_llama_cpp.sh", LLAMA_CPP)
    sizes = sys.argv[1:] or ["tiny", "base"]
    for size in sizes:
        python("speech.py", "--prepare", size)
    print("| Model | Sound | Threads | Ours, s | whisper.cpp, s | Ratio | Peak MB | Same text |")
    print("|---" * 8 + "|")
    for size in sizes:
        for sound in SOUNDS:
            for threads in (1, 2):
                measure(size, sound, threads)


if __name__ == "__main__":
    main()
