"""Compares a runtime with ONNX Runtime on one workload, and writes its inputs in rten's format.

    check_outputs.py MODEL.onnx PROGRAM INPUT_DIR [PEER]

PROGRAM is ours, or the file that a peer of peer.py reads. Prints the greatest error, as a share of
its output's largest magnitude.
"""

import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from peer import LOADERS
from runners import BIN, execute, input_flags
from safetensors.numpy import save_file


def ours(program: str, workload: Path, count: int) -> list[np.ndarray]:
    with tempfile.TemporaryDirectory() as folder:
        execute(BIN / "model-run", program, "--output-dir", folder, *input_flags(workload))
        return [np.load(f"{folder}/{index}.npy") for index in range(count)]


def main(model: str, program: str, folder: str, peer: str = "") -> None:
    workload = Path(folder)
    inputs = {path.stem: np.load(path) for path in workload.glob("*.npy")}
    narrowed = {k: v.astype(np.int32) if v.dtype == np.int64 else v for k, v in inputs.items()}
    save_file(narrowed, workload / "inputs.safetensors")
    expected = onnxruntime.InferenceSession(model).run(None, inputs)
    actual: Any = (
        LOADERS[peer](program, workload, 1)()() if peer else ours(program, workload, len(expected))
    )
    pairs = zip(map(np.ravel, actual), map(np.ravel, expected), strict=True)
    # A model that chooses its output's length may choose another when it rounds more.
    print(
        np.max(
            [
                np.abs(a - b).max() / np.abs(b).max() if a.size == b.size else np.inf
                for a, b in pairs
            ]
        )
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
