"""--convert-tosa-to-model against MLIR's own lowering of TOSA, run by mlir-runner."""

import re
import subprocess

import numpy as np
import pytest
from harness import Program, assert_close
from reference import has_mlir_21, llvm_folder, llvm_library

LLVM, IS_21 = llvm_folder(), has_mlir_21()
LOWERING = """builtin.module(
    func.func(tosa-optional-decompositions, tosa-to-linalg-named, tosa-to-linalg,
              tosa-to-arith, tosa-to-tensor),
    one-shot-bufferize{bufferize-function-boundaries}, convert-linalg-to-loops, convert-scf-to-cf,
    expand-strided-metadata, lower-affine, convert-math-to-llvm, convert-math-to-libm,
    convert-to-llvm, reconcile-unrealized-casts)"""

# Each case is `operator operands {attributes} -> result`. An operand is random floats of a shape,
# such as 2x3, with + if they are positive and ? if some are NaN; or i:2x3, indices; or b:2x3,
# booleans; or a [shape]; or `zero` or `shift`. The result is f32 unless it names another type.
WINDOW = "stride = array<i64: 2, 1>, pad = array<i64: 1, 0, 0, 2>"
CONV = f"{WINDOW}, dilation = array<i64: 1, 2>, acc_type = f32"
POOL = f"{WINDOW}, kernel = array<i64: 3, 3>"
UNARY = "abs ceil cos erf exp floor identity reciprocal sigmoid sin tanh"
CASES = [
    *(f"{op} 2x5 -> 2x5" for op in UNARY.split()),
    *(f"{op} +2x5 -> 2x5" for op in ("log", "rsqrt")),
    *(f"{op} ?2x5 1x5 -> 2x5" for op in ("add", "sub", "maximum", "minimum")),
    *(f"{op} ?4x5 ?4x5 {{nan_mode = IGNORE}} -> 4x5" for op in ("maximum", "minimum")),
    *(f"{op} 2x5 2x1 -> 2x5xi1" for op in ("equal", "greater", "greater_equal")),
    *(f"reduce_{op} 3x4x5 {{axis = 1 : i32}} -> 3x1x5" for op in ("max", "min", "product", "sum")),
    "reduce_max ?2x20 {axis = 0 : i32, nan_mode = IGNORE} -> 1x20",
    "reduce_min ?2x20 {axis = 0 : i32} -> 1x20",
    "argmax 3x7 {axis = 1 : i32} -> 3xi32",
    "negate 2x5 zero zero -> 2x5",
    "mul 2x5 2x1 shift -> 2x5",
    "pow +2x5 2x5 -> 2x5",
    "select b:2x5 2x5 1x5 -> 2x5",
    "clamp 2x5 {min_val = -0.5 : f32, max_val = 0.25 : f32} -> 2x5",
    "clamp ?4x5 {min_val = -0.5 : f32, max_val = 0.25 : f32, nan_mode = IGNORE} -> 4x5",
    "cast 4x5 -> 4x5xi32",
    "cast i:2x3 -> 2x3",
    "matmul 2x3x4 2x4x5 zero zero -> 2x3x5",
    f"conv2d 2x6x7x3 4x3x2x3 4 zero zero {{{CONV}}} -> 2x3x7x4",
    f"conv2d 2x6x7x3 4x3x2x3 1 zero zero {{{CONV}}} -> 2x3x7x4",
    f"depthwise_conv2d 2x6x7x3 3x2x3x2 6 zero zero {{{CONV}}} -> 2x3x7x6",
    "conv3d 1x4x5x6x2 3x2x3x2x2 3 zero zero {stride = array<i64: 1, 1, 2>, acc_type = f32,"
    " pad = array<i64: 1, 0, 0, 1, 2, 0>, dilation = array<i64: 1, 1, 1>} -> 1x4x4x4x3",
    "transpose_conv2d 1x3x4x2 3x3x3x2 3 zero zero {stride = array<i64: 2, 2>, acc_type = f32,"
    " out_pad = array<i64: -1, 0, 0, 1>} -> 1x6x10x3",
    f"avg_pool2d 2x6x7x3 zero zero {{{POOL}, acc_type = f32}} -> 2x3x7x3",
    f"max_pool2d 2x6x7x3 {{{POOL}}} -> 2x3x7x3",
    "max_pool2d ?1x5x5x2 {stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>,"
    " kernel = array<i64: 3, 3>, nan_mode = IGNORE} -> 1x3x3x2",
    "reshape 2x3x4 [4,6] -> 4x6",
    "transpose 2x3x4 {perms = array<i32: 2, 0, 1>} -> 4x2x3",
    "slice 4x5 [1,2] [2,3] -> 2x3",
    "concat 2x3 2x1 2x2 {axis = 1 : i32} -> 2x6",
    "pad 2x3 [1,0,2,3] 1 -> 3x8",
    "tile 2x3 [2,3] -> 4x9",
    "reverse 2x3 {axis = 1 : i32} -> 2x3",
    "gather 2x4x3 i:2x3 -> 2x3x3",
    "resize 1x3x4x2 [4,2,6,2] [-1,-2] [1,2] {mode = BILINEAR} -> 1x6x12x2",
    "resize 1x3x4x2 [5,2,2,3] [0,0] [0,0] {mode = NEAREST_NEIGHBOR} -> 1x6x3x2",
    "rfft2d 2x4x8 -> 2x4x5 2x4x5",
    "fft2d 1x4x8 1x4x8 {inverse = false} -> 1x4x8 1x4x8",
    "fft2d 1x4x8 1x4x8 {inverse = true} -> 1x4x8 1x4x8",
]


class Case:
    def __init__(self, text):
        op, operands, attributes, results = re.match(
            r"(\w+) (.*?) (\{.*\} )?-> (.*)", text
        ).groups()
        self.random, self.lines, self.inputs = np.random.default_rng(0), [], {}
        names = [f"%a{i}" for i in range(len(operands.split()))]
        types = list(map(self.operand, names, operands.split()))
        shapes = [re.sub(r"xi\d+$", "", result) for result in results.split()]
        self.types = [f"tensor<{shape}xf32>" for shape in shapes]
        own = [f"tensor<{r}{'' if 'i' in r else 'xf32'}>" for r in results.split()]
        self.lines.append(
            f"%r:{len(own)} = tosa.{op} {', '.join(names)} {attributes or ''}"
            f" : ({', '.join(types)}) -> ({', '.join(own)})"
        )
        for i, (given, wanted) in enumerate(zip(own, self.types, strict=True)):
            self.lines.append(f"%y{i} = tosa.cast %r#{i} : ({given}) -> {wanted}")

    def operand(self, name, text):
        if text.startswith("["):
            rank = text.count(",") + 1
            values = f"{{values = dense<{text}> : tensor<{rank}xindex>}}"
            self.lines.append(f"{name} = tosa.const_shape {values} : () -> !tosa.shape<{rank}>")
            return f"!tosa.shape<{rank}>"
        if text in ("zero", "shift"):
            value, kind = ("0.", "tensor<1xf32>") if text == "zero" else ("0", "tensor<1xi8>")
            self.lines.append(constant(name, value, kind))
            return kind
        sizes = text.lstrip("+?ib:")
        shape = [int(size) for size in sizes.split("x")]
        value, element = self.random.standard_normal(shape, np.float32) * 2, "f32"
        if text[0] == "+":
            value = abs(value)
        elif text[0] == "?":
            value[self.random.random(shape) < 0.3] = np.nan
        elif text[0] == "i":
            value, element = value.argsort().astype(np.int32), "i32"
        elif text[0] == "b":
            value, element = value > 0, "i1"
        self.inputs[name] = value, f"tensor<{sizes}x{element}>"
        return self.inputs[name][1]

    def function(self):
        arguments = [f'{n}: {kind} {{model.name = "{n}"}}' for n, (_, kind) in self.inputs.items()]
        results, types = ", ".join(f"%y{i}" for i in range(len(self.types))), ", ".join(self.types)
        lines = [f"func.func @main({', '.join(arguments)}) -> ({types}) {{", *self.lines]
        return spelled("\n".join([*lines, f"return {results} : {types} }}"]))

    def ours(self, folder, backends):
        (folder / "m.mlir").write_text(self.function())
        program = Program(folder / "m.mlir", folder, backends=backends)
        return program.run({name: value for name, (value, _) in self.inputs.items()})

    def upstream(self):
        lines = ["func.func private @printMemrefF32(tensor<*xf32>)", "func.func @main() {"]
        for name, (value, kind) in self.inputs.items():
            text = str(value.tolist()).lower() if "i1>" in kind else f'"0x{value.tobytes().hex()}"'
            lines.append(constant(name, text, kind))
        lines += self.lines
        for i, kind in enumerate(self.types):
            lines.append(f"%u{i} = tensor.cast %y{i} : {kind} to tensor<*xf32>")
            lines.append(f"call @printMemrefF32(%u{i}) : (tensor<*xf32>) -> ()")
        text = spelled("\n".join([*lines, "return }"]))
        libraries = [f"--shared-libs={llvm_library(f'mlir_{c}runner_utils')}" for c in ("", "c_")]
        for command in (
            [LLVM / "bin/mlir-opt", f"--pass-pipeline={''.join(LOWERING.split())}"],
            [LLVM / "bin/mlir-runner", "-O0", "--entry-point-result=void", *libraries],
        ):
            text = subprocess.check_output(command, input=text, text=True)
        return [
            np.float32(re.findall(r"[-+.\w]+", data)).reshape([int(n) for n in sizes.split(",")])
            for sizes, data in re.findall(r"sizes = \[(.*?)\].*data = \s*([^U]*)", text)
        ]


def spelled(text):
    """MLIR 21 quotes a mode, and has no brackets around the result of a select."""
    if not IS_21:
        return text
    text = re.sub(r"mode = (\w+)", r'mode = "\1"', text)
    return re.sub(r"(tosa\.select .*-> )\((.*)\)", r"\1\2", text)


def constant(name, value, kind):
    return f'{name} = "tosa.const"() {{values = dense<{value}> : {kind}}} : () -> {kind}'


@pytest.mark.parametrize("text", CASES, ids=lambda text: text.split()[0])
def test_operator(text, tmp_path):
    case = Case(text)
    expected = case.upstream()
    for backends in ("native,xnnpack", "none"):
        assert_close(case.ours(tmp_path, backends), expected)


def test_scatter(tmp_path):
    """MLIR 22 lowers it only to loops that it cannot bufferize, so NumPy is the oracle."""
    case = Case("scatter 2x4x3 i:2x3 2x3x3 -> 2x4x3")
    values, indices, updates = (value.copy() for value, _ in case.inputs.values())
    np.put_along_axis(values, indices[..., None], updates, 1)
    assert_close(case.ours(tmp_path, "none"), [values])
