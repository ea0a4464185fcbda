"""PyTorch's operators, as they are exported and as Core ATen, against eager PyTorch."""

import model_mlir
import pytest
import torch
from harness import assert_close
from torch.nn import functional as F
from torch_harness import Function, eager, export

# x, y: f32[B, 4, 6]; p: x's magnitude; i, j: i64[B, 4, 6], j nonzero; b: bool[B, 4, 6];
# im: f32[B, 4, 7, 9]; k: three indices below 4; w(...): a weight. Semicolons part the cases.
FAMILIES = {
    "functions": """
        x.abs(); (x / 9).acos(); (p + 1).acosh(); (x / 9).asin(); x.asinh(); x.atan();
        (x / 9).atanh(); x.cos(); x.cosh(); x.erf(); x.exp(); x.expm1(); p.log(); p.log1p(); -x;
        p.rsqrt(); x.sigmoid(); x.sign(); x.sin(); x.sinh(); p.sqrt(); (x / 9).tan(); x.tanh();
        x.ceil(); x.floor(); x.exp2(); p.log10(); p.log2(); x.log().nan_to_num(2); p.reciprocal();
        x.round(); x.round(decimals=1); x.square(); x.trunc(); i.sin(); i.abs(); i.floor();
        x.log().isnan(); (x / i).isinf(); (x / i).isfinite(); (x / i).isneginf(); (x / i).isposinf()
    """,
    "activations": """
        x.clamp(-0.5, 0.2); x.clamp(min=y); i.clamp(0, 2); x.clamp_max(0.1); i.clamp_min(0.5);
        F.glu(x); F.celu(x, 2); F.elu(x, 0.5); F.gelu(x); F.gelu(x, approximate='tanh');
        F.hardsigmoid(3 * x); F.hardswish(3 * x); F.hardtanh(x); F.leaky_relu(x, 0.2);
        F.logsigmoid(x); F.mish(x); F.prelu(x, w(4)); x.relu(); i.relu(); F.relu6(5 * x); F.selu(x);
        F.silu(x); F.softplus(x); F.softplus(x, 2, 1); F.threshold(x, 0.1, 7.0)
    """,
    "arithmetic": """
        x + y; x.add(i, alpha=2); 1 - x; x * 2; i * 0.5; i / j; i // j; i % j; i.fmod(j); x // y;
        x % y; x.fmod(y); i.div(j, rounding_mode='trunc'); x.div(y, rounding_mode='floor');
        x.atan2(y); x.maximum(y); i.minimum(x); p ** y; x ** 2; i ** 3; 2 ** x; b + b; b * x;
        x.addcmul(y, y, value=2); x.addcdiv(x, y); x.lerp(y, 0.3); x.double() + y; x > y; i <= 0.5;
        i == j; x != i; i >= 1; x < 0; b & (x > 0); b | (x > 0); b ^ (x > 0); ~b; ~i; i & j;
        i.abs() << 2; i >> 1; x.logical_and(i); i.logical_not(); torch.where(b, x, 1.0);
        torch.where(b, i, y); x.masked_fill(b, -7); x.int(); i.to(torch.uint8); x.bool();
        x * x.shape[0]; x + x.shape[0] // 2; x / x.numel() ** 0.5; x.type_as(i)
    """,
    "views": """
        x.view(-1, 6); x.reshape(-1); x.flatten(1); x.unflatten(2, (2, -1)); x.permute(2, 0, 1);
        x.transpose(1, 2).reshape(-1, 4); x.mT; x[0].t(); x[0].T; x.movedim(0, 2); x[:, 1];
        x[-1]; x[1:]; x[:, :-1, ::2]; x[..., 9:]; x.narrow(2, -3, 2); x[:, None].squeeze(1);
        x[:, :1].expand(-1, 5, 6); x[:, :1].expand_as(y); x.chunk(3, 2); x.split(4, 2);
        x.split([1, 3], 1); x.unbind(1); x.unfold(2, 3, 2); x.diagonal(1, 1, 2); x.view_as(y);
        x[0].as_strided((2, 2), (3, 1), 1); x.transpose(1, 2).contiguous(); x.detach();
        torch.atleast_2d(x[0, 0]); torch.atleast_3d(x[0, 0, 0], y[0, 0], y[0], x)
    """,
    "layout": """
        torch.cat([x, i], 1); torch.cat([x, y]); torch.stack([x, y], -1); x.repeat(2, 1, 1, 2);
        x.tile(2); x.repeat_interleave(2, 1); x.flip(0, 2); x.roll((1, -2), (0, 2)); x.roll(5);
        F.pad(x, (1, -2, 0, 3), value=4); F.pad(im, (1, 2, 3, 0), 'reflect');
        F.pad(im, (1, 2, 3, 0), 'replicate'); F.pad(x, (2, 1), 'circular'); F.pixel_shuffle(im, 2);
        F.pixel_unshuffle(im[..., :6, :8], 2); x.tril(1); x.triu(-1); x.diff(2); b.diff(dim=1);
        x.diff(0, 0, prepend=y);
        torch.meshgrid(x[0, 0], y[0, :, 0], indexing='xy'); torch.broadcast_tensors(x[:, :1], y)
    """,
    "creation": """
        torch.arange(x.shape[0]); torch.arange(1, 2, 0.25); torch.zeros_like(i); torch.eye(3, 4);
        torch.ones(x.shape[0], 2); x.new_full((2,), 3); torch.full_like(x, 2, dtype=torch.int32);
        torch.linspace(-1, 2, 5); F.one_hot(i.abs(), 5); x.clone();
        torch.tensor([1.5, 2]) * x[0, 0, 0]
    """,
    "indexing": """
        x[:, k]; x[:, k, k]; im[:, k, :, k[:, None]]; x[:, -k]; x[b]; x[:, b[0]]; b.nonzero();
        F.embedding(i.abs(), w(5, 3)); x.gather(2, i.abs()); x.index_select(1, k);
        x.index_add(1, k, y[:, :3], alpha=2); x.index_copy(1, k, y[:, :3]); x.index_fill(2, k, 9);
        x.index_put((b,), torch.tensor(2.0)); x.masked_select(b); x.masked_scatter(b, y);
        x[0].index_put((k % 2, k % 2), y[0, 0, :3], True); x.scatter(2, i.abs(), 3.0);
        x.scatter_add(2, i.abs(), y); x.scatter_reduce(2, i.abs(), y, 'amax', include_self=False);
        x.scatter_reduce(2, i.abs(), y, 'mean'); x.select_scatter(y[:, 0], 1, 2);
        x.slice_scatter(y[..., :2], 2, 1, 5, 2)
    """,
    "reductions": """
        x.sum(); x.sum((0, 2), True); b.sum(1); x.mean(-1); x.prod(1); x.amax((1, 2)); x.amin(0);
        b.all(1); b.any(); x.max(); x.max(1); x.min(2, True); x.argmax(); i.argmin(1); x.var(1);
        x.std((0, 2), correction=0); torch.var_mean(x, 2); x.norm(dim=1); x.norm(1, 2);
        torch.linalg.vector_norm(x, 3, 1); x.logsumexp(1); x.softmax(1); x.log_softmax(-1);
        x.cumsum(0); b.cumsum(1); x.cumprod(2); x.logcumsumexp(1); x.topk(2); x.sort(1, True);
        x.argsort(); x.topk(3, 1, False); F.normalize(x)
    """,
    "products": """
        F.linear(x, w(5, 6), w(5)); F.linear(x, w(6)); x @ y.mT; x @ w(6); w(4) @ x; x[0] @ w(6, 2);
        torch.addmm(w(2), x[0], w(6, 2), alpha=2, beta=3); torch.baddbmm(w(4), x, y.mT);
        torch.einsum('bij,bkj->bik', x, y); torch.outer(x[0, 0], y[0, 0]); x[0, 0].dot(y[0, 0]);
        F.layer_norm(x, (4, 6), w(4, 6), w(4, 6)); F.rms_norm(x, (6,), w(6)); F.instance_norm(im);
        F.group_norm(im, 2, w(4), w(4)); F.batch_norm(im, w(4), w(4).abs(), w(4), w(4));
        attend(x, y, y); attend(im, im * 2, im, is_causal=True); attend(x, y, y, b[..., :4]);
        attend(im, im[:, :2], im[:, 2:], w(7, 7), scale=0.3, enable_gqa=True)
    """,
    "windows": """
        F.conv1d(x, w(2, 4, 3), w(2), 2, 1); F.conv2d(im, w(4, 1, 3, 2), None, 1, 'same', 1, 4);
        F.conv2d(im[0], w(3, 4, 2, 2), dilation=2); F.conv3d(im[:, None], w(2, 1, 2, 3, 3));
        F.conv_transpose2d(im, w(4, 3, 3, 3), w(6), 2, 1, 1, 2); F.conv_transpose1d(x, w(4, 2, 3));
        F.max_pool2d(im, 3, 2, 1, ceil_mode=True); F.max_pool2d(im, 2, return_indices=True);
        F.avg_pool2d(im, 3, 2, 1, True); F.avg_pool2d(im, 3, 1, 1, False, False);
        F.max_pool1d(x, 2); F.adaptive_avg_pool2d(im, 1); F.adaptive_avg_pool2d(im, (3, 4));
        F.adaptive_avg_pool1d(x, 3);
        F.adaptive_max_pool2d(im, (2, 3)); F.interpolate(im, scale_factor=2);
        F.interpolate(im, (5, 13)); F.interpolate(im, scale_factor=1.7, mode='nearest-exact');
        F.interpolate(im, (10, 4), mode='bilinear'); F.interpolate(x, 9, mode='linear');
        F.interpolate(im, scale_factor=1.5, mode='bilinear', align_corners=True);
        F.interpolate(im, scale_factor=1.5, mode='bicubic');
        F.interpolate(im, (3, 4), mode='bilinear', antialias=True);
        F.grid_sample(im, x.view(-1, 4, 3, 2), align_corners=False)
    """,
}


def make_inputs(batch):
    generator = torch.Generator().manual_seed(batch)
    x, y = torch.randn(2, batch, 4, 6, generator=generator)
    i, j = torch.randint(-4, 5, (2, batch, 4, 6), generator=generator)
    image = torch.randn(batch, 4, 7, 9, generator=generator)
    inputs = x, y, x.abs(), i, j.where(j != 0, 3), y > 0, image, torch.tensor([3, 0, 2])
    return [value.clone() for value in inputs]


def make_module(cases):
    weights = {}

    def weight(*shape):
        if shape not in weights:
            weights[shape] = torch.randn(
                shape, generator=torch.Generator().manual_seed(len(weights))
            )
        return weights[shape]

    def function(_, *inputs):
        names = dict(zip(["x", "y", "p", "i", "j", "b", "im", "k"], inputs, strict=True))
        names |= {"torch": torch, "F": F, "w": weight, "attend": F.scaled_dot_product_attention}
        # torch.export cannot save the named tuples that some operators give.
        results = [eval(case, names) for case in cases]
        return [list(result) if isinstance(result, tuple) else result for result in results]

    module = Function(function)
    module(*make_inputs(3))
    return module


@pytest.mark.parametrize("form", ["raw", "dynamic", "core"])
@pytest.mark.parametrize("family", FAMILIES)
def test_operators(family, form, tmp_path):
    cases = [case.strip() for case in FAMILIES[family].split(";")]
    module, inputs = make_module(cases), make_inputs(3)
    dynamic = [{0: torch.export.Dim.DYNAMIC}] * 7 if form == "dynamic" else None
    model = export(module, *inputs, dynamic=dynamic)
    if form == "core":
        model = model.run_decompositions()
    else:
        # From a file, nothing is decomposed on the way.
        torch.export.save(model, tmp_path / "model.pt2")
        model = tmp_path / "model.pt2"
    inputs = make_inputs(5) if dynamic else inputs
    owners = [
        case
        for case, result in zip(cases, module(*inputs), strict=True)
        for _ in (result if isinstance(result, list) else [result])
    ]
    expected, wrong = eager(module, *inputs), []
    for backends in (None, ["none"]):
        actual = model_mlir.compile(model, backends=backends).run(inputs)
        for case, ours, theirs in zip(owners, actual, expected, strict=True):
            try:
                assert_close([ours], [theirs])
            except AssertionError:
                wrong.append((case, backends))
    assert not wrong


def test_what_the_importer_lacks_is_decomposed_and_nothing_else(tmp_path):
    def function(m, x):
        return F.softshrink(m.lstm(x)[0], 0.1), F.cosine_similarity(x, x + 1), F.unfold(x, 2)

    module, x = Function(function, lstm=torch.nn.LSTM(4, 5)), torch.randn(3, 2, 4)
    exported = export(module, x)
    program = model_mlir.compile(exported)
    assert_close(program.run([x]), eager(module, x))
    assert program.ir.count("model.lstm") == 1

    torch.export.save(exported, tmp_path / "model.pt2")
    with pytest.raises(model_mlir.Error, match=r"(?s)cosine_similarity.*softshrink.*\.py:\d+"):
        model_mlir.compile(tmp_path / "model.pt2")
