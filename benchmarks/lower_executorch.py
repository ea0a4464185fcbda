"""Lowers a benchmark model with ExecuTorch's own exporter and its XNNPACK partitioner.

    lower_executorch.py DIR NAME

Writes DIR/NAME.pte, and its inputs' names and the lowering's CPU seconds to DIR/NAME.pte.json.
"""

import json
import sys
import time
from pathlib import Path

import models
import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import to_edge_transform_and_lower

# ExecuTorch plans memory at the bounds, so every dynamic dimension needs one.
UPPER_BOUND = 512


def export(model: models.Model) -> torch.export.ExportedProgram:
    """Exports with the dimensions that differ between workloads left dynamic."""
    example = next(iter(model.workloads.values()))
    symbols: dict[str, object] = {}
    shapes = torch.export.ShapesCollection()
    for name, axes in model.dynamic.items():
        shapes[example[name]] = {
            axis: symbols.setdefault(symbol, torch.export.Dim(symbol, min=1, max=UPPER_BOUND))
            for axis, symbol in axes.items()
            if len({inputs[name].shape[axis] for inputs in model.workloads.values()}) > 1
        }
    with torch.no_grad():
        return torch.export.export(model.module, tuple(example.values()), dynamic_shapes=shapes)


def main(folder: Path, name: str) -> None:
    model = models.build(models.MODELS[name])
    exported = export(model)
    start = time.process_time()
    lowered = to_edge_transform_and_lower(exported, partitioner=[XnnpackPartitioner()])
    with (folder / f"{name}.pte").open("wb") as file:
        lowered.to_executorch().write_to_file(file)
    seconds = time.process_time() - start
    facts = {"compile_s": seconds, "inputs": list(next(iter(model.workloads.values())))}
    (folder / f"{name}.pte.json").write_text(json.dumps(facts))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
