"""Runs lowered IR outside our runtime: through MLIR's own passes and mlir-runner, or through IREE.

As a script, it runs ONNX's operator tests both ways, and prints the counts.
"""

import argparse
import collections
import functools
import multiprocessing
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
from harness import ROOT, ToolError, tool
from reference import has_mlir_21, llvm_folder, llvm_library

LLVM = llvm_folder()
TO_LLVM = (ROOT / "examples/mixed-app/to-llvm.txt").read_text().replace("\n", "")
RSQRT = ""
if has_mlir_21():
    # It lacks this pass, so the code calls functions that the C library may lack too.
    TO_LLVM = TO_LLVM.replace("math-expand-ops{ops=rsqrt},", "")
    RSQRT = "".join(
        f"""func.func @{name}(%x: {kind}) -> {kind} {{
          %one = arith.constant 1.0 : {kind}
          %root = math.sqrt %x : {kind}
          %y = arith.divf %one, %root : {kind}
          return %y : {kind}
        }}\n"""
        for name, kind in [("rsqrtf", "f32"), ("rsqrt", "f64")]
    )


class Failure(Exception):
    """The other compiler refused the IR, or its code ended with an error."""


def call(*command, **options):
    done = subprocess.run(command, capture_output=True, timeout=900, **options)
    if done.returncode:
        raise Failure((done.stdout[-300:] + done.stderr[:1500]).decode(errors="replace"))


def lower(model, folder, *passes):
    """Gives the path of the lowered IR, for an ONNX model or for the path of one or of IR."""
    if isinstance(model, onnx.ModelProto):
        onnx.save(model, folder / "model.onnx")
        model = folder / "model.onnx"
    if model.suffix == ".onnx":
        tool(
            "model-translate", "--import-onnx", "--emit-bytecode", model, "-o", folder / "in.mlirbc"
        )
        model = folder / "in.mlirbc"
    tool("model-opt", model, *passes, "--convert-model-to-linalg", "-o", folder / "lowered.mlir")
    return folder / "lowered.mlir"


def to_dtype(name):
    kinds = {"f": "float", "i": "int", "ui": "uint"}
    kind, bits = re.fullmatch(r"(\D+)(\d+)", name).groups()
    return np.dtype(bool if name == "i1" else kinds[kind] + bits)


def driver(arguments, results):
    """A function that reads the inputs' bytes, calls the model, and writes each result's sizes and
    bytes. `arguments` holds a type and an array for each."""
    lines = []

    def transfer(function, stream, buffer, kind, size):
        lines.extend(
            [
                f"%{buffer}_at = memref.extract_aligned_pointer_as_index %{buffer}"
                f" : {kind} -> index",
                f"func.call @{function}(%{stream}, %{buffer}_at, %{size})"
                " : (index, index, index) -> index",
            ]
        )

    for i, (tensor, array) in enumerate(arguments):
        kind = tensor.replace("tensor", "memref")
        axes = [axis for axis, size in enumerate(tensor[7:].split("x")[:-1]) if size == "?"]
        lines += [f"%a{i}_{axis} = arith.constant {array.shape[axis]} : index" for axis in axes]
        lines.append(f"%a{i}_bytes = arith.constant {array.nbytes} : index")
        lines.append(f"%a{i} = memref.alloc({', '.join(f'%a{i}_{x}' for x in axes)}) : {kind}")
        transfer("read", "c0", f"a{i}", kind, f"a{i}_bytes")
        lines.append(f"%x{i} = bufferization.to_tensor %a{i} restrict : {kind} to {tensor}")
    lines.append(
        f"%y:{len(results)} = func.call @main({', '.join(f'%x{i}' for i in range(len(arguments)))})"
        f" : ({', '.join(tensor for tensor, _ in arguments)}) -> ({', '.join(results)})"
    )
    for i, tensor in enumerate(results):
        kind, (*sizes, element) = tensor.replace("tensor", "memref"), tensor[7:-1].split("x")
        lines.append(f"%r{i} = bufferization.to_buffer %y#{i} read_only : {tensor} to {kind}")
        lines.append(f"%n{i}_0 = arith.constant {to_dtype(element).itemsize} : index")
        for axis in range(len(sizes)):
            own = f"{i}_{axis}"
            lines.append(f"%d{own} = memref.dim %r{i}, %c{axis} : {kind}")
            lines.append(f"%n{i}_{axis + 1} = arith.muli %n{own}, %d{own} : index")
            lines.append(f"%s{own} = memref.alloca() : memref<index>")
            lines.append(f"memref.store %d{own}, %s{own}[] : memref<index>")
            transfer("write", "c1", f"s{own}", "memref<index>", "c8")
        transfer("write", "c1", f"r{i}", kind, f"n{i}_{len(sizes)}")
    constants = [f"%c{n} = arith.constant {n} : index" for n in range(9)]
    declared = [f"func.func private @{f}(index, index, index) -> index" for f in ("read", "write")]
    return "\n".join([*declared, "func.func @drive() {", *constants, *lines, "return", "}"])


def run_upstream(lowered, inputs, *libraries):
    text, folder = lowered.read_text(), lowered.parent
    signature = re.search(r"func\.func @main\((.*?)\) ->(.*)", text)
    arguments, results = (re.findall(r"tensor<[^>]*>", part) for part in signature.groups())
    added = driver(list(zip(arguments, inputs, strict=True)), results)
    start = signature.start()
    (folder / "driven.mlir").write_text(f"{text[:start]}{RSQRT}{added}\n{text[start:]}")
    (folder / "inputs").write_bytes(b"".join(x.tobytes() for x in inputs))
    passes = [f"--pass-pipeline={TO_LLVM}", "--emit-bytecode"]
    call(LLVM / "bin/mlir-opt", folder / "driven.mlir", *passes, "-o", folder / "llvm.mlirbc")
    with open(folder / "inputs", "rb") as stdin, open(folder / "outputs", "wb") as stdout:
        done = subprocess.run(
            [LLVM / "bin/mlir-runner", folder / "llvm.mlirbc", "-e=drive", "-O1"]
            + ["--entry-point-result=void", f"--shared-libs={llvm_library('mlir_c_runner_utils')}"]
            + [f"--shared-libs={library}" for library in libraries],
            stdin=stdin,
            stdout=stdout,
            stderr=subprocess.PIPE,
        )
    if done.returncode:
        raise Failure(
            f"it ended with {done.returncode}: {done.stderr[:500].decode(errors='replace')}"
        )
    outputs = []
    with open(folder / "outputs", "rb") as file:
        for tensor in results:
            *sizes, element = tensor[7:-1].split("x")
            shape = np.fromfile(file, np.int64, len(sizes))
            outputs.append(np.fromfile(file, to_dtype(element), shape.prod()).reshape(shape))
    return outputs


def run_iree(lowered, inputs):
    import iree.compiler.tools
    import iree.runtime

    folder = lowered.parent
    tools = Path(iree.runtime.__file__).parents[1] / "_runtime_libs"
    flags = ["--iree-hal-target-device=local", "--iree-hal-local-target-device-backends=llvm-cpu"]
    flags += ["--iree-llvmcpu-target-cpu=host", "--iree-input-demote-f64-to-f32=false"]
    call(
        iree.compiler.tools.binaries.find_tool("iree-compile"),
        lowered,
        *flags,
        "-o",
        folder / "m.vmfb",
    )
    count = re.search(r"func\.func @main\(.*?\) ->(.*)", lowered.read_text())[1].count("tensor<")
    for i, array in enumerate(inputs):
        np.save(folder / f"input{i}.npy", array)
    call(
        tools / "iree-run-module",
        *(f"--module={folder}/m.vmfb", "--function=main", "--device=local-sync"),
        *(f"--input=@{folder}/input{i}.npy" for i in range(len(inputs))),
        *(f"--output=@{folder}/output{i}.npy" for i in range(count)),
    )
    return [np.load(folder / f"output{i}.npy") for i in range(count)]


RUNNERS = {"upstream": run_upstream, "iree": run_iree}


@functools.cache
def onnx_cases():
    from Import.ONNX.test_onnx_operators import CASES, REFUSALS

    return {name: case for name, case in CASES.items() if name not in REFUSALS}


def check_onnx_case(name, runner, folder):
    from Import.ONNX.test_onnx_operators import as_array, assert_as_expected

    case = onnx_cases()[name]
    lowered = lower(case.model, folder)
    for inputs, expected in case.data_sets:
        assert_as_expected(case, RUNNERS[runner](lowered, list(map(as_array, inputs))), expected)


def outcome(runner, name):
    try:
        with tempfile.TemporaryDirectory() as folder:
            check_onnx_case(name, runner, Path(folder))
    except ToolError as error:
        return "no form" if "have no form in Linalg" in str(error) else "WRONG", str(error)
    except Failure as error:
        return "failed there", str(error)
    except AssertionError as error:
        return "WRONG", str(error)
    return "right", ""


def main():
    parser = argparse.ArgumentParser(prog="./dev linalg", description=__doc__.splitlines()[0])
    parser.add_argument("patterns", nargs="*", default=[""], help="parts of the tests' names")
    parser.add_argument("--runners", nargs="+", default=list(RUNNERS), choices=RUNNERS)
    parser.add_argument("--every", type=int, default=1, help="takes one test in so many")
    options = parser.parse_args()
    names = [name for name in onnx_cases() if any(part in name for part in options.patterns)]
    names, counts = names[:: options.every], collections.Counter()
    with multiprocessing.Pool() as pool:
        for runner in options.runners:
            outcomes = pool.imap(functools.partial(outcome, runner), names)
            for name, (kind, cause) in zip(names, outcomes, strict=True):
                counts[runner, kind] += 1
                if cause:
                    print(f"{runner}, {kind}: {name}: {' '.join(cause.split())[:400]}", flush=True)
    for (runner, kind), count in sorted(counts.items()):
        print(f"{runner}, {kind}: {count} of {len(names)}")
    sys.exit(counts["upstream", "WRONG"] + counts["upstream", "failed there"] > 0)


if __name__ == "__main__":
    main()
