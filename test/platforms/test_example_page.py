"""examples/web, served as ./dev web serves it, against the models' own frameworks."""

import io
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
import timm
import timm.data
import torch
import transformers
from harness import ROOT
from PIL import Image
from playwright.sync_api import expect, sync_playwright

TARGET = "wasm"


@pytest.fixture
def address():
    command = [sys.executable, ROOT / "examples/web/serve.py", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield next(filter(None, (re.search(r"http://\S+", x) for x in server.stdout)))[0]
        finally:
            server.terminate()


def check_pictures(page, held):
    def give(name, data):
        page.set_input_files("input", {"name": name, "mimeType": "image/png", "buffer": data})

    give("<b>notes.png", b"not a picture")
    expect(page.locator("#picture .problem")).to_be_visible()
    while not held:
        page.wait_for_timeout(50)
    held[0].continue_()
    expect(page.locator("#picture .status")).to_contain_text("is ready")
    expect(page.locator("#picture .problem")).to_contain_text("<b>notes.png is not a picture")

    y, x = np.mgrid[:300, :400]
    rings = np.stack([np.sin(np.hypot(x - 200, y - 150) / width) for width in (9, 9, 14)], -1)
    image, file = Image.fromarray(np.uint8(127 + 127 * rings)), io.BytesIO()
    image.save(file, "png")
    give("rings.png", file.getvalue())
    expect(page.locator("#picture .status")).to_contain_text(re.compile(r"took \d+ ms"))
    expect(page.locator("#picture .problem")).to_be_hidden()
    network = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(network))
    with torch.no_grad():
        share, index = network(transform(image)[None]).softmax(-1)[0].max(0)
    label, shown = page.locator("#picture li").first.locator("span").all_inner_texts()
    assert label == timm.data.ImageNetInfo().index_to_description(index).split(",")[0]
    # The browser resamples in its own way.
    assert float(shown[:-1]) == pytest.approx(100 * share, abs=5)


def check_sentences(page):
    page.get_by_text("black and white stripes").click()
    expect(page.locator("#sentence li").first).to_contain_text("zebra")
    page.fill("textarea", "word " * 300)
    expect(page.locator("#sentence .problem")).to_contain_text("too long")
    page.fill("textarea", "")
    expect(page.locator("#sentence li")).to_have_count(0)

    tokenizer = transformers.AutoTokenizer.from_pretrained("sentence-transformers/all-MiniLM-L6-v2")
    texts = ["Crème brûlée, isn't it $4.50?", "unaffable\tconstructor\n模型 🙂 a\u200bb", "x" * 101]
    script = """async (texts) => {
        const { tokenize } = await import("./models.js");
        const list = await (await fetch("models/vocabulary.json")).json();
        return texts.map((text) => tokenize(text, new Map(list.map((x, i) => [x, i]))));
    }"""
    assert page.evaluate(script, texts) == tokenizer(texts).input_ids


def test_the_page(address):
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        # The model arrives only after the first picture has been refused.
        held = []
        page.route("**/picture.mprog", lambda route: held.append(route), times=1)
        page.goto(address)
        check_pictures(page, held)
        check_sentences(page)
        page.route("**/picture.mprog", lambda route: route.fulfill(body="an error page"))
        page.reload()
        expect(page.locator("#picture .problem")).to_contain_text("not a model-mlir program")
        assert not errors
