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
    done = subprocess.run(
        [FOLDER / tool, *arguments], capture_output=True, encoding="utf-8", errors="replace"
    )
    if done.returncode:
        message = done.stderr.replace(f"{tool}: error: ", "").strip()
        raise Error(message or f"{tool} ended with status {done.returncode}")
    for line in done.stderr.splitlines():
        warnings.warn(line.removeprefix(f"{tool}: warning: "), stacklevel=2)
    return done.stdout


def launch() -> None:
    """Is each of the tools on the PATH."""
    os.execv(FOLDER / Path(sys.argv[0]).name, sys.argv)
