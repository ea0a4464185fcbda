"""Guards, bounds and assertions: where PyTorch's graph does not hold, a call fails."""

import collections
import math

import model_mlir
import pte_harness
import pytest
import torch
import torch.nn.functional as F
from harness import assert_close
from model_mlir import Error
from torch.export import Dim
from torch_harness import Function, check, eager, export

AUTO = Dim.AUTO


class Branch(torch.nn.Module):
    def __init__(self, test):
        super().__init__()
        self.test = test

    def forward(self, input, n):
        return input * 2 if self.test(*input.shape, n) else input * 3


def reloaded(exported, folder):
    torch.export.save(exported, folder / "model.pt2")
    return folder / "model.pt2"


@pytest.mark.parametrize(
    "test",
    [
        lambda h, w, n: n > 3,
        lambda h, w, n: n % 2 == 1 and n < 9,
        lambda h, w, n: n + w > h,
        lambda h, w, n: h / w > 1.5,
        lambda h, w, n: math.ceil(h / 3) > 2 and int(w * 0.7) < 3,
        lambda h, w, n: round(h / w) == 2,
        lambda h, w, n: h**2 > 9 * w,
        lambda h, w, n: h & 1 == 0,
    ],
)
@pytest.mark.parametrize("through_a_file", [False, True])
def test_a_guard_holds_or_the_call_fails(test, through_a_file, tmp_path):
    module = Branch(test)
    exported = torch.export.export(
        module, (torch.ones(8, 4), 5), dynamic_shapes=({0: AUTO, 1: AUTO}, Dim.DYNAMIC)
    )
    program = model_mlir.compile(reloaded(exported, tmp_path) if through_a_file else exported)
    for h, w, n in [(8, 4, 5), (8, 4, 2), (8, 4, 11), (5, 4, 6), (3, 6, 7), (10, 4, 7), (16, 3, 5)]:
        if test(h, w, n):
            assert_close(program.run([torch.ones(h, w), n]), [module(torch.ones(h, w), n).numpy()])
        else:
            with pytest.raises(Error, match="only if|assumes|must be at"):
                program.run([torch.ones(h, w), n])


@pytest.mark.parametrize("strict", [False, True])
def test_a_guard_finds_its_input_inside_containers(strict):
    pair = collections.namedtuple("Pair", "First second")

    class Module(torch.nn.Module):
        def forward(self, flag, table):
            a, b = table["K-1"]
            return a if flag and len(a.shape) and a.shape[0] / b.shape[0] > 1 else b

    inputs = (True, {"K-1": pair(torch.ones(5), torch.ones(3))})
    shapes = (None, {"K-1": pair({0: AUTO}, {0: AUTO})})
    exported = torch.export.export(Module(), inputs, dynamic_shapes=shapes, strict=strict)
    program = model_mlir.compile(exported)
    assert program.run([torch.ones(9), torch.ones(8)])[0].shape == (9,)
    with pytest.raises(Error, match="only if"):
        program.run([torch.ones(8), torch.ones(9)])


def test_a_guard_that_cannot_be_checked_refuses_the_model():
    exported = export(Function(lambda _, x: x + 1), torch.ones(4), dynamic=[{0: AUTO}])
    exported._guards_code.append("math.gamma(L['inputs'][0].size()[0]) > 2")
    with pytest.raises(Error, match="gamma.*cannot check"):
        model_mlir.compile(exported)


def test_a_size_of_one():
    table = torch.randn(16, 4)
    positions = Function(lambda self, x: x + self.table[: x.shape[0]], table=table)
    program = check(positions, torch.randn(5, 4), dynamic=[{0: AUTO}])
    assert_close(program.run([table[:1]]), eager(positions, table[:1]))
    with pytest.raises(Error, match="at most 16"):
        program.run([torch.ones(17, 4)])
    for squeeze in (lambda _, x: x.squeeze(0).sum(0), lambda _, x: x.squeeze()):
        with pytest.raises(Error, match="assumes .* ne 1"):
            check(Function(squeeze), table, dynamic=[{0: AUTO}]).run([table[:1]])


def checked_item(_, x, i):
    torch._check(i[0].item() >= 0)
    return x + 1


def asserted(_, x, i):
    torch._assert_async((i >= 0).all(), "an id is padding")
    return x + 1


def asserted_in_a_branch(_, x, i):
    return torch.cond(x.sum() > 0, lambda x, i: asserted(_, x, i), lambda x, i: x - 1, (x, i))


INDEXED = [
    lambda _, x, i: F.embedding(i, x),
    lambda _, x, i: x.index_select(1, i),
    lambda _, x, i: x.gather(1, i[None]),
    lambda _, x, i: x.scatter(1, i[None], 2.0),
    lambda _, x, i: x.scatter_add(1, i[None], x),
    lambda _, x, i: x.index_add(0, i, x[:2]),
    lambda _, x, i: x.index_copy(0, i, x[:2]),
    lambda _, x, i: F.one_hot(i, 3),
    checked_item,
    asserted,
    asserted_in_a_branch,
]


@pytest.mark.parametrize("function", INDEXED)
def test_what_pytorch_raises_on_is_an_error(function):
    module, x = Function(function), torch.rand(3, 3)
    program = check(module, x, torch.tensor([2, 0]))
    for bad in (-1, -100):
        with pytest.raises((IndexError, RuntimeError)):
            module(x, torch.tensor([bad, 0]))
        with pytest.raises(Error, match="negative|padding|assertion failed|out of range"):
            program.run([x, torch.tensor([bad, 0])])


def test_methods_share_no_weights_that_only_have_one_name():
    def make(ties):
        first, second = torch.nn.Linear(4, 4), torch.nn.Linear(4, 4)
        second.weight = first.weight if ties else second.weight
        return torch.nn.Sequential(first, second)

    modules, x = {"a": make(True), "b": make(False), "c": make(True)}, torch.randn(2, 4)
    program = model_mlir.compile({name: export(module, x) for name, module in modules.items()})
    for name, module in modules.items():
        assert_close(program.run([x], name), eager(module, x))


def test_states_that_only_one_method_ties_are_refused():
    def make(a, b):
        return export(Function(lambda self, x: self.a.add_(x) + self.b, a=a, b=b), torch.ones(2))

    tied = torch.zeros(2)
    with pytest.raises(Error, match="one state in one method, but two in another"):
        model_mlir.compile({"p": make(tied, tied), "q": make(torch.zeros(2), torch.zeros(2))})


def pte_method(exported, folder, **options):
    model_mlir.compile(exported, target="pte", **options).save(folder / "model.pte")
    program = pte_harness.load(folder / "model.pte")
    # A method that has failed cannot run again.
    return lambda *inputs: [y.clone() for y in program.load_method("forward")(list(inputs))]


def test_a_pte_checks_guards_bounds_and_assertions(tmp_path):
    def function(_, x, y, ids):
        return F.embedding(ids, x * 2 if x.shape[0] % 2 == 0 else x), y + 1

    module, n, ids = Function(function), Dim("n", min=4, max=12), torch.tensor([1])
    size = Dim.AUTO(min=4, max=12)
    exported = export(module, torch.ones(6, 2), torch.ones(6), ids, dynamic=[{0: size}, {0: n}])
    run = pte_method(exported, tmp_path)
    assert run(torch.ones(8, 2), torch.ones(5), ids)[0].tolist() == [[2, 2]]
    for rows, length, index in [(7, 5, 1), (2, 5, 1), (8, 3, 1), (8, 5, -1)]:
        with pytest.raises(RuntimeError):
            run(torch.ones(rows, 2), torch.ones(length), torch.tensor([index]))


def test_a_pte_checks_that_inputs_agree_and_each_upper_bound(tmp_path):
    n, m = Dim("n", max=8), Dim("m", max=8)
    module = Function(lambda _, x, y: (x.sin(), y.cos()))
    exported = export(module, torch.ones(4, 3), torch.ones(4), dynamic=[{0: n, 1: m}, {0: n}])
    run = pte_method(exported, tmp_path)
    assert run(torch.ones(8, 2), torch.ones(8))[0].shape == (8, 2)
    for shape, length in [((4, 3), 5), ((2, 9), 2)]:
        with pytest.raises(RuntimeError):
            run(torch.ones(shape), torch.ones(length))


@pytest.mark.parametrize("backends", [["xnnpack"], []])
def test_a_pte_keeps_channels_last_inputs_and_results(backends, tmp_path):
    module = torch.nn.Conv2d(3, 4, 3).eval()
    x = torch.randn(2, 3, 5, 6).contiguous(memory_format=torch.channels_last)
    (y,), expected = (
        pte_method(export(module, x), tmp_path, backends=backends)(x),
        module(x).detach(),
    )
    assert y.stride() == expected.stride()
    assert_close([y.numpy()], [expected.numpy()])


def test_a_pte_returns_written_inputs_first(tmp_path):
    def step(_, x, cache):
        cache[:, 2:3] = x
        return cache.sum(1)

    x, cache = torch.ones(2, 1), torch.zeros(2, 4)
    outputs = pte_method(export(Function(step), x, cache.clone()), tmp_path)(x, cache)
    assert [y.tolist() for y in outputs] == [[[0, 0, 1, 0]] * 2, [1, 1]]


@pytest.mark.parametrize("dtype", [torch.float32, torch.int64])
@pytest.mark.parametrize("descending", [False, True])
def test_a_pte_sorts_stably(dtype, descending, tmp_path):
    module = Function(lambda _, x: x.sort(stable=True, descending=descending))
    x = torch.randint(-2, 3, (2, 200), generator=torch.Generator().manual_seed(0)).to(dtype)
    if dtype.is_floating_point:
        x[0, :6] = torch.tensor([torch.inf, torch.nan, -torch.inf] * 2)
    outputs = pte_method(export(module, x), tmp_path)(x)
    assert_close([y.numpy() for y in outputs], eager(module, x), 0)
