"""The package's own files: temporary ones, and copies that lose nothing."""

import atexit
import contextlib
import fcntl
import os
import shutil
import tempfile
import weakref
from collections.abc import Iterable
from pathlib import Path

from ._runtime import Error


def remove_if_unused(folder: str) -> None:
    with contextlib.suppress(OSError), open(Path(folder, "lock")) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        shutil.rmtree(folder)


def make_temporary_folder(owner: object) -> Path:
    """It goes with `owner`. Forked children share its lock, and the last to let go removes it."""
    folder = tempfile.mkdtemp(prefix="model-mlir-")
    lock = os.open(Path(folder, "lock"), os.O_RDWR | os.O_CREAT)
    fcntl.flock(lock, fcntl.LOCK_SH)

    def let_go() -> None:
        os.close(lock)
        remove_if_unused(folder)
        if os.path.exists(folder):
            # The children of multiprocessing end without cleaning up.
            atexit.register(remove_if_unused, folder)

    weakref.finalize(owner, let_go)
    return Path(folder)


def check_not_among(output: Path, sources: Iterable[str]) -> None:
    for source in sources:
        with contextlib.suppress(OSError):
            if output.samefile(source):
                raise Error(f"{output} is one of the files that were read, so it is not replaced")


def copy_whole(source: Path, target: Path) -> None:
    """Replaces the file that `target` is or links to in one step, and keeps its mode."""
    target = target.resolve()
    if target.exists() and not target.is_file():
        raise Error(f"cannot write {target}: it is not a regular file")
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".model-mlir-") as beside:
        draft = shutil.copyfile(source, Path(beside, "draft"))
        if target.exists():
            shutil.copymode(target, draft)
        os.replace(draft, target)
