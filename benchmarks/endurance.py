"""Long runs, many threads and huge tensors. studies.py has the long graphs and the 3 GiB model.

endurance.py (calls | threads | huge)...
"""

import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
from runners import BIN, CACHE, HERE, execute

sys.path.append(str(HERE.parent / "test" / "e2e"))
from harness import BACKENDS, Graph  # noqa: E402


def compile_mixed_model(folder: Path, backends: str) -> Path:
    """A convolution, pooling, an LSTM, attention and a size from data, over a dynamic length T."""
    g = Graph()
    x = g.Relu(g.Conv(g.input("x", [1, 16, 4, "T"]), g.weight(16, 16, 3, 3), pads=[1] * 4))
    x = g.MaxPool(x, kernel_shape=[4, 1])
    x = g.Transpose(g.Squeeze(x, [2]), perm=[2, 0, 1])
    x = g.LSTM(x, g.weight(1, 64, 16), g.weight(1, 64, 16), hidden_size=16)
    x = g.Transpose(g.Reshape(x, [1, -1, 2, 8]), perm=[0, 2, 1, 3])
    q, k = (g.MatMul(x, g.weight(8, 8)) for _ in range(2))
    x = g.MatMul(g.Softmax(g.MatMul(q, g.Transpose(k, perm=[0, 1, 3, 2]))), x)
    x = g.LayerNormalization(x, g.weight(8))
    onnx.save(g.model(x, g.NonZero(g.Relu(x))), folder / "m.onnx")
    flags = ["-o", folder / "m.mprog", f"--backends={backends}"]
    execute(BIN / "model-compile", folder / "m.onnx", *flags)
    return folder / "m.mprog"


def calls(folder: Path) -> None:
    """100,000 calls, each of a random length."""
    for backends in BACKENDS[:2]:
        done = execute(
            BIN / "endurance", compile_mixed_model(folder, backends), 1, 100_000, "T", 32
        )
        print(f"{backends}:\n{done.output}", end="")


def threads(folder: Path) -> None:
    """Eight threads share a program, in a build with the thread sanitizer."""
    build = HERE.parent / "build-tsan"
    options = {
        "CMAKE_C_COMPILER": "clang-22",
        "CMAKE_CXX_COMPILER": "clang++-22",
        "CMAKE_CXX_COMPILER_LAUNCHER": "ccache",
        "CMAKE_CXX_FLAGS": "-gline-tables-only -fsanitize=thread -DNDEBUG",
        "CMAKE_BUILD_TYPE": "Sanitize",
        "CMAKE_PREFIX_PATH": CACHE / "xnnpack",
        "MODEL_MLIR_BUILD_COMPILER": "OFF",
        "MODEL_MLIR_VULKAN": "OFF",
    }
    settings = [f"-D{name}={value}" for name, value in options.items()]
    execute("cmake", "-S", HERE.parent, "-B", build, "-G", "Ninja", *settings)
    execute("ninja", "-C", build, "-j", os.cpu_count(), "endurance")
    for backends in BACKENDS:
        # The sanitizer fails the process if it has seen a race.
        execute(build / "bin" / "endurance", compile_mixed_model(folder, backends), 8, 20, "T", 32)
        print(f"{backends}: 8 threads made 20 calls each, with no race")


def huge(folder: Path) -> None:
    """One external tensor of over 2 GiB at an odd offset, and an external target of a Reshape."""
    g, rows, width = Graph(), 2**19 + 1, 1024
    last = g.floats(width)
    with (folder / "weights.bin").open("wb") as file:
        file.write(b"o" + np.array([2, -1]).tobytes())
        file.seek(17 + (rows - 1) * last.nbytes)
        file.write(last.tobytes())
    for name, kind, dims, offset in [("shape", 7, [2], 1), ("table", 1, [rows, width], 17)]:
        tensor = onnx.TensorProto(name=name, data_type=kind, dims=dims, data_location=1)
        tensor.external_data.add(key="location", value="weights.bin")
        tensor.external_data.add(key="offset", value=str(offset))
        g.initializers.append(tensor)
    y = g.Reshape(g.Gather("table", g.input("row", [], np.int64)), "shape")
    (folder / "m.onnx").write_bytes(g.model(y).SerializeToString())
    done = execute(BIN / "model-compile", folder / "m.onnx", "-o", folder / "m.mprog")
    np.save(folder / "row.npy", np.array(rows - 1))
    flags = [f"--input=row={folder}/row.npy", f"--output-dir={folder}"]
    execute(BIN / "model-run", folder / "m.mprog", *flags)
    np.testing.assert_array_equal(np.load(folder / "0.npy"), last.reshape(2, -1))
    print(f"2 GiB: compiled in {done.seconds:.1f} s and at most {done.peak_mb:.0f} MB")


TRIALS: dict[str, Callable[[Path], None]] = {run.__name__: run for run in (calls, threads, huge)}

if __name__ == "__main__":
    if not set(sys.argv[1:]) <= set(TRIALS):
        sys.exit(__doc__)
    for chosen in sys.argv[1:] or TRIALS:
        with tempfile.TemporaryDirectory() as scratch:
            TRIALS[chosen](Path(scratch))
