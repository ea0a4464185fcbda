"""State that stays on the device between calls."""

import model_mlir
import numpy as np
import pytest
import torch
import transformers
from harness import ToolError, assert_close
from model_mlir.generate import export
from vulkan_drivers import LIKE_A_GPU, Remote
from vulkan_harness import Translated, VulkanProgram

VOCABULARY, CONTEXT = 99, 600
TOKENS = np.random.default_rng(0).integers(0, VOCABULARY, (1, 300))


@pytest.fixture(scope="module")
def decoder():
    """A small Llama, exported with its cache, and its logits after each of the tokens."""
    torch.manual_seed(0)
    sizes = dict(hidden_size=64, intermediate_size=96, num_attention_heads=4, num_key_value_heads=2)
    config = transformers.LlamaConfig(
        vocab_size=VOCABULARY, num_hidden_layers=2, initializer_range=0.2, **sizes
    )
    model = transformers.LlamaForCausalLM(config).eval()
    with torch.no_grad():
        logits = model(torch.from_numpy(TOKENS)).logits.numpy()
    return export(model, CONTEXT), logits


def saved(exported, folder, **options):
    compiled = model_mlir.compile(exported, backends=["vulkan", "native"], **options)
    assert [region["backend"] for region in compiled.report["regions"]] == ["vulkan"]
    compiled.save(folder / "model.mprog")
    return folder / "model.mprog"


def step(program, first, last, **options):
    inputs = {"input_ids": TOKENS[:, first:last], "cache_position": np.arange(first, last)}
    return program.run(inputs, **options)


@pytest.mark.parametrize("tuning, mocked", [(LIKE_A_GPU, {}), ("", {"buffers": 4, "old": 1})])
def test_prefill_and_decode(decoder, tuning, mocked, tmp_path):
    exported, logits = decoder
    with Remote(saved(exported, tmp_path), tuning, **mocked) as program:
        for first, last in [(0, 1), (1, 40), (40, 41), (41, 44), (44, 298), (298, 299)]:
            assert_close(step(program, first, last), [logits[:, last - 1 : last]])
        program.reset()
        assert_close(step(program, 0, 9), [logits[:, 8:9]])


@pytest.mark.parametrize("options", [{}, {"quantize": "int4", "precision": "f16"}])
def test_a_decode_step_moves_a_token_in_and_logits_out(decoder, options, tmp_path):
    with Remote(saved(decoder[0], tmp_path, **options)) as program:
        step(program, 0, 20)
        step(program, 20, 21)
        events = program.events()
        # The token, and its position for the rotation, for the mask and for the cache.
        assert events["copied"] == 4 * 16 + 16 * -(-VOCABULARY // 4)
        assert events["submit"] == 1 and "pipeline" not in events
        step(program, 21, 22)
        assert program.events() == {"submit": 1}


def test_a_lost_device_loses_its_state_aloud(decoder, tmp_path):
    exported, logits = decoder
    with Remote(saved(exported, tmp_path)) as program:
        step(program, 0, 5)
        with pytest.raises(model_mlir.Error, match="the device was lost"):
            step(program, 5, 6, lose=1)
        with pytest.raises(model_mlir.Error, match="state was lost .* reset it"):
            step(program, 5, 6)
        program.reset()
        assert_close(step(program, 0, 6), [logits[:, 5:6]])


def test_state_and_quantized_weights_without_a_device(decoder, tmp_path, monkeypatch):
    path = saved(decoder[0], tmp_path, quantize="int8")
    # The plain kernels keep their cache in f32, as Vulkan does.
    on_cpu = model_mlir.compile(decoder[0], quantize="int8", backends=[])
    on_cpu.save(tmp_path / "cpu.mprog")
    assert path.stat().st_size < 1.1 * (tmp_path / "cpu.mprog").stat().st_size
    monkeypatch.setenv("VK_DRIVER_FILES", "none.json")
    program = model_mlir.load(path)
    assert "driver" in program.fallback_reason
    for first, last in [(0, 9), (9, 10)]:
        assert_close(step(program, first, last), step(on_cpu, first, last))


ROWS = """
!rows = tensor<4x3xf32>
!state = !model.state<!rows>
model.global @rows : !rows = dense<1.0> : !rows
model.global @sum : !rows
func.func @put(%at: tensor<?xi64>, %new: tensor<?x3xf32>, %most: tensor<f32>) -> !rows {
  %rows = model.get_global @rows : !state
  %sum = model.get_global @sum : !state
  %0 = model.neg %new : (tensor<?x3xf32>) -> tensor<?x3xf32>
  model.update %rows, %at, %0 {axis = 0} : !state, tensor<?xi64>, tensor<?x3xf32>
  %1 = model.read %rows : (!state) -> !rows
  %2 = model.read %sum : (!state) -> !rows
  %3 = model.add %1, %2 : (!rows, !rows) -> !rows
  model.write %sum, %3 : !state, !rows
  %4 = model.less %3, %most : (!rows, tensor<f32>) -> tensor<4x3xi1>
  model.assert %4 {message = "too much"} : tensor<4x3xi1>
  return %3 : !rows
}
func.func @look() -> (!rows, !rows) {
  %rows = model.get_global @rows : !state
  %sum = model.get_global @sum : !state
  %0 = model.read %rows : (!state) -> !rows
  %1 = model.read %sum : (!state) -> !rows
  return %0, %1 : !rows, !rows
}
"""


def test_a_failed_run_leaves_the_state_as_it_was(tmp_path):
    (tmp_path / "model.mlir").write_text(ROWS)
    compiled = VulkanProgram(tmp_path / "model.mlir", tmp_path)
    assert [compiled.on_vulkan(name) for name in ("update", "write", "read")] == [1, 1, 4]
    new = np.arange(9, dtype=np.float32).reshape(3, 3)
    rows = np.ones((4, 3), np.float32)
    with Remote(compiled.path, "submit-work=1") as program:

        def put(at, values, most=99, **options):
            return program.run([np.array(at), values, np.float32(most)], "put", **options)

        # Of equal indices the last one counts, and a negative one counts from the end.
        rows[[0, 3]] = -new[1:]
        assert_close(put([3, 0, -1], new), [rows])
        for at, options, message in [
            ([1, 1, 2], {"most": -50}, "too much"),
            ([1, 4, 2], {}, "index 4 is out of range"),
            ([1, 0, 2], {"delay": 400, "cancel_after": 0.2}, "cancelled"),
        ]:
            with pytest.raises(model_mlir.Error, match=message):
                put(at, new + 7, **options)
            assert_close(program.run([], "look"), [rows, rows])
        assert_close(put(np.zeros(0, np.int64), new[:0]), [2 * rows])
        program.reset()
        assert_close(program.run([], "look"), [np.ones_like(rows), np.zeros_like(rows)])


def test_a_state_cannot_be_in_two_places(tmp_path):
    ir = """
    !x = tensor<3xf32>
    model.global @s : !x
    func.func @main(%x: !x) -> !x {
      %s = model.get_global @s : !model.state<!x>
      model.write %s, %x : !model.state<!x>, !x
      %y = model.delegate "vulkan"() : () -> !x {
        %t = model.get_global @s : !model.state<!x>
        %0 = model.read %t : (!model.state<!x>) -> tensor<3xf32, #model.vulkan<buffer>>
        model.yield %0 : tensor<3xf32, #model.vulkan<buffer>>
      }
      return %y : !x
    }"""
    with pytest.raises(ToolError, match="its state is used both inside and outside"):
        Translated(ir, tmp_path)
