"""The promises of docs/format.md: old programs and IR run, and newer ones are refused as such."""

import json
import re
import subprocess

import numpy as np
import pytest
from harness import BUILD, ROOT, Program, ToolError, assert_close, tool
from model_mlir import Chat

STORED = ROOT / "test/format"
PROGRAMS = sorted(str(path.relative_to(STORED)) for path in STORED.glob("*/*.mprog"))
CHATS = sorted(str(path.relative_to(STORED)) for path in STORED.glob("*/chats/*.mprog"))
IR = sorted(str(path.relative_to(STORED)) for path in STORED.glob("*/*.mlir"))


def check_stored(name, program):
    own = (STORED / name).with_suffix(".npz")
    data = np.load(own if own.exists() else own.with_suffix("").with_suffix(".npz"))
    inputs = {key.removeprefix("input "): data[key] for key in data if key.startswith("input ")}
    expected = [data[f"arr_{i}"] for i in range(len(data) - len(inputs) - 1)]
    assert_close(program.run(inputs), expected, data["tolerance"])


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_stored_program_still_runs(name, tmp_path):
    check_stored(name, Program.existing(STORED / name, tmp_path))


@pytest.mark.parametrize("name", IR)
def test_released_ir_still_compiles(name, tmp_path):
    check_stored(name, Program(STORED / name, tmp_path))
    tool("model-translate", "--emit-program", STORED / name, "-o", tmp_path / "as-is.mprog")
    check_stored(name, Program.existing(tmp_path / "as-is.mprog", tmp_path))


@pytest.mark.parametrize("name", CHATS)
def test_a_stored_chat_still_answers(name):
    said = json.loads((STORED / name).with_suffix("").with_suffix(".json").read_text())
    answer = Chat(STORED / name).ask(said["question"], max_new_tokens=len(said["tokens"]))
    assert answer.text and list(answer.tokens) == said["tokens"]


def operator_signatures():
    """A line for each operator: its name, its version, and its attributes with their kinds."""
    table = (ROOT / "include/model-mlir/Ops/OpTable.inc").read_text()
    fields = dict(re.findall(r"AttrField (\w+)\[\] = (.*?);", table, re.S))
    for name, version, key in re.findall(r'OpDef \w+ = {"(\w+)", (\d+), .*, (\S+), 0', table):
        pairs = re.findall(r'"(\w+)", AttrKind::(\w+)', fields[key]) if key != "{}" else []
        yield " ".join([name, version, *sorted(map(":".join, pairs))])


def test_released_operators_keep_their_attributes():
    released = {line for p in STORED.glob("*/operators.txt") for line in p.read_text().splitlines()}
    current = {line.split()[0]: line for line in operator_signatures()}
    assert len(released) > 130
    for line in released:
        name, version, *fields = line.split()
        _, now, *kept = current[name].split()
        if int(now) > int(version):
            kept += [field.replace(":Choice", ":Bool") for field in kept]
            assert set(fields) <= set(kept)
        else:
            # That flag is written only when it is set.
            assert now == version and set(kept) - {"relaxed:Bool"} == set(fields) - {"relaxed:Bool"}


def test_the_schema_only_grows():
    flatc = re.search(r"MODEL_MLIR_FLATC:\w+=(.*)", (BUILD / "CMakeCache.txt").read_text())[1]
    released = list(STORED.glob("*/Program.fbs"))
    assert released and PROGRAMS and CHATS and IR
    for schema in released:
        current = ROOT / "include/model-mlir/Format/Program.fbs"
        subprocess.run([flatc, "--conform", schema, current], check=True)


@pytest.mark.parametrize(
    "change, message",
    [
        (lambda b: b[:4] + b"\x63" + b[5:8], "format version 99.*use a newer runtime"),
        (lambda b: b[:4] + b"\x63" + b[5:], "format version 99.*use a newer runtime"),
        (lambda b: b.replace(b"concat\0", b"future\0"), r"future \(version 1\).*newer than it"),
    ],
)
def test_a_newer_program_is_called_that(change, message, tmp_path):
    newer = tmp_path / "newer.mprog"
    newer.write_bytes(change((STORED / "0.1/control.native.mprog").read_bytes()))
    with pytest.raises(ToolError, match=f"newer.mprog: .*{message}"):
        tool("model-run", newer, "--make-up-inputs")
