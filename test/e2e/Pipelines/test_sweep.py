"""A sample of `./dev sweep`."""

import subprocess
import sys
from pathlib import Path

SWEEP = Path(__file__).parents[3] / "scripts/sweep.py"
FAMILIES = {
    "transformers/gpt_oss": "passes",
    "transformers/t5gemma2": "passes from Python",
    "timm/ghostnet": "passes",
    "torchvision/shufflenetv2": "passes",
}


def test_some_architectures(tmp_path):
    command = [sys.executable, SWEEP, "--cache", tmp_path, *FAMILIES]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert dict(line.strip().split(" ", 1) for line in lines[:-1]) == FAMILIES
