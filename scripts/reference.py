#!/usr/bin/env python3
"""Writes docs/operators.md and docs/passes.md, from ODS and the built tools."""

import functools
import itertools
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


def llvm_library(name: str) -> Path:
    """conda-forge has some only under their numbered names."""
    return min(llvm_folder().glob(f"lib/lib{name}.so*"))


def has_mlir_21() -> bool:
    return output(llvm_folder() / "bin/llvm-config", "--version").startswith("21.")


def tablegen(tool: str, action: str, source: Path) -> str:
    llvm = llvm_folder()
    return output(llvm / "bin" / tool, action, f"-I{ROOT}/include", f"-I{llvm}/include", source)


def describe(ods: dict[str, Any], reference: dict[str, str], name: str) -> str:
    kind = ods[reference["def"]]
    classes = kind["!superclasses"]
    summary = kind["summary"] or ods[kind["baseAttr"]["def"]]["summary"]
    summary = re.sub(r"^(variadic of )?(ranked tensor of )?| attribute$", "", summary)
    if "Optional" in classes or "Variadic" in classes:
        summary += ", optional" if "Optional" in classes else ", any number"
    if "Model_OneOf" in classes:
        first = ods[kind["baseAttr"]["def"]]["cases"][0]
        summary += ", by default `false`" if "a boolean" in summary else f', by default `"{first}"`'
    elif kind.get("defaultValue") not in (None, "", "{}", '""', "::mlir::Type()"):
        summary += f", by default `{kind['defaultValue']}`"
    return f"`{name}` ({summary})"


@functools.cache
def records() -> dict[str, Any]:
    source = ROOT / "include/model-mlir/Dialect/ModelOps.td"
    return dict(json.loads(tablegen("llvm-tblgen", "--dump-json", source)))


def instances(kind: str) -> list[dict[str, Any]]:
    return [records()[name] for name in records()["!instanceof"][kind]]


@functools.cache
def examples() -> dict[str, str]:
    """Of each operator, attribute and type, by its name."""
    found = {}
    for text in (ROOT / "scripts/examples.mlir.txt").read_text().strip().split("\n\n")[1:]:
        found[re.findall(r"^(?:%\S+ = )?(model\.\w+)", text, re.M)[-1]] = text
    found["model.yield"] = found["model.delegate"]
    for op in instances("Op"):
        if (name := f"model.{op['opName']}") not in found:
            kinds = [kind["def"] for kind, _ in op["arguments"]["args"]]
            element = "i32" if kinds[0] in ("Model_Bits", "Model_Integers") else "f32"
            operands = "%x" if len(kinds) == 1 else "%a, %b"
            found[name] = f"%y = {name} {operands} : tensor<4x{element}>"
    for sign, kind in (("#", "AttrDef"), ("!", "TypeDef")):
        found |= {
            f"{sign}model.{own['mnemonic']}": own["example"]
            for own in instances(kind)
            if "example" in own
        }
    return found


def as_module(example: str) -> str:
    """An example with its operands defined, so that it parses."""
    if example[0] in "#!":
        return f"module attributes {{host.example = {example}}} {{}}"
    if example.startswith("model.global"):
        return example
    head = example.partition("{\n")[0]
    names = re.findall(r"%\w+", head.partition("model.")[2])
    types = re.findall(r"!model\.state<.*?>>|!model\.shape<\d+>|tensor<.*?>", head)
    arguments = ", ".join(
        dict.fromkeys(f"{name}: {kind}" for name, kind in zip(names, itertools.cycle(types)))
    )
    return f"func.func @f({arguments}) {{\n{example}\nreturn\n}}"


def example(name: str) -> str:
    return f"```mlir\n{examples()[name]}\n```"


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
        example(f"model.{op['opName']}"),
    ]


def operators_page() -> list[str]:
    ops = sorted(instances("Op"), key=lambda op: op["opName"])
    others = [
        part
        for sign, kind in (("!", "TypeDef"), ("#", "AttrDef"))
        for own in instances(kind)
        if (name := f"{sign}model.{own['mnemonic']}") in examples()
        for part in (f"### `{name}`", f"{own['summary'].capitalize()}.", example(name))
    ]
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
        "## Types and attributes",
        *others,
        "## The dialect",
        "By hand, one type may stand for all those of an elementwise operator or a softmax, and\n"
        "`[1, 0]` for `array<i64: 1, 0>`. A window's strides and dilations are 1 and its pads 0\n"
        "unless they are given, and a linear's weight is `out_in`.",
        *(part for op in ops for part in operator(records(), op)),
    ]


def passes() -> dict[str, str]:
    """What mlir-tblgen writes about each pass, by name."""
    found = {}
    for source in (ROOT / "include").rglob("Passes.td"):
        text = tablegen("mlir-tblgen", "-gen-pass-doc", source)
        for name, body in re.findall(r"^### `-([\w-]+)`(.*?)(?=^### |\Z)", text, re.M | re.S):
            found[name] = body.strip().replace("#### Options", "Options:")
    return dict(sorted(found.items()))


def passes_page() -> list[str]:
    return [
        "# Passes",
        NOTICE + " All run on `builtin.module`. The examples leave out the types\n"
        "and attributes that do not matter.",
        "`--model-pipeline` runs the passes of `model-compile`, and `--dump-pass-pipeline`\n"
        "gives their order. It has the options of `model-compile`, with `dims` for `--dim`,\n"
        "`shared-only` for `--dynamic-linear=shared`, and `pte` to prepare for\n"
        "`model-translate --emit-pte`. It converts Linalg only with `from-linalg`.",
        *(f"### `--{name}`\n\n{text}" for name, text in passes().items()),
    ]


def pages() -> dict[str, str]:
    parts = {"operators.md": operators_page(), "passes.md": passes_page()}
    return {name: "\n\n".join(filter(None, own)) + "\n" for name, own in parts.items()}


if __name__ == "__main__":
    for name, text in pages().items():
        (ROOT / "docs" / name).write_text(text)
