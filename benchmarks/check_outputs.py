"""Compares a program with ONNX Runtime on one workload, and writes its inputs in rten's format.

    check_outputs.py MODEL.onnx PROGRAM.mprog INPUT_DIR

Prints the greatest error, as a share of its output's largest magnitude.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import onnxruntime
from runners import BIN, execute, input_flags
from safetensors.numpy import save_file


def main(model: Path, program: Path, workload: Path) -> None:
    inputs = {path.stem: np.load(path) for path in workload.glob("*.npy")}
    narrowed = {k: v.astype(np.int32) if v.dtype == np.int64 else v for k, v in inputs.items()}
    save_file(narrowed, workload / "inputs.safetensors")
    expected = onnxruntime.InferenceSession(model).run(None, inputs)
    with tempfile.TemporaryDirectory() as folder:
        execute(BIN / "model-run", program, "--output-dir", folder, *input_flags(workload))
        actual = [np.load(f"{folder}/{index}.npy") for index in range(len(expected))]
    pairs = zip(actual, expected, strict=True)
    print(np.max([np.abs(ours - theirs).max() / np.abs(theirs).max() for ours, theirs in pairs]))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
