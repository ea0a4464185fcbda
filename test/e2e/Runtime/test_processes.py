"""Forks, signals, and files that change under a running program."""

import os
import shutil
import signal
import subprocess
import sys
import textwrap
import time

import model_mlir
import numpy as np
import onnx
import pytest
from harness import BUILD, Graph, tool
from model_mlir import Error
from onnx import helper

ENDLESS = """
func.func @main(%go: tensor<i1>) -> tensor<i1> {
  %trips = model.constant dense<9223372036854775807> : tensor<i64>
  %last = model.loop %trips, %go, %go : (tensor<i64>, tensor<i1>, tensor<i1>) -> tensor<i1> {
  ^bb0(%i: tensor<i64>, %same: tensor<i1>):
    model.yield %same, %same : tensor<i1>, tensor<i1>
  }
  return %last : tensor<i1>
}"""


def perceptron(path, seed=0, width=256):
    g = Graph(seed=seed)
    hidden = g.Relu(g.MatMul(g.input("x", [64, 256]), g.weight(256, width)))
    onnx.save(g.model(g.Add(hidden, g.Gather(g.weight(4096, width), [4000]))), path)
    return path


def python(script, *arguments, temporary=None):
    """In a process of its own, since a fork or a signal would disturb the test runner."""
    prelude = "import os, signal, sys, threading, time, model_mlir, numpy as np\n"
    done = subprocess.run(
        [sys.executable, "-c", prelude + textwrap.dedent(script), *arguments],
        env=os.environ | {"PYTHONPATH": str(BUILD / "python"), "TMPDIR": str(temporary or "")},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


@pytest.mark.parametrize("backends", ["native", "xnnpack"])
def test_a_program_runs_in_a_forked_child_and_outlives_it(backends, tmp_path):
    script = """
        compiled = model_mlir.compile(sys.argv[1], backends=[sys.argv[2]])
        x = np.ones((64, 256), np.float32)
        expected = compiled.run(x)[0]
        threading.Thread(target=lambda: [compiled.run(x) for _ in range(300)]).start()
        for _ in range(8):
            if (child := os.fork()) == 0:
                sys.exit(0 if (compiled.run(x)[0] == expected).all() else 1)
            print(os.waitpid(child, 0)[1])
        compiled.save(sys.argv[1] + ".mprog")
    """
    (tmp_path / "temporary").mkdir()
    model = perceptron(tmp_path / "m.onnx")
    assert python(script, model, backends, temporary=tmp_path / "temporary") == ["0"] * 8
    assert (tmp_path / "m.onnx.mprog").exists() and not os.listdir(tmp_path / "temporary")


def test_a_child_keeps_the_program_that_its_parent_lets_go_of(tmp_path):
    script = """
        compiled, (gone, tell) = model_mlir.compile(sys.argv[1]), os.pipe()
        if (child := os.fork()) == 0:
            os.read(gone, 1)
            print(compiled.run(np.ones((64, 256), np.float32))[0].shape[0], flush=True)
            os._exit(0)
        del compiled
        os.write(tell, b".")
        os.waitpid(child, 0)
    """
    (tmp_path / "temporary").mkdir()
    assert python(script, perceptron(tmp_path / "m.onnx"), temporary=tmp_path / "temporary") == [
        "64"
    ]
    assert not os.listdir(tmp_path / "temporary")


def test_a_vulkan_program_says_that_it_cannot_follow_a_fork(tmp_path):
    script = """
        program = model_mlir.compile(sys.argv[1], backends=["vulkan"]).loaded
        program.run(x := np.ones((64, 256), np.float32))
        if (child := os.fork()) == 0:
            try:
                program.run(x)
            except model_mlir.Error as error:
                print("fork" in str(error), flush=True)
            del program
            os._exit(0)
        print(os.waitpid(child, 0)[1], program.run(x)[0].shape[0])
    """
    assert python(script, perceptron(tmp_path / "m.onnx")) == ["True", "0", "64"]


def test_ctrl_c_ends_a_run_unless_a_handler_takes_it(tmp_path):
    script = """
        program, seen = model_mlir.compile(sys.argv[1]).loaded, []
        def interrupt():
            while True:
                time.sleep(0.05)
                os.kill(os.getpid(), signal.SIGINT)
        def third_time(*_):
            seen.append(1)
            if len(seen) == 3:
                signal.signal(signal.SIGINT, signal.SIG_IGN)
                raise KeyboardInterrupt
        signal.signal(signal.SIGINT, third_time)
        threading.Thread(target=interrupt, daemon=True).start()
        try:
            program.run([True])
        except KeyboardInterrupt:
            print(len(seen), program.run([False])[0])
    """
    (tmp_path / "m.mlir").write_text(ENDLESS)
    assert python(script, tmp_path / "m.mlir") == ["3", "False"]


def test_cancelling_between_runs_does_nothing(tmp_path):
    program = model_mlir.compile(perceptron(tmp_path / "m.onnx")).loaded
    first = program.run(x := np.ones((64, 256), np.float32))
    program.cancel()
    np.testing.assert_array_equal(program.run(x), first)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupted_compilation_leaves_nothing(ending, tmp_path):
    """Verifying comes between writing and committing, and here never ends."""
    (tmp_path / "m.mlir").write_text(ENDLESS)
    np.save(tmp_path / "go.npy", True)
    (tmp_path / "out").mkdir()
    command = ["m.mlir", "-o", "out/m.mprog", "--verify", "--input=input0=go.npy"]
    with subprocess.Popen(
        [BUILD / "bin" / "model-compile", *command],
        cwd=tmp_path,
        preexec_fn=lambda: signal.signal(ending, signal.SIG_DFL),
    ) as process:
        while not os.listdir(tmp_path / "out") and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(ending)
    assert (process.returncode, os.listdir(tmp_path / "out")) == (-ending, [])


@pytest.mark.parametrize("width", [16, 256])
def test_a_program_that_is_overwritten_gives_an_error(width, tmp_path):
    live, other = tmp_path / "live.mprog", tmp_path / "other.mprog"
    model_mlir.compile(perceptron(tmp_path / "m.onnx")).save(live)
    model_mlir.compile(perceptron(tmp_path / "m.onnx", 1, width)).save(other)
    os.utime(live, (0, 0))
    program, x = model_mlir.load(live), np.ones((64, 256), np.float32)
    shutil.copyfile(other, live)
    with pytest.raises(Error, match="live.mprog was overwritten"):
        program.run(x)
    # One that is renamed over is whole.
    program = model_mlir.load(live)
    before = program.run(x)
    model_mlir.compile(perceptron(tmp_path / "m.onnx", 2)).save(live)
    np.testing.assert_array_equal(program.run(x), before)


def test_a_program_that_is_cut_during_a_run_gives_an_error(tmp_path):
    """The loop reads a table until it finds the zeros that stand in for the lost file."""
    body, g = Graph(prefix="body"), Graph()
    table = g.constant(np.ones(1 << 18, np.float32))
    index = body.Mod(body.input("trip", [], np.int64), np.int64(1 << 18))
    body.input("go", [], bool), body.input("last", [], bool)
    found = body.Cast(body.Gather(table, index), to=onnx.TensorProto.BOOL)
    graph = body.graph(found, body.Identity(found))
    for output in graph.output:
        output.type.CopyFrom(helper.make_tensor_type_proto(onnx.TensorProto.BOOL, []))
    go = g.input("start", [], bool)
    onnx.save(g.model(g.Loop("", go, go, body=graph)), tmp_path / "m.onnx")
    tool("model-compile", tmp_path / "m.onnx", "-o", tmp_path / "m.mprog")
    script = """
        program = model_mlir.load(sys.argv[1])
        threading.Timer(0.2, os.truncate, [sys.argv[1], 0]).start()
        try:
            program.run([True])
        except model_mlir.Error as error:
            print("overwritten" in str(error))
    """
    assert python(script, tmp_path / "m.mprog") == ["True"]
