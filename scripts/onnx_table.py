"""Rewrites the table of operators in docs/onnx.md, from the importer's own list."""

import subprocess
from pathlib import Path

import onnx

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs" / "onnx.md"
MARKER = "<!-- scripts/onnx_table.py writes the rest. -->\n"

NO_F64 = "no f64"
LIMITS = {
    "AveragePool": "no f64; with dilation, `count_include_pad` counts what `ceil_mode` adds, "
    "as ONNX does and ONNX Runtime does not",
    "BitCast": "an error on a NaN that is no constant",
    "Col2Im": "no f64; three spatial axes at most",
    "Constant": "no strings or sparse tensors",
    "Conv": "no f64; three spatial axes at most",
    "ConvTranspose": "no f64; three spatial axes at most; `output_shape` needs a static input",
    "DeformConv": "no f64; three spatial axes at most",
    "DequantizePacked": "`q4_0` to `q8_1`, `q2_k` to `q6_k`, `iq4_nl`, `iq4_xs` and `mxfp4`; only "
    "`q4_0` and `q8_0` run on the quantized kernels",
    "Dropout": "not in training mode",
    "If": "a rank may depend on sizes, but not on data",
    "Loop": "a carried value keeps its rank",
    "MaxPool": "no f64; three spatial axes at most",
    "Pack": "groups of 53 bits at most",
    "Resize": "f32, f16, bf16 and integers of 8 bits",
    "Unpack": "groups of 53 bits at most",
    "com.microsoft.Attention": "no rotary embedding, shared cache buffer or start positions",
    "com.microsoft.FusedMatMul": "no `transBatch`; no `transA` with a vector on the right",
    "com.microsoft.GroupQueryAttention": "no smooth softmax or head sinks",
    "com.microsoft.MultiHeadAttention": "no packed QKV or shared cache buffer",
    "com.microsoft.RotaryEmbedding": "no scale or packed batching",
} | dict.fromkeys(
    [
        "Attention", "BatchNormalization", "DFT", "GRU", "GridSample", "GroupNormalization",
        "InstanceNormalization", "LRN", "LSTM", "LayerNormalization", "LpPool", "RMSNormalization",
        "RNN", "RoiAlign", "RotaryEmbedding", "STFT",
    ],
    NO_F64,
)  # fmt: skip


def page(translate: Path) -> str:
    supported = subprocess.check_output([translate, "--list-onnx-ops"], text=True).split()
    defined = {schema.name for schema in onnx.defs.get_all_schemas() if schema.domain == ""}
    rows = [f"| {name} | {LIMITS[name]} |" for name in sorted(LIMITS, key=supported.index)]
    lines = [
        "| Operators | Limits |",
        "|---|---|",
        f"| {', '.join(name for name in supported if name not in LIMITS)} | none of their own |",
        *rows,
        f"| {', '.join(sorted(defined - set(supported)))} | **not supported** |",
    ]
    return PAGE.read_text().partition(MARKER)[0] + MARKER + "\n" + "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(ROOT / "build" / "bin" / "model-translate"))
