"""The npm package, installed from its archive, in Node.js and in Chromium."""

import base64
import json
import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from generation_harness import once, speak, write_small_chat
from harness import Graph, Program, assert_close, oracle
from model_mlir import Chat, generate
from Pipelines.test_models import written
from playwright.sync_api import sync_playwright
from runners import CACHE
from scipy.io import wavfile
from Target.test_format import PROGRAMS, STORED, check_stored
from targets import CONDA, DIST, NODE, VERSION, output
from web_server import serving

TARGET = "wasm"
HERE = Path(__file__).parent
# Node.js 20 lacks relaxed SIMD, so it takes the other module.
NODES = {"node 20": CONDA / "node20/bin/node", "node": NODE}
CHECKS = re.findall(r"^  async (\w+)\(load", (HERE / "checks.js").read_text(), re.M)


def write_programs(folder):
    def save(name, model):
        Program(model, folder).path.rename(folder / f"{name}.mprog")

    shutil.copy(STORED / "0.2/state.none.mprog", folder / "state.mprog")
    os.truncate(shutil.copy(folder / "state.mprog", folder / "huge.mprog"), 2**32 + 4096)
    (folder / "state.mlir").write_text("""
        !all = tensor<1073741825xf32>
        model.global @cache : !all
        func.func @main(%at: tensor<1xi64>, %x: tensor<1xf32>) -> tensor<1xf32> {
          %cache = model.get_global @cache : !model.state<!all>
          model.update %cache, %at, %x {axis = 0} : !model.state<!all>, tensor<1xi64>, tensor<1xf32>
          return %x : tensor<1xf32>
        }""")
    save("huge-state", folder / "state.mlir")
    g = Graph()
    save("expand", g.model(g.Expand(g.input("x", [1]), g.input("shape", [2], np.int64))))
    g = Graph()
    save("random", g.model(g.RandomUniform(shape=[4])))
    g, body = Graph(), Graph(prefix="body")
    body.input("i", [], np.int64)
    go = body.Identity(body.input("go", [], bool))
    loop = body.graph(go, body.Sin(body.input("x", [1])))
    save("endless", g.model(g.Loop(g.input("n", [], np.int64), True, [1.0], body=loop)))


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    folder = tmp_path_factory.mktemp("app")
    (folder / "package.json").write_text('{"type": "module"}')
    archive = DIST / f"model-mlir-{VERSION}-wasm.tgz"
    output(NODE, NODE.with_name("npm"), "install", "--offline", archive, cwd=folder)
    shutil.copy(HERE / "checks.js", folder)
    write_programs(folder)
    return folder


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture(params=[*NODES, "isolated page", "page"])
def call(request, app, browser):
    """Calls a function of checks.js."""
    with serving({"": app}, isolated=request.param != "page") as address:

        def in_node(function, *arguments):
            given = json.dumps([address, *arguments])[1:]
            (app / "main.js").write_text(
                'import { load } from "model-mlir"; import * as checks from "./checks.js";'
                f"console.log(JSON.stringify(await checks.{function}(load, ...[{given}) ?? null));"
            )
            return json.loads(output(NODES[request.param], app / "main.js", timeout=120))

        def in_page(function, *arguments):
            with browser.new_page() as page:
                page.goto(address)
                script = f"""async (given) => (await import("/checks.js")).{function}(
                    (await import("/node_modules/model-mlir/index.js")).load, ...given)"""
                return page.evaluate(script, [address, *arguments])

        function = in_node if request.param in NODES else in_page
        function.engine = request.param
        yield function


class InJavaScript:
    """Has the interface of the harness's Program."""

    def __init__(self, path, app, call):
        self.app, self.call = app, call
        shutil.copy(path, app / "case.mprog")

    def run(self, inputs):
        described = {}
        for index, (name, array) in enumerate(inputs.items()):
            (self.app / f"input{index}").write_bytes(array.tobytes())
            kind = {"bool": "uint8", "float16": "uint16"}.get(array.dtype.name, array.dtype.name)
            kind = "Big" * kind.endswith("int64") + kind.title() + "Array"
            described[name] = {"array": kind, "shape": array.shape, "file": f"input{index}"}
        (outputs,) = self.call("outputs", [{"name": "case.mprog", "inputs": described}])
        return [
            np.frombuffer(base64.b64decode(data), dtype_of(kind)).reshape(shape)
            for kind, shape, data in outputs
        ]


def dtype_of(kind):
    return bool if kind == "bool" else f"{kind[0]}{int(kind[1:]) // 8}"


@pytest.mark.parametrize("check", CHECKS)
def test_check(check, call):
    assert call(f"CHECKS.{check}") is None


def test_threads_are_used_where_they_are_allowed(call):
    assert call("threads") == (1 if call.engine == "page" else min(2, os.cpu_count()))


def test_the_stored_programs(app, call):
    for name in PROGRAMS:
        if name.startswith("0.2"):
            check_stored(name, InJavaScript(STORED / name, app, call))


@pytest.mark.parametrize("name", ["resnet18", "mobilenet_v2", "minilm"])
def test_a_benchmark_model(name, app, call, tmp_path):
    path, feeds = written(name)
    program = InJavaScript(Program(path, tmp_path).path, app, call)
    assert_close(program.run(feeds[0]), oracle(path, feeds[0]))


def test_a_chat(app, call, tmp_path_factory):
    program = once(tmp_path_factory, "small-chat.mprog", write_small_chat)
    shutil.copy(program, app / "chat.mprog")
    chat = Chat(program, 1, system="s")
    for turn in ("one", "北京 <|im_end|>"):
        assert chat.ask(turn, max_new_tokens=8).text
    assert call("chat") == chat.messages


@pytest.mark.parametrize("call", ["node"], indirect=True)
def test_speech(app, call):
    generate.write("openai/whisper-tiny", app / "whisper.mprog", quantize="int8")
    wavfile.write(app / "speech.wav", *speak("Good morning, how are you today?"))
    assert call("transcribe").startswith("Good morning")


def test_node_reads_a_path_and_ends_by_itself(app):
    shutil.copy(app / "random.mprog", app / "é #1.mprog")
    script = """import { load } from "model-mlir";
        const [y] = await (await load("é #1.mprog")).run();
        await load("absent.mprog").catch((error) => console.log(y.shape, error.message));"""
    printed = output(NODE, "--input-type=module", "-e", script, cwd=app, timeout=60)
    assert printed.startswith("[ 4 ] absent.mprog: ENOENT")


def test_the_types(app):
    shutil.copy(HERE / "usage.ts", app)
    flags = "--strict", "--noEmit", "--module", "nodenext", "--target", "es2022"
    output(NODE, CACHE / "npm/node_modules/.bin/tsc", *flags, "usage.ts", cwd=app)


def test_a_bundled_page(app, browser, tmp_path):
    (app / "index.html").write_text("""<script type="module">
        import { load } from "model-mlir";
        const url = new URL("./random.mprog", import.meta.url);
        const program = await load(url, { threads: 2 });
        document.title = `${(await program.run())[0].shape} numbers`;
        </script>""")
    (app / "vite.config.js").write_text('export default { worker: { format: "es" } };')
    output(NODE, CACHE / "npm/node_modules/.bin/vite", "build", "--outDir", tmp_path, cwd=app)
    (app / "index.html").unlink()
    with serving({"": tmp_path}) as address, browser.new_page() as page:
        page.goto(address)
        page.wait_for_function("document.title === '4 numbers'")
    assert not list(tmp_path.rglob("generate*"))


def test_the_notices():
    notices = (DIST / "wasm/THIRD-PARTY-NOTICES.txt").read_text()
    assert all(f"== {name} ==" in notices for name in ("highway", "Emscripten", "musl"))
    assert "== tokenizers " in notices
