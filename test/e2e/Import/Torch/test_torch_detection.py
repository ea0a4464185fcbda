"""torchvision's operators, and others whose results' sizes or places depend on data."""

import subprocess
import sys

import model_mlir
import pytest
import torch
import torch.nn.functional as F
from harness import ToolError, assert_close, tool
from torch import rand, randint, randn
from torch_harness import Function, eager, export
from torchvision import ops

AUTO = torch.export.Dim.AUTO


def check(folder, function, *cases, dynamic=None, **members):
    """Through an archive, so that PyTorch decomposes nothing."""
    module = Function(function, **members)
    torch.export.save(export(module, *cases[0], dynamic=dynamic), folder / "m.pt2")
    program = model_mlir.compile(folder / "m.pt2")
    for inputs in cases:
        assert_close(program.run(inputs), eager(module, *inputs))
    return program


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def boxes(count):
    corners = rand(count, 2) * 24 - 3
    return torch.cat([corners, corners + rand(count, 2) * 14 - 1], 1)


def test_suppression(tmp_path):
    def detect(_, boxes, scores, labels):
        kept = ops.nms(boxes, scores, 0.3)
        return kept, boxes[kept], ops.batched_nms(boxes, scores, labels, 0.1)

    cases = [(boxes(n), randn(n).round(decimals=1), randint(3, (n,))) for n in (40, 200, 2)]
    cases[1][1][:2] = torch.tensor([-torch.inf, torch.nan])
    check(tmp_path, detect, *cases, dynamic=[{0: AUTO}] * 3)


def test_regions(tmp_path):
    def pool(_, x, rois):
        return [
            ops.roi_align(x, rois, (3, 2), 0.5), ops.roi_align(x, rois, 4, 0.7, 2, aligned=True),
            ops.roi_pool(x, rois, (3, 2), 0.5), ops.ps_roi_pool(x, rois, 2, 0.6),
            ops.ps_roi_align(x, rois, 2, 0.5, 2),
        ]  # fmt: skip

    cases = [
        (randn(2, 36, 11, 13), torch.cat([randint(2, (n, 1)), boxes(n)], 1)) for n in (9, 30, 0)
    ]
    check(tmp_path, pool, *cases, dynamic=[None, {0: AUTO}])


def test_deformable_convolution(tmp_path):
    def deform(self, x, offsets, mask):
        return (
            ops.deform_conv2d(x, offsets, self.weight, self.bias, (2, 1), (1, 2), (1, 2), mask),
            ops.deform_conv2d(x, offsets[:, :12], self.weight, None, (2, 1), (1, 2), (1, 2)),
        )

    cases = [(randn(n, 8, 7, 6), randn(n, 48, 4, 8) * 3, rand(n, 24, 4, 8)) for n in (2, 3)]
    members = {"weight": randn(6, 4, 3, 2), "bias": randn(6)}
    check(tmp_path, deform, *cases, dynamic=[{0: AUTO}] * 3, **members)


def test_searching_with_ties_and_nan(tmp_path):
    def search(_, x, ids):
        edges = x[0].nan_to_num().sort().values
        return [
            *x.cummax(1), *x.cummin(1), *x.median(1), x.nanmedian(1).values, ids.mode().values,
            x.kthvalue(2).values, torch.bucketize(x, edges), *torch.where(x > 0), x[2].unique(),
            torch.searchsorted(edges, x, right=True), ids.bincount(minlength=2),
            torch.isin(x[1], x[2]), torch.isin(ids, ids[:2], invert=True),
            *ids.unique(return_inverse=True, return_counts=True),
            *ids.unique_consecutive(return_counts=True), x.repeat_interleave(ids, 1),
            *x.nan_to_num().sign().unique(dim=1, return_inverse=True), x.nan_to_num().histc(5),
        ]  # fmt: skip

    cases = [(randn(3, n).round(), randint(4, (n,))) for n in (7, 32, 33, 3)]
    for x, _ in cases:
        x[1:, 1] = x[2, 2] = torch.nan
    check(tmp_path, search, *cases, dynamic=[{1: AUTO}, {0: AUTO}])


def test_bags_and_distances(tmp_path):
    def bags(self, ids, offsets):
        rows, modes = self.table[ids], ("sum", "mean", "max")
        return [
            *(F.embedding_bag(ids, self.table, offsets, mode=m, padding_idx=2) for m in modes),
            torch.cdist(rows, self.table + 1), torch.cdist(rows, self.table, 1), F.pdist(rows),
        ]  # fmt: skip

    cases = [(randint(6, (n,)), torch.tensor([0, 2, 2, 5])) for n in (30, 40, 27)]
    check(tmp_path, bags, *cases, dynamic=[{0: AUTO}, None], table=randn(6, 4))


def test_windows(tmp_path):
    def windows(_, x):
        patches = F.unfold(x, (2, 3), (2, 1), (1, 0), (1, 2))
        return [
            patches, F.fold(patches, x.shape[2:], (2, 3), (2, 1), (1, 0), (1, 2)),
            F.avg_pool2d(x, 3, 2, 1, ceil_mode=True, divisor_override=5),
            *F.adaptive_max_pool2d(x.round(), (3, 4), return_indices=True),
        ]  # fmt: skip

    check(tmp_path, windows, (randn(2, 3, 8, 10),), (randn(3, 3, 8, 10),), dynamic=[{0: AUTO}])


@pytest.mark.parametrize("mode", ["bilinear", "bicubic"])
def test_bytes_are_interpolated_exactly(tmp_path, mode):
    def resize(_, x):
        return [
            F.interpolate(x, size, mode=mode, align_corners=corners, antialias=antialias)
            for size in [(5, 31), (40, 7)]
            for corners in (False, True)
            for antialias in (False, True)
        ] + [F.interpolate(x, scale_factor=1.7, mode=mode)]

    cases = [(randint(256, (1, 3, *size), dtype=torch.uint8),) for size in [(17, 23), (64, 31)]]
    check(tmp_path, resize, *cases, dynamic=[{2: AUTO, 3: AUTO}])


def test_the_command_line_names_the_command_that_decomposes(tmp_path):
    module, x = Function(lambda _, x: torch.kron(x, x).sinc()), randn(2, 3)
    archive, program = tmp_path / "m.pt2", tmp_path / "m.mprog"
    torch.export.save(export(module, x), archive)
    with pytest.raises(ToolError, match="python -m model_mlir takes the same arguments"):
        tool("model-compile", archive, "-o", program)
    subprocess.run([sys.executable, "-m", "model_mlir", archive, "-o", program], check=True)
    assert_close(model_mlir.load(program).run({"inputs_0": x}), eager(module, x))
    before = archive.read_bytes()
    assert subprocess.run([sys.executable, "-m", "model_mlir", archive, "-o", archive]).returncode
    assert archive.read_bytes() == before
