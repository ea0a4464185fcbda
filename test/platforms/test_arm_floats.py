"""Arm's products in 16 bits, with each feature on and off."""

import pytest
from targets import built, launcher, output


@pytest.mark.parametrize("target", ["linux-aarch64"])
@pytest.mark.parametrize(
    ("cpu", "found"),
    [("cortex-a53", "bf16 0, f16 0"), ("cortex-a55", "bf16 0, f16 1"), ("max", "bf16 1, f16 1")],
)
def test_products(target, cpu, found):
    tests = built(target, "runtime-tests"), "--gtest_filter=*Multipliers*/0"
    printed = output(*launcher(target, cpu), *tests)
    assert found in printed and "[  PASSED  ] 6 tests" in printed
