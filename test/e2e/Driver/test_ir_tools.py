"""The tools that MLIR's libraries make, with our dialect in them."""

import json
import subprocess

from harness import BUILD, Graph, Program, tool

CHAIN = """func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = model.exp %x : tensor<4xf32>
  %1 = model.tanh %0 : tensor<4xf32>
  %2 = model.sin %1 : tensor<4xf32>
  return %2 : tensor<4xf32>
}
"""


def test_the_language_server_reports_a_verifiers_error():
    text = CHAIN.replace("%0 : tensor<4xf32>", "%0 : (tensor<4xf32>) -> tensor<5xf32>")
    text = text.replace("%1 : tensor<4xf32>", "%1 : (tensor<5xf32>) -> tensor<4xf32>")
    document = {"uri": "file:///a.mlir", "languageId": "mlir", "version": 1, "text": text}
    messages = [
        {"id": 0, "method": "initialize", "params": {"capabilities": {}}},
        {"method": "textDocument/didOpen", "params": {"textDocument": document}},
        {"id": 1, "method": "shutdown"},
        {"method": "exit"},
    ]
    bodies = [json.dumps({"jsonrpc": "2.0", **message}) for message in messages]
    stream = "".join(f"Content-Length: {len(body)}\r\n\r\n{body}" for body in bodies)
    assert "'model.tanh' op gives" in tool("model-lsp-server", "--log=error", input=stream)


def test_the_reducer_leaves_the_operator_that_matters(tmp_path):
    (tmp_path / "chain.mlir").write_text(CHAIN)
    (tmp_path / "test.sh").write_text('#!/bin/sh\n! grep -q model.tanh "$1"\n')
    (tmp_path / "test.sh").chmod(0o755)
    reduced = tool(
        "model-reduce", tmp_path / "chain.mlir", f"--reduce-model=test={tmp_path}/test.sh"
    )
    assert "model.tanh" in reduced and "model.exp" not in reduced and "model.sin" not in reduced


def test_statistics_count_what_each_pass_did():
    command = [BUILD / "bin/model-opt", "--partition-xnnpack", "--mlir-pass-statistics"]
    ir = CHAIN.replace(
        "model.exp %x : tensor<4xf32>", "model.cast %x : (tensor<4xf32>) -> tensor<4xf32>"
    )
    report = subprocess.run(command, input=ir, capture_output=True, text=True, check=True).stderr
    assert "fold-shapes (S) 1 model.cast removed" in " ".join(report.split())


def test_weights_and_sizes_keep_their_names(tmp_path):
    g = Graph(prefix="stem: ")
    x = g.Conv(g.input("x", ["batch", 8, "length"]), g.weight(16, 8, 3))
    program = Program(g.model(x), tmp_path, f"--report={tmp_path}/report.html", backends="xnnpack")
    assert "f32[batch, 16, length - 2]" in (program.folder / "report.html").read_text()
    imported = tool("model-translate", "--import-onnx", tmp_path / "model.onnx")
    assert 'dense_resource<"stem: c0">' in imported
    assert '"stem: c0.permute"' in tool("model-opt", "--partition-xnnpack", input=imported)
