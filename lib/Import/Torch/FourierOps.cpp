// The transforms of torch.fft, and the short-time ones.

#include "Complex.h"
#include "Formulas.h"

#include <numbers>

namespace mlir::model::torch {
namespace {

/// Which side of a transform is real, and then has only half a spectrum on the other.
enum class RealSide : uint8_t { Neither, Input, Output };

struct Transform {
  RealSide real;
  bool inverse;
  IntList axes;
  DimList lengths;
  /// The result is divided by this power of the number of points.
  double power;
};

Complex signalOf(Node &n) {
  if (n.resultType() == DType::F64)
    fail("Fourier transforms in f64 are not supported; convert the input with .float()");
  return complexOperand(n, 0, DType::F32);
}

Complex transformed(Node &n, Complex z, const Transform &how) {
  // The operator takes real signals forward and gives them backward. Conjugates do the opposite.
  const bool inverse = how.real == RealSide::Neither ? how.inverse : how.real == RealSide::Output,
             conjugates = inverse != how.inverse;
  if (conjugates && inverse && z.imaginary)
    z.imaginary = n.op<NegOp>(z.imaginary);
  Value pairs = asPairs(n, z);
  const size_t count = how.axes.size();
  for (size_t step = 0; step < count; ++step) {
    const size_t i = inverse ? step : count - 1 - step;
    pairs = n.op<DftOp>(pairs, n.shapeOf(how.lengths[i]), how.axes[i], inverse,
                        how.real != RealSide::Neither && i + 1 == count);
  }
  if (const double power = inverse - how.power; power != 0) {
    Value points = numberOf(n, n.productOf(how.lengths), DType::F64);
    pairs = n.mul(pairs, n.cast(n.op<PowOp>(points, n.scalarLike(points, power)), DType::F32));
  }
  z = fromPairs(n, pairs);
  return {z.real, conjugates && !inverse ? n.op<NegOp>(z.imaginary) : z.imaginary};
}

void outputTransformed(Node &n, Complex z, const Transform &how) {
  z = transformed(n, z, how);
  how.real == RealSide::Output ? n.output(z.real) : outputComplex(n, z);
}

/// `count` is the usual number of axes, or 0 for all.
void fft(Node &n, RealSide real, bool inverse, int64_t count) {
  const Complex z = signalOf(n);
  const int64_t rank = rankOf(z.real);
  DimList lengths = n.sizes(count == 1 ? "n" : "s");
  count = count ? count : lengths.empty() ? rank : int64_t(lengths.size());
  const IntList axes = n.axesIn(n.has("dim") ? n.integers("dim") : iota(-count, 0), rank);
  if (!lengths.empty() && lengths.size() != axes.size())
    fail("there are ", lengths.size(), " lengths for ", axes.size(), " axes");
  lengths.resize(axes.size(), -1);
  for (auto [length, axis] : llvm::zip(lengths, axes)) {
    const Dim size = n.dims(z.real)[axis];
    if (length.is(-1))
      length = real == RealSide::Output && axis == axes.back() ? (size - 1) * 2 : size;
  }
  const Text norm = n.text("norm", "backward");
  const double power = norm == "ortho" ? 0.5 : double(inverse == (norm == "backward"));
  outputTransformed(n, z, {real, inverse, axes, lengths, power});
}

/// The three transforms that PyTorch decomposes all others into.
void coreTransform(Node &n, RealSide real, bool inverse) {
  const Complex z = signalOf(n);
  const IntList axes = n.axesIn(n.integers("dim"), rankOf(z.real));
  DimList lengths = llvm::map_to_vector(axes, [&](int64_t axis) { return n.dims(z.real)[axis]; });
  if (real == RealSide::Output && !axes.empty())
    lengths.back() = n.size("last_dim_size");
  outputTransformed(n, z, {real, inverse, axes, lengths, n.real("normalization") / 2});
}

void shift(Node &n, bool inverse) {
  Value x = n.self();
  for (int64_t axis : n.has("dim") ? n.axesIn(n.integers("dim"), rankOf(x)) : iota(0, rankOf(x))) {
    const Dim size = n.dims(x)[axis], cut = floorDiv(size + int64_t(!inverse), 2);
    x = n.concat({n.part(x, axis, cut, size), n.part(x, axis, 0, cut)}, axis);
  }
  n.output(x);
}

void frequencies(Node &n, bool isHalf) {
  const Dim count = n.size("n"), half = floorDiv(count, 2);
  Value bins = n.indices(isHalf ? half + 1 : count);
  if (!isHalf)
    bins =
        n.sub(n.op<ModOp>(n.add(bins, numberOf(n, half)), numberOf(n, count)), numberOf(n, half));
  n.output(n.div(n.cast(bins, DType::F64), n.mul(numberOf(n, count, DType::F64), n.real("d", 1))));
}

/// What stft and istft share. The window is padded to the length of a frame.
struct Framing {
  explicit Framing(Node &n)
      : length(n.size("n_fft")), hop(n.size("hop_length", floorDiv(length, 4))) {
    const Dim width = n.size("win_length", length);
    if (isComplex(n.scope.graph, n.argument("window")))
      fail("a complex window is not supported");
    before = floorDiv(length - width, 2);
    after = length - width - before;
    window = n.has("window") ? n.operand("window", DType::F32) : filled(n, DType::F32, 1, width);
    window = n.padAxis(window, 0, before, after);
  }

  Dim length, hop, before, after;
  Value window;
};

Complex onParts(Complex z, function_ref<Value(Value)> change) {
  return {change(z.real), z.imaginary ? change(z.imaginary) : Value()};
}

void stft(Node &n) {
  n.ignore({"return_complex"});
  const Framing framing(n);
  const Complex signal = signalOf(n);
  const int64_t last = n.axisIn(-1, rankOf(signal.real));
  const Text mode = n.text("pad_mode", "reflect");
  const bool centres = n.flag("center", n.def.target.ends_with(".center"));
  const Complex frames = onParts(signal, [&](Value x) {
    const Dim half = floorDiv(framing.length, 2);
    if (centres)
      x = n.op<PadOp>(x, n.shapeOf({half, half}), Value(), IntList{last}, padModeNamed(mode));
    if (n.flag("align_to_window"))
      x = n.padAxis(x, last, framing.before, framing.after);
    return n.mul(slidingWindows(n, x, last, framing.length, framing.hop), framing.window);
  });
  const RealSide real = n.flag("onesided", !signal.imaginary) ? RealSide::Input : RealSide::Neither;
  const Complex spectrum =
      onParts(transformed(n, frames,
                          {real, false, {last + 1}, {framing.length}, 0.5 * n.flag("normalized")}),
              [&](Value x) { return n.moveAxis(x, -1, -2); });
  isComplex(n.scope.graph, n.def.outputs[0]) ? outputComplex(n, spectrum)
                                             : n.output(asPairs(n, spectrum));
}

/// Adds up [batch, frames, length], with each frame `hop` later than the one before.
Value overlapAdd(Node &n, Value frames, Dim hop) {
  const DimList dims = n.dims(frames);
  const Dim batch = dims[0], count = dims[1], blocks = ceilDiv(dims[2], hop),
            total = count + blocks - 1;
  Value rows = n.view(n.padAxis(frames, 2, 0, blocks * hop - dims[2]), {batch, count, blocks, hop});
  // Rows that are read one block shorter than they were written each start one block later.
  rows = n.flattenFrom(n.padAxis(n.permute(rows, {0, 2, 1, 3}), 2, 0, blocks), 1);
  rows = n.view(n.part(rows, 1, 0, blocks * total * hop), {batch, blocks, total * hop});
  return n.part(n.reduce<ReduceSumOp>(rows, {1}, false), 1, 0, (count - 1) * hop + dims[2]);
}

void istft(Node &n) {
  n.ignore({"onesided"});
  const Framing framing(n);
  const Complex spectrum =
      onParts(signalOf(n), [&](Value x) { return n.permute(n.toRank(x, 3), {0, 2, 1}); });
  const bool givesComplex = n.flag("return_complex");
  const Complex frames = transformed(n, spectrum,
                                     {givesComplex ? RealSide::Neither : RealSide::Output,
                                      true,
                                      {2},
                                      {framing.length},
                                      n.flag("normalized") ? 0.5 : 1});
  const Dim start = n.flag("center", true) ? floorDiv(framing.length, 2) : 0,
            count = n.dims(spectrum.real)[1], total = (count - 1) * framing.hop + framing.length,
            length = n.size("length", total - start * 2), end = minOf(start + length, total);
  auto joined = [&](Value x) {
    return n.part(overlapAdd(n, n.mul(x, framing.window), framing.hop), 1, start, end);
  };
  Value envelope = joined(n.expand(framing.window, {1, count, framing.length}));
  n.require(n.op<NotOp>(isBelow(n, envelope, 1e-11)), "the windows leave a gap between them");
  const Complex signal = onParts(frames, [&](Value x) {
    x = n.padAxis(n.div(joined(x), envelope), 1, 0, start + length - end);
    return rankOf(n.self()) == 2 ? n.squeeze(x, {0}) : x;
  });
  givesComplex ? outputComplex(n, signal) : n.output(signal.real);
}

/// The sum of terms[k] * cos(2 pi k i / period), with alternating signs.
void cosineWindow(Node &n, ArrayRef<double> terms) {
  const Dim length = n.size("window_length");
  Value turns = n.div(n.cast(n.indices(length), DType::F64),
                      numberOf(n, length - int64_t(!n.flag("periodic", true)), DType::F64));
  Value sum = n.scalarLike(turns, terms[0]);
  for (size_t k = 1; k < terms.size(); ++k)
    sum = n.add(sum, n.mul(n.op<CosOp>(n.mul(turns, 2 * std::numbers::pi * double(k))),
                           k % 2 ? -terms[k] : terms[k]));
  n.output(n.where(numberOf(n, equal(length, 1), DType::Bool), n.scalarLike(sum, 1), sum));
}

} // namespace

void addFourierOps(Handlers &ops) {
  auto add = [&](Text name, const std::function<void(Node &)> &handler) {
    addAten(ops, {name}, handler);
    addComplexAten(ops, {name}, handler);
  };
  struct Row {
    Text name;
    RealSide real;
    bool inverse;
  };
  for (Row row : {Row{"fft", RealSide::Neither, false}, Row{"ifft", RealSide::Neither, true},
                  Row{"rfft", RealSide::Input, false}, Row{"irfft", RealSide::Output, true},
                  Row{"hfft", RealSide::Output, false}, Row{"ihfft", RealSide::Input, true}})
    for (int64_t count : {0, 1, 2})
      add(join({"fft_", row.name, std::array{"n", "", "2"}[count]}),
          [=](Node &n) { fft(n, row.real, row.inverse, count); });
  add("_fft_c2c", [](Node &n) { coreTransform(n, RealSide::Neither, !n.flag("forward")); });
  add("_fft_c2r", [](Node &n) { coreTransform(n, RealSide::Output, true); });
  add("_fft_r2c", [](Node &n) {
    coreTransform(n, n.flag("onesided") ? RealSide::Input : RealSide::Neither, false);
  });
  add("istft", istft);
  add("stft", stft);
  addAten(ops, {"fft_fftfreq"}, [](Node &n) { frequencies(n, false); });
  addAten(ops, {"fft_fftshift"}, [](Node &n) { shift(n, false); });
  addAten(ops, {"fft_ifftshift"}, [](Node &n) { shift(n, true); });
  addAten(ops, {"fft_rfftfreq"}, [](Node &n) { frequencies(n, true); });
  addAten(ops, {"blackman_window"}, [](Node &n) { cosineWindow(n, {0.42, 0.5, 0.08}); });
  addAten(ops, {"hamming_window"},
          [](Node &n) { cosineWindow(n, {n.real("alpha", 0.54), n.real("beta", 0.46)}); });
  addAten(ops, {"hann_window"}, [](Node &n) { cosineWindow(n, {0.5, 0.5}); });
}

} // namespace mlir::model::torch
