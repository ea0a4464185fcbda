"""Prints the licences of the Rust code that a crate links: crate_notices.py FOLDER."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

PREFIXES = ("LICEN", "COPYING", "COPYRIGHT", "NOTICE", "UNLICENSE")


def linked_packages(folder: str) -> list[dict[str, Any]]:
    """For any target. Macros and the dependencies of build scripts leave no code of their own."""
    command = ["cargo", "metadata", "--quiet", "--locked", "--format-version=1"]
    metadata = json.loads(subprocess.check_output(command, cwd=folder))
    packages = {package["id"]: package for package in metadata["packages"]}
    nodes = {node["id"]: node for node in metadata["resolve"]["nodes"]}
    found: set[str] = set()
    left = [metadata["resolve"]["root"]]
    while left:
        for edge in nodes[left.pop()]["deps"]:
            is_macro = any("proc-macro" in one["kind"] for one in packages[edge["pkg"]]["targets"])
            is_linked = any(kind["kind"] is None for kind in edge["dep_kinds"])
            if is_linked and not is_macro and edge["pkg"] not in found:
                found.add(edge["pkg"])
                left.append(edge["pkg"])
    return sorted((packages[key] for key in found), key=lambda one: (one["name"], one["version"]))


def main() -> None:
    sysroot = Path(subprocess.check_output(["rustc", "--print", "sysroot"], text=True).strip())
    sections = [("Rust's standard library", "", sorted((sysroot / "licenses/rust").iterdir()))]
    for package in linked_packages(sys.argv[1]):
        beside = sorted(Path(package["manifest_path"]).parent.iterdir())
        files = [
            file for file in beside if file.name.upper().startswith(PREFIXES) and file.is_file()
        ]
        heading = f"{package['license']}. {', '.join(package['authors'])}"
        sections.append((f"{package['name']} {package['version']}", heading, files))
    seen: dict[str, str] = {}
    for name, heading, files in sections:
        print(f"\n======== {name} ========\n\n{heading}")
        for file in files:
            text = file.read_text("utf-8", "replace")
            first = seen.setdefault(" ".join(text.split()), name)
            print(f"\n{text}" if first == name else f"{file.name} is the same as that of {first}.")


if __name__ == "__main__":
    main()
