"""What model-compile tells its user: the summary, progress, the report page and --verify."""

import os
import pty
import re
import shutil
import subprocess

import numpy as np
import onnx
import pytest
from harness import BUILD, Graph, Program, ToolError, tool
from playwright.sync_api import sync_playwright

HOSTILE = "</script><img src=x onerror=\"document.title='owned'\"><!-- &amp; é"


def two_layers(folder):
    g = Graph()
    hidden = g.Tan(g.MatMul(g.Atan(g.input("x", ["N", 64])), g.weight(64, 32)))
    onnx.save(g.model(g.MatMul(hidden, g.weight(32, 64))), folder / "m.onnx")
    return folder / "m.onnx"


def messages(*arguments):
    done = subprocess.run([BUILD / "bin/model-compile", *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stderr


def test_the_summary(tmp_path):
    text = messages(two_layers(tmp_path), "-o", tmp_path / "m.mprog", "--backends=xnnpack")
    share = int(1000 * 8192 / (8192 + 64 + 32)) / 10
    assert f"4 imported, 4 after compiling, 2 delegated, with {share}% of the arithmetic" in text
    assert "regions: 2 xnnpack" in text and "left out: 1 model.tan (" in text
    assert re.search(r"wrote .*m.mprog, 0.01\d+ MB\n$", text) and "\r" not in text


def test_progress_shows_on_a_terminal_while_the_work_lasts(tmp_path):
    ours, theirs = pty.openpty()
    command = [BUILD / "bin/model-compile", "-", "-o", tmp_path / "m.mprog"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=theirs) as compiler:
        assert re.search(rb"s: importing", os.read(ours, 200))
        compiler.communicate(b"func.func @main() { return }")
    assert re.search(rb"\r\x1b\[Koperators: ", os.read(ours, 9000))


def test_verify(tmp_path):
    model, output = two_layers(tmp_path), tmp_path / "m.mprog"
    np.save(tmp_path / "x.npy", np.random.default_rng(0).random((3, 64), np.float32) / 9)
    given = f"--input=x={tmp_path}/x.npy"
    assert "verified: " in messages(model, "-o", output, "--verify", "--tolerance=1e-2")
    assert "verified: " in messages(model, "-o", output, "--verify", given)
    before = output.read_bytes()
    lossy = ["--quantize=int4", "--quantize-skip=MatMul_1", "--tolerance=1e-4"]
    with pytest.raises(ToolError, match=r"(?s)pass that differs is quantize.*matmul at MatMul_3"):
        tool("model-compile", model, "-o", output, "--verify", given, *lossy)
    np.save(tmp_path / "x.npy", np.zeros((3, 5), np.float32))
    for flags, message in [
        (["--verify", given], "input 'x'"),
        (["--verify", "--input=y=y.npy"], "no input 'y'"),
        (["--verify", "--input=x"], "NAME=file.npy"),
        ([given], "go with --verify"),
        ([f"--report={tmp_path}/absent/r.html"], "absent/r.html"),
        ([f"--emit-ir={output}"], "two outputs"),
    ]:
        with pytest.raises(ToolError, match=message):
            tool("model-compile", model, "-o", output, *flags)
    assert output.read_bytes() == before


def test_the_page_with_5000_operators_and_hostile_names(tmp_path):
    g = Graph()
    x = g.input("x", [4, 16])
    for _ in range(1250):
        x = g.Tan(g.Add(g.Sigmoid(g.MatMul(x, g.weight(16, 16))), x))
    model = g.model(x)
    model.graph.node[3].name = HOSTILE
    page_path = tmp_path / "report.html"
    program = Program(model, tmp_path, f"--report={page_path}", backends="xnnpack")
    assert program.report["operators"]["final"] == 5000

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        errors, requests = [], []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(page_path.as_uri())
        rows = page.locator("#operators .operator:not(.head):not([hidden])")
        assert rows.count() == page.locator("#arenas rect").count() == 5000
        assert "1250 weights" in page.inner_text("#weights").replace(",", "")
        assert program.report["not_delegated"][0]["reason"] in page.inner_text("#reasons")
        page.click("#fold")
        assert page.locator(".region[open]").count() == 0
        page.fill("#search", "matmul_4996")
        assert rows.count() == page.locator(".region:not([hidden])").count() == 1
        assert "model.linear" in rows.text_content()
        page.fill("#search", "onerror")
        assert rows.locator("span").nth(1).text_content() == HOSTILE
        assert page.title() == "model.onnx" and page.locator("img").count() == 0
        assert not errors and requests == [page_path.as_uri()]
