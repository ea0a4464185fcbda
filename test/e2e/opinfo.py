"""Compares the PyTorch importer with eager PyTorch on PyTorch's own operator samples.

    opinfo.py [--jobs N] [NAME...]

Each sample runs with static sizes and with dynamic ones. Many go into one graph, and a graph that
fails is taken apart. The samples in f32 run again with NaN and infinities among their inputs, and
the first few of an operator again at other sizes.
"""

import argparse
import collections
import contextlib
import dataclasses
import functools
import io
import logging
import multiprocessing
import random
import sys
import warnings
import zlib
from pathlib import Path

import harness
import numpy as np
import torch
from torch.utils import _pytree

sys.path.insert(0, str(harness.BUILD / "python"))
import model_mlir  # noqa: E402

DTYPES = {"f32": torch.float32, "i64": torch.int64, "bool": torch.bool}
BATCH, RESIZED, PROBES = 48, 3, 4
# Their values are not determined by their inputs.
UNDETERMINED = (
    "empty", "new_empty", "rand", "normal", "uniform", "bernoulli", "multinomial", "cauchy",
    "exponential", "geometric", "log_normal", "resize_", "resize_as_", "pca_lowrank", "svd_lowrank",
    "nn.functional.rrelu", "nn.functional.fractional_max_pool", "jiterator",
)  # fmt: skip

# C++ leaves it undefined what a NaN or an infinity becomes as an integer.
TO_INTEGERS = ("byte", "char", "int", "long", "short")
# PyTorch's running mean turns an infinity into NaN or not, by its place in the row.
RUNNING_MEANS = ("native_layer_norm", "std_mean", "var_mean")


def top_k(x, k, dim=-1, largest=True, sorted=True):
    """PyTorch leaves open which of equal values it takes, so this follows the indices."""
    values, indices = torch.topk(x, k, dim, largest, sorted)
    return values, x.gather(dim, indices)


def sort(x, *args, **kwargs):
    """So it does with their order, unless the sort is stable."""
    values, indices = torch.sort(x, *args, **kwargs)
    axis = args[0] if args else kwargs.get("dim", -1)
    return values, indices if kwargs.get("stable") else x.gather(axis, indices)


def argsort(*args, **kwargs):
    return sort(*args, **kwargs)[1]


@functools.cache
def operators():
    from torch.testing._internal.common_methods_invocations import op_db

    named = {".".join(filter(None, (op.name, op.variant_test_name))): op for op in op_db}
    return {name: op for name, op in named.items() if not name.startswith(UNDETERMINED)}


class Sample:
    """A call, whose tensors are inputs of the graph."""

    def __init__(self, op, given):
        self.op = {"argsort": argsort, "sort": sort, "topk": top_k}.get(op.name, op)
        self.leaves, self.spec = _pytree.tree_flatten((given.input, given.args, given.kwargs))
        # A program's inputs are dense and apart from each other.
        self.tensors = [
            x.detach().clone(memory_format=torch.contiguous_format)
            if x.layout == torch.strided
            else x
            for x in self.leaves
            if torch.is_tensor(x)
        ]

    def __call__(self, tensors):
        rest = iter(tensors)
        leaves = [next(rest).clone() if torch.is_tensor(x) else x for x in self.leaves]
        first, args, kwargs = _pytree.tree_unflatten(leaves, self.spec)
        results = _pytree.tree_leaves(self.op(first, *args, **kwargs))
        return [x for x in results if x is not None]

    def __str__(self):
        shown = [f"{x.dtype}{list(x.shape)}" if torch.is_tensor(x) else x for x in self.leaves]
        with contextlib.suppress(Exception):
            shown = _pytree.tree_unflatten(shown, self.spec)
        return f"{shown}"[:300]

    def eager(self, tensors):
        """The outputs, or None where PyTorch raises."""
        try:
            with torch.no_grad():
                return self(tensors)
        except Exception:
            return None


class Calls(torch.nn.Module):
    def __init__(self, samples):
        super().__init__()
        self.samples = samples

    def forward(self, inputs):
        return [sample(own) for sample, own in zip(self.samples, inputs, strict=True)]


def export(samples, dynamic):
    """Gives None where torch.export itself fails."""
    inputs = [sample.tensors for sample in samples]
    auto = torch.export.Dim.AUTO
    shapes = [[{i: auto for i, n in enumerate(x.shape) if n > 1} for x in own] for own in inputs]
    try:
        with torch.no_grad(), contextlib.redirect_stderr(io.StringIO()):
            return torch.export.export(
                Calls(samples), (inputs,), dynamic_shapes=(shapes,) if dynamic else None
            )
    except Exception:
        return None


def difference(ours, theirs, spreads=False):
    """With `spreads`, which outputs a NaN or an infinity reaches depends on the algorithm."""
    if isinstance(theirs, float):
        theirs = torch.tensor(theirs, dtype=torch.float64)
    theirs = torch.as_tensor(theirs).detach().resolve_conj().resolve_neg()
    narrow = theirs.dtype in (torch.float16, torch.bfloat16, torch.complex32)
    theirs = theirs.cfloat() if theirs.dtype == torch.complex32 else theirs
    theirs = (theirs.float() if theirs.dtype == torch.bfloat16 else theirs).numpy()
    if (ours.dtype, ours.shape) != (theirs.dtype, theirs.shape):
        return f"{ours.dtype}{ours.shape} in place of {theirs.dtype}{theirs.shape}"
    agrees = ours == theirs
    if theirs.dtype.kind in "fc":
        largest = np.abs(theirs[np.isfinite(theirs)]).max(initial=0)
        # The floor is PyTorch's own for f32, for results that cancel to nearly nothing.
        allowed = max((3e-2 if narrow else 1e-4) * float(largest), 1e-5)
        agrees = np.isclose(ours, theirs, rtol=0, atol=allowed, equal_nan=True)
        if spreads:
            agrees |= ~np.isfinite(ours) & (not np.isfinite(theirs).all())
    if agrees.all():
        return None
    return f"{ours[~agrees][:3]} in place of {theirs[~agrees][:3]}, in {(~agrees).sum()} places"


def spoil(tensors, values, seed):
    """Puts one of the values into the first input."""
    if not tensors or tensors[0].dtype != torch.float32 or not tensors[0].numel():
        return tensors
    chosen, first = random.Random(seed), tensors[0].clone()
    first.view(-1)[chosen.randrange(first.numel())] = chosen.choice(values)
    return [first, *tensors[1:]]


def is_rounding(sample, tensors, outputs):
    """Whether PyTorch comes to our outputs when it computes in f64, and attention by its
    definition: its fused kernel loses a NaN in a short row."""
    with torch.nn.attention.sdpa_kernel(torch.nn.attention.SDPBackend.MATH):
        exact = sample.eager([x.double() if x.dtype == torch.float32 else x for x in tensors])
    return exact is not None and not any(
        difference(ours, theirs.float() if ours.dtype == np.float32 else theirs)
        for ours, theirs in zip(outputs, map(torch.as_tensor, exact), strict=True)
    )


def runs(exported, samples):
    """A few graphs that PyTorch exports fail in PyTorch too."""
    try:
        exported.module()([sample.tensors for sample in samples])
    except Exception:
        return False
    return True


def resize(tensors, size_of):
    """Gives each axis that may be dynamic another size, from the values that it has."""
    resized = []
    for x in tensors:
        for axis, size in enumerate(x.shape):
            if size > 1:
                x = x.index_select(axis, torch.arange(size_of(size)) % size)
        resized.append(x)
    return resized


@dataclasses.dataclass
class Tally:
    counts: collections.Counter = dataclasses.field(default_factory=collections.Counter)
    faults: list = dataclasses.field(default_factory=list)
    refusals: list = dataclasses.field(default_factory=list)


class Checker:
    def __init__(self, name):
        self.name, self.op, self.tally = name, operators()[name], Tally()

    def fault(self, sample, how, problem):
        self.tally.counts["wrong"] += 1
        self.tally.faults.append(f"{self.name} ({how}) {sample}: {problem}")

    def refused(self, sample, how, error):
        self.tally.counts["refused"] += 1
        text = str(error)
        self.tally.refusals.append(f"{self.name} ({how}) {sample}: {text}")
        if Path(__file__).name not in text or len(text.splitlines()) > 8 or len(text) > 2000:
            self.fault(sample, how, f"the refusal is long, or names no file: {text[:600]}")

    def compare(self, samples, inputs, outputs, how):
        """Gives the number of samples that agree."""
        rest, before = iter(outputs), self.tally.counts["wrong"]
        for sample, tensors in zip(samples, inputs, strict=True):
            pairs = [(next(rest), theirs) for theirs in sample.eager(tensors)]
            spreads = how == "not finite" and self.name.startswith(("fft.", "stft", "istft"))
            problem = next(filter(None, (difference(*pair, spreads) for pair in pairs)), None)
            if problem and not is_rounding(sample, tensors, [ours for ours, _ in pairs]):
                self.fault(sample, how, problem)
        return len(samples) - (self.tally.counts["wrong"] - before)

    def check(self, samples, dynamic):
        """Gives the program, if all the samples went into one."""
        how = "dynamic" if dynamic else "static"
        exported, program = export(samples, dynamic), None
        try:
            program = exported and model_mlir.compile(exported)
            outputs = program and program.run([x for sample in samples for x in sample.tensors])
        except model_mlir.Error as error:
            if len(samples) == 1 and (not program or runs(exported, samples)):
                report = self.fault if program else self.refused
                return report(samples[0], how, error)
            exported = None
        except Exception as error:
            if len(samples) == 1:
                return self.fault(samples[0], how, repr(error))
            exported = None
        if not exported:
            self.tally.counts["not exported"] += len(samples) == 1
            step = -(-len(samples) // 6)
            for first in range(0, len(samples) if len(samples) > 1 else 0, step):
                self.check(samples[first : first + step], dynamic)
            return None
        inputs = [sample.tensors for sample in samples]
        self.tally.counts["right"] += self.compare(samples, inputs, outputs, how)
        if not dynamic and self.op.name not in TO_INTEGERS:
            self.check_spoilt(samples, program)
        return program

    def check_spoilt(self, samples, program):
        values = [torch.nan] * 2 + [torch.inf, -torch.inf] * (self.op.name not in RUNNING_MEANS)
        inputs = [spoil(one.tensors, values, zlib.crc32(str(one).encode())) for one in samples]
        expected = [sample.eager(own) for sample, own in zip(samples, inputs, strict=True)]
        spoilt = sum(own is not one.tensors for own, one in zip(inputs, samples, strict=True))
        if not spoilt or any(one is None for one in expected):
            return
        try:
            outputs = program.run([x for own in inputs for x in own])
        except model_mlir.Error as error:
            return self.fault(samples[0], "not finite", error)
        self.compare(samples, inputs, outputs, "not finite")
        self.tally.counts["not finite"] += spoilt

    def check_resized(self, sample, program):
        """Where the sizes break a guard, an error is right. So it is where PyTorch raises."""
        for how, size_of in {"larger": lambda n: n + 3, "smaller": lambda n: n - 1}.items():
            tensors = resize(sample.tensors, size_of)
            expected = sample.eager(tensors)
            with contextlib.suppress(model_mlir.Error):
                outputs = program.run(tensors)
                if expected is None:
                    # An export takes no dynamic size for 1, and so drops Python's checks for that.
                    if how == "larger" or not any(2 in x.shape for x in sample.tensors):
                        self.fault(sample, how, "it runs where PyTorch raises")
                elif len(outputs) != len(expected):
                    self.fault(sample, how, "it gives another number of outputs")
                else:
                    self.compare([sample], [tensors], outputs, how)
            self.tally.counts["other sizes"] += 1

    def check_errors(self, pick):
        if not self.op.error_inputs_func:
            return
        given = [Sample(self.op, one.sample_input) for one in self.op.error_inputs("cpu")]
        for sample in pick([one for one in given if one.eager(one.tensors) is None]):
            self.tally.counts["error inputs"] += 1
            if exported := export([sample], False):
                with contextlib.suppress(model_mlir.Error):
                    model_mlir.compile(exported).run(sample.tensors)
                    self.fault(sample, "error input", "it runs where PyTorch raises")

    def samples(self, dtype):
        if dtype not in self.op.supported_dtypes("cpu"):
            return []
        samples = [Sample(self.op, one) for one in self.op.sample_inputs("cpu", dtype)]
        # Those of dropout in training are random.
        return [one for one in samples if is_repeatable(one)]

    def run(self, most=None):
        """With `most`, takes that many samples of each kind, by a fixed seed."""
        chosen = random.Random(self.name)

        def pick(samples, count=most):
            return chosen.sample(samples, min(count, len(samples))) if count else samples

        for dtype in DTYPES.values():
            samples = pick(self.samples(dtype))
            chosen.shuffle(samples)
            # An operator that takes none of its first samples is not one that we accept.
            right = self.tally.counts["right"] + self.tally.counts["wrong"]
            for sample in samples[:PROBES]:
                self.check([sample], False)
                if self.tally.counts["right"] + self.tally.counts["wrong"] > right:
                    break
            else:
                self.tally.counts["not accepted"] += len(samples)
                continue
            done = samples.index(sample) + 1
            for dynamic, rest in ((False, samples[done:]), (True, samples[RESIZED:])):
                for first in range(0, len(rest), BATCH):
                    self.check(rest[first : first + BATCH], dynamic)
            for sample in samples[:RESIZED]:
                if program := self.check([sample], True):
                    self.check_resized(sample, program)
        if self.tally.counts["right"]:
            self.tally.counts["operators"] = 1
            self.check_errors(pick)
        return self.tally


def is_repeatable(sample):
    state = torch.get_rng_state()
    return sample.eager(sample.tensors) is not None and torch.equal(state, torch.get_rng_state())


def check_operator(name, most=None):
    logging.disable(logging.CRITICAL)
    try:
        with warnings.catch_warnings(action="ignore"):
            return Checker(name).run(most)
    finally:
        logging.disable(logging.NOTSET)


def main():
    parser = argparse.ArgumentParser(prog="./dev opinfo", description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", help="of OpInfo's operators; the default is all")
    parser.add_argument("--jobs", type=int, default=multiprocessing.cpu_count())
    parser.add_argument("--most", type=int, help="samples of each operator and type")
    parser.add_argument("--verbose", action="store_true", help="prints each refusal and count")
    options = parser.parse_args()
    torch.set_num_threads(1)
    total, known = collections.Counter(), operators()
    names = options.names or list(known)
    with multiprocessing.Pool(options.jobs, maxtasksperchild=20) as pool:
        tallies = pool.imap(functools.partial(check_operator, most=options.most), names)
        for name, tally in zip(names, tallies, strict=True):
            total += tally.counts
            details = [f"refused: {x!r}" for x in tally.refusals] + [
                f"{name}: {dict(tally.counts)}"
            ]
            for line in [f"WRONG: {x}" for x in tally.faults] + details * options.verbose:
                print(line, flush=True)
    print(dict(total))
    sys.exit(total["wrong"] > 0)


if __name__ == "__main__":
    main()
