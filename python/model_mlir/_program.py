"""Loads and runs programs."""

import contextlib
import os
import threading
import weakref
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

from ._runtime import Error, Session

Path = str | os.PathLike[str]
Inputs: TypeAlias = Mapping[str, Any] | Sequence[Any] | npt.ArrayLike
Array: TypeAlias = npt.NDArray[Any]

# The runtime holds a complex number as a pair of these.
PARTS = {"complex64": "float32", "complex128": "float64"}
KINDS = {"f": "float", "i": "int", "u": "uint"}


@dataclass(frozen=True)
class Port:
    """An input or an output. A dynamic size is its symbol in an input, and None in an output."""

    name: str
    dtype: str
    shape: tuple[int | str | None, ...]
    has_default: bool = False


@dataclass(frozen=True)
class Method:
    name: str
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    bounds: Mapping[str, tuple[int, int | None]]

    def arrange(self, inputs: Inputs) -> list[Any]:
        """Puts inputs that are given by name, by position or alone into the method's order. One
        that is left out for its default is None."""
        names = [port.name for port in self.inputs]
        if isinstance(inputs, Mapping):
            known = set(names)
            for name in inputs:
                if name not in known:
                    raise Error(f"there is no input '{name}'; the inputs are {', '.join(names)}")
            for port in self.inputs:
                if port.name not in inputs and not port.has_default:
                    raise Error(f"input '{port.name}' is missing")
            values = [inputs.get(name) for name in names]
        else:
            values = list(inputs) if isinstance(inputs, list | tuple) else [inputs]
            if all(port.has_default for port in self.inputs[len(values) :]):
                values += [None] * (len(names) - len(values))
        if len(values) != len(names):
            raise Error(f"the method takes {len(names)} inputs, {names}, but got {len(values)}")
        return [as_array(value, port) for value, port in zip(values, self.inputs, strict=True)]


def as_array(value: Any, port: Port) -> Any:
    if value is None and port.has_default:
        return None
    if hasattr(value, "detach"):
        return value.detach().resolve_conj() if port.dtype in PARTS else value.detach()
    if hasattr(value, "__dlpack__") and not isinstance(value, np.ndarray):
        return value
    if isinstance(value, np.ndarray | np.generic):
        return np.asarray(value, value.dtype.newbyteorder("="))
    # Python's numbers have no width of their own.
    try:
        return np.asarray(value).astype(port.dtype, casting="same_kind")
    except (TypeError, ValueError) as error:
        raise Error(f"input '{port.name}': {error}") from None


def as_pairs(value: Any, port: Port) -> Any:
    if port.dtype not in PARTS:
        return value
    array = value if isinstance(value, np.ndarray) else np.from_dlpack(value)
    if array.dtype != port.dtype:
        raise Error(f"input '{port.name}' must be of {port.dtype}, but is of {array.dtype}")
    return array[..., None].view(PARTS[port.dtype])


def from_pairs(array: Array, port: Port) -> Array:
    if port.dtype not in PARTS:
        return array
    return array.astype(PARTS[port.dtype], copy=False).view(port.dtype)[..., 0]


def make_port(
    name: str, dtype: str, shape: tuple[int | str | None, ...], is_complex: bool, has_default: bool
) -> Port:
    if is_complex:
        return Port(name, "complex128" if dtype == "f64" else "complex64", shape[:-1])
    spelled = {"bool": "bool", "bf16": "bfloat16"}.get(dtype) or KINDS[dtype[0]] + dtype[1:]
    return Port(name, spelled, shape, has_default)


class Turns:
    """The programs' locks. A fork waits for them all, so that no child gets a run half done."""

    def __init__(self) -> None:
        self._locks: weakref.WeakSet[threading.RLock] = weakref.WeakSet()
        self._guard = threading.RLock()
        self._held = contextlib.ExitStack()
        os.register_at_fork(
            before=self._hold, after_in_parent=self._release, after_in_child=self._release
        )

    def new_lock(self) -> "threading.RLock":
        with self._guard:
            self._locks.add(lock := threading.RLock())
        return lock

    def _hold(self) -> None:
        self._guard.acquire()
        for lock in list(self._locks):
            self._held.enter_context(lock)

    def _release(self) -> None:
        self._held.close()
        self._guard.release()


TURNS = Turns()


class Program:
    """A loaded program with its state. Threads may share it, and then take turns."""

    def __init__(self, session: Session) -> None:
        self._session, self._turn = session, TURNS.new_lock()
        # Why the Vulkan regions run on the CPU, if they do.
        self.fallback_reason = session.fallback_reason() or None
        self.methods = {
            name: Method(
                name,
                tuple(make_port(*port) for port in inputs),
                tuple(make_port(*port) for port in outputs),
                bounds,
            )
            for name, inputs, outputs, bounds in session.signatures()
        }

    def method(self, name: str | None = None) -> Method:
        """The method of that name, or the only one."""
        if name is None and len(self.methods) == 1:
            return next(iter(self.methods.values()))
        if name not in self.methods:
            raise Error(f"method must be one of {', '.join(self.methods)}, but is {name}")
        return self.methods[name]

    def run(self, inputs: Inputs = (), method: str | None = None) -> list[Array]:
        """Takes a mapping by name, a list by position, or the one input. Each is a NumPy array,
        anything with DLPack, or a number. After an error, the state is as it was."""
        chosen = self.method(method)
        number, arrays = list(self.methods).index(chosen.name), chosen.arrange(inputs)
        arrays = list(map(as_pairs, arrays, chosen.inputs))
        is_main = threading.get_ident() == threading.main_thread().ident
        with self._turn:
            outputs = self._session.run(number, arrays, is_main)
        return list(map(from_pairs, outputs, chosen.outputs))

    def reset(self) -> None:
        """Gives every state its initial value."""
        with self._turn:
            self._session.reset()

    def cancel(self) -> None:
        """Makes the run of another thread fail, if there is one."""
        self._session.cancel()


def load(
    path: Path,
    threads: int = 0,
    *,
    memory_limit: int = 0,
    seed: int = 0,
    packed_cache: Path | None = None,
    device: int | str | None = None,
) -> Program:
    """Maps a .mprog file and packs its weights.

    threads: with 0, one for each core, within the container's quota.
    memory_limit: the most bytes for activations, workspace and state.
    seed: starts the generator of the random operators.
    packed_cache: a file that keeps the packed weights for later loads.
    device: the Vulkan device, by number or by a part of its name. Without one, Vulkan regions run
        on the CPU if no device is usable.
    """
    if min(threads, memory_limit, seed) < 0:
        raise Error("threads, memory_limit and seed cannot be negative")
    options = [] if device is None else [("vulkan-device", str(device))]
    return Program(Session(path, threads, memory_limit, seed, packed_cache, options))
