"""Whisper, against Transformers, on synthetic speech."""

import re
import struct
import subprocess

import numpy as np
import pytest
import transformers
from generation_harness import once, speak
from harness import BUILD, ToolError, tool
from model_mlir import Chat, Error, generate
from scipy.io import wavfile
from scipy.signal import resample_poly

WHISPER = "openai/whisper-tiny"
SHORT = "Good morning, how are you today?"
LONG = """The old lighthouse stands on a rock at the end of the island. Every evening the keeper
climbs the stairs and lights the lamp. Ships that pass in the night can see it from twenty miles
away. In the winter the storms are so strong that no boat can land for weeks. Then the keeper
reads books, and writes long letters to his sister in the city. When the spring comes, the birds
return and build their nests on the roof. He counts them every morning before breakfast."""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return once(tmp_path_factory, "whisper.mprog", lambda path: generate.write(WHISPER, path))


def at_16k(text, voice="en-us"):
    rate, samples = speak(text, voice)
    return resample_poly(samples, 16000, rate)


def words(text):
    return re.findall(r"\w+", text.lower())


def wav(data, tag=1, width=2, channels=1, rate=16000):
    block = width * channels
    form = struct.pack("<IHHIIHH", 16, tag, channels, rate, rate * block, block, 8 * width)
    body = b"WAVEfmt " + form + b"data" + struct.pack("<I", len(data)) + data
    return b"RIFF" + struct.pack("<I", len(body)) + body


def test_transcripts_are_those_of_transformers(program, tmp_path):
    model = transformers.AutoModelForSpeechSeq2Seq.from_pretrained(WHISPER, dtype="float32")
    processor = transformers.AutoProcessor.from_pretrained(WHISPER)

    def expected(samples, **options):
        is_long = len(samples) > 30 * 16000
        whole = (
            {"truncation": False, "padding": "longest", "return_attention_mask": True}
            if is_long
            else {}
        )
        inputs = processor(samples, sampling_rate=16000, return_tensors="pt", **whole)
        tokens = model.generate(**inputs, return_timestamps=is_long, **options)
        return processor.decode(tokens[0], skip_special_tokens=True).lstrip()

    chat = Chat(program, 1)
    english, german = at_16k(SHORT), at_16k("Guten Morgen, das ist mein Haus.", "de")
    assert chat.transcribe(english).text == expected(english)
    options = {"language": "de", "task": "translate"}
    assert chat.transcribe(german, **options).text == expected(german, **options)

    long = at_16k(" ".join(LONG.split()))
    assert len(long) > 32 * 16000
    wavfile.write(tmp_path / "long.wav", 16000, long)
    command = [
        BUILD / "bin/model-generate",
        program,
        "--threads=1",
        "--audio",
        tmp_path / "long.wav",
    ]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert (
        done.stdout == expected(long) + "\n"
        and "lighthouse" in done.stdout
        and "breakfast" in done.stdout
    )
    assert len(done.stderr.splitlines()) > 1 and "100%" in done.stderr


def test_other_rates_and_channels(program):
    rate, samples = speak(SHORT)
    sides = (np.stack([np.zeros_like(samples), samples], 1) * 32767).astype("<i2")
    chat = Chat(program, 1)
    assert words(chat.transcribe(sides, rate).text) == words(SHORT)
    command = [BUILD / "bin/model-generate", program, "--threads=1", "--audio=-"]
    piped = wav(np.repeat(sides, 2, 0).tobytes(), channels=2, rate=2 * rate)
    assert words(subprocess.check_output(command, input=piped).decode()) == words(SHORT)
    assert chat.transcribe(wav(b"")).text == ""


def test_bad_sound(program, tmp_path):
    chat = Chat(program, 1)
    for file, message in [
        (b"ID3\4" + bytes(99), "not a WAV file"),
        (b"", "not a WAV file"),
        (wav(bytes(99))[:30], "damaged|not supported|rate"),
        (wav(bytes(100))[:-10], "cut short: 90 of its 100 bytes"),
        (wav(bytes(8), tag=85), "compressed, in format 85"),
        (wav(bytes(8), channels=0), "no channels"),
        (wav(bytes(8), rate=0), "the rate must be"),
        (wav(np.float32([0, np.nan]).tobytes(), 3, 4), "sample 1 of the sound is not finite"),
    ]:
        with pytest.raises(Error, match=message):
            str(chat.transcribe(file))
    with pytest.raises(Error, match="knows no language 'xx'"):
        chat.transcribe(wav(bytes(8)), language="xx")
    with pytest.raises(ToolError, match="transcribes sound, and takes no text"):
        tool("model-generate", program, "Hello")
    with pytest.raises(ToolError, match="absent.wav: "):
        tool("model-generate", program, "--audio", tmp_path / "absent.wav")
