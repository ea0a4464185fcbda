"""The layers of docs/architecture.md, as the sources' includes show them."""

import re

from harness import ROOT

SYSTEM = re.compile(r"sys/.*|(dirent|dlfcn|fcntl|pthread|sched|signal|unistd|windows)\.h")


def includes(*folders):
    for folder in folders:
        for path in (ROOT / folder).rglob("*"):
            if path.suffix in (".cpp", ".h"):
                for header in re.findall(r'^#include [<"](.*)[>"]', path.read_text(), re.M):
                    yield path.relative_to(ROOT), header


def test_only_the_platform_layer_calls_the_system():
    found = includes("include", "lib", "python", "tools")
    callers = {str(path.parent) for path, header in found if SYSTEM.fullmatch(header)}
    assert callers == {"lib/Support/Posix", "lib/Support/Windows"}


def test_the_runtime_needs_no_llvm():
    layers = ["Support", "Ops", "Format", "Runtime"]
    found = includes(*(f"{root}/{x}" for root in ("lib", "include/model-mlir") for x in layers))
    libraries = {header.split("/")[0] for _, header in found}
    assert "model-mlir" in libraries and not libraries & {"llvm", "mlir"}
