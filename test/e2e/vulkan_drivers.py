"""The two lavapipes, and a mock loader that makes the newer one any worse device."""

import multiprocessing
import os
import threading
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from unittest.mock import patch

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("MODEL_MLIR_BUILD", ROOT / "build"))
CACHE = Path(os.environ.get("MODEL_MLIR_CACHE", Path.home() / ".cache" / "model-mlir"))
RECENT = CACHE / "conda" / "lavapipe"
# Makes lavapipe take the shaders that a GPU does, on tensors that are small enough for it.
LIKE_A_GPU = (
    "invocations=4096,groups=16,large-rows=64,large-columns=64,small-rows=32,small-columns=32,"
    "least-inputs=0,most-parts=4,part-inputs=32,few-rows=4,row-team=16,queries=32,dots=1,matrices=1"
)


def environment(driver="recent", log=None, **mocked):
    """For the system's driver or the recent one. Other keywords are settings of mock/Loader.cpp."""
    if driver == "system":
        return dict(os.environ)
    assert RECENT.is_dir(), f"{RECENT} is missing; ./dev test installs it"
    folders = [BUILD / "test" / "mock"] * bool(mocked or log) + [RECENT / "lib"]
    return os.environ | {
        "VK_DRIVER_FILES": str(next(RECENT.glob("share/vulkan/icd.d/lvp_icd*.json"))),
        "VK_LAYER_PATH": str(RECENT / "share/vulkan/explicit_layer.d"),
        # Without this, the layer does not look for races between shaders.
        "VK_LAYER_SYNCVAL_SHADER_ACCESSES_HEURISTIC": "1",
        "LD_LIBRARY_PATH": ":".join(map(str, folders)),
        "MOCK_LOADER": str(RECENT / "lib/libvulkan.so.1"),
        **({"MOCK_LOG": str(log)} if log else {}),
        **{f"MOCK_{name.upper()}": str(value) for name, value in mocked.items()},
    }


def take_events(log):
    """The sum of each kind of line in the mock's log, which is then emptied."""
    sums = Counter()
    for line in log.read_text().splitlines():
        name, number = line.split()
        sums[name] += int(number)
    log.write_text("")
    return sums


loaded = []


def _load(path, options):
    from model_mlir._program import Program, Session

    settings = [(f"vulkan-{name}", value) for name, value in options.items()]
    loaded.append(Program(Session(path, 2, 0, 0, None, settings)))


def _call(name, *arguments, mocked=(), cancel_after=None):
    with patch.dict(os.environ, {f"MOCK_{key.upper()}": str(n) for key, n in dict(mocked).items()}):
        if cancel_after:
            threading.Timer(cancel_after, loaded[0].cancel).start()
        return getattr(loaded[0], name)(*arguments)


class Remote:
    """A loaded program in a process of its own, since a process keeps its first Vulkan loader."""

    def __init__(self, path, tuning=LIKE_A_GPU, **mocked):
        self.log, self.submits = path.parent / "mock.log", 0
        self.log.write_text("")
        self.pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        with patch.dict(os.environ, environment(log=self.log, **mocked)):
            self.pool.submit(_load, path, {"validate": "on", "tuning": tuning}).result()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.pool.shutdown()

    def events(self):
        """What has happened since the last call."""
        events = take_events(self.log)
        self.submits += events["submit"]
        return events

    def run(self, inputs, method=None, cancel_after=None, **mocked):
        """`lose` and `hang` count the submits of this run."""
        self.events()
        for name in {"lose", "hang"} & set(mocked):
            mocked[name] += self.submits
        options = {"mocked": mocked, "cancel_after": cancel_after}
        return self.pool.submit(_call, "run", inputs, method, **options).result()

    def reset(self):
        self.pool.submit(_call, "reset").result()
