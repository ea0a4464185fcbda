"""Exports Transformers' models as the methods that generation runs. Their cache is state."""

import contextlib
import copy
import inspect
import io
import logging
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import torch
import transformers
from torch.export.graph_signature import InputKind
from transformers import cache_utils
from transformers.modeling_outputs import BaseModelOutput

from ._runtime import Error
from ._torch import first_line

# The layers of the method "features", which must stay in floats.
FEATURE_LAYERS = ["fourier_basis", "mel_filters"]


class State(torch.nn.Module):
    """The tensors of a static cache, as buffers that start as zeros."""

    def __init__(self, filled: Any) -> None:
        super().__init__()
        self.cache, self.places = filled, []
        for number, layer in enumerate(filled.layers):
            tensors = {(name, None): getattr(layer, name, None) for name in ("keys", "values")}
            for name in ("conv_states", "recurrent_states"):
                tensors |= {(name, key): held for key, held in getattr(layer, name, {}).items()}
            for (name, key), held in tensors.items():
                if held is not None:
                    buffer = f"{name}_{number}" + (f"_{key}" if key else "")
                    self.register_buffer(buffer, held.zero_(), persistent=False)
                    self.places.append((buffer, number, name, key))

    def holds(self, name: str) -> bool:
        return any(place[2] == name for place in self.places)

    def at(self, position: torch.Tensor) -> Any:
        """A cache of these buffers that holds `position` tokens."""
        cache = copy.copy(self.cache)
        cache.layers = list(map(copy.copy, cache.layers))
        for layer in cache.layers:
            for name in ("cumulative_length", "cumulative_length_linear"):
                if hasattr(layer, name):
                    setattr(layer, name, position.clone())
        for buffer, number, name, key in self.places:
            layer, held = cache.layers[number], getattr(self, buffer)
            setattr(layer, name, held if key is None else {**getattr(layer, name), key: held})
        return cache


def static_cache(config: Any, context: int) -> Any:
    """A sliding window's layer keeps the whole context too, and the model's mask slides over it."""
    cache = cache_utils.StaticCache(config, max_cache_len=context)
    for number, layer in enumerate(cache.layers):
        if type(layer) is cache_utils.StaticSlidingWindowLayer:
            cache.layers[number] = cache_utils.StaticLayer(context)
        elif type(layer) is cache_utils.LinearAttentionAndStaticSlidingWindowAttentionLayer:
            cache.layers[number] = cache_utils.LinearAttentionAndStaticFullAttentionLayer(
                max_cache_len=context, number_of_states=layer.number_of_states
            )
    return cache


class Decoder(torch.nn.Module):
    def __init__(self, model: Any, context: int) -> None:
        super().__init__()
        self.model, self.context = model, context
        self.one_token = self.gives_positions = False
        keeps = "logits_to_keep" in inspect.signature(model.forward).parameters
        self.options = {"use_cache": True, **({"logits_to_keep": 1} if keeps else {})}
        cache = static_cache(model.config, context)
        model(input_ids=torch.ones(1, 2, dtype=torch.long), cache=cache, **self.options)
        self.state = State(cache)

    def forward(self, input_ids: torch.Tensor, cache_position: torch.Tensor) -> torch.Tensor:
        cache = self.state.at(cache_position[0])
        if not self.one_token:
            # With it, a convolution would ask whether there is one token, and fix the answer.
            cache.get_conv_state = lambda *_, **__: None
        options: dict[str, Any] = {"input_ids": input_ids, "cache": cache, **self.options}
        if self.gives_positions:
            options["position_ids"] = cache_position[None]
            options["attention_mask"] = torch.ones(1, self.context, dtype=torch.long)
        return self.model(**options).logits[:, -1:]


class EncoderDecoder(torch.nn.Module):
    """`encode` leaves the keys and values of the source in the state, for `forward`."""

    def __init__(self, model: Any, context: int, source: torch.Tensor) -> None:
        super().__init__()
        self.model, self.is_text = model, not source.is_floating_point()
        encoded = model.get_encoder()(source).last_hidden_state
        self.width = encoded.shape[2]
        self.capacity = context if self.is_text else encoded.shape[1]
        layers = len(self.project(encoded))
        own, cross = (
            cache_utils.Cache([cache_utils.StaticLayer(size) for _ in range(layers)])
            for size in (context, self.capacity)
        )
        blank = torch.zeros(1, self.capacity, self.width)
        self.decode(blank, cache_utils.EncoderDecoderCache(own, cross))
        self.state, self.source = State(own), State(cross)
        self.register_buffer("source_length", torch.zeros(1, dtype=torch.long), persistent=False)

    def decode(self, encoded: torch.Tensor, cache: Any, ids: Any = None, mask: Any = None) -> Any:
        return self.model(
            encoder_outputs=BaseModelOutput(last_hidden_state=encoded),
            attention_mask=mask,
            decoder_input_ids=torch.ones(1, 1, dtype=torch.long) if ids is None else ids,
            cache=cache,
            use_cache=True,
        ).logits

    def project(self, encoded: torch.Tensor) -> list[Any]:
        """The compiler removes the rest of this step of the decoder."""
        cross = cache_utils.DynamicCache()
        self.decode(encoded, cache_utils.EncoderDecoderCache(cache_utils.DynamicCache(), cross))
        return cross.layers

    def encode(self, source: torch.Tensor) -> torch.Tensor:
        encoded = self.model.get_encoder()(source).last_hidden_state
        places = torch.arange(encoded.shape[1])
        kept = self.source.at(places[0]).layers
        for layer, made in zip(kept, self.project(encoded), strict=True):
            layer.keys.index_copy_(2, places, made.keys)
            layer.values.index_copy_(2, places, made.values)
        self.source_length.copy_(places[-1:] + 1)
        return places[-1:] + 1

    def forward(self, input_ids: torch.Tensor, cache_position: torch.Tensor) -> torch.Tensor:
        cache = cache_utils.EncoderDecoderCache(
            self.state.at(cache_position[0]), cache_utils.DynamicCache()
        )
        cache.cross_attention_cache = self.source.at(cache_position[0])
        cache.is_updated = dict.fromkeys(range(len(cache)), True)
        mask = (torch.arange(self.capacity) < self.source_length)[None] if self.is_text else None
        unused = torch.zeros(1, 1, 1).expand(1, self.capacity, self.width)
        return self.decode(unused, cache, input_ids, mask)[:, -1:]


class Features(torch.nn.Module):
    """From frames of samples to the logarithms of their power in each mel band."""

    def __init__(self, extractor: Any) -> None:
        super().__init__()
        window = torch.hann_window(extractor.n_fft, dtype=torch.float64)
        basis = torch.fft.rfft(torch.diag(window)).T
        self.fourier_basis = torch.nn.Parameter(torch.cat([basis.real, basis.imag]).float())
        self.mel_filters = torch.nn.Parameter(torch.tensor(extractor.mel_filters.T.copy()).float())

    def forward(self, frames: torch.Tensor) -> torch.Tensor:
        real, imaginary = torch.nn.functional.linear(frames, self.fourier_basis).chunk(2, 1)
        power = torch.nn.functional.linear(real * real + imaginary * imaginary, self.mel_filters)
        return power.clamp(min=1e-10).log10()


@contextlib.contextmanager
def exporting(model: Any) -> Iterator[None]:
    """PyTorch answers a failure with pages of its graph. This leaves one line."""
    level = logging.root.manager.disable
    logging.disable(logging.CRITICAL)
    try:
        with (
            torch.no_grad(),
            warnings.catch_warnings(action="ignore"),
            contextlib.redirect_stderr(io.StringIO()),
        ):
            yield
    except Exception as error:
        reason = error if isinstance(error, Error) else first_line(error)
        raise Error(
            f"this {model.config.model_type} model cannot generate here: {reason}"
        ) from error
    finally:
        logging.disable(level)


def trace(module: torch.nn.Module, most: int) -> Any:
    """For up to `most` tokens at a time."""
    size = min(most, 2)
    inputs = {
        "input_ids": torch.ones(1, size, dtype=torch.long),
        "cache_position": torch.arange(size),
    }
    tokens = torch.export.Dim("tokens", min=1, max=most) if most > 1 else None
    shapes = {"input_ids": {1: tokens}, "cache_position": {0: tokens}}
    return torch.export.export(module, (), inputs, dynamic_shapes=shapes)


def takes_one_token(main: Any) -> bool:
    return not main.range_constraints


def is_recurrent(main: Any) -> bool:
    """Whether its state cannot go back to an earlier token."""
    prefixes = ("state.conv_states", "state.recurrent_states")
    return any(name.startswith(prefixes) for name in main.graph_signature.buffers)


def check(
    methods: Mapping[str, Any], context: int, source: Any, expect: Callable[..., Any]
) -> None:
    """A model may keep state that its graph loses. So this compares several calls with one pass."""
    buffers: dict[str, torch.Tensor] = {}

    def run(exported: Any, *inputs: torch.Tensor) -> Any:
        held, given = {**exported.state_dict, **exported.constants}, iter(inputs)
        arguments = []
        for spec in exported.graph_signature.input_specs:
            value = next(given) if spec.kind == InputKind.USER_INPUT else held[spec.target]
            if spec.kind == InputKind.BUFFER and spec.target not in buffers:
                buffers[spec.target] = value.clone()
            arguments.append(buffers.get(spec.target, value))
        return exported.graph_module(*arguments)[0]

    if source is not None:
        run(methods["encode"], source)
    ids = torch.arange(3, 3 + min(context, 5))[None]
    for part in torch.arange(ids.shape[1]).split(1 if takes_one_token(methods["main"]) else 2):
        logits = run(methods["main"], ids[:, part], part)
    expected = expect(ids).logits[:, -1:]
    if not torch.allclose(
        logits, expected, atol=1e-3 * float(expected.nan_to_num(0, 0, 0).abs().max())
    ):
        raise Error("its answers change when it reads them from a static cache")


def export_decoder(model: Any, context: int) -> Any:
    with exporting(model):
        module = Decoder(model, context)
        # Transformers' scans cannot go on from a state, but for one token.
        module.one_token = module.state.holds("recurrent_states")

        def attempt() -> Any:
            main = trace(module, 1 if module.one_token else context)
            check({"main": main}, context, None, lambda ids: model(input_ids=ids, use_cache=False))
            return main

        try:
            return attempt()
        except RuntimeError:
            # Some models count positions in a mask, whose size would then depend on data.
            module.gives_positions = True
            return attempt()


def export_encoder_decoder(model: Any, context: int, extractor: Any = None) -> dict[str, Any]:
    """With a feature extractor, the source is a window of sound."""
    with exporting(model):
        if extractor is None:
            source = torch.arange(3, 3 + min(context, 4))[None]
            shapes = [{1: torch.export.Dim("source", min=1, max=context)}]
        else:
            source = torch.linspace(-1, 1, extractor.nb_max_frames).repeat(
                1, extractor.feature_size, 1
            )
            shapes = None
        module = EncoderDecoder(model, context, source)
        methods = {"main": trace(module, context)}
        module.forward = module.encode  # type: ignore[assignment,method-assign]
        methods["encode"] = torch.export.export(module, (source,), dynamic_shapes=shapes)
        check(methods, context, source, lambda ids: model(source, decoder_input_ids=ids))
        if extractor is not None:
            frames = torch.export.Dim("frames", min=1, max=extractor.nb_max_frames)
            methods["features"] = torch.export.export(
                Features(extractor),
                (torch.zeros(2, extractor.n_fft),),
                dynamic_shapes=[{0: frames}],
            )
        return methods


def loader(config: Any) -> Any:
    """The class that loads such a model for generation."""
    if config.model_type == "whisper":
        return transformers.AutoModelForSpeechSeq2Seq
    if config.is_encoder_decoder:
        if type(config) in transformers.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING:
            return transformers.AutoModelForSeq2SeqLM
    elif type(config) in transformers.MODEL_FOR_CAUSAL_LM_MAPPING and (
        type(config) not in transformers.MODEL_FOR_MASKED_LM_MAPPING
        or getattr(config, "is_decoder", False)
    ):
        return transformers.AutoModelForCausalLM
    raise Error(
        f"this {config.model_type} model cannot generate here: that takes a causal language model, "
        "an encoder-decoder for text, or Whisper"
    )
