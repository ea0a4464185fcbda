"""--convert-delegates-to-calls, linked against the runtime. examples/mixed-app has a real model."""

import pytest
from harness import BUILD, Graph, assert_close, oracle
from linalg_harness import Failure, lower, run_upstream

RUNTIME = BUILD / "lib/libregions-for-tests.so"


def two_regions(seed=0):
    g = Graph(seed=seed)
    x = g.input("x", ["N", "T", 8])
    hidden = g.Atan(g.Relu(g.MatMul(x, g.weight(8, 16))))
    folded = g.Reshape(
        g.MatMul(hidden, g.weight(16, 4)), g.Concat(g.Shape(x, end=2), [2, 2], axis=0)
    )
    return g, g.model(g.Softmax(folded), hidden)


@pytest.mark.parametrize(
    "passes",
    [
        "--partition-xnnpack --convert-delegates-to-calls",
        "--partition-xnnpack=dynamic-linear --convert-model-to-linalg --convert-delegates-to-calls",
        "--partition-native --convert-delegates-to-calls=threads=1",
        "--partition-vulkan --convert-delegates-to-calls",
    ],
)
def test_regions_run_between_the_hosts_code(passes, tmp_path):
    g, model = two_regions()
    lowered = lower(model, tmp_path, *passes.split())
    assert "call @model_region" in lowered.read_text()
    for feed in (g.feed(N=2, T=3), g.feed(N=0, T=1)):
        assert_close(run_upstream(lowered, [feed["x"]], RUNTIME), oracle(model, feed))


def test_the_runtime_is_not_unloaded_under_its_threads(tmp_path, monkeypatch):
    g, model = two_regions()
    lowered = lower(model, tmp_path, "--partition-native", "--convert-delegates-to-calls")
    monkeypatch.setenv("LD_DEBUG", "files")
    monkeypatch.setenv("LD_DEBUG_OUTPUT", str(tmp_path / "loader"))
    run_upstream(lowered, [g.feed(N=2, T=3)["x"]], RUNTIME)
    log = "".join(path.read_text() for path in tmp_path.glob("loader.*")).splitlines()
    events = "\n".join(line for line in log if RUNTIME.name in line)
    assert "calling init" in events
    assert "destroying link map" not in events


def test_a_program_beside_the_code_must_be_its_own(tmp_path):
    program = tmp_path / "régions.mprog"
    passes = "--partition-xnnpack", f"--convert-delegates-to-calls=program={program}"
    g, model = two_regions()
    lowered, feed = lower(model, tmp_path, *passes), g.feed(N=2, T=3)
    assert "dense_resource" not in lowered.read_text()
    assert_close(run_upstream(lowered, [feed["x"]], RUNTIME), oracle(model, feed))
    (tmp_path / "other").mkdir()
    lower(two_regions(seed=1)[1], tmp_path / "other", *passes)
    with pytest.raises(Failure, match="is not the one that this code was compiled with"):
        run_upstream(lowered, [feed["x"]], RUNTIME)
    program.unlink()
    with pytest.raises(Failure, match="gions.mprog: No such file"):
        run_upstream(lowered, [feed["x"]], RUNTIME)
