"""Serves the page until Ctrl-C. ./dev web builds what it needs, and runs this."""

import argparse
import contextlib
import sys
import threading
from pathlib import Path

from web_server import serving

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev web", description=__doc__)
    parser.add_argument("port", nargs="?", default=8000, type=int, help="0 takes a free one")
    port = parser.parse_args().port

    models = ROOT / "build/web"
    if not (models / "labels.json").exists():
        print("Downloading and compiling two models, once.", flush=True)
        from prepare import prepare

        prepare(models)
    folders = {"": HERE, "model-mlir": ROOT / "dist/wasm", "models": models}
    try:
        with serving(folders, port) as address, contextlib.suppress(KeyboardInterrupt):
            print(f"Open {address} in a browser. Ctrl-C stops the server.", flush=True)
            threading.Event().wait()
    except (OSError, OverflowError) as error:
        sys.exit(f"Cannot serve on port {port}: {error}. Give another, as in ./dev web 8123.")


if __name__ == "__main__":
    main()
