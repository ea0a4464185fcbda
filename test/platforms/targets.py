"""Where each package lies, and how its programs run on this machine."""

import fcntl
import os
import subprocess
import tomllib

from harness import ROOT
from runners import CACHE

DIST = ROOT / "dist"
CONDA = CACHE / "conda"
VERSION = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
NATIVE = ["linux-x86_64", "linux-aarch64", "windows-x86_64"]
NODE = CONDA / "emscripten/bin/node"
QEMU = CONDA / "qemu/bin/qemu-execve-aarch64"

os.environ.update(WINEPREFIX=str(CACHE / "wine"), WINEDEBUG="-all", LC_ALL="C.UTF-8")


def output(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", **options)
    assert done.returncode == 0, f"{command}: {done.stdout[-3000:]}{done.stderr[-3000:]}"
    return done.stdout


def sysroot(target):
    """It has glibc 2.28, and no shared libstdc++."""
    return CONDA / target / f"{target.removeprefix('linux-')}-conda-linux-gnu/sysroot"


def launcher(target, cpu="neoverse-n1"):
    """What goes before a program of the target. Linux's run on the oldest glibc that they take."""
    if target == "linux-x86_64":
        folder = sysroot(target) / "lib64"
        return [folder / "ld-linux-x86-64.so.2", "--inhibit-cache", "--library-path", folder]
    if target == "linux-aarch64":
        return [QEMU, "-cpu", cpu, "-L", sysroot(target)]
    if target == "wasm":
        return [NODE]
    # Wine's services would hold the pipes of the test that starts them.
    with (CACHE / "wine-lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        subprocess.run(["wine", "cmd", "/c", "exit"], check=True, **quiet)
    return ["wine"]


def built(target, name):
    """A program of the package, or else of its build."""
    name += {"windows-x86_64": ".exe", "wasm": ".js"}.get(target, "")
    packaged = DIST / target / "bin" / name
    return packaged if packaged.exists() else ROOT / "build-package" / target / "bin" / name
