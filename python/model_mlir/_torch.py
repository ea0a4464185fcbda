"""All that needs PyTorch: writing archives for the importer, and running exported programs."""

import contextlib
import copy
import dataclasses
import functools
import importlib
import re
import threading
import warnings
from collections.abc import Iterable, Iterator, Mapping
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


def is_complex(node: Any) -> bool:
    values = [node.meta.get("val"), *(one.meta.get("val") for one in node.all_input_nodes)]
    return any(
        isinstance(x, complex) or (torch.is_tensor(x) and x.is_complex())
        for x in _pytree.tree_leaves((values, node.args))
    )


def lacking(exported: Any) -> list[Any]:
    """The nodes that the importer has no handler for."""

    def is_supported(node: Any) -> bool:
        name = "complex:" * is_complex(node) + str(node.target.overloadpacket)
        return not supported().isdisjoint(
            {name, name.removesuffix("_"), name.removesuffix("_copy")}
        )

    return [
        node
        for node in nodes(exported)
        if isinstance(node.target, torch._ops.OpOverload) and not is_supported(node)
    ]


def describe_calls(chosen: Iterable[Any]) -> str:
    """The first call of each operator among these nodes, with its line in the user's code."""
    calls: dict[Any, str] = {}
    for node in chosen:
        frames = re.findall(r'File "(.*)", line (\d+).*\n\s*(.*)', node.stack_trace or "")
        own = [frame for frame in frames if "/torch/" not in frame[0]] or frames
        place = " at {}:{} `{:.200}`".format(*own[-1]) if own else ""
        kind = " on complex numbers" * is_complex(node)
        calls.setdefault(node.target, f"\n  {node.target}{kind}, in node '{node.name}'{place}")
    return "".join(calls.values())


def decompose(exported: Any) -> Any:
    """Decomposes what the importer lacks, and nothing else. It names what is left."""
    # A graph keeps `vmap`, and the Python functions under it, until it is traced again.
    if any(re.search("flat_apply|_add_batch_dim", str(node.target)) for node in nodes(exported)):
        exported = exported.run_decompositions({})
    tried: set[Any] = set()
    while chosen := lacking(exported):
        calls, missing = describe_calls(chosen), {node.target for node in chosen}
        if missing <= tried:
            raise Error(f"these operators are not supported:{calls}")
        tried |= missing
        known = {**torch._decomp.decomposition_table, **torch.export.default_decompositions()}
        try:
            # Any decomposition also turns an in-place operator into its functional form.
            exported = exported.run_decompositions({op: known[op] for op in tried if op in known})
        except Exception as error:
            raise Error(
                "these operators are not supported, and PyTorch failed to decompose them "
                f"({first_line(error)}):{calls}"
            ) from error
    return exported


def first_line(error: Exception) -> str:
    return f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0]:.200}"


def portable_guards(exported: Any) -> list[str]:
    """Guards reach a size through the classes that hold the inputs. These name its symbol."""
    values = [node.meta.get("val") for node in exported.graph.find_nodes(op="placeholder")]
    symbols = {
        source.name: f"Symbol('{size.node.expr}')"
        for value in values
        for size in (value.shape if torch.is_tensor(value) else [value])
        if isinstance(size, torch.SymInt) and size.node.expr.is_Symbol
        for source in size.node.shape_env.var_to_sources.get(size.node.expr, ())
        if source.name.endswith("]") and ".size()[" in source.name
    }
    return [
        functools.reduce(lambda text, names: text.replace(*names), symbols.items(), guard)
        for guard in exported._guards_code
    ]


def prepare(exported: Any) -> Any:
    plain = without_python_objects(decompose(exported))
    # Decomposing keeps only the guards that were traced in this process, and may add some.
    plain._guards_code = list(dict.fromkeys(portable_guards(exported) + portable_guards(plain)))
    return plain


def user_inputs(exported: Any) -> list[Any]:
    return [s for s in exported.graph_signature.input_specs if s.kind == InputKind.USER_INPUT]


def without_python_objects(exported: Any) -> Any:
    """The program needs neither the example inputs nor the classes that hold inputs and outputs,
    and PyTorch cannot save some of those."""
    plain = copy.copy(exported)
    inputs, outputs = (0,) * len(user_inputs(exported)), exported.graph_signature.user_outputs
    signature = dataclasses.replace(
        exported.module_call_graph[0].signature,
        in_spec=_pytree.tree_structure((inputs, {})),
        out_spec=_pytree.tree_structure((0,) * len(outputs)),
        forward_arg_names=[spec.arg.name for spec in user_inputs(exported)],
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
        programs = {name: prepare(one) for name, one in methods.items()}
        try:
            with quick_serialization():
                package_pt2(str(path), exported_programs=programs)
        except OSError:
            raise
        except Exception as error:
            ends = [one.graph.output_node() for one in programs.values()]
            calls = describe_calls(node for end in ends for node in end.all_input_nodes[:4])
            raise Error(
                f"PyTorch cannot save the graph ({first_line(error)}) that ends in:{calls}"
            ) from error


def load_archive(path: Path) -> dict[str, Any]:
    """Its programs, without the classes of their inputs and outputs, which may not be at hand."""
    # These define operators that PyTorch must know before it can load a graph that has them.
    for name in ("torchvision", "transformers.integrations.moe"):
        with contextlib.suppress(ImportError):
            importlib.import_module(name)
    nothing = _pytree.tree_structure(((), {}))
    try:
        with PATCHING, mock.patch.object(serialize, "treespec_loads", lambda _: nothing):
            programs = load_pt2(str(path)).exported_programs
    except Exception as error:
        raise Error(f"{path}: PyTorch cannot load it ({first_line(error)})") from error
    return {name: without_python_objects(one) for name, one in programs.items()}


def find_method(model: Any, name: str) -> Any:
    if hasattr(model, "graph_signature"):
        return model
    methods = model if isinstance(model, Mapping) else load_pt2(str(model)).exported_programs
    return methods[name] if name in methods else methods["model"]


def flatten_inputs(exported: Any, example: Any) -> Any:
    """Takes the arguments as they were exported too: nested, and with the constants among them."""
    if isinstance(example, Mapping):
        return example
    given = user_inputs(exported)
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
        torch.as_tensor(output).detach().resolve_conj()
        for output, spec in zip(outputs, exported.graph_signature.output_specs, strict=True)
        if spec.kind == OutputKind.USER_OUTPUT
        and output is not None
        and not isinstance(output, str)
    ]
    return [(x.float() if x.dtype == torch.bfloat16 else x).numpy() for x in results]
