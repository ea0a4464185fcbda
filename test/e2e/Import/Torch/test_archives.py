"""The layouts that torch 2.7 and 2.8 wrote, and the pickles in them."""

import io
import json
import random
import zipfile

import model_mlir
import pytest
import torch
from harness import Program, ToolError, assert_close
from torch_harness import Function, eager, export

NAMES = {
    "2.7": ("serialized_exported_program.json", "serialized_{}.pt", "state_dict", "example_inputs"),
    "2.8": ("m/models/model.json", "m/data/{}/model.pt", "weights", "sample_inputs"),
}


def saved(value):
    torch.save(value, file := io.BytesIO())
    return file.getvalue()


def write_as(version, exported, path, change=lambda weights: weights, major=8):
    torch.export.save(exported, today := io.BytesIO())
    with zipfile.ZipFile(today) as archive:
        files = {name.partition("/")[2]: archive.read(name) for name in archive.namelist()}
    graph = json.loads(files["models/model.json"])
    graph["torch_version"], graph["schema_version"]["major"] = f"{version}.0", major
    del graph["guards_code"]
    program, pattern, weights, inputs = NAMES[version]
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(program, json.dumps(graph))
        archive.writestr(pattern.format(weights), change(saved(exported.state_dict)))
        archive.writestr(pattern.format("constants"), saved(exported.constants))
        archive.writestr(pattern.format(inputs), saved(exported.example_inputs))
        if version == "2.7":
            archive.writestr("version", "8.7")
        else:
            for name in ("archive_format", "archive_version", ".data/version", "byteorder"):
                archive.writestr(f"m/{name}", files[name])
    return path


@pytest.fixture(scope="module")
def exported():
    def function(m, ids):
        return m.head(m.table(ids) @ m.strided.float() + m.view) + m.count.add_(1) * m.wide.float()

    table, head = torch.nn.Embedding(70, 16), torch.nn.Linear(16, 70)
    head.weight = table.weight
    buffers = {"count": torch.zeros(1), "wide": torch.tensor([3], dtype=torch.uint16)}
    module = Function(
        function, table=table, head=head, strided=torch.randn(16, 16).half().t(), **buffers
    )
    module.view = torch.randn(40)[4:36:2]
    return export(module, torch.arange(5), dynamic=[{0: torch.export.Dim.DYNAMIC}])


@pytest.mark.parametrize("version", NAMES)
def test_an_older_layout_gives_what_pytorch_loads_from_it(version, exported, tmp_path):
    path = write_as(version, exported, tmp_path / "model.pt2")
    program, module = model_mlir.compile(path), torch.export.load(path).module()
    for ids in (torch.tensor([3, 69]), torch.arange(9)):
        assert_close(program.run([ids]), eager(module, ids))


def test_an_error_names_the_version(exported, tmp_path):
    with pytest.raises(ToolError, match=r"schema has version 9.* \(it is from torch 2\.8\.0\)"):
        Program(write_as("2.8", exported, tmp_path / "model.pt2", major=9), tmp_path)


def with_pickle(change):
    def rewrite(weights):
        with (
            zipfile.ZipFile(io.BytesIO(weights)) as old,
            zipfile.ZipFile(file := io.BytesIO(), "w") as new,
        ):
            for name in old.namelist():
                new.writestr(
                    name, change(old.read(name)) if name.endswith(".pkl") else old.read(name)
                )
        return file.getvalue()

    return rewrite


def test_a_weight_that_needs_its_own_code_is_refused(exported, tmp_path):
    renamed = with_pickle(lambda code: code.replace(b"_rebuild_parameter", b"make_parameter"))
    with pytest.raises(ToolError, match="a pickled object that only its own code could read"):
        Program(write_as("2.7", exported, tmp_path / "model.pt2", renamed), tmp_path)


def test_damaged_pickles_crash_nothing(exported, tmp_path):
    generator, refused = random.Random(0), 0

    def damage(code):
        at = generator.randrange(len(code))
        return (
            code[:at]
            + generator.choice([b"", *(bytes([c]) for c in b"(thRusQ\x85\xff")])
            + code[at + 1 :]
        )

    for _ in range(40):
        try:
            Program(
                write_as("2.7", exported, tmp_path / "model.pt2", with_pickle(damage)), tmp_path
            )
        except ToolError:
            refused += 1
    assert refused > 20
