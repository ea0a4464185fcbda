"""Compiles ONNX and torch.export models, and runs the programs.

program = model_mlir.compile(torch.export.export(module, (x,)))
outputs = program.run([x])
"""

from ._chat import Answer, Chat
from ._compiler import CompiledProgram, compile
from ._program import Method, Port, Program, load
from ._runtime import Error

__all__ = [
    "Answer",
    "Chat",
    "CompiledProgram",
    "Error",
    "Method",
    "Port",
    "Program",
    "compile",
    "load",
]
