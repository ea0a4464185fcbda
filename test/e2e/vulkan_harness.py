"""Runs programs on Vulkan with the validation layer on. Any message from it fails the test."""

import re
import subprocess

import numpy as np
from harness import BUILD, Program, ToolError, assert_close, oracle, tool

STORAGES = ["texture_width", "texture_height", "texture_channels", "buffer"]


def model_run(*arguments, **options):
    """As `tool`, but it also sees what the layer says while the device is being closed."""
    command = [BUILD / "bin" / "model-run", "--validate", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", **options)
    assert "Vulkan validation" not in done.stderr, done.stderr[:3000]
    if done.returncode == 1 and done.stderr:
        raise ToolError(done.stderr)
    assert done.returncode == 0, f"model-run ended with {done.returncode}: {done.stderr[-3000:]}"
    return done.stdout


class VulkanProgram(Program):
    def __init__(self, model, folder, *flags, backends="vulkan"):
        super().__init__(model, folder, *flags, backends=backends)

    def run(self, inputs, *flags, **options):
        """Keeps what the tool has printed."""
        outputs = self.folder / "outputs"
        for stale in outputs.glob("*.npy"):
            stale.unlink()
        flags = ["--output-dir", outputs, *self.input_flags(inputs), *flags]
        self.printed = model_run(self.path, *flags, **options)
        return [np.load(outputs / f"{i}.npy") for i in range(len(list(outputs.iterdir())))]

    def regions(self):
        return [region for region in self.report["regions"] if region["backend"] == "vulkan"]

    def on_vulkan(self, operator):
        return sum(region["operators"].get(f"model.{operator}", 0) for region in self.regions())

    def reason(self, operator):
        [reason] = {
            entry["reason"]
            for entry in self.report["not_delegated"]
            if entry["operator"] == f"model.{operator}"
        }
        return reason


class Translated(VulkanProgram):
    """IR that is written as it stands, with no pipeline."""

    def __init__(self, ir, folder):
        folder.mkdir(exist_ok=True)
        self.folder, self.path = folder, folder / "model.mprog"
        tool("model-translate", "--emit-program", "-o", self.path, input=ir)


def check_vulkan(model, folder, *feeds, flags=(), limits=(), backends="vulkan"):
    """Compares with ONNX Runtime, on a device held to the limits that the compiler was given."""
    program = VulkanProgram(model, folder, *flags, *limits, backends=backends)
    for inputs in feeds:
        assert_close(program.run(inputs, *limits), oracle(model, inputs))
    return program


def pipeline_ir(path, options=""):
    """The compiled IR of an ONNX file."""
    imported = tool("model-translate", "--import-onnx", path)
    return tool("model-opt", f"--model-pipeline=backends=vulkan {options}", input=imported)


def placements(ir):
    """Each operator on Vulkan, with the storage of its first result."""
    return set(re.findall(r"= model\.(\w+) .* -> \(?tensor<[^,>]*, #model.vulkan<(\w+)", ir))
