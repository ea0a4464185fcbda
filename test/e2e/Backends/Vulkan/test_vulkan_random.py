"""Seeded random graphs under random small limits. MODEL_MLIR_VULKAN_GRAPHS sets how many."""

import os

import numpy as np
import pytest
from harness import Program, ToolError, assert_close
from Pipelines.test_random_graphs import Generator
from vulkan_drivers import LIKE_A_GPU
from vulkan_harness import VulkanProgram, pipeline_ir

GRAPHS = int(os.environ.get("MODEL_MLIR_VULKAN_GRAPHS", 64))
BOUNDS = {"A": 2, "B": 5, "C": 11}


def limits_for(seed):
    random = np.random.default_rng([seed, 1])
    textures = ",".join(str(random.choice([4, 9, 12, 20, 40, 100])) for _ in range(3))
    return textures, random.choice([100, 1000, 5000, 50000])


@pytest.mark.parametrize("seed", range(GRAPHS))
def test_what_compiles_runs_within_its_limits(seed, tmp_path):
    generator = Generator(seed)
    textures, buffer = limits_for(seed)
    limits = [f"--texture-limits={textures}", f"--buffer-limit={buffer}"]
    dims = [f"--dim={name}=0:{bound}" for name, bound in BOUNDS.items()]
    (tmp_path / "cpu").mkdir()
    try:
        on_cpu = Program(generator.model, tmp_path / "cpu", *dims, backends="none")
    except ToolError:
        with pytest.raises(ToolError):
            VulkanProgram(generator.model, tmp_path, *dims, *limits)
        return
    program = VulkanProgram(generator.model, tmp_path, *dims, *limits, backends="vulkan,xnnpack")
    for sizes in [BOUNDS.values(), [(1, 1, 1), (0, 3, 2), (2, 0, 4)][seed % 3]]:
        inputs = generator.g.feed(**dict(zip(BOUNDS, sizes, strict=True)))
        try:
            expected = on_cpu.run(inputs)
        except ToolError:
            continue  # The graph is not valid for these sizes.
        tuning = [f"--tuning={LIKE_A_GPU}"] * (seed % 2)
        assert_close(program.run(inputs, *limits, *tuning), expected)


def test_the_limits_reach_every_outcome(tmp_path):
    dims = ",".join(f"{name}=0:{bound}" for name, bound in BOUNDS.items())
    ir = ""
    for seed in range(GRAPHS):
        (tmp_path / "model.onnx").write_bytes(Generator(seed).model.SerializeToString())
        textures, buffer = limits_for(seed)
        options = f"dims={dims} texture-limits={textures} buffer-limit={buffer}"
        ir += pipeline_ir(tmp_path / "model.onnx", options)
    for outcome in [
        "<texture_",
        "<buffer",
        "packed_texture",
        "packed_buffer",
        "relayout",
        "fits neither",
    ]:
        assert outcome in ir
