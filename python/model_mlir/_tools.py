"""Runs the command-line tools that the package holds."""

import os
import subprocess
import sys
import warnings
from pathlib import Path

from ._runtime import Error

FOLDER = Path(__file__).parent / "bin"


def call(tool: str, *arguments: str | os.PathLike[str]) -> str:
    """Gives what the tool prints. Its errors become exceptions, and its warnings Python's."""
    done = subprocess.run([FOLDER / tool, *arguments], capture_output=True)
    errors = done.stderr.decode(errors="replace")
    if done.returncode:
        message = errors.replace(f"{tool}: error: ", "").strip()
        raise Error(message or f"{tool} ended with status {done.returncode}")
    for line in errors.splitlines():
        warnings.warn(line.removeprefix(f"{tool}: warning: "), stacklevel=2)
    return os.fsdecode(done.stdout)


def launch() -> None:
    """Is each of the tools on the PATH."""
    os.execv(FOLDER / Path(sys.argv[0]).name, sys.argv)
