"""python -m model_mlir is model-compile, with PyTorch to decompose what the importer lacks."""

import subprocess
import sys
import tempfile
from pathlib import Path

from . import _files, _tools
from ._runtime import Error


def write_decomposed(source: Path, folder: Path) -> Path:
    from . import _torch

    _torch.write_archive(_torch.load_archive(source), folder / source.name)
    return folder / source.name


def main(arguments: list[str]) -> int:
    paths = [Path(text.split("=", 1)[-1] if text.startswith("-") else text) for text in arguments]
    archives = [i for i, path in enumerate(paths) if path.suffix.lower() == ".pt2"]
    with tempfile.TemporaryDirectory() as folder:
        if archives:
            # model-compile sees only a copy, and cannot keep its outputs off the archive itself.
            for path in paths[: archives[0]] + paths[archives[0] + 1 :]:
                _files.check_not_among(path, [str(paths[archives[0]])])
            arguments[archives[0]] = str(write_decomposed(paths[archives[0]], Path(folder)))
        return subprocess.run([_tools.FOLDER / "model-compile", *arguments]).returncode


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except (Error, ImportError, OSError) as error:
        sys.exit(f"model_mlir: error: {error}")
