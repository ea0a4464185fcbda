#!/usr/bin/env python3
"""Writes docs/operators.md and docs/passes.md, from ODS and the built tools."""

import json
import os
import re
import subprocess
import textwrap
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("MODEL_MLIR_BUILD", ROOT / "build"))
NOTICE = "`scripts/reference.py` writes this page."


def output(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def llvm_folder() -> Path:
    (folder,) = re.findall(r"^MLIR_DIR:\w+=(.*)", (BUILD / "CMakeCache.txt").read_text(), re.M)
    return Path(folder).parents[2]


def records(source: str) -> dict[str, Any]:
    llvm, include = llvm_folder(), ROOT / "include"
    flags = ["--dump-json", f"-I{include}", f"-I{llvm / 'include'}"]
    return json.loads(output(llvm / "bin/llvm-tblgen", *flags, include / "model-mlir" / source))


def describe(ods: dict[str, Any], reference: dict[str, str], name: str) -> str:
    kind = ods[reference["def"]]
    classes = kind["!superclasses"]
    summary = kind["summary"] or ods[kind["baseAttr"]["def"]]["summary"]
    summary = re.sub(r"^(variadic of )?(ranked tensor of )?| attribute$", "", summary)
    if "Optional" in classes or "Variadic" in classes:
        summary += ", optional" if "Optional" in classes else ", any number"
    if kind.get("defaultValue") not in (None, "", "{}", '""', "::mlir::Type()"):
        summary += f", by default `{kind['defaultValue']}`"
    return f"`{name}` ({summary})"


def operator(ods: dict[str, Any], op: dict[str, Any]) -> list[str]:
    groups: dict[str, list[str]] = {"Operands": [], "Attributes": [], "Results": []}
    for reference, name in op["arguments"]["args"]:
        is_attribute = "Attr" in ods[reference["def"]]["!superclasses"]
        groups["Attributes" if is_attribute else "Operands"].append(describe(ods, reference, name))
    groups["Results"] = [f"`{name}`" for _, name in op["results"]["args"] if name != "result"]
    return [
        f"### `model.{op['opName']}`",
        f"{op['summary']}. {textwrap.dedent(op['description']).strip()}".strip(),
        "\n".join(f"- {title}: {', '.join(items)}" for title, items in groups.items() if items),
    ]


def operators_page() -> list[str]:
    ods = records("Dialect/ModelOps.td")
    ops = sorted((ods[name] for name in ods["!instanceof"]["Op"]), key=lambda op: op["opName"])
    taken: dict[str, set[str]] = {}
    for line in output(BUILD / "bin/model-translate", "--list-backend-ops").splitlines():
        taken.setdefault(line.split()[0], set()).add(line.split()[1])
    rows = [["Operator", *taken], ["---"] * (1 + len(taken))]
    for name in (op["opName"] for op in ops):
        if any(name in own for own in taken.values()):
            rows.append([f"`{name}`", *("yes" if name in own else "" for own in taken.values())])
    return [
        "# Operators",
        NOTICE,
        "## Back ends",
        "Every operator has a plain kernel. A back end may refuse some types, shapes or\n"
        "attributes of those that it has, and the report then says why.",
        "\n".join(f"| {' | '.join(row)} |" for row in rows),
        "## The dialect",
        *(part for op in ops for part in operator(ods, op)),
    ]


def passes() -> dict[str, list[str]]:
    """The summary and the options of each of our passes and pipelines, as they are registered."""
    text = output(BUILD / "bin/model-opt", "--help")
    found: dict[str, list[str]] = {}
    pattern = r"^( {6}| {8})--([\w-]+)(?:=<.*?>)? +- +(.*)"
    for indent, name, summary in re.findall(pattern, text[text.index("Passes:") :], re.M):
        if len(indent) == 6:
            lines = found[name] = [summary + "."]
        else:
            lines.append(f"- `{name}`: {summary}.")
    ods = records("Transforms/Passes.td")
    stock = re.findall(r"^ {6}--([\w-]+)", output(llvm_folder() / "bin/mlir-opt", "--help"), re.M)
    for record in (ods[name] for name in ods["!instanceof"]["PassBase"]):
        found[record["argument"]][0] += " " + textwrap.dedent(record["description"]).strip()
    return {name: lines for name, lines in found.items() if name not in stock}


def passes_page() -> list[str]:
    parts = [
        "# Passes",
        NOTICE + " All run on `builtin.module`.\n"
        "`model-opt --model-pipeline --dump-pass-pipeline` gives `model-compile`'s order.",
    ]
    for name, (summary, *options) in passes().items():
        parts += [f"### `--{name}`", summary.strip(), "\n".join(options)]
    return parts


def pages() -> dict[str, str]:
    parts = {"operators.md": operators_page(), "passes.md": passes_page()}
    return {name: "\n\n".join(filter(None, own)) + "\n" for name, own in parts.items()}


if __name__ == "__main__":
    for name, text in pages().items():
        (ROOT / "docs" / name).write_text(text)
