"""Rounds a language model's weights to few bits, guided by text that the model writes itself.

Near the float weights, the KL divergence that an error e in one row causes is about e H e, times
how much that row matters. Each weight gets the width that does most for that sum. Its columns are
then rounded in turn, each making up for the errors of those before it, as in GPTQ (Frantar and
others, 2022). The weights stay floats, on grids that --quantize=int4 stores exactly.
"""

import itertools
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from ._runtime import Error

WIDTHS = (4, 5, 6, 8)
GROUP = 32
# Each group has a bf16 scale.
SCALE_BITS = 16 / GROUP
LEAST_SCALE = 2.0**-100
TEXTS, TOKENS, TEXTS_A_PASS = 64, 128, 4
# So few tokens overstate how features go together, so H's diagonal grows by this share.
DAMPING = 0.1


@dataclass(eq=False)
class Weight:
    # A view of the model's parameter, [rows, features].
    values: Tensor
    # How much each row matters.
    rows: Tensor
    # The loss that an error of 1 in each feature would cause, if none made up for another.
    loss: float = 0
    bits: int = WIDTHS[0]


@dataclass(eq=False)
class Family:
    """Weights that multiply the same input, and so share H."""

    moments: Tensor
    weights: list[Weight] = field(default_factory=list)


def write_texts(model: Any, tokenizer: Any) -> Tensor:
    """Half go on from any token. With a chat template, the rest play both sides of a chat."""
    import transformers

    config = model.config.get_text_config()
    length = min(TOKENS, getattr(config, "max_position_embeddings", None) or TOKENS)
    known = min(len(tokenizer), len(model.get_input_embeddings().weight))
    first = [] if tokenizer.bos_token_id is None else tokenizer.encode("")[:1]
    openings = [[*first, token] for token in torch.randint(known, (TEXTS,)).tolist()]
    if tokenizer.chat_template:
        mark = "QUESTION"
        chat = tokenizer.apply_chat_template([{"role": "user", "content": mark}], tokenize=False)
        opening = tokenizer.encode(chat.partition(mark)[0], add_special_tokens=False)
        if 0 < len(opening) < length // 2:
            openings[::2] = [opening] * len(openings[::2])

    def keep_openings(tokens: Tensor, scores: Tensor) -> Tensor:
        # Drawing from the running sums is many times quicker than Transformers' own sampling.
        sums = scores.softmax(-1).cumsum(-1)
        drawn = torch.searchsorted(sums, torch.rand(TEXTS, 1) * sums[:, -1:])
        for row, opening in enumerate(openings):
            if tokens.shape[1] < len(opening):
                drawn[row] = opening[tokens.shape[1]]
        return torch.zeros_like(scores).scatter_(1, drawn.clamp(max=sums.shape[1] - 1), 1)

    # The model's own settings would narrow its text, and end it early.
    settings, model.generation_config = model.generation_config, transformers.GenerationConfig()
    try:
        starts = torch.tensor([opening[:1] for opening in openings])
        texts: Tensor = model.generate(
            starts,
            attention_mask=torch.ones_like(starts),
            max_new_tokens=length - 1,
            logits_processor=[keep_openings],
        )
    finally:
        model.generation_config = settings
    return texts


def matrices(model: Any) -> Iterator[tuple[Any, Tensor]]:
    from transformers.pytorch_utils import Conv1D

    for module in model.modules():
        if isinstance(module, torch.nn.Linear | torch.nn.Embedding | Conv1D):
            values = module.weight.detach()
            yield module, values.T if isinstance(module, Conv1D) else values


def trace(model: Any, texts: Tensor) -> Iterator[tuple[Any, Tensor, Tensor, Tensor]]:
    """Each layer's call, with its input, its output and the texts' log-likelihood's gradient there.
    As the model drew the texts, the gradients' squares estimate the divergence's curvature."""
    calls = []

    def note(module: Any, inputs: tuple[Tensor, ...], output: Tensor) -> None:
        if inputs:
            calls.append((module, inputs[0], output.requires_grad_()))

    hooks = [module.register_forward_hook(note) for module, _ in matrices(model)]
    try:
        with torch.enable_grad():
            logits = model(input_ids=texts, use_cache=False).logits
            following = functional.pad(texts[:, 1:], (0, 1), value=-100)
            loss = functional.cross_entropy(
                logits.flatten(0, 1), following.flatten(), reduction="sum"
            )
    finally:
        for hook in hooks:
            hook.remove()
    gradients = torch.autograd.grad(loss, [call[2] for call in calls], allow_unused=True)
    for call, gradient in zip(calls, gradients, strict=True):
        if gradient is not None:
            yield *call, gradient.reshape(-1, gradient.shape[-1])


def are_rows(given: Tensor, output: Tensor, table: Tensor) -> bool:
    """Some tables of positions take a mask or the tokens, and work out their own indices."""
    if given.is_floating_point() or given.shape != output.shape[:-1] or given.max() >= len(table):
        return False
    return bool(functional.cosine_similarity(table[given].flatten(), output.flatten(), 0) > 0.99)


def measure(model: Any, texts: Tensor) -> list[Family]:
    by_address: dict[int, Weight] = {}
    weights = {
        module: by_address.setdefault(values.data_ptr(), Weight(values, torch.zeros(len(values))))
        for module, values in matrices(model)
    }
    families: dict[Weight, Family] = {}

    def add(members: list[Weight], vectors: Tensor) -> None:
        known = [families[weight] for weight in members if weight in families]
        family = known[0] if known else Family(torch.zeros(vectors.shape[1], vectors.shape[1]))
        family.moments.addmm_(vectors.T, vectors)
        for weight in members:
            if weight not in families:
                families[weight] = family
                family.weights.append(weight)

    for part in texts.split(TEXTS_A_PASS):
        readers = defaultdict(list)
        for module, given, output, gradient in trace(model, part):
            weight = weights[module]
            if not isinstance(module, torch.nn.Embedding):
                readers[given].append((weight, gradient.square()))
            elif are_rows(given, output, weight.values):
                # An embedding's error meets the gradient itself. Some models scale the rows.
                rows = given.flatten()
                gradient = gradient * (output.norm() / weight.values[rows].norm()).nan_to_num()
                weight.rows.index_add_(0, rows, gradient.square().sum(1))
                weight.loss += float(gradient.square().sum())
                add([weight], gradient)
        for given, users in readers.items():
            inputs = given.reshape(-1, given.shape[-1])
            sizes = inputs.square().sum(1)
            by_token = [squares.sum(1) for _, squares in users]
            for (weight, squares), effects in zip(users, by_token, strict=True):
                weight.rows += squares.sum(0)
                weight.loss += float(effects @ sizes)
            # Tokens count by their effect, but less than in proportion, or a few would be all of H.
            effects = torch.stack(by_token).sum(0)
            counts = effects.sqrt()
            counts *= ((effects @ sizes) / (counts @ sizes)).nan_to_num()
            add([weight for weight, _ in users], inputs * counts.sqrt()[:, None])
    return list(dict.fromkeys(families.values()))


def factorize(moments: Tensor) -> tuple[Tensor, Tensor]:
    """The features from the least to the most telling, and in that order the Cholesky factor of H,
    scaled to a trace of about 1."""
    moments = moments / moments.trace().clamp(min=LEAST_SCALE)
    diagonal = moments.diagonal()
    diagonal += DAMPING * diagonal + 1e-3 * diagonal.median() + 1e-12
    order = diagonal.argsort()
    return order, torch.linalg.cholesky(moments[order][:, order])


def in_groups(values: Tensor) -> Tensor:
    return functional.pad(values, (0, -values.shape[-1] % GROUP)).unflatten(-1, (-1, GROUP))


def costs_of(order: Tensor, factor: Tensor) -> Tensor:
    """What an error in each feature costs, once the others have made up for it."""
    return in_groups(factor.diagonal().square()[order.argsort()])


def choose_widths(losses: dict[Weight, float], spare_bits: float) -> None:
    """Each bit quarters a weight's loss. The bits go where each saves most."""
    steps = [
        (loss * (4.0**-low - 4.0**-high) / (high - low) / weight.values.numel(), weight, low, high)
        for weight, loss in losses.items()
        for low, high in itertools.pairwise(WIDTHS)
    ]
    for _, weight, low, high in sorted(steps, key=lambda step: -step[0]):
        cost = (high - low) * weight.values.numel()
        if weight.bits == low and cost <= spare_bits:
            weight.bits = high
            spare_bits -= cost


def choose_scales(weight: Weight, costs: Tensor) -> Tensor:
    """For each group, the best of some scales that put its extreme near the lowest integer."""
    half, chosen = 1 << (weight.bits - 1), []
    levels = [half + offset for offset in (-1, -0.6, -0.3, 0, 0.25, 0.5, 0.8, 1.2)]
    for rows in weight.values.split(max(1, (1 << 16) // weight.values.shape[1])):
        groups = in_groups(rows)
        extremes = groups.gather(-1, groups.abs().argmax(-1, keepdim=True))
        scales = torch.stack([extremes / -level for level in levels])
        scales = scales.where(scales.abs() > LEAST_SCALE, LEAST_SCALE).bfloat16().float()
        errors = []
        for scale in scales:
            misses = (groups / scale).round_().clamp_(-half, half - 1).mul_(scale).sub_(groups)
            errors.append(misses.square_().mul_(costs).sum(-1))
        best = torch.stack(errors, -1).argmin(-1)
        chosen.append(scales[..., 0].gather(0, best[None])[0])
    return torch.cat(chosen)


def round_family(weights: list[Weight], order: Tensor, factor: Tensor) -> None:
    """With H = L L', the loss is the sum over j of (e L[:, j]) squared. Term j holds only the
    features from j on, so going backwards, each feature can bring one term near zero."""
    costs = costs_of(order, factor)
    scales = torch.cat([choose_scales(weight, costs) for weight in weights]).T.contiguous()
    low = torch.cat([torch.full_like(w.rows, -(1 << (w.bits - 1))) for w in weights])
    high = -low - 1
    columns = torch.cat([weight.values for weight in weights]).T[order].contiguous()
    errors = torch.empty_like(columns)
    shares = (factor / factor.diagonal()).T.contiguous()
    groups, block = (order // GROUP).tolist(), 32
    for end in range(len(order), 0, -block):
        start = max(end - block, 0)
        wanted = torch.addmm(columns[start:end], shares[start:end, end:], errors[end:])
        for j in reversed(range(start, end)):
            column = wanted[j - start].addmv_(errors[j + 1 : end].T, shares[j, j + 1 : end])
            scale = scales[groups[j]]
            column.div_(scale).round_().clamp_(low, high).mul_(scale)
            torch.sub(columns[j], column, out=errors[j])
        columns[start:end] = wanted
    parts = columns[order.argsort()].T.split([len(weight.values) for weight in weights])
    for weight, part in zip(weights, parts, strict=True):
        weight.values.copy_(part)


def round_measured(families: list[Family], spare_bits: float) -> None:
    orders, losses = [], {}
    for family in families:
        order, family.moments = factorize(family.moments)
        orders.append(order)
        costs = costs_of(order, family.moments).sum(-1)
        for weight in family.weights:
            ranges = in_groups(weight.values).abs().amax(-1).square()
            shares = (weight.rows / weight.rows.sum()).nan_to_num()
            losses[weight] = weight.loss * float(shares @ ranges @ costs)
    choose_widths(losses, spare_bits)
    for family, order in zip(families, orders, strict=True):
        round_family(family.weights, order, family.moments)


def round_weights(model: Any, tokenizer: Any, bits: float | None = None) -> None:
    """Overwrites the weights of the linears and embeddings of a causal language model in f32.

    bits: the most that a weight takes on average, with its scale. The default is the size that 4
        bits come to, with 8 for the layer that gives the logits.
    """
    least, most = WIDTHS[0] + SCALE_BITS, WIDTHS[-1] + SCALE_BITS
    if bits is not None and not least <= bits <= most:
        raise Error(f"the bits for a weight must be from {least} to {most}, but are {bits}")
    for name, parameter in model.named_parameters():
        if not parameter.isfinite().all():
            raise Error(f"cannot quantize the weight '{name}': it has a NaN or an infinity")
    with torch.no_grad(), torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        print("Quantizing, 1 of 3: the model writes some text", file=sys.stderr)
        texts = write_texts(model, tokenizer)
        print("Quantizing, 2 of 3: measuring what each weight does to it", file=sys.stderr)
        families = measure(model, texts)
        print("Quantizing, 3 of 3: rounding", file=sys.stderr)
        count = sum(weight.values.numel() for family in families for weight in family.weights)
        if bits is None:
            head = min(model.get_output_embeddings().weight.numel(), count / 4)
            bits = least + (8 - least) * head / count
        round_measured(families, (bits - least) * count)
