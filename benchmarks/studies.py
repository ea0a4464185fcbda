"""Measurements on graphs that are built for the purpose.

studies.py (ownership | splits | projections | scale | large)...
"""

import json
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import onnx
from runners import BIN, HERE, Figures, execute

sys.path.append(str(HERE.parent / "test" / "e2e"))
from harness import Graph  # noqa: E402
from Pipelines.test_cases import split_chain, unrolled_lstm  # noqa: E402


def compare(
    folder: Path, variants: dict[str, tuple[onnx.ModelProto, list[str]]], threads: int = 1
) -> None:
    """Compiles each variant, and prints the best of seven interleaved turns."""
    turns: dict[str, list[Figures]] = {name: [] for name in variants}
    for index, (model, flags) in enumerate(variants.values()):
        onnx.save(model, folder / "m.onnx")
        execute(BIN / "model-compile", folder / "m.onnx", "-o", folder / f"{index}.mprog", *flags)
    for _ in range(7):
        for index, figures in enumerate(turns.values()):
            flags = ["--benchmark=9", "--json", f"--threads={threads}"]
            figures.append(
                json.loads(execute(BIN / "model-run", folder / f"{index}.mprog", *flags).output)
            )
    for index, (name, figures) in enumerate(turns.items()):
        best = ", ".join(f"{key} {min(turn[key] for turn in figures)}" for key in figures[0])
        print(f"{name}: file_mb {(folder / f'{index}.mprog').stat().st_size / 1e6:.2f}, {best}")


def ownership(folder: Path) -> None:
    """An unrolled LSTM(256, 512) of 64 steps, under each rule."""
    graph, output = unrolled_lstm(64, 256, 512)
    rules = [[], ["--backends=xnnpack"], ["--backends=xnnpack", "--dynamic-linear"]]
    compare(folder, {" ".join(flags) or "default": (graph.model(output), flags) for flags in rules})


def splits(folder: Path) -> None:
    """Fourteen convolutions, each after an operator that no back end takes."""
    graph, output = split_chain()
    compare(
        folder,
        {b: (graph.model(output), [f"--backends={b}"]) for b in ("native", "xnnpack", "none")},
    )


def projections(folder: Path) -> None:
    """Three linears on one input, against one linear and a split."""
    for tokens in (1, 16, 128):
        variants: dict[str, tuple[onnx.ModelProto, list[str]]] = {}
        for merged in (False, True):
            g = Graph()
            x = g.input("x", [tokens, 384])
            for _ in range(12):
                if merged:
                    parts = g.Split(g.MatMul(x, g.weight(384, 3 * 384)), axis=1, outputs=3)
                else:
                    parts = [g.MatMul(x, g.weight(384, 384)) for _ in range(3)]
                x = g.Mul(g.Sub(parts[0], parts[1]), g.Tanh(g.Neg(parts[2])))
                x = g.LayerNormalization(x, g.weight(384))
            variants[f"{tokens} tokens, {'merged' if merged else 'separate'}"] = (g.model(x), [])
        compare(folder, variants, threads=2)


def scale(folder: Path) -> None:
    """Residual chains in which no back end takes every tenth operator."""
    for nodes in (1_000, 10_000, 100_000):
        g = Graph()
        x, weight = g.input("x", ["N", 8]), g.weight(8, 8)
        while len(g.nodes) < nodes:
            for _ in range(3):
                x = g.Add(x, g.Relu(g.MatMul(x, weight)))
            x = g.Sin(x)
        onnx.save(g.model(x), folder / "m.onnx")
        compiling = execute(BIN / "model-compile", folder / "m.onnx", "-o", folder / "m.mprog")
        running = execute(BIN / "model-run", folder / "m.mprog", "--dim=N=2")
        print(
            f"{nodes} nodes: compiled in {compiling.seconds:.2f} s, ran in {running.seconds:.2f} s"
        )


def large(folder: Path) -> None:
    """48 linears with 3 GiB of external data."""
    g = Graph()
    x = g.input("x", [1, 4096])
    values = g.floats(4096, 4096) / 64
    with (folder / "weights.bin").open("wb") as file:
        for layer in range(48):
            weight = onnx.TensorProto(
                name=f"w{layer}", data_type=1, dims=values.shape, data_location=1
            )
            weight.external_data.add(key="location", value="weights.bin")
            weight.external_data.add(key="offset", value=str(file.tell()))
            values[0, 0] = layer
            values.tofile(file)
            g.initializers.append(weight)
            x = g.MatMul(x, weight.name)
    (folder / "m.onnx").write_bytes(g.model(x).SerializeToString())
    done = execute(BIN / "model-compile", folder / "m.onnx", "-o", folder / "m.mprog")
    print(f"3 GiB: compiled in {done.seconds:.1f} s and at most {done.peak_mb:.0f} MB")


STUDIES: dict[str, Callable[[Path], None]] = {
    study.__name__: study for study in (ownership, splits, projections, scale, large)
}

if __name__ == "__main__":
    if not sys.argv[1:] or not set(sys.argv[1:]) <= set(STUDIES):
        sys.exit(__doc__)
    for name in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as scratch:
            STUDIES[name](Path(scratch))
