"""Writes a fuzzer's first inputs, from the cases of the tests: write_seeds.py KIND FOLDER"""

import contextlib
import itertools
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
from harness import ROOT, ToolError, tool, without_checksums


def small_onnx_cases():
    from Import.ONNX.test_onnx_operators import CASES

    return [case for case in CASES.values() if case.model.ByteSize() < 4000]


def write_onnx(folder):
    import write_programs
    from Driver import test_limits

    for case in small_onnx_cases():
        onnx.save(case.model, folder / case.name)
    for name in ("control", "images", "recurrent", "tensors", "transformer"):
        onnx.save(getattr(write_programs, name)()[0], folder / name)
    onnx.save(test_limits.with_functions(3, test_limits.call_twice), folder / "functions")


def write_mprog(folder):
    for path in ROOT.glob("test/format/*/*.mprog"):
        shutil.copy(path, folder)
    by_operator = {case.model.graph.node[-1].op_type: case for case in small_onnx_cases()}
    for case in by_operator.values():
        with tempfile.NamedTemporaryFile() as model, contextlib.suppress(ToolError):
            onnx.save(case.model, model.name)
            tool("model-compile", model.name, "-o", folder / case.name)
    # With its checksums, nearly every change to a seed would be refused before it is read.
    for path in sorted(folder.iterdir())[1::2]:
        path.write_bytes(without_checksums(path.read_bytes()))


def write_npy(folder):
    types, shapes = ["?", ">u2", "<f4", ">i8"], [(), (0,), (3, 0, 2), (2, 3, 4)]
    forms = itertools.product(types, shapes, [("C", (1, 0)), ("F", (2, 0))])
    for index, (dtype, shape, (order, version)) in enumerate(forms):
        with (folder / str(index)).open("wb") as file:
            np.lib.format.write_array(file, np.ones(shape, dtype, order), version)


def write_pt2(folder):
    import torch
    from Import.Torch.test_torch_operators import FAMILIES, export, make_inputs, make_module
    from model_mlir._torch import write_archive

    cases = [case.strip() for family in FAMILIES.values() for case in family.split(";")]
    for first in range(0, len(cases), 8):
        dynamic = [{0: torch.export.Dim.DYNAMIC}] * 7 if first % 16 else None
        exported = export(make_module(cases[first : first + 8]), *make_inputs(3), dynamic=dynamic)
        write_archive({"main": exported}, folder / f"{first}.pt2")


if __name__ == "__main__":
    writers = {"mprog": write_mprog, "npy": write_npy, "onnx": write_onnx, "pt2": write_pt2}
    Path(sys.argv[2]).mkdir(parents=True, exist_ok=True)
    writers[sys.argv[1]](Path(sys.argv[2]))
