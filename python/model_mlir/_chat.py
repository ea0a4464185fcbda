"""Chats and transcribes with a program from `python -m model_mlir.generate`."""

import json
import os
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt

from . import _runtime
from ._program import TURNS, Path
from ._runtime import Error

Text = str | bytes


def to_bytes(text: Text) -> bytes:
    """Python keeps the bytes of a text that was not UTF-8 as surrogates."""
    if isinstance(text, bytes):
        return text
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode()


@dataclass(frozen=True)
class Step:
    text: str
    token: int | None
    # The share of the prompt or of the sound that has been read.
    progress: float


@dataclass(frozen=True)
class Statistics:
    prompt_tokens: int
    reused_tokens: int
    new_tokens: int
    prefill_seconds: float
    decode_seconds: float


class Answer:
    """Is made as it is read. Iterating gives its pieces, and `text` the whole."""

    def __init__(self, chat: "Chat") -> None:
        self._chat, self._text = chat, ""
        self.tokens: list[int] = []
        # Once it has ended: "end", "max_new_tokens", "context_full", "cancelled" or "error".
        self.stop: str | None = None
        self.statistics = Statistics(*chat._generator.statistics())

    def steps(self) -> Iterator[Step]:
        """Also those that give no text, for their progress."""
        while True:
            with self._chat._turn:
                if self.stop:
                    return
                try:
                    text, token, progress, stop = self._chat._generator.next()
                except Error:
                    self.stop = "error"
                    raise
                self._text += text
                self.tokens += [] if token is None else [token]
                self.stop = stop or None
                self.statistics = Statistics(*self._chat._generator.statistics())
            yield Step(text, token, progress)

    def __iter__(self) -> Iterator[str]:
        return (step.text for step in self.steps() if step.text)

    @property
    def text(self) -> str:
        for _ in self.steps():
            pass
        return self._text

    def __str__(self) -> str:
        return self.text


class Chat:
    """One chat with its cache. It needs neither PyTorch nor Transformers.

    The methods that give an Answer take the options of docs/generation.md as keywords. Beginning
    one, or changing the messages, cancels what is left of the last.
    """

    def __init__(
        self,
        path: Path,
        threads: int = 0,
        *,
        system: Text = "",
        packed_cache: Path | None = None,
        device: int | str | None = None,
    ) -> None:
        if threads < 0:
            raise Error("threads cannot be negative")
        settings = [] if device is None else [("vulkan-device", str(device))]
        self._generator = _runtime.Generator.open(path, threads, packed_cache, settings)
        self._generator.set_system(to_bytes(system))
        self._turn = TURNS.new_lock()
        self._answer: weakref.ref[Answer] | None = None
        self.context = self._generator.context()
        self.has_template = self._generator.tokenizer().has_chat_template()

    def _change(self, change: Callable[..., None], *arguments: Any) -> None:
        with self._turn:
            if answer := self._answer and self._answer():
                answer.stop = answer.stop or "cancelled"
            change(*arguments)

    def _begin(self, begin: Callable[..., None], options: dict[str, Any], *given: Any) -> Answer:
        options = {name: value for name, value in options.items() if value is not None}
        if isinstance(options.get("json_schema"), Mapping):
            options["json_schema"] = json.dumps(options["json_schema"])
        with self._turn:
            self._change(begin, *given, options)
            answer = Answer(self)
            self._answer = weakref.ref(answer)
            return answer

    def ask(self, text: Text, **options: Any) -> Answer:
        """Takes a turn. The chat gains it as the answer is read."""
        return self._begin(self._generator.ask, options, to_bytes(text))

    def complete(self, prompt: Text | Sequence[int], **options: Any) -> Answer:
        """Continues tokens, or a text that may spell special ones, apart from the chat."""
        tokens = self.encode(prompt, raw=True) if isinstance(prompt, Text) else prompt
        return self._begin(self._generator.complete, options, list(map(int, tokens)))

    def transcribe(
        self, audio: Path | bytes | npt.ArrayLike, rate: int = 16000, **options: Any
    ) -> Answer:
        """Takes a WAV file's path or bytes, or samples at `rate`, as [frames] or
        [frames, channels]. Floats go from -1 to 1, and integers over their type's range."""
        if isinstance(audio, str | os.PathLike):
            return self._begin(self._generator.transcribe_file, options, audio)
        if isinstance(audio, bytes):
            return self._begin(self._generator.transcribe_bytes, options, audio, None, 1)
        samples = np.asarray(audio)
        channels = samples.shape[1] if samples.ndim == 2 else 1
        if samples.ndim not in (1, 2) or channels > max(len(samples), 64):
            raise Error(f"samples must be [frames] or [frames, channels], but are {samples.shape}")
        if samples.dtype.kind in "iu":
            samples = samples / 2 ** (8 * samples.itemsize - 1) - (samples.dtype.kind == "u")
        data = samples.astype(np.float32).tobytes()
        return self._begin(self._generator.transcribe_bytes, options, data, max(rate, 0), channels)

    def cancel(self) -> None:
        """Ends the answer. Any thread may call it."""
        self._generator.cancel()

    @property
    def messages(self) -> list[dict[str, str]]:
        """A copy, as Transformers takes them. Assign such a list to restore a chat."""
        with self._turn:
            return json.loads(self._generator.save())

    @messages.setter
    def messages(self, messages: Sequence[Mapping[str, str]]) -> None:
        text = json.dumps(list(map(dict, messages)), ensure_ascii=False)
        self._change(self._generator.restore, to_bytes(text))

    def rewind(self, turns: int = 1) -> None:
        """Takes back the user's last messages, with the answers to them."""
        if turns < 0:
            raise Error("turns cannot be negative")
        self._change(self._generator.rewind, turns)

    def encode(self, text: Text | Sequence[Mapping[str, str]], *, raw: bool = False) -> list[int]:
        """Messages go through the chat template. Only `raw` text can spell special tokens."""
        tokenizer = self._generator.tokenizer()
        if isinstance(text, Text):
            return tokenizer.encode(to_bytes(text), raw)
        return tokenizer.encode_chat([(to_bytes(m["role"]), to_bytes(m["content"])) for m in text])

    def decode(self, tokens: Sequence[int]) -> str:
        """Leaves the special tokens out."""
        return self._generator.tokenizer().decode(list(map(int, tokens)))
