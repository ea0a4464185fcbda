"""Converts an image model for the peers that do not read ONNX.

    convert.py MODEL.onnx (ncnn | tflite)

Writes MODEL.ncnn.param and MODEL.ncnn.bin, or MODEL.tflite, in f32.
"""

import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from runners import CACHE, execute


def to_ncnn(model: Path, work: Path) -> None:
    execute("env", "-C", work, "pnnx", shutil.copy(model, work), "fp16=0")
    for suffix in (".ncnn.bin", ".ncnn.param"):
        shutil.move(work / f"{model.stem}{suffix}", model.with_suffix(suffix))


def to_tflite(model: Path, work: Path) -> None:
    # It would otherwise download these, which only its checks read.
    images = np.zeros((20, 128, 128, 3), np.float32)
    np.save(work / "calibration_image_sample_data_20x128x128x3_float32.npy", images)
    execute(
        "env", "-C", work, CACHE / "onnx2tf/bin/onnx2tf", "-i", model, "-o", "out", "-nuo", "-n"
    )
    shutil.move(work / f"out/{model.stem}_float32.tflite", model.with_suffix(".tflite"))


if __name__ == "__main__":
    # Both converters leave many more files.
    with tempfile.TemporaryDirectory() as folder:
        {"ncnn": to_ncnn, "tflite": to_tflite}[sys.argv[2]](
            Path(sys.argv[1]).resolve(), Path(folder)
        )
