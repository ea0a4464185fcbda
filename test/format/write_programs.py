"""Writes the programs that every later release must still run.

    PYTHONPATH=test/e2e python test/format/write_programs.py test/format/RELEASE

Each NAME.VARIANT.mprog goes with NAME.npz, which holds its inputs, ONNX Runtime's outputs and the
tolerance. So do NAME.imported.mlir and NAME.VARIANT.mlir, the IR before and after the pipeline. The
folder also gets the schema, the operators, and in chats/ the files of a tiny random language model
with a chat that Transformers had with it. Once released, it never changes.
"""

import contextlib
import json
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import tokenizers
import torch
import transformers
from generation_harness import SIZES, greedy
from harness import ROOT, Graph, Program, assert_close, oracle, tool
from Import.ONNX.test_recurrent import layer
from Import.ONNX.test_signatures import with_default
from model_mlir import generate
from Target.test_format import operator_signatures
from Transforms.test_quantize import conv, write_samples

CPU = {backend: [f"--backends={backend}"] for backend in ("none", "native", "xnnpack")}


def elementwise():
    g = Graph(opset=20)
    x, y = g.Tanh(g.input("x", ["N", 5])), g.Exp(g.input("y", [5]))
    i, j = g.Cast(g.Mul(x, 50.0), to=6), g.constant(np.int32([3, -4, 5, 7, -1]))
    low, even = g.Less(x, 0.0), g.Equal(g.Mod(i, np.int32(2)), np.int32(0))
    unary = "Abs Acos Asin Asinh Atan Atanh Ceil Cos Cosh Elu Erf Floor Gelu HardSwish LeakyRelu"
    unary += " Neg Relu Round Sigmoid Sign Sin Sinh Softplus Tan"
    outputs = [getattr(g, name)(x) for name in unary.split()]
    outputs += [getattr(g, name)(y, x) for name in ("Add", "Sub", "Mul", "Max", "Min", "Pow")]
    outputs += [g.Log(y), g.Sqrt(y), g.Acosh(g.Add(y, 1.0)), g.Div(x, y), g.Mod(x, y, fmod=1)]
    outputs += [g.Gelu(x, approximate="tanh"), g.Mul(y, g.Sigmoid(y)), g.Div(1.0, g.Sqrt(g.Exp(x)))]
    outputs += [g.Div(i, j), g.And(low, even), g.Or(low, even), g.Xor(low, g.Not(even))]
    outputs += [g.LessOrEqual(i, j), g.Where(low, x, y)]
    outputs += [
        g.BitShift(g.Cast(g.Abs(i), to=2), np.uint8(1), direction=d) for d in ("LEFT", "RIGHT")
    ]
    return g.model(*outputs), g.feed(N=3), {"none": CPU["none"], "xnnpack": CPU["xnnpack"]}


def tensors():
    g = Graph()
    x, index = g.input("x", ["N", 4, 6]), g.input("index", [2], np.int64)
    places, pair = np.array([[[0, 3], [2, 1]]]), g.Unsqueeze(index, [0])
    outputs = [getattr(g, f"Reduce{kind}")(x, axes=[1]) for kind in ("Max", "Mean", "Min", "Prod")]
    outputs += [g.ReduceSum(x, [0]), g.ArgMax(x, axis=2), g.ArgMin(x), g.CumSum(x, 1)]
    outputs += [g.Softmax(x), g.LogSoftmax(x), *g.TopK(x, [2], outputs=2), g.NonZero(g.Relu(x))]
    outputs += [g.Unique(g.Round(x)), g.Transpose(x), g.Reshape(x, [-1, 8]), g.Tile(x, [1, 1, 2])]
    outputs += [g.Pad(x, [0, 1, 2, 0, 0, 1], mode="reflect"), g.Slice(x, [-1], [0], [2], [-2])]
    outputs += [
        g.Concat(x, g.Expand(g.weight(6), g.Shape(x)), axis=1),
        g.Squeeze(g.Slice(x, [0], [1]), [0]),
    ]
    outputs += [
        g.Gather(x, index, axis=1),
        g.GatherElements(x, places, axis=1),
        g.GatherND(x, pair),
    ]
    outputs += [g.ScatterElements(x, places, g.weight(1, 2, 2), axis=2, reduction="add")]
    outputs += [g.ScatterND(x, pair, g.weight(1, 6)), g.Range(0, g.Size(x), 7)]
    outputs += [g.ConstantOfShape(index), g.DFT(g.Unsqueeze(g.ReduceSum(x, [1], keepdims=0), [2]))]
    return g.model(*outputs), g.feed(N=3) | {"index": np.array([2, 1])}, {"none": CPU["none"]}


def images():
    g = Graph()
    x = g.BatchNormalization(g.input("x", ["N", 3, 7, 6]), *(g.Exp(g.weight(3)) for _ in range(4)))
    y = g.Relu(conv(g, x, 3, 4))
    y = g.Add(y, conv(g, g.Clip(conv(g, y, 4, 4, group=4), 0.0, 6.0), 4, 4, 1))
    window = {"kernel_shape": [3, 3], "strides": [2, 2], "pads": [1] * 4}
    outputs = [g.MaxPool(y, **window), g.AveragePool(y, **window)]
    outputs += [g.ConvTranspose(y, g.weight(4, 2, 3, 3), strides=[2, 1], dilations=[1, 2])]
    outputs += [g.Resize(y, "", [1.0, 1.0, 0.5, 1.5], mode="linear")]
    outputs += [g.Softmax(g.Gemm(g.Flatten(g.GlobalAveragePool(y)), g.weight(4, 5), g.weight(5)))]
    vulkan = {"vulkan": ["--backends=vulkan", "--dim=N=1:2"]}
    return g.model(*outputs), g.feed(N=2), CPU | vulkan


def detection():
    g = Graph()
    x, corners = g.input("x", [1, 2, 5, 5]), g.Abs(g.input("corners", [4, 2]))
    boxes = g.Concat(corners, g.Add(corners, 2.0), axis=1)
    outputs = [g.GridSample(x, g.weight(1, 3, 3, 2))]
    outputs += [g.RoiAlign(x, boxes, [0] * 4, output_height=2, output_width=2)]
    outputs += [g.NonMaxSuppression(g.Unsqueeze(boxes, [0]), g.weight(1, 1, 4), [3], [0.5])]
    outputs += g.MaxPool(x, kernel_shape=[2, 2], outputs=2)
    return g.model(*outputs), g.feed(), {"none": CPU["none"]}


def recurrent():
    g, outputs = Graph(), []
    for kind, direction in [("LSTM", "bidirectional"), ("GRU", "reverse"), ("RNN", "forward")]:
        g.inputs.clear()
        outputs += layer(g, kind, 3, direction)
    return g.model(*outputs), g.feed(T=4, B=2), {"native": CPU["native"]}


def transformer():
    g = Graph(opset=23)
    x = g.RMSNormalization(g.input("x", ["B", "T", 8]), g.weight(8))
    cos, sin = (g.input(name, ["B", "T", 2]) for name in ("cos", "sin"))
    past = [g.input(name, ["B", 1, "P", 4]) for name in ("keys", "values")]
    q = g.RotaryEmbedding(g.MatMul(x, g.weight(8, 8)), cos, sin, num_heads=2)
    k, v = (g.MatMul(x, g.weight(8, 4)) for _ in range(2))
    y, *caches = g.Attention(q, k, v, "", *past, q_num_heads=2, kv_num_heads=1, outputs=3)
    y = g.LayerNormalization(g.Add(x, y), g.weight(8), g.weight(8))
    y = g.Mul(g.Mul(y, g.Sigmoid(y)), x)
    outputs = [y, g.MatMul(y, g.Transpose(x, perm=[0, 2, 1])), *caches]
    return g.model(*outputs), g.feed(B=2, T=3, P=2), CPU


def masked():
    g = Graph()
    x, keep = g.input("x", ["B", "T", 4]), g.input("keep", ["B", 1, "T"], bool)
    scores = g.MatMul(g.Tanh(x), g.Transpose(g.Sin(x), perm=[0, 2, 1]))
    weights = g.Softmax(g.Where(keep, scores, -np.inf), axis=-1)
    y = g.MatMul(g.Where(g.IsNaN(weights), 0.0, weights), x)
    keeps = np.array([[[True, False, True]], [[False, False, False]]])
    return g.model(y), g.feed(B=2, T=3) | {"keep": keeps}, CPU


def control():
    g, body, left, right = Graph(), Graph(prefix="b"), Graph(prefix="l"), Graph(prefix="r")
    x = g.input("x", ["N"])
    body.input("i", [], np.int64), body.input("go", [], bool), body.input("list", ["M"])
    item = body.If(
        body.Less("i", 2),
        then_branch=left.graph(left.Neg(x)),
        else_branch=right.graph(right.Exp(x)),
    )
    graph = body.graph(body.Identity("go"), body.Concat("list", item, axis=0), body.Abs(item))
    outputs = g.Loop(np.array(3), np.array(True), x, body=graph, outputs=2)
    return g.model(*outputs), g.feed(N=2), {"native": CPU["native"]}


def fused():
    """Has chains, alone and as an epilogue, parts that lie in place, and an input left out."""
    g = Graph()
    x = conv(g, g.input("x", ["N", 3, 8, 8]), 3, 8)
    x = g.Mul(x, g.Tanh(g.Softplus(x)))
    left, right = g.Split(x, axis=1, outputs=2)
    y = conv(g, g.Relu(conv(g, g.Relu(conv(g, right, 4, 16, 1)), 16, 16, group=16)), 16, 4, 1)
    y = g.Mul(g.Concat(left, y, axis=1), with_default(g, "gain", g.floats(8)))
    model = g.model(g.Where(g.Less(y, 0.0), g.Exp(y), y))
    return model, {"x": g.floats(2, 3, 8, 8)}, {"native": CPU["native"]}


def relaxed():
    model, inputs, _ = transformer()
    return model, inputs, {"f16": ["--precision=f16"]}


def quantized_language():
    g = Graph()
    table = g.weight(64, 64)
    x = g.Tanh(g.MatMul(g.Gather(table, g.input("ids", ["T"], np.int64)), g.weight(64, 64)))
    variants = {mode: [f"--quantize={mode}"] for mode in ("int8", "int4")}
    variants["vulkan"] = ["--quantize=int4", "--backends=vulkan", "--dim=T=1:4"]
    return g.model(g.MatMul(x, g.Transpose(table))), {"ids": np.array([3, 63, 0])}, variants


def quantized_images():
    g = Graph()
    x = g.Relu(conv(g, g.input("x", ["N", 3, 8, 8]), 3, 16))
    x = g.MaxPool(x, kernel_shape=[2, 2], strides=[2, 2])
    x = g.Add(x, conv(g, x, 16, 16))
    x = g.AveragePool(g.Mul(x, g.Sigmoid(x)), kernel_shape=[2, 2])
    x = g.Flatten(g.GlobalAveragePool(conv(g, x, 16, 32, 1)))
    return g.model(g.Gemm(x, g.weight(32, 32))), g.feed(N=2), {"int8": []}


STATE = """
model.global @cache : tensor<3x2xf32>
    = dense<[[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]> : tensor<3x2xf32>
model.global @total : tensor<1x2xf32>
func.func @main(%at: tensor<1xi64> {model.name = "at"}, %row: tensor<1x2xf32> {model.name = "row"})
    -> tensor<3x2xf32> {
  %cache = model.get_global @cache : !model.state<tensor<3x2xf32>>
  %total = model.get_global @total : !model.state<tensor<1x2xf32>>
  %rows = model.constant dense<3> : tensor<1xi64>
  %fits = model.less %at, %rows : (tensor<1xi64>, tensor<1xi64>) -> tensor<1xi1>
  model.assert %fits {message = "the cache is full"} : tensor<1xi1>
  %old = model.read %cache : (!model.state<tensor<3x2xf32>>) -> tensor<3x2xf32>
  %new = model.put %old, %at, %row {axis = 0}
      : (tensor<3x2xf32>, tensor<1xi64>, tensor<1x2xf32>) -> tensor<3x2xf32>
  model.write %cache, %new : !model.state<tensor<3x2xf32>>, tensor<3x2xf32>
  %before = model.read %total : (!model.state<tensor<1x2xf32>>) -> tensor<1x2xf32>
  %sum = model.add %before, %row : (tensor<1x2xf32>, tensor<1x2xf32>) -> tensor<1x2xf32>
  model.write %total, %sum : !model.state<tensor<1x2xf32>>, tensor<1x2xf32>
  %result = model.add %new, %sum : (tensor<3x2xf32>, tensor<1x2xf32>) -> tensor<3x2xf32>
  return %result : tensor<3x2xf32>
}
"""


def store(folder, name, source, inputs, expected, variants, scratch):
    """A program that rounds is held to its own outputs, once those are near enough to f32's."""
    rounds = name.startswith(("quantized", "relaxed"))
    for variant, flags in variants.items():
        program = Program(source, scratch, *flags)
        outputs = program.run(inputs)
        assert_close(outputs, expected, 0.25 if rounds else 1e-4)
        shutil.copy(program.path, folder / f"{name}.{variant}.mprog")
        imported = (
            STATE if name == "state" else tool("model-translate", "--import-onnx", "model.onnx")
        )
        if not rounds:
            (folder / f"{name}.imported.mlir").write_text(imported)
        options = " ".join(flag[2:].replace("dim=", "dims=") for flag in flags)
        final = tool("model-opt", f"--model-pipeline={options}", input=imported)
        (folder / f"{name}.{variant}.mlir").write_text(final)
        np.savez_compressed(
            folder / (f"{name}.{variant}.npz" if rounds else f"{name}.npz"),
            *(outputs if rounds else expected),
            tolerance=0.02 if rounds else 1e-4,
            **{f"input {key}": array for key, array in inputs.items()},
        )


def store_chats(folder, scratch):
    letters = sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())
    bpe = tokenizers.Tokenizer(tokenizers.models.BPE({x: i for i, x in enumerate(letters)}, []))
    bpe.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    bpe.decoder = tokenizers.decoders.ByteLevel()
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=bpe, eos_token="<end>")
    tokenizer.chat_template = "{% for m in messages %}{{ m.role }}:{{ m.content }}<end>{% endfor %}"
    torch.manual_seed(0)
    ids = {"vocab_size": len(tokenizer), "eos_token_id": tokenizer.eos_token_id}
    model = transformers.LlamaForCausalLM(transformers.LlamaConfig(**ids, **SIZES)).eval()
    for part in (model, tokenizer):
        part.save_pretrained(scratch / "llama")
    folder.mkdir()
    for variant, quantize in {"f32": None, "int8": "int8"}.items():
        path = folder / f"llama.{variant}.mprog"
        generate.write(str(scratch / "llama"), path, context=32, quantize=quantize)
    prompt = tokenizer.apply_chat_template([{"role": "user", "content": "é?"}])["input_ids"]
    chat = {"question": "é?", "tokens": greedy(model, prompt, 3)}
    (folder / "llama.json").write_text(json.dumps(chat) + "\n")


def main(folder, scratch):
    folder.mkdir()
    shutil.copy(ROOT / "include/model-mlir/Format/Program.fbs", folder)
    (folder / "operators.txt").write_text("\n".join(operator_signatures()) + "\n")
    floats = [elementwise, tensors, images, detection, recurrent, transformer, masked, control]
    for make in [*floats, fused, relaxed, quantized_language, quantized_images]:
        model, inputs, variants = make()
        if make is quantized_images:
            variants["int8"] += write_samples(scratch / "samples", [inputs])
        store(folder, make.__name__, model, inputs, oracle(model, inputs), variants, scratch)
    (scratch / "state.mlir").write_text(STATE)
    inputs = {"at": np.array([1]), "row": np.float32([[10, 20]])}
    expected = [np.float32([[11, 22], [20, 40], [15, 26]])]
    store(folder, "state", scratch / "state.mlir", inputs, expected, {"none": CPU["none"]}, scratch)
    store_chats(folder / "chats", scratch)


if __name__ == "__main__":
    release = Path(sys.argv[1]).resolve()
    # Locations hold the sources' paths, so those are relative.
    with tempfile.TemporaryDirectory() as temporary, contextlib.chdir(temporary):
        main(release, Path())
