"""Measures the npm package beside onnxruntime-web's CPU path, in turns in one Chromium."""

import argparse
import gzip
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from bench import workloads, written
from playwright.sync_api import Browser, sync_playwright
from runners import BIN, CACHE, HERE, MODELS, execute, tolerance_of
from web_server import serving

PEER_VERSION = "1.31.1"
OURS, PEER = "model-mlir", "onnxruntime-web"
PACKAGES = {OURS: HERE.parent / "dist/wasm", PEER: CACHE / f"npm/node_modules/{PEER}/dist"}
# What each page fetches, in a browser with relaxed SIMD.
DOWNLOADS = {
    OURS: ["index.js", "source.js", "tensors.js", "worker.js", "engine.js", "relaxed.*"],
    PEER: ["ort.wasm.min.mjs", "ort-wasm-simd-threaded.mjs", "ort-wasm-simd-threaded.wasm"],
}
MILLISECONDS_PER_TURN = 500


def describe(path: Path) -> dict[str, object]:
    array = np.load(path)
    return {
        "name": path.stem,
        "type": array.dtype.name,
        "shape": list(array.shape),
        "url": f"/models/{path.relative_to(MODELS)}",
        "offset": path.stat().st_size - array.nbytes,
    }


def measure(browser: Browser, address: str, workload: Path, threads: int, rounds: int) -> float:
    """Prints a row, and gives the peer's time over ours."""
    name = workload.stem
    files = [describe(path) for path in workload.glob("*.npy")]
    pages, started = {}, {}
    for runtime, model in {OURS: f"/programs/{name}", PEER: f"/models/{name}.onnx"}.items():
        page = pages[runtime] = browser.new_page()
        page.goto(f"{address}/web.html")
        assert page.evaluate("crossOriginIsolated")
        started[runtime] = page.evaluate("start", [runtime, model, threads, files])
    ours, theirs = (np.array(started[runtime]["output"]) for runtime in pages)
    if not np.abs(ours - theirs).max() <= tolerance_of(name) * np.abs(theirs).max():
        sys.exit(f"{workload.name}: the outputs differ from ONNX Runtime's")
    turns = [
        [page.evaluate("turn", MILLISECONDS_PER_TURN) for page in pages.values()]
        for _ in range(rounds)
    ]
    for page in pages.values():
        page.close()
    our_ms, peer_ms = np.min(turns, axis=0)
    print(
        f"{workload.name:18}{threads:8}{our_ms:10.1f}{peer_ms:10.1f}{peer_ms / our_ms:8.2f}"
        f"{started[OURS]['ready_ms']:14.0f} /{started[PEER]['ready_ms']:5.0f}",
        flush=True,
    )
    return float(peer_ms / our_ms)


def print_downloads() -> None:
    for runtime, patterns in DOWNLOADS.items():
        files = [path.read_bytes() for name in patterns for path in PACKAGES[runtime].glob(name)]
        plain, packed = sum(map(len, files)), sum(len(gzip.compress(file)) for file in files)
        print(f"{runtime} downloads {plain / 1e6:.2f} MB, or {packed / 1e6:.2f} MB with gzip")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench web", description=__doc__)
    parser.add_argument("names", nargs="*", default=["resnet18", "mobilenet_v2", "minilm"])
    parser.add_argument("--threads", nargs="+", default=[1, 2], type=int)
    parser.add_argument("--rounds", default=5, type=int, help="turns that each runtime takes")
    options = parser.parse_args()

    install = ["npm", "install", "--silent", "--ignore-scripts", f"{PEER}@{PEER_VERSION}"]
    subprocess.run([*install, "--prefix", CACHE / "npm"], check=True)
    with (
        tempfile.TemporaryDirectory() as programs,
        serving({"": HERE, "models": MODELS, "programs": Path(programs), **PACKAGES}) as address,
        sync_playwright() as driver,
    ):
        for name in options.names:
            execute(BIN / "model-compile", written(name), "-o", f"{programs}/{name}")
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        print(f"Chromium {browser.version}, {PEER} {PEER_VERSION}")
        print(
            f"{'':18}{'threads':>8}{'our ms':>10}{'peer ms':>10}{'speed':>8}  to the first answer"
        )
        for threads in options.threads:
            # Each model counts once, however many workloads it has.
            mean = statistics.geometric_mean(
                statistics.geometric_mean(
                    measure(browser, address, workload, threads, options.rounds)
                    for workload in workloads(name)
                )
                for name in options.names
            )
            print(f"{'geometric mean':18}{threads:8}{mean:28.2f}")
    print_downloads()


if __name__ == "__main__":
    main()
