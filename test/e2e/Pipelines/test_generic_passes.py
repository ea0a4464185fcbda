"""MLIR's own passes, in a seeded random order between ours. The IR stays valid, as model-opt checks
after each, and the numbers stay."""

import os
import random
import re

import numpy as np
import onnx
import pytest
from harness import Program, assert_close, tool
from linalg_harness import lower, run_upstream
from Pipelines.test_random_graphs import Case
from reference import has_mlir_21
from Target.Linalg.test_calls import RUNTIME
from Target.test_format import STORED, check_stored

SEEDS = int(os.environ.get("MODEL_MLIR_GRAPHS", 200)) // 5
GENERIC = ["inline", "cse", "sccp", "canonicalize", "loop-invariant-code-motion"]
# MLIR 21's leaves null operands in the terminators of regions.
GENERIC += ["remove-dead-values"] * (not has_mlir_21()) + ["symbol-dce"]
OURS = ["fold-shapes", "fold-constants", "fuse-transformers", "channels-last", "fuse-activations"]
OURS += ["partition-native", "partition-xnnpack", "partition-xnnpack=dynamic-linear"]
OURS += ["partition-vulkan", "inline-delegates"]

HOST = """
func.func private @layer(%x: tensor<?x4xf32>, %unused: tensor<?x4xf32>, %w: tensor<4x4xf32>)
    -> tensor<?x4xf32> {
  %0 = model.matmul %x, %w : (tensor<?x4xf32>, tensor<4x4xf32>) -> tensor<?x4xf32>
  %1 = model.tanh %0 : tensor<?x4xf32>
  return %1 : tensor<?x4xf32>
}
func.func @main(%x: tensor<?x4xf32>, %flag: tensor<i1>) -> tensor<?x4xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %w = arith.constant dense<WEIGHT> : tensor<4x4xf32>
  %grown = scf.for %i = %c0 to %c3 step %c1 iter_args(%a = %x) -> tensor<?x4xf32> {
    %same = model.linear %x, %w : (tensor<?x4xf32>, tensor<4x4xf32>) -> tensor<?x4xf32>
    %next = func.call @layer(%a, %x, %w)
        : (tensor<?x4xf32>, tensor<?x4xf32>, tensor<4x4xf32>) -> tensor<?x4xf32>
    %both = model.concat %next, %same {axis = 0}
        : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
    scf.yield %both : tensor<?x4xf32>
  }
  %holds = tensor.extract %flag[] : tensor<i1>
  %y = scf.if %holds -> tensor<?x4xf32> {
    %0 = model.linear %grown, %w : (tensor<?x4xf32>, tensor<4x4xf32>) -> tensor<?x4xf32>
    scf.yield %0 : tensor<?x4xf32>
  } else {
    scf.yield %grown : tensor<?x4xf32>
  }
  return %y : tensor<?x4xf32>
}
"""


def shuffled(seed):
    chosen = random.Random(seed)
    names = [*GENERIC, *chosen.choices(GENERIC, k=4), *chosen.sample(OURS, 4)]
    return [f"--{name}" for name in chosen.sample(names, len(names))]


def behind_a_call(ir):
    """Makes the model a private function with a spare argument, which a new main calls."""
    head = re.search(r"func\.func @main\((.*)\) -> (.*?)( attributes .*)? \{\n", ir)
    types, results = (re.findall(r"tensor<[^>]*>", part) for part in head.groups()[:2])
    arguments = ", ".join(f"%arg{i}" for i in [*range(len(types)), 0])
    values = ", ".join(f"%y#{i}" for i in range(len(results)))
    call = f"({', '.join([*types, types[0]])}) -> ({', '.join(results)})"
    return ir.replace(
        head[0],
        f"{head[0]}%y:{len(results)} = call @model({arguments}) : {call}\n"
        f"return {values} : {', '.join(results)} }}\n"
        f"func.func private @model({head[1]}, %spare: {types[0]}) -> {head[2]} {{\n",
    )


def as_program(ir, passes, folder):
    final = tool("model-opt", *passes, "--inline", "--legalize-types", input=ir)
    tool("model-translate", "--emit-program", "-o", folder / "m.mprog", input=final)
    return Program.existing(folder / "m.mprog", folder)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_random_graph(seed, tmp_path):
    case = next(
        case for case in map(Case, range(100 * seed, 100 * seed + 100)) if case.without_empties
    )
    onnx.save(case.generator.g.model(*case.generator.outputs), tmp_path / "m.onnx")
    ir = tool("model-opt", input=tool("model-translate", "--import-onnx", tmp_path / "m.onnx"))
    program = as_program(behind_a_call(ir), shuffled(seed), tmp_path)
    for inputs, expected in case.without_empties.values():
        assert_close(program.run(inputs), expected)


@pytest.mark.parametrize("seed", range(SEEDS // 4))
@pytest.mark.parametrize("name", ["control", "state", "transformer"])
def test_our_own_branches_loops_and_state(name, seed, tmp_path):
    stored = f"0.1/{name}.imported.mlir"
    check_stored(stored, as_program((STORED / stored).read_text(), shuffled(seed), tmp_path))


@pytest.mark.parametrize("seed", range(SEEDS // 4))
def test_a_hosts_calls_loops_and_branches(seed, tmp_path):
    weight, x = np.random.default_rng(seed).standard_normal((2, 4, 4)).astype(np.float32)
    (tmp_path / "host.mlir").write_text(HOST.replace("WEIGHT", f'"0x{weight.tobytes().hex()}"'))
    lowered = lower(
        tmp_path / "host.mlir", tmp_path, *shuffled(seed), "--convert-delegates-to-calls"
    )
    grown = x
    for _ in range(3):
        grown = np.concatenate([np.tanh(grown @ weight), x @ weight.T])
    for flag, expected in ((True, grown @ weight.T), (False, grown)):
        assert_close(run_upstream(lowered, [x, np.array(flag)], RUNTIME), [expected])
