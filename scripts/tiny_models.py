"""Tiny random models of every architecture in Transformers, timm and torchvision.

No architecture has a recipe. Each function gives some candidates, and the first that runs is taken.
"""

import copy
import functools
import inspect
import itertools
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import timm
import torch
import torchvision
import transformers
from transformers.models.auto import modeling_auto

Inputs = dict[str, Any]
VOCABULARY = 320


@dataclass
class Candidate:
    name: str
    module: Any
    # The first is traced. They differ in the sizes that are to be dynamic.
    inputs: tuple[Inputs, Inputs]


def pictures(*shape: int) -> tuple[Any, Any]:
    return torch.randn(2, *shape), torch.randn(3, *shape)


# Images: timm and torchvision

SMALL = ["test", "zepto", "atto", "femto", "pico", "nano", "xxs", "micro", "tiny", "_ti", "xs"]
SMALL += ["small", "_t$", "_t_", "_s$", "_s_", "b0", "18", "26", "50"]


def smallest(names: list[str]) -> str:
    def rank(name: str) -> tuple[int, list[int], int]:
        word = next((i for i, word in enumerate(SMALL) if re.search(word, name)), len(SMALL))
        return word, [int(digits) for digits in re.findall(r"\d+", name)], len(name)

    return min(sorted(names), key=rank)


def without_repeats(module: Any) -> Any:
    """Drops each block of a list that is built like the one before it."""
    for layer in list(module.modules()):
        if isinstance(layer, torch.nn.Sequential | torch.nn.ModuleList):
            blocks = list(layer.named_children())
            for (_, before), (key, block) in itertools.pairwise(blocks):
                if repr(before) == repr(block) and len(list(block.parameters())) > 2:
                    delattr(layer, key)
            if isinstance(layer, torch.nn.ModuleList):
                layer._modules = {str(i): block for i, block in enumerate(layer.children())}
    return module


def timm_family(family: str) -> Iterator[Callable[[], Candidate]]:
    name = smallest(timm.list_models(module=family))
    config = timm.get_pretrained_cfg(name)
    usual = config.input_size[-1] if config else 224

    def build(side: int, prunes: bool) -> Candidate:
        sized = {"img_size": side} if config and config.fixed_input_size and side != usual else {}
        module = timm.create_model(name, num_classes=10, **sized)
        first, second = pictures(3, side, side)
        module = without_repeats(module) if prunes else module
        return Candidate(name, module, ({"": first}, {"": second}))

    for prunes, side in itertools.product((True, False), (64, usual)):
        yield functools.partial(build, side, prunes)


@functools.cache
def torchvision_families() -> dict[str, list[str]]:
    families: dict[str, list[str]] = {}
    for name in torchvision.models.list_models():
        family = torchvision.models.get_model_builder(name).__module__.split("models.")[1]
        if not family.startswith("quantization"):
            families.setdefault(family, []).append(name)
    return families


def torchvision_family(family: str) -> Iterator[Callable[[], Candidate]]:
    name = smallest(torchvision_families()[family])
    options: dict[str, Any] = {} if family.startswith("optical") else {"num_classes": 10}
    if family.startswith(("detection", "segmentation")):
        options["weights_backbone"] = None
    if family.startswith("detection") and "ssd" not in family:
        options |= {"min_size": 64, "max_size": 64}
    if family in ("googlenet", "inception"):
        options |= {"init_weights": False, "aux_logits": False}

    def build(side: int, frames: int, prunes: bool) -> Candidate:
        module = torchvision.models.get_model(name, **options)
        module = without_repeats(module) if prunes else module
        shape = (3, frames, side, side) if family.startswith("video") else (3, side, side)
        first, second = ({"": x} for x in pictures(*shape))
        if family.startswith("optical"):
            for inputs in (first, second):
                inputs["image2"] = torch.randn_like(inputs[""])
            module.forward = functools.partial(module.forward, num_flow_updates=2)
        return Candidate(name, module, (first, second))

    for prunes, sizes in itertools.product((True, False), ((64, 4), (128, 16), (224, 16))):
        yield functools.partial(build, *sizes, prunes)


# Transformers

DEPTH = re.compile(r"(^|_)(num|n)_(\w+_)?(layers?|blocks)$|^(en|de)coder_layers$|^depth$|^layers$")
HEADS = re.compile(r"(^|_)(num_(attention_)?heads|n_heads?|attention_heads)$")
WIDTH = ("hidden_size", "d_model", "n_embd", "embed_dim", "dim", "hidden_dim", "emb_dim")
INNER = re.compile(r"intermediate_size|ffn_(hidden_)?(dim|size)|^d_ff$|d_inner|mlp_dim|lora_rank")
EXPERTS = re.compile(r"^(moe_)?(num|n)_(local_|routed_)?experts$")
PATTERNED = re.compile("dense|period|interval|pattern|every|sparse_step|moe_layer|_freq$")
CHOSEN = re.compile(r"experts_per_tok|^moe_(top_?)?k$|top_k_experts")


def configs_in(config: Any) -> Iterator[Any]:
    yield config
    for value in list(vars(config).values()):
        if isinstance(value, transformers.PreTrainedConfig):
            yield from configs_in(value)


def is_count(value: Any) -> bool:
    return isinstance(value, int) and not isinstance(value, bool)


def make_shallow(fields: dict[str, Any]) -> None:
    """Keeps one layer, or two where the layers may be of different kinds."""
    depths = {value for key, value in fields.items() if DEPTH.search(key) and is_count(value)}
    kinds = {
        key: [value[0], *[x for x in value if x != value[0]][:1]]
        for key, value in fields.items()
        if isinstance(value, list | tuple) and len(value) in depths - {0, 1} and "depths" not in key
        if re.search("layer|block", key)
    }
    alternates = any(value for key, value in fields.items() if PATTERNED.search(key))
    most = max([1 + alternates, *map(len, kinds.values())])
    for key, value in list(fields.items()):
        if DEPTH.search(key) and is_count(value):
            fields[key] = 0 if "shared" in key else min(value, most)
        elif not isinstance(value, list | tuple) or not value:
            continue
        elif "depths" in key and all(map(is_count, value)):
            fields[key] = [min(depth, 2 if i == 0 else 1) for i, depth in enumerate(value)]
        elif key in kinds:
            fields[key] = (kinds[key] * 2)[:most]
    if "depth_coefficient" in fields:
        fields["depth_coefficient"] = 0.1
    if fields.get("first_k_dense_replace"):
        fields["first_k_dense_replace"] = 1


def make_narrow(fields: dict[str, Any], widths: dict[int, int], head: int | None) -> None:
    """Keeps two heads, by default at their own width, since many other fields depend on that."""
    width = next((fields[key] for key in WIDTH if is_count(fields.get(key))), None)
    heads = next((n for key, n in fields.items() if HEADS.search(key) and is_count(n)), None)
    if width and heads and heads > 2:
        widths.setdefault(width, 2 * (head or (width // heads if width % heads == 0 else 64)))
    elif width and not heads and width > 128:
        widths.setdefault(width, 128)
    for key, value in list(fields.items()):
        if not is_count(value):
            continue
        if re.search("(key_value|kv)_heads", key):
            fields[key] = 2 if value == heads else 1
        elif HEADS.search(key):
            fields[key] = min(value, 2)
        elif key == "head_dim" and head:
            fields[key] = head
        elif INNER.search(key):
            fields[key] = min(value, 64)
        elif EXPERTS.search(key):
            fields[key] = min(value, 4)
        elif CHOSEN.search(key):
            fields[key] = min(value, 2)
        elif key in ("n_group", "topk_group", "n_groups", "mamba_n_groups"):
            fields[key] = 1
        elif "chunk_size" in key or key == "sliding_window":
            fields[key] = min(value, 8)


def make_terse(fields: dict[str, Any], tokens: dict[int, int]) -> None:
    for key, value in list(fields.items()):
        if is_count(value) and "vocab_size" in key:
            fields[key] = min(value, VOCABULARY)
        elif is_count(value) and re.search("token_(id|index)$|_idx$", key) and value >= VOCABULARY:
            fields[key] = tokens.setdefault(value, VOCABULARY - 1 - len(tokens))
        elif key == "max_position_embeddings" and is_count(value):
            fields[key] = min(value, 8192)
        elif key == "num_queries" and is_count(value):
            fields[key] = min(value, 10)
        elif key == "use_cache":
            fields[key] = False


def fill_gaps(fields: dict[str, Any]) -> None:
    """Some defaults are None where the model needs a number."""
    usual: dict[str, Any] = {"vocab_size": VOCABULARY, "pad_token_id": 0}
    usual |= {"num_experts_per_tok": 2, "n_group": 1}
    usual |= {"topk_group": 1, "num_key_value_heads": 2, "head_dim": 64, "intermediate_size": 64}
    usual |= {"moe_intermediate_size": 64, "n_routed_experts": 4, "num_experts": 4}
    usual |= {"n_shared_experts": 1, "top_k_experts": 2, "sliding_window": 8, "vocabulary_map": {}}
    usual |= {"layer_types": ["full_attention"] * (fields.get("num_hidden_layers") or 1)}
    usual |= {"default_language": next(iter(fields.get("languages") or [None]))}
    fields |= {key: value for key, value in usual.items() if fields.get(key, 0) is None}


@dataclass(frozen=True)
class Recipe:
    narrow: bool = True
    shallow: bool = True
    small: bool = False
    fills: bool = False
    head: int | None = None
    most_parameters: int = 140_000_000


RECIPES = [
    Recipe(small=True),
    Recipe(fills=True),
    Recipe(fills=True, head=64),
    Recipe(fills=True, head=128),
    Recipe(narrow=False),
    Recipe(shallow=False),
    Recipe(narrow=False, fills=True, most_parameters=300_000_000),
    Recipe(small=True, fills=True, most_parameters=300_000_000),
]


def tiny_config(kind: str, recipe: Recipe) -> Any:
    config = copy.deepcopy(transformers.AutoConfig.for_model(kind))
    widths: dict[int, int] = {}
    tokens: dict[int, int] = {}
    for fields in (one.__dict__ for one in configs_in(config)):
        make_terse(fields, tokens)
        if recipe.fills:
            fill_gaps(fields)
        if recipe.shallow:
            make_shallow(fields)
        if recipe.narrow:
            make_narrow(fields, widths, recipe.head)
        if recipe.small and is_count(fields.get("image_size")):
            patch = fields.get("patch_size", 32)
            if is_count(patch):
                fields["image_size"] = min(fields["image_size"], max(4 * patch, 64))
    for fields in (one.__dict__ for one in configs_in(config)):
        for key, value in list(fields.items()):
            if is_count(value) and re.search("hidden|dim|embd|embed.*size|d_model|width", key):
                fields[key] = value if "head" in key else widths.get(value, value)
        # The inner width of a state-space layer is that of all its heads.
        for prefix, heads, head in (("mamba_", "n_heads", "d_head"), ("", "num_heads", "head_dim")):
            if recipe.narrow and all(fields.get(prefix + key) for key in ("expand", heads, head)):
                inner = fields[prefix + "expand"] * fields["hidden_size"]
                fields[prefix + head] = inner // fields[prefix + heads]
    return config


def field(config: Any, names: str, otherwise: Any) -> Any:
    values = (vars(one).get(name) for name in names.split() for one in configs_in(config))
    return next(filter(None, values), otherwise)


def companions(config: Any, inputs: Inputs) -> Inputs:
    """What some models need beside these inputs."""
    first = next(iter(inputs.values()))
    count, more = len(first), {}
    if (ids := inputs.get("input_ids")) is not None:
        more["bbox"] = torch.randint(0, 50, (*ids.shape, 4)).cumsum(-1)
        more["visual_feats"] = torch.randn(count, 5, field(config, "visual_feat_dim", 8))
        more["visual_pos"] = torch.rand(count, 5, 4)
    if (pixels := inputs.get("pixel_values")) is not None:
        more |= {key: torch.randn_like(pixels) for key in ("prompt_pixel_values", "prompt_masks")}
        more["task_inputs"] = torch.rand(count, field(config, "task_seq_len", 8))
        if pixels.dim() == 3:
            more["pixel_attention_mask"] = torch.ones(pixels.shape[:2], dtype=torch.long)
            more["spatial_shapes"] = torch.full((count, 2), 6)
            more["pixel_position_ids"] = torch.cartesian_prod(*[torch.arange(6)] * 2).repeat(
                count, 1, 1
            )
    if (sound := inputs.get("input_features")) is not None:
        frames = sound.shape[1 if sound.shape[2] == mel_bins(config) else 2]
        more["input_features_mask"] = torch.ones(count, frames, dtype=torch.long)
    if (values := inputs.get("past_values")) is not None:
        more["past_values_padding"] = torch.zeros_like(values)
        more["freq"] = torch.zeros(count, 1, dtype=torch.long)
    return more


def mel_bins(config: Any) -> int:
    return int(
        field(config, "num_mel_bins input_feat_per_channel feature_projection_input_dim", 80)
    )


def input_choices(module: Any, larger: bool) -> Iterator[Inputs]:
    """Text and sound have a dynamic length, and all else a dynamic batch."""
    config, taken = module.config, inspect.signature(module.forward).parameters
    length, batch = (13, 3) if larger else (10, 2)
    side = field(config, "image_size", 64)
    sides = [side, side] if is_count(side) else list(side)[-2:]
    channels, bins = field(config, "num_channels", 3), mel_bins(config)

    def words(count: int, size: int) -> Any:
        return torch.randint(3, min(max(field(config, "vocab_size", 30), 4), 200), (count, size))

    def text(count: int) -> Inputs:
        mask = torch.ones(count, length, dtype=torch.long)
        mask[0, -2:] = 0
        return {"input_ids": words(count, length), "attention_mask": mask}

    image = (channels, *sides)
    video = (field(config, "num_frames frames_per_clip", 2), *image)
    frames = 2 * field(config, "max_source_positions", 32)
    steps = field(config, "context_length", 32)
    patch, grid = field(config, "patch_size", 14), torch.tensor([[1, 2 * batch, 4]])

    def patches() -> Any:
        return torch.randn(8 * batch, channels * field(config, "temporal_patch_size", 1) * patch**2)

    makers: list[Callable[[], Inputs]] = [
        lambda: text(batch) | {"pixel_values": torch.randn(batch, *image)},
        lambda: text(2),
        lambda: {"pixel_values": torch.randn(batch, *image)},
        lambda: {"pixel_values": torch.randn(batch, channels, 224, 224)},
        lambda: {"pixel_values": torch.randn(batch, *video)},
        lambda: {"pixel_values_videos": torch.randn(batch, *video)},
        lambda: {"input_values": torch.randn(2, 400 * length)},
        lambda: {"input_values": torch.randn(2, 1, 1920 * length)},
        lambda: {"input_values": torch.randn(2, 1920 * length)},
        lambda: text(2) | {"input_values": torch.randn(2, 1, 1920 * length)},
        lambda: text(2) | {"input_features": torch.randn(2, bins, frames)},
        lambda: {"hidden_states": patches(), "grid_thw": grid},
        lambda: {"pixel_values": patches(), "grid_thw": grid},
        lambda: {"pixel_values": patches().view(-1, channels, patch, patch), "grid_thw": grid},
        lambda: {"input_values": torch.randn(batch, field(config, "max_length", 64), bins)},
        lambda: {"input_features": torch.randn(2, 8 * length, bins)},
        lambda: {"input_features": torch.randn(batch, bins, frames)},
        lambda: {"past_values": torch.randn(batch, steps, field(config, "num_input_channels", 1))},
        lambda: {"past_values": torch.randn(batch, steps)},
        lambda: {"pixel_values": torch.randn(batch, 36, channels * patch**2)},
        lambda: {"pixel_values": torch.randn(batch, 2, *image)},
        lambda: text(batch) | {"pixel_values": torch.randn(batch, *video)},
        lambda: text(batch) | {"pixel_values_videos": torch.randn(batch, *video)},
        lambda: {
            "flattened_patches": torch.rand(
                2, length, 2 + field(config, "patch_embed_hidden_size", 64)
            )
        },
        lambda: {"input_features": torch.randn(2, 8 * length, 128)},
        lambda: {"input_features": torch.randn(2, 8 * length, 320)},
        lambda: {"inputs_embeds": torch.randn(2, length, field(config, "hidden_size", 64))},
    ]
    for make in makers:
        try:
            inputs = {
                key: x for key, x in make().items() if key in taken or key != "attention_mask"
            }
        except (RuntimeError, TypeError):
            continue
        if all(key in taken for key in inputs):
            count = len(next(iter(inputs.values())))
            others = [key for key in ("decoder_input_ids", "qformer_input_ids") if key in taken]
            inputs |= {key: words(count, length - 4) for key in others}
            yield inputs
            if more := {key: x for key, x in companions(config, inputs).items() if key in taken}:
                yield inputs | more


@functools.cache
def transformers_classes() -> dict[str, str]:
    """The base model of each architecture, or else the first that has a head."""
    tables = [one for key, one in vars(modeling_auto).items() if re.match("MODEL_.*NAMES$", key)]
    classes: dict[str, str] = {}
    for table in (modeling_auto.MODEL_MAPPING_NAMES, *tables):
        for kind, names in table.items():
            classes.setdefault(kind, names if isinstance(names, str) else names[0])
    return classes


def transformers_family(kind: str) -> Iterator[Callable[[], Candidate]]:
    name = transformers_classes()[kind]
    counts: dict[Recipe, int] = {}

    @functools.lru_cache(maxsize=1)
    def build(recipe: Recipe) -> Any:
        make = getattr(transformers, name)._from_config
        with torch.device("meta"):
            count = make(tiny_config(kind, recipe)).num_parameters()
        if count > recipe.most_parameters:
            raise ValueError(f"it keeps {count} parameters")
        return make(tiny_config(kind, recipe)).float()

    def candidate(recipe: Recipe, index: int) -> Candidate:
        first, second = (list(input_choices(build(recipe), larger)) for larger in (False, True))
        counts[recipe] = len(first)
        if not first:
            raise ValueError("it takes none of the usual inputs")
        return Candidate(name, build(recipe), (first[index], second[index]))

    for recipe in RECIPES:
        yield functools.partial(candidate, recipe, 0)
        for index in range(1, counts.get(recipe, 0)):
            yield functools.partial(candidate, recipe, index)


def families() -> dict[str, Callable[[], Iterator[Callable[[], Candidate]]]]:
    libraries: dict[str, tuple[Any, Any]] = {
        "transformers": (transformers_classes(), transformers_family),
        "timm": (filter(lambda x: timm.list_models(module=x), timm.list_modules()), timm_family),
        "torchvision": (torchvision_families(), torchvision_family),
    }
    return {
        f"{library}/{name}": functools.partial(make, name)
        for library, (names, make) in libraries.items()
        for name in sorted(names)
    }
