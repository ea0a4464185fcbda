"""Exports functions and modules, and compares their programs with eager PyTorch."""

import model_mlir
import torch
from harness import assert_close
from torch.utils import _pytree


class Function(torch.nn.Module):
    """Calls `function(self, *inputs)`. The keywords become its buffers and submodules."""

    def __init__(self, function, **members):
        super().__init__()
        self.function = function
        for name, member in members.items():
            if torch.is_tensor(member):
                self.register_buffer(name, member)
            else:
                self.add_module(name, member)
        self.eval()

    def forward(self, *inputs):
        return self.function(self, *inputs)


def export(module, *inputs, dynamic=None):
    """`dynamic` has the dynamic axes of each input."""
    shapes = torch.export.ShapesCollection()
    for value, axes in zip(inputs, dynamic or (), strict=False):
        shapes[value] = axes
    with torch.no_grad():
        return torch.export.export(module, inputs, dynamic_shapes=shapes if dynamic else None)


def eager(module, *inputs):
    with torch.no_grad():
        leaves = _pytree.tree_leaves(module(*(x.clone() for x in inputs)))
    tensors = [torch.as_tensor(leaf).detach().resolve_conj() for leaf in leaves if leaf is not None]
    return [(x.float() if x.dtype == torch.bfloat16 else x).numpy().copy() for x in tensors]


def check(module, *inputs, dynamic=None, tolerance=1e-4, **options):
    program = model_mlir.compile(export(module, *inputs, dynamic=dynamic), **options)
    assert_close(program.run(inputs), eager(module, *inputs), tolerance)
    return program


def count(program, operator):
    name = f"model.{operator}"
    inside = sum(region["operators"].get(name, 0) for region in program.report["regions"])
    return inside + sum(entry["operator"] == name for entry in program.report["not_delegated"])
