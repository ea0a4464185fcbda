"""Gives llvm-mca's estimate for each hot loop on Arm, beside XNNPACK's matching microkernel.

    arm_cycles.py [OBJECT_OR_ARCHIVE...]

By default it reads the libraries that `./dev package linux-aarch64` built. Figures are
multiply-adds in a cycle, with every load from the first cache. A dash stands where a core lacks the
instructions.
"""

import re
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from runners import CACHE, HERE, execute

LLVM = Path("/usr/lib/llvm-22/bin")
LIBRARIES = [
    HERE.parent / "build-package/linux-aarch64/lib/libModelMLIRKernels.a",
    CACHE / "third-party/linux-aarch64/lib/libmicrokernels-prod.a",
]
LITTLE, CORES = "cortex-a55", ["cortex-a55", "cortex-x4", "neoverse-n1", "neoverse-v2"]
LACKING = {"cortex-a55": "mmla", "neoverse-n1": "mmla"}
FEATURES = "--mattr=+dotprod,+i8mm,+bf16,+fullfp16"
MULTIPLY_ADDS = {r"fmla\s+v\d+\.4s": 4, r"fmla\s+v\d+\.8h": 8, "bfmmla|sdot": 16, "smmla": 32}
BRANCH = re.compile(r"(b|b\.\w+|cbn?z|tbn?z|ret)\b.*?(0x\w+)?$")


@dataclass
class Loop:
    title: str
    ours: str
    # XNNPACK's, without "xnn_", and the one that it takes instead on a little core.
    theirs: str = ""
    theirs_on_little: str = ""


F32, F16 = "f32_gemm_minmax_ukernel_", "f16_gemm_minmax_ukernel_"
I8, I4 = "qd8_f32_qc8w_gemm_minmax_ukernel_", "qd8_f32_qb4w_gemm_minmax_ukernel_"
LOOPS = [
    Loop(
        "f32",
        "accumulateApart<float, 6, 4>",
        F32 + "6x8__asm_aarch64_neonfma_cortex_a75_prfm",
        F32 + "6x8__asm_aarch64_neonfma_cortex_a55",
    ),
    Loop(
        "f32, one row",
        "accumulateApart<float, 1, 4>",
        F32 + "1x8__asm_aarch64_neonfma_ld128_acc4",
        F32 + "1x8__asm_aarch64_neonfma_cortex_a53",
    ),
    Loop("f32, bf16 weights", "accumulateApart<hwy::bfloat16_t, 6, 4>"),
    Loop(
        "f32, depthwise",
        "runKnown<3, 1>",
        "f32_dwconv_minmax_ukernel_9p8c__neonfma",
    ),
    Loop(
        "f16",
        "f16::runPass<8>",
        F16 + "6x16__asm_aarch64_neonfp16arith_cortex_a75",
        F16 + "6x16__asm_aarch64_neonfp16arith_cortex_a55",
    ),
    Loop("bf16", "bf16::runPass<6>"),
    Loop(
        "int8",
        "multiplyWhole<ArmDots<8, false, 4>, 4, 4>",
        I8 + "4x16c4__asm_aarch64_neondot_ld128",
        I8 + "4x16c4__asm_aarch64_neondot_cortex_a55",
    ),
    Loop("int8, one row", "multiplyWhole<ArmDots<8, false, 4>, 1, 4>", I8 + "1x16c4__neondot"),
    Loop("int8, i8mm", "multiplyWhole<ArmMatrices, 6, 4>"),
    Loop("int4, one row", "multiplyGroups<ArmDots<4, true, 4>, true, 1>", I4 + "1x16c4__neondot"),
]


def disassemble(files: list[Path]) -> dict[str, str]:
    """Each function's code, by its name without return type, outer namespaces or parameters."""
    text = execute(LLVM / "llvm-objdump", "-dC", "--no-show-raw-insn", FEATURES, *files).output
    text = re.sub(r"model_mlir::simd::(N_\w+::)?|\(anonymous namespace\)::", "", text)
    return dict(re.findall(r"^\w+ <(?:void )?([^(\n]*).*>:\n((?:.+\n)+)", text, re.M))


def work_of(lines: list[str]) -> int:
    return sum(n for line in lines for form, n in MULTIPLY_ADDS.items() if re.match(form, line))


def hottest_loop(code: str) -> list[str]:
    """Of the loops that hold no other, the one with the most multiply-adds."""
    found = re.findall(r"^ *(\w+):\s+(.*?)\s*(?:(?://|<).*)?$", code, re.M)
    lines = {int(address, 16): line for address, line in found}
    jumps = [
        (int(to[2], 16), at) for at, line in lines.items() if (to := BRANCH.match(line)) and to[2]
    ]
    loops = [(first, last) for first, last in jumps if first <= last]
    inner = [(a, b) for a, b in loops if not any(a <= c and d < b for c, d in loops)]
    return max(
        ([line for at, line in lines.items() if a <= at <= b] for a, b in inner), key=work_of
    )


def rate(code: str, core: str) -> str:
    lines, rounds = hottest_loop(code), 50
    if core in LACKING and any(LACKING[core] in line for line in lines):
        return "-"
    with tempfile.NamedTemporaryFile("w") as source:
        print(*lines, sep="\n", file=source, flush=True)
        options = "--mtriple=aarch64", f"--mcpu={core}", FEATURES, f"--iterations={rounds}"
        report = execute(LLVM / "llvm-mca", *options, source.name).output
    [cycles] = re.findall(r"Total Cycles:\s+(\d+)", report)
    return f"{work_of(lines) * rounds / int(cycles):.1f}"


def main() -> None:
    functions = disassemble([Path(name) for name in sys.argv[1:]] or LIBRARIES)
    print(f"{'ours / XNNPACK':20}", *(f"{core:>14}" for core in CORES))
    for loop in LOOPS:
        cells = []
        for core in CORES:
            theirs = (core == LITTLE and loop.theirs_on_little) or loop.theirs
            names = [loop.ours, *([f"xnn_{theirs}"] if theirs else [])]
            cells.append(" / ".join(rate(functions[name], core) for name in names))
        print(f"{loop.title:20}", *(f"{cell:>14}" for cell in cells))


if __name__ == "__main__":
    main()
