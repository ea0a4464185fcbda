"""All that needs PyTorch: writing archives for the importer, and running exported programs."""

import contextlib
import copy
import dataclasses
import functools
import threading
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from unittest import mock

import torch
from torch._export.serde import serialize
from torch.export.graph_signature import ConstantArgument, InputKind, OutputKind
from torch.export.pt2_archive._package import load_pt2, package_pt2
from torch.utils import _pytree

from . import _tools
from ._program import Array
from ._runtime import Error

PATCHING = threading.Lock()


@functools.cache
def supported() -> frozenset[str]:
    return frozenset(_tools.call("model-translate", "--list-torch-ops").split())


def nodes(exported: Any) -> Iterator[Any]:
    for module in exported.graph_module.modules():
        if isinstance(module, torch.fx.GraphModule):
            yield from module.graph.nodes


def lacking(exported: Any) -> set[Any]:
    def is_supported(name: str) -> bool:
        return not supported().isdisjoint(
            {name, name.removesuffix("_"), name.removesuffix("_copy")}
        )

    targets = {node.target for node in nodes(exported)}
    return {
        target
        for target in targets
        if isinstance(target, torch._ops.OpOverload)
        and not is_supported(str(target.overloadpacket))
    }


def decompose(exported: Any) -> Any:
    """Decomposes what the importer lacks, and nothing else. It names what is left."""
    tried: set[Any] = set()
    while missing := lacking(exported) - tried:
        tried |= missing
        known = {**torch._decomp.decomposition_table, **torch.export.default_decompositions()}
        # Any decomposition also turns an in-place operator into its functional form.
        exported = exported.run_decompositions({op: known[op] for op in tried if op in known})
    return exported


def without_python_objects(exported: Any) -> Any:
    """The program needs neither the example inputs nor the classes that hold inputs and outputs,
    and PyTorch cannot save some of those."""
    plain = copy.copy(exported)
    empty = _pytree.tree_structure(((), {}))
    signature = dataclasses.replace(
        exported.module_call_graph[0].signature, in_spec=empty, out_spec=empty
    )
    plain._module_call_graph = [torch.export.ModuleCallEntry("", signature)]
    plain._example_inputs = None
    return plain


@contextlib.contextmanager
def quick_serialization() -> Iterator[None]:
    """PyTorch spends most of a save on a self-test whose result it drops, and on printing the same
    sizes again and again."""
    print_size = functools.cache(serialize._print_sympy)
    with (
        PATCHING,
        mock.patch.object(serialize, "canonicalize", lambda *_: None),
        mock.patch.object(
            serialize,
            "_print_sympy",
            lambda s: print_size(s.node.expr if hasattr(s, "node") else s),
        ),
    ):
        yield


def write_archive(methods: Mapping[str, Any], path: Path) -> None:
    for name in methods:
        if not name.isidentifier():
            raise Error(f"the name of a method must be an identifier, but is {name!r}")
    with warnings.catch_warnings(action="ignore"):
        programs = {name: without_python_objects(decompose(one)) for name, one in methods.items()}
        with quick_serialization():
            package_pt2(str(path), exported_programs=programs)


def find_method(model: Any, name: str) -> Any:
    if hasattr(model, "graph_signature"):
        return model
    methods = model if isinstance(model, Mapping) else load_pt2(str(model)).exported_programs
    return methods[name] if name in methods else methods["model"]


def flatten_inputs(exported: Any, example: Any) -> Any:
    """Takes the arguments as they were exported too: nested, and with the constants among them."""
    if isinstance(example, Mapping):
        return example
    given = [s for s in exported.graph_signature.input_specs if s.kind == InputKind.USER_INPUT]
    leaves = _pytree.tree_leaves(example)
    if len(leaves) != len(given):
        return leaves
    return [
        x for x, s in zip(leaves, given, strict=True) if not isinstance(s.arg, ConstantArgument)
    ]


def computes_in_16_bits(exported: Any) -> bool:
    return any(
        getattr(node.meta.get("val"), "dtype", None) in (torch.float16, torch.bfloat16)
        for node in nodes(exported)
    )


def run(exported: Any, inputs: list[Any]) -> list[Array]:
    """Runs the graph on copies of what it may write, so that the module stays as it is."""
    held, given = {**exported.state_dict, **exported.constants}, iter(inputs)
    copies: dict[int, Any] = {}
    arguments = []
    for spec in exported.graph_signature.input_specs:
        if isinstance(spec.arg, ConstantArgument):
            arguments.append(spec.arg.value)
        elif spec.kind == InputKind.USER_INPUT:
            value = next(given)
            value = value.clone() if torch.is_tensor(value) else torch.tensor(value)
            arguments.append(value if type(spec.arg).__name__ == "TensorArgument" else value.item())
        elif spec.kind == InputKind.PARAMETER:
            arguments.append(held[spec.target])
        else:
            arguments.append(copies.setdefault(id(held[spec.target]), held[spec.target].clone()))
    with torch.no_grad():
        outputs = exported.graph_module(*arguments)
    results = [
        torch.as_tensor(output).detach()
        for output, spec in zip(outputs, exported.graph_signature.output_specs, strict=True)
        if spec.kind == OutputKind.USER_OUTPUT
        and output is not None
        and not isinstance(output, str)
    ]
    return [(x.float() if x.dtype == torch.bfloat16 else x).numpy() for x in results]
