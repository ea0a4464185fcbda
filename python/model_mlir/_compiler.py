"""Compiles models, by running model-compile."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np

from . import _files, _program, _tools, _verify
from ._program import Array, Inputs, Method, Program
from ._runtime import Error


class CompiledProgram:
    """What `compile` gives. Its files lie in a temporary folder until it is saved."""

    def __init__(self) -> None:
        self._folder = _files.make_temporary_folder(self)
        self._flags: list[str] = []
        # A copy of the model that nothing else changes, and the user's files that it came from.
        self._model = Path()
        self._sources: list[str] = []

    def _compile(self, model: Path, target: str, *flags: str) -> str:
        output = self._folder / f"program.{target}"
        arguments = ["--quiet", "-o", str(output), *flags, *self._flags, "--", str(model)]
        try:
            return _tools.call("model-compile", *arguments)
        except Error as error:
            if not model.is_relative_to(self._folder):
                raise
            # The name of a temporary copy tells its user nothing.
            raise Error(str(error).replace(f"{model}: ", "")) from None

    def _build(self, target: str) -> Path:
        path = self._folder / f"program.{target}"
        if not path.exists():
            self._compile(self._model, target)
        return path

    @cached_property
    def report(self) -> dict[str, Any]:
        """What was delegated, and why the rest was not."""
        return json.loads((self._folder / "report.json").read_bytes())

    @cached_property
    def ir(self) -> str:
        """The final IR, without the weights' data."""
        return (self._folder / "program.mlir").read_text("utf-8")

    @cached_property
    def loaded(self) -> Program:
        """The program behind the members below, as `load` gives it."""
        return _program.load(self._build("mprog"))

    @property
    def methods(self) -> dict[str, Method]:
        return self.loaded.methods

    @property
    def fallback_reason(self) -> str | None:
        return self.loaded.fallback_reason

    def method(self, name: str | None = None) -> Method:
        return self.loaded.method(name)

    def run(self, inputs: Inputs = (), method: str | None = None) -> list[Array]:
        return self.loaded.run(inputs, method)

    def reset(self) -> None:
        self.loaded.reset()

    def cancel(self) -> None:
        self.loaded.cancel()

    def save(self, path: _program.Path) -> None:
        """Writes a program, whole or not at all: for ExecuTorch if the path ends in .pte."""
        _files.check_not_among(Path(path), self._sources)
        built = self._build("pte" if Path(path).suffix.lower() == ".pte" else "mprog")
        _files.copy_whole(built, Path(path))


def write_source(model: Any, folder: Path) -> Path:
    if isinstance(model, str | os.PathLike):
        return Path(model).absolute()
    if hasattr(model, "SerializeToString"):
        (folder / "model.onnx").write_bytes(model.SerializeToString())
        return folder / "model.onnx"
    methods = model if isinstance(model, Mapping) else {"main": model}
    if not methods or not all(hasattr(one, "graph_signature") for one in methods.values()):
        raise TypeError(
            "the model must be a path, an ONNX model, what torch.export.export gives, or a mapping "
            f"of those by method name, but is {type(model).__name__}"
        )
    from . import _torch

    _torch.write_archive(methods, folder / "model.pt2")
    return folder / "model.pt2"


def write_samples(samples: Iterable[Inputs], method: Method, folder: Path) -> None:
    folder.mkdir(parents=True)
    for number, sample in enumerate(samples):
        (folder / str(number)).mkdir()
        for port, value in zip(method.inputs, method.arrange(sample), strict=True):
            if value is None:
                continue
            path = folder / str(number) / f"{port.name}.npy"
            if not path.resolve().is_relative_to((folder / str(number)).resolve()):
                raise Error(f"input '{port.name}' cannot be calibrated: its name is a path")
            path.parent.mkdir(parents=True, exist_ok=True)
            np.save(path, value if isinstance(value, np.ndarray) else np.from_dlpack(value))


def write_calibration(samples: Any, arguments: list[str], folder: Path) -> Path:
    if isinstance(samples, str | os.PathLike):
        return Path(samples).absolute()
    # The plainest program gives the names of the inputs.
    plain = folder / "plain.mprog"
    _tools.call("model-compile", "--quiet", "--backends=none", "-o", plain, *arguments)
    program = _program.load(plain, threads=1)
    plain.unlink()
    if len(program.methods) == 1:
        write_samples(samples, program.method(), folder / "samples")
    elif isinstance(samples, Mapping):
        for name, own in samples.items():
            write_samples(own, program.method(name), folder / "samples" / name)
    else:
        raise Error("with several methods, calibrate must map each one's name to its inputs")
    return folder / "samples"


def names(given: str | Iterable[Any]) -> list[str]:
    return [given] if isinstance(given, str) else [str(item) for item in given]


def compile(
    model: Any,
    *,
    backends: Sequence[str] | None = None,
    dims: Mapping[str, int | tuple[int, int]] | None = None,
    precision: Literal["f32", "f16"] = "f32",
    dynamic_linear: bool | Literal["shared"] = False,
    texture_limits: tuple[int, int, int] | None = None,
    buffer_limit: int | None = None,
    vulkan_allow: Sequence[str] = (),
    vulkan_refuse: Sequence[str] = (),
    quantize: Literal["int8", "int4"] | None = None,
    group_size: int | None = None,
    quantize_skip: Sequence[str] = (),
    calibrate: _program.Path | Iterable[Inputs] | Mapping[str, Iterable[Inputs]] | None = None,
    custom_ops: Sequence[str] = (),
    attachments: Mapping[str, bytes] | None = None,
    target: Literal["mprog", "pte"] = "mprog",
    report: _program.Path | None = None,
    verify: Any = None,
    tolerance: float | None = None,
) -> CompiledProgram:
    """Compiles a model. The options that are not described here are model-compile's.

    model: what torch.export.export gives, a mapping of those by method name, an ONNX model, or the
        path of a .onnx, .pt2 or .mlir file.
    dims: a size, or the least and the greatest, for each symbol that is to be limited.
    calibrate: a folder of .npy files, or inputs as `run` takes them.
    attachments: bytes for a .mprog file to carry, by name.
    target: the format that the report and the IR describe. `save` can write either.
    report: a .html or .json file to write the report to.
    verify: inputs to compare the program with PyTorch or ONNX Runtime on; for several methods, a
        mapping of those by name.
    tolerance: the difference that `verify` allows, as a share of an output's largest magnitude.
        The default is 1e-4, or more where the model is quantized or computes in 16 bits.
    """
    if target not in ("mprog", "pte"):
        raise Error(f"the target must be mprog or pte, but is {target}")
    compiled = CompiledProgram()
    folder = compiled._folder
    source = write_source(model, folder)
    common = [f"--custom-op={name}" for name in names(custom_ops)]
    for name, size in (dims or {}).items():
        bounds = size if isinstance(size, Iterable) else [size]
        common.append(f"--dim={name}={':'.join(names(bounds))}")
    plain = [*common, "--", str(source)]
    values = {
        "backends": None if backends is None else ",".join(names(backends)) or "none",
        "precision": precision,
        "texture-limits": texture_limits and ",".join(names(texture_limits)),
        "buffer-limit": buffer_limit,
        "vulkan-allow": ",".join(names(vulkan_allow)) or None,
        "vulkan-refuse": ",".join(names(vulkan_refuse)) or None,
        "quantize": quantize,
        "group-size": group_size,
        "calibrate": None if calibrate is None else write_calibration(calibrate, plain, folder),
    }
    flags = [f"--{name}={value}" for name, value in values.items() if value is not None]
    flags += [f"--quantize-skip={name}" for name in names(quantize_skip)]
    if dynamic_linear:
        flags.append("--dynamic-linear" + ("" if dynamic_linear is True else f"={dynamic_linear}"))
    for number, (name, data) in enumerate((attachments or {}).items()):
        (folder / f"attachment{number}").write_bytes(data)
        flags.append(f"--attach={name}={folder / f'attachment{number}'}")
    compiled._flags, compiled._model = flags + common, source
    reports = [folder / "report.json", *([Path(report).absolute()] if report else [])]
    outputs = [f"--emit-ir={folder / 'program.mlir'}", *(f"--report={path}" for path in reports)]
    if not source.is_relative_to(folder):
        compiled._model = folder / "model.mlirbc"
        outputs.append(f"--snapshot={compiled._model}")
    compiled._sources = compiled._compile(source, target, *outputs).split("\0")[:-1]
    if verify is not None:
        if tolerance is None and precision == "f16" and quantize is None:
            tolerance = _verify.NARROW_TOLERANCE
        _verify.compare(compiled.loaded, model, source, verify, tolerance, quantize is not None)
    return compiled
