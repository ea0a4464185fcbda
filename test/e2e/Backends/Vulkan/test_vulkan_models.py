"""Real models on Vulkan, against ONNX Runtime."""

import pytest
from Pipelines.test_models import written
from vulkan_harness import check_vulkan


@pytest.mark.parametrize("name", ["resnet18", "mobilenet_v2"])
def test_an_image_model_is_one_region_on_textures(name, tmp_path):
    path, feeds = written(name)
    program = check_vulkan(path, tmp_path, *feeds, limits=["--texture-limits=16384,16384,2048"])
    assert len(program.regions()) == 1 and not program.report["not_delegated"]
    assert program.on_vulkan("relayout") <= 1
    assert program.count("add") == program.count("clamp") == 0
    assert set(program.regions()[0]["storage"]) == {"texture"}


@pytest.mark.parametrize("flags", [[], ["--dim", "batch_size=1", "--dim", "sequence_length=1:512"]])
def test_minilm(flags, tmp_path):
    path, feeds = written("minilm")
    # The longer sentence is slow on a device that is a CPU, so it runs once.
    feeds = sorted(feeds, key=lambda inputs: inputs["input_ids"].size)[: 1 if flags else None]
    program = check_vulkan(path, tmp_path, *feeds, flags=flags)
    assert len(program.regions()) == 1
    for operator, count in [("linear", 36), ("attention", 6), ("layer_norm", 13)]:
        assert program.on_vulkan(operator) == program.count(operator) == count
    assert ("texture" in program.regions()[0]["storage"]) == bool(flags)
