"""model-run's --info, --profile and --trace."""

import json
import re

import pytest
from harness import Graph, Program, tool

STATEFUL = """
model.global @total : tensor<1000xf32>
func.func @peek() -> tensor<1000xf32> {
  %s = model.get_global @total : !model.state<tensor<1000xf32>>
  %0 = model.read %s : (!model.state<tensor<1000xf32>>) -> tensor<1000xf32>
  return %0 : tensor<1000xf32>
}
func.func @negate(
    %x: tensor<?x256xf32> {model.name = "x", model.dims = [#model.dim<"rows" min 2 max 64>]})
    -> (tensor<?x256xf32> {model.name = "y"}) {
  %0 = model.neg %x : (tensor<?x256xf32>) -> tensor<?x256xf32>
  return %0 : tensor<?x256xf32>
}
"""


def layers(folder, backends):
    g = Graph()
    y = g.Tanh(g.MatMul(g.Sigmoid(g.MatMul(g.input("x", [9, 8]), g.weight(8, 7))), g.weight(7, 3)))
    return Program(g.model(y), folder, backends=backends)


def test_info(tmp_path):
    (tmp_path / "model.mlir").write_text(STATEFUL)
    program = Program(tmp_path / "model.mlir", tmp_path, backends="none")
    info = tool("model-run", program.path, "--info", "--method=negate", "--dim=rows=8")
    *lines, memory = info.splitlines()
    assert lines == [
        "method peek",
        "  output output0: f32[1000]",
        "method negate",
        "  input  x: f32[rows, 256]",
        "  output y: f32[?, 256]",
        "  symbol rows: 2 to 64",
        "state total: f32[1000]",
        "back ends: none",
        "constants: 0 bytes",
        "state: 4000 bytes",
        "packed weights: 0 bytes",
    ]
    used = re.fullmatch(
        r"activations and workspace: (\d+) bytes \(method negate, rows = 8\)", memory
    )
    # The result, and the padding that kernels may read.
    assert 8 * 256 * 4 <= int(used[1]) <= 8 * 256 * 4 + 64


def test_info_says_why_the_memory_is_unknown(tmp_path):
    g = Graph()
    program = Program(g.model(g.Reshape(g.input("x", ["N"]), [-1, 2])), tmp_path)
    assert re.search(
        r"workspace: unknown \(N = 1\), since .+", tool("model-run", program.path, "--info")
    )


def test_names_stay_text(tmp_path):
    name = 'é"\x1b[2J\n%s'
    g = Graph(prefix=name)
    path = Program(g.model(g.Neg(g.input(name, [3]))), tmp_path).path
    for flag, count in [("--info", 2), ("--profile", 2)]:
        assert tool("model-run", path, flag).count(r'é"\x1b[2J\x0a%s') == count
    tool("model-run", path, f"--trace={tmp_path}/trace.json")
    [event] = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert event["args"]["source"] == f"{name}Neg_0"


def test_a_profile_sees_inside_xnnpack_regions(tmp_path):
    program = layers(tmp_path, "xnnpack")
    assert "back ends: xnnpack" in tool("model-run", program.path, "--info")
    by_operator, by_source = (
        {name: float(share) for share, name in re.findall(r"(\S+)%  (.*)", table)}
        for table in tool("model-run", program.path, "--profile").split("\n\n")[:2]
    )
    assert set(by_operator) == {"xnnpack:linear", "xnnpack:sigmoid", "xnnpack:tanh"}
    assert {"MatMul_0 (xnnpack:linear)", "MatMul_2 (xnnpack:linear)"} < set(by_source)
    assert sum(by_source.values()) == pytest.approx(100, abs=0.5)


@pytest.mark.parametrize("backends, events", [("xnnpack", 4), ("vulkan", 3)])
def test_a_trace_has_complete_events(backends, events, tmp_path):
    path = tmp_path / "trace.json"
    tool("model-run", layers(tmp_path, backends).path, "--benchmark=2", f"--trace={path}")
    trace = json.loads(path.read_text())["traceEvents"]
    assert len(trace) == 2 * events and min(event["ts"] for event in trace) == 0
    assert (trace[0]["name"], trace[0]["args"]) == (f"{backends}:linear", {"source": "MatMul_0"})
    # Perfetto drops a slice that overlaps another without lying inside it.
    spans = sorted((round(e["ts"] * 1e3), -round((e["ts"] + e["dur"]) * 1e3)) for e in trace)
    for (_, end), (start, later_end) in zip(spans, spans[1:], strict=False):
        assert start >= -end or -later_end <= -end
    assert all(event["ph"] == "X" for event in trace)
