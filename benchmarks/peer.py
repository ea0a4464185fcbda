"""Times one workload on a peer that is driven from Python, in a process of its own.

    peer.py PEER MODEL INPUT_DIR THREADS RUNS

Prints the figures of `model-run --benchmark --json`. Peak memory leaves out what the interpreter
and its libraries held before the model was loaded.
"""

import json
import os
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from runners import CACHE

Runner = Callable[[], object]


def memory_mb(field: str) -> float:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) * 1024 / 1e6


def onnxruntime_loader(
    model: str, folder: Path, threads: int, provider: str = "CPUExecutionProvider"
) -> Callable[[], Runner]:
    import onnxruntime

    inputs = {path.stem: np.load(path) for path in folder.glob("*.npy")}
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads

    def load() -> Runner:
        session = onnxruntime.InferenceSession(model, options, [provider])
        if provider not in session.get_providers():
            sys.exit(f"ONNX Runtime could not start its {provider}")
        return lambda: session.run(None, inputs)

    return load


def webgpu_loader(model: str, folder: Path, threads: int) -> Callable[[], Runner]:
    # That build has the same module name as the one for CPUs, so it lives in a folder of its own.
    sys.path.insert(0, str(CACHE / "webgpu"))
    return onnxruntime_loader(model, folder, threads, "WebGpuExecutionProvider")


def openvino_loader(model: str, folder: Path, threads: int, f32: bool) -> Callable[[], Runner]:
    import openvino

    inputs = {path.stem: np.load(path) for path in folder.glob("*.npy")}
    options = {"PERFORMANCE_HINT": "LATENCY", "INFERENCE_NUM_THREADS": threads}
    options |= {"INFERENCE_PRECISION_HINT": "f32"} if f32 else {}
    core = openvino.Core()

    def load() -> Runner:
        # It is quicker with fixed sizes, so it is told them.
        graph = core.read_model(model)
        graph.reshape({name: list(value.shape) for name, value in inputs.items()})
        request = core.compile_model(graph, "CPU", options).create_infer_request()
        return lambda: request.infer(inputs, share_inputs=True, share_outputs=True).to_tuple()

    return load


def litert_loader(model: str, folder: Path, threads: int) -> Callable[[], Runner]:
    from ai_edge_litert.interpreter import Interpreter

    image = np.ascontiguousarray(np.load(folder / "x.npy").transpose(0, 2, 3, 1))

    def load() -> Runner:
        interpreter = Interpreter(model, num_threads=threads)
        interpreter.allocate_tensors()
        [source], [result] = interpreter.get_input_details(), interpreter.get_output_details()

        def run() -> object:
            interpreter.set_tensor(source["index"], image)
            interpreter.invoke()
            return [interpreter.get_tensor(result["index"])]

        return run

    return load


def ncnn_loader(
    model: str, folder: Path, threads: int, f16: bool = False, vulkan: bool = True
) -> Callable[[], Runner]:
    import ncnn

    [image] = np.load(folder / "x.npy")

    def load() -> Runner:
        if vulkan and not ncnn.get_gpu_count():
            sys.exit("ncnn found no Vulkan device")
        net = ncnn.Net()
        net.opt.use_vulkan_compute, net.opt.num_threads = vulkan, threads
        net.opt.use_fp16_packed = net.opt.use_fp16_storage = net.opt.use_fp16_arithmetic = f16
        if net.load_param(f"{model}.param") or net.load_model(f"{model}.bin"):
            sys.exit(f"ncnn cannot load {model}")

        def run() -> object:
            extractor = net.create_extractor()
            extractor.input("in0", ncnn.Mat(image))
            return [extractor.extract("out0")[1]]

        return run

    return load


def executorch_loader(model: str, folder: Path, threads: int) -> Callable[[], Runner]:
    import torch

    # The public wrapper imports the whole exporter, which takes ten seconds for each turn.
    from executorch.extension.pybindings import _C as portable_lib

    names = json.loads(Path(f"{model}.json").read_text())["inputs"]
    inputs = [torch.from_numpy(np.load(folder / f"{name}.npy")) for name in names]
    portable_lib._unsafe_reset_threadpool(threads)

    def load() -> Runner:
        program = portable_lib._load_program(model)
        method = program.load_method("forward")
        return lambda: (method(inputs), program)

    return load


LOADERS: dict[str, Callable[[str, Path, int], Callable[[], Runner]]] = {
    "onnxruntime": onnxruntime_loader,
    "webgpu": webgpu_loader,
    "openvino": partial(openvino_loader, f32=True),
    "openvino-default": partial(openvino_loader, f32=False),
    "litert": litert_loader,
    "ncnn-cpu": partial(ncnn_loader, vulkan=False),
    "ncnn": ncnn_loader,
    "ncnn-f16": partial(ncnn_loader, f16=True),
    "executorch": executorch_loader,
}


def milliseconds(work: Runner) -> float:
    start = time.perf_counter()
    work()
    return (time.perf_counter() - start) * 1e3


def main(peer: str, model: str, folder: str, threads: str, runs: str) -> None:
    load = LOADERS[peer](model, Path(folder), int(threads))
    before = memory_mb("VmRSS")
    loaded: list[Runner] = []
    figures = {
        "load_ms": milliseconds(lambda: loaded.append(load())),
        "first_ms": milliseconds(loaded[0]),
        "median_ms": statistics.median(
            times := [milliseconds(loaded[0]) for _ in range(int(runs))]
        ),
        "mean_ms": statistics.mean(times),
        "peak_rss_mb": memory_mb("VmHWM") - before,
    }
    print(json.dumps(figures), flush=True)
    # ncnn crashes if the interpreter closes its device before its networks.
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
