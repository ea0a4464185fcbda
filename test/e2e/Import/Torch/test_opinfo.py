"""A slice of PyTorch's own operator samples. `./dev opinfo` runs them all."""

import random

import opinfo
import pytest

# Each of these has a rule that is easy to miss.
SUBTLE = [
    "arange", "lerp", "linspace", "nn.functional.conv3d", "nn.functional.max_unpool2d",
    "nn.functional.multi_margin_loss", "nn.functional.pad.replicate_negative", "sign", "squeeze",
    "take", "topk",
]  # fmt: skip
SLICES, OPERATORS_PER_SLICE = 8, 6


@pytest.mark.parametrize("name", SUBTLE)
def test_a_subtle_operator_agrees_with_pytorch(name):
    tally = opinfo.check_operator(name, most=8)
    assert not tally.faults
    assert tally.counts["right"]


@pytest.mark.parametrize("seed", range(SLICES))
def test_random_operators_agree_with_pytorch_or_are_refused_clearly(seed):
    names = random.Random(seed).sample(sorted(opinfo.operators()), OPERATORS_PER_SLICE)
    tallies = [opinfo.check_operator(name, most=3) for name in names]
    assert not [fault for tally in tallies for fault in tally.faults]
    assert any(tally.counts["right"] for tally in tallies)
