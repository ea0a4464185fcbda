"""Resizing, where each framework has rules of its own."""

import itertools

import model_mlir
import numpy as np
import pytest
import torch
import torch.nn.functional as F
from harness import Graph, assert_close, check
from torch_harness import Function, eager, export

SCALES = [0.5, 0.7, 1.05, 1.2, 1.5, 2.0, 2.05, 3.3]
SIZES = {
    1: [(4,), (7,), (90,), (2,)],
    2: [(4, 10), (7, 7), (11, 13), (90, 170), (4, 125), (2, 3)],
    3: [(4, 7, 3), (2, 10, 5)],
}
MODES = [
    *((mode, rank, {}) for mode in ("nearest", "nearest-exact") for rank in (1, 2, 3)),
    *(
        (mode, rank, {"align_corners": corners, "antialias": antialias})
        for mode, rank in [("linear", 1), ("bilinear", 2), ("bicubic", 2), ("trilinear", 3)]
        for corners, antialias in itertools.product([False, True], [False, True][: 2 - rank % 2])
    ),
]


@pytest.mark.parametrize("mode, rank, options", MODES)
def test_interpolate(mode, rank, options):
    def function(_, x):
        scaled = [F.interpolate(x, scale_factor=scale, mode=mode, **options) for scale in SCALES]
        sizes = [(4, 5, 2)[:rank], (1, 7, 9)[:rank]]
        return scaled + [F.interpolate(x, size, mode=mode, **options) for size in sizes]

    module, generator = Function(function), torch.Generator().manual_seed(0)
    feeds = [torch.randn(1, 2, *size, generator=generator) for size in SIZES[rank]]
    axes = {axis: torch.export.Dim.AUTO for axis in range(2, 2 + rank)}
    dynamic = model_mlir.compile(
        export(module, torch.ones(1, 2, *[19, 23, 21][:rank]), dynamic=[axes])
    )
    for x in feeds:
        assert_close(model_mlir.compile(export(module, x)).run([x]), eager(module, x))
        # Tracing took each result for larger than 1.
        if min(x.shape[2:]) >= 4:
            assert_close(dynamic.run([x]), eager(module, x))


def test_nearest_on_channels_last():
    module = Function(lambda _, x: F.interpolate(x, scale_factor=(2.05, 1.001)))
    x = torch.randn(1, 4, 4, 200).contiguous(memory_format=torch.channels_last)
    assert_close(model_mlir.compile(export(module, x)).run([x]), eager(module, x))


@pytest.mark.parametrize("mode", ["nearest", "linear"])
@pytest.mark.parametrize("scales", [(0.6, 0.6), (0.6, 1.7), (2.5, 0.3), (1.5, 2.0)])
def test_resize_in_opset_10(mode, scales, tmp_path):
    g = Graph(opset=10)
    x, factors = g.input("x", [1, 1, 5, 7]), np.array([1, 1, *scales], np.float32)
    given = g.input("scales", [4])
    model = g.model(g.Resize(x, factors, mode=mode), g.Resize(x, given, mode=mode))
    check(model, tmp_path, g.feed() | {"scales": factors})


def test_the_phase_of_a_real_bin_is_that_of_atan2():
    """As PyTorch's exporter spells it. On other values the graph means what it says."""

    def phase(real, imaginary):
        angle, pi = g.Atan(g.Div(imaginary, real)), float(np.float32(np.pi))
        turned = g.Where(g.Greater(imaginary, 0.0), g.Add(angle, pi), g.Sub(angle, pi))
        return g.Where(g.Less(real, 0.0), turned, angle)

    g, window = Graph(), torch.hann_window(20)
    spectrum = g.STFT(g.input("x", [1, 200]), np.int64(5), window.numpy(), np.int64(20))
    parts = [
        g.Gather(g.Transpose(spectrum, perm=[0, 2, 1, 3]), np.int64(i), axis=3) for i in (0, 1)
    ]
    model, feed = (
        g.model(phase(*parts), phase(g.input("real", [1]), g.input("zero", [1]))),
        g.feed(),
    )
    feed |= {"real": np.float32([-1]), "zero": np.float32([0])}
    expected = torch.stft(torch.tensor(feed["x"]), 20, 5, 20, window, False, return_complex=True)
    assert_close(
        model_mlir.compile(model).run(feed), [expected.angle().numpy(), np.float32([-np.pi])]
    )


@pytest.mark.parametrize("mode", ["nearest", "bilinear", "bicubic"])
@pytest.mark.parametrize("border", ["zeros", "reflection"])
def test_grid_sampling_of_many_channels(mode, border):
    torch.manual_seed(0)
    module = Function(lambda _, x, grid: F.grid_sample(x, grid, mode, border, align_corners=False))
    inputs = torch.randn(2, 37, 9, 11), torch.randn(2, 23, 19, 2)
    program = model_mlir.compile(export(module, *inputs))
    assert_close(program.run(inputs), eager(module, *inputs))
