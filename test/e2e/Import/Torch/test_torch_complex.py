"""Complex tensors and Fourier transforms, against eager PyTorch."""

import model_mlir
import numpy as np
import pytest
import torch
from harness import tool
from opinfo import difference
from torch import fft, randn
from torch_harness import Function, count, eager, export

AUTO = torch.export.Dim.AUTO


def noise(*shape):
    return randn(*shape, dtype=torch.complex64)


def agree(program, module, *inputs):
    outputs, expected = program.run(inputs), eager(module, *inputs)
    assert [difference(*pair) for pair in zip(outputs, expected, strict=True)] == [None] * len(
        outputs
    )


def check(function, *inputs, dynamic=None, core=False, **members):
    module = Function(function, **members)
    exported = export(module, *inputs, dynamic=dynamic)
    program = model_mlir.compile(exported.run_decompositions() if core else exported)
    agree(program, module, *inputs)
    return program, module


def test_every_length_forward_and_back():
    def transforms(_, x, z):
        return (
            fft.rfft(x),
            fft.fft(z),
            fft.ifft(z),
            fft.irfft(z),
            fft.irfft(z, x.shape[1]),
            fft.fft(x),
        )

    program, module = check(transforms, randn(11, 9), noise(11, 9), dynamic=[{1: AUTO}] * 2)
    # A prime of this size would take minutes in quadratic time.
    for length in [*range(4, 70), 400, 961, 1021, 2 * 3 * 5 * 7 * 11, 100003]:
        agree(program, module, randn(11, length), noise(11, length))


@pytest.mark.parametrize("core", [False, True])
def test_the_family_in_several_dimensions(core):
    def transforms(_, x, z):
        return [
            fft.rfft2(x, norm="ortho"), fft.irfft2(z, s=(4, 7)), fft.fftn(z),
            fft.ifftn(x, dim=(2, 0)),
            fft.hfft(z, dim=1, norm="forward"), fft.ihfft2(x), fft.hfftn(z, s=(-1, 9)),
            fft.ifftshift(fft.fftshift(z) * 2, 1), fft.fftfreq(5, 0.5), fft.rfftfreq(6),
        ]  # fmt: skip

    check(transforms, randn(3, 5, 6), noise(3, 5, 6), core=core)


def test_a_nan_stays_in_its_line():
    x = randn(9, 16)
    x[4, 3] = torch.nan
    (spectrum,) = model_mlir.compile(export(Function(lambda _, x: fft.rfft(x)), x)).run(x)
    assert np.isnan(spectrum).any(axis=1).tolist() == [row == 4 for row in range(9)]


@pytest.mark.parametrize("core", [False, True])
def test_a_log_mel_spectrogram_of_any_length(core):
    def front_end(self, x):
        power = torch.stft(x, 400, 160, window=self.window, return_complex=True).abs() ** 2
        frames = fft.rfft(x.unfold(-1, 50, 20) * torch.hamming_window(50), 64)
        return (self.mel @ power).clamp(min=1e-10).log(), frames.real, frames.imag

    members = {"window": torch.hann_window(400), "mel": torch.rand(8, 201)}
    program, module = check(front_end, randn(2, 1600), dynamic=[{1: AUTO}], core=core, **members)
    agree(program, module, randn(2, 2345))


@pytest.mark.parametrize(
    "options",
    [
        {"hop_length": 5},
        {"hop_length": 4, "win_length": 13, "normalized": True},
        {"hop_length": 16, "center": False, "onesided": False},
    ],
)
def test_there_and_back(options):
    def vocoder(self, x):
        z = torch.stft(x, 16, window=self.window, return_complex=True, **options)
        z = torch.polar(z.abs().sqrt(), z.angle())
        return z, *(torch.istft(z, 16, window=self.window, length=n, **options) for n in (None, 70))

    check(vocoder, randn(2, 64), window=torch.rand(options.get("win_length", 16)) + 0.5)


def test_arithmetic():
    def formulas(self, a, b, x):
        return [
            a * b + 2j, 1 - a / b, x / a, a * x - b.conj(), a.exp(), a.log(), a.sqrt(), a**2,
            a**1.5, a**b, a.sgn(), a @ b.mT, x.to(a.dtype) + 1, torch.cat([a, x]).sum(0), a == b,
            a.reciprocal(), torch.where(x > 0, a, 1.0), torch.complex(x, x[0]), torch.ones_like(a),
            a[:, [2, 0]].mean(), torch.einsum("ij,kj,kj->ik", a, b, self.table), x.long() + a,
            (a * 1e30).abs(), (a * 1e-30).abs() * 1e30, a * fft.fft(self.table[0]),
            torch.nn.functional.pad(a, (1, 2), value=3.0), torch.full_like(a, 1 - 2j),
        ]  # fmt: skip

    check(formulas, noise(2, 3), noise(2, 3), randn(2, 3), table=noise(3, 2).T)


def test_writes_reach_every_view():
    def writes(self, x):
        z = torch.zeros(2, 4, dtype=torch.complex64)
        pairs = torch.view_as_real(z)
        z[:, :2] = torch.view_as_complex(x * 2)
        z.imag.add_(1)
        before = pairs.clone()
        pairs[0, 0] = 5
        z *= 1j
        self.total += z[0]
        return before, pairs, z.real, self.total * 1

    module, x = Function(writes, total=noise(4)), randn(2, 2, 2)
    program = model_mlir.compile(export(module, x))
    for _ in range(2):
        agree(program, module, x)


def test_rotary_embedding_by_complex_numbers():
    def rotate(self, x):
        table = torch.polar(torch.ones_like(self.angles), self.angles)[: x.shape[1], None]
        pairs = torch.view_as_complex(x.reshape(*x.shape[:-1], -1, 2))
        return torch.view_as_real(pairs * table).flatten(3)

    program, module = check(rotate, randn(2, 5, 3, 8), dynamic=[{1: AUTO}], angles=randn(16, 4))
    agree(program, module, randn(2, 9, 3, 8))
    assert count(program, "rotary_embedding") == 1


def test_the_tools_take_complex_numbers_as_pairs(tmp_path):
    z = noise(3, 4)
    torch.export.save(export(Function(lambda _, z: fft.fft(z)), z), tmp_path / "m.pt2")
    tool("model-compile", tmp_path / "m.pt2", "-o", tmp_path / "m.mprog")
    np.save(tmp_path / "z.npy", z.numpy())
    flags = [f"--input=inputs_0={tmp_path}/z.npy", "--output-dir", tmp_path / "out"]
    tool("model-run", tmp_path / "m.mprog", *flags)
    assert not difference(np.load(tmp_path / "out/0.npy"), torch.view_as_real(fft.fft(z)))
    program = model_mlir.load(tmp_path / "m.mprog")
    assert (program.method().outputs[0].dtype, program.method().inputs[0].shape) == (
        "complex64",
        (3, 4),
    )
    assert not difference(program.run(z.T.contiguous().T.conj())[0], fft.fft(z.conj()))
    with pytest.raises(model_mlir.Error, match="must be of complex64"):
        program.run(randn(3, 4, 2))


@pytest.mark.parametrize(
    "function, x, message",
    [
        (lambda _, z: torch.linalg.inv(z), noise(2, 2), "on complex numbers"),
        (lambda _, x: fft.rfft(x), randn(4).double(), "in f64"),
    ],
)
def test_refusals(function, x, message):
    with pytest.raises(model_mlir.Error, match=message):
        model_mlir.compile(export(Function(function), x))


def test_executorch_takes_no_complex_ports():
    with pytest.raises(model_mlir.Error, match="view_as_real"):
        model_mlir.compile(export(Function(lambda _, z: z * z), noise(2)), target="pte")
