// Resampling, Fourier transforms, windows and random numbers.

#include "Node.h"

#include <numbers>

namespace mlir::model::onnx {
namespace {

Interpolation interpolation(Node &n, Interpolation otherwise) {
  StringRef mode = n.text("mode", spell(otherwise));
  mode.consume_front("bi");
  return choiceFor<Interpolation>("mode", mode);
}

/// Takes the rest of what model.resize does. Integers of 8 bits resample exactly as f32.
template <typename... Rest> Value resample(Node &n, Value x, const Rest &...rest) {
  const bool isByte = byteWidth(dtypeOf(x)) == 1;
  Value result = n.op<ResizeOp>(isByte ? n.cast(x, DType::F32) : x, rest...);
  return isByte ? n.cast(n.op<RoundOp>(result), dtypeOf(x)) : result;
}

/// Triangles over the bins of a spectrum, whose corners are evenly spaced in mels.
void melWeights(Node &n) {
  auto real = [&](size_t index) { return n.cast(n.reshape(n.input(index), {}), DType::F64); };
  // The logarithm's base and the scale of a mel cancel.
  auto mels = [&](size_t index) { return n.op<Log1pOp>(n.mul(real(index), 1 / 700.0)); };
  auto upTo = [&](Dim count) { return n.cast(n.indices(count), DType::F64); };
  const Dim bands = n.elements(n.input(0))[0], length = n.elements(n.input(1))[0];
  Value low = mels(3), step = n.div(n.sub(mels(4), low), n.add(real(0), 2));
  Value hertz = n.mul(n.op<Expm1Op>(n.add(n.mul(upTo(bands + 2), step), low)), 700);
  Value corners = n.op<FloorOp>(n.div(n.mul(hertz, n.add(real(1), 1)), real(2)));
  Value centres = n.part(corners, 0, 1, bands + 1), one = n.scalar(DType::F64, 1),
        zero = n.scalar(DType::F64, 0);
  Value offsets = n.sub(n.unsqueeze(upTo(floorDiv(length, 2) + 1), {1}), centres);
  Value sides = n.where(n.op<LessOp>(offsets, zero), n.sub(centres, n.part(corners, 0, 0, bands)),
                        n.sub(n.part(corners, 0, 2, bands + 2), centres));
  Value weights = n.sub(one, n.div(n.op<AbsOp>(offsets), n.op<MaxOp>(sides, one)));
  n.output(n.cast(n.op<MaxOp>(weights, zero), n.type("output_datatype", DType::F32)));
}

void upsample(Node &n) {
  Value scales = n.opset < 9 ? n.constant(DType::F32, {int64_t(n.reals("scales").size())},
                                          SmallVector<double>(n.reals("scales")))
                             : n.input(1);
  const Interpolation mode = interpolation(n, Interpolation::Nearest);
  auto pass = [&](Value x, Value factors, Rounding rounding) {
    return resample(n, x, /*sizes=*/Value(), factors, /*roi=*/Value(), iota(0, rankOf(x)), mode,
                    Coordinates::Asymmetric, rounding);
  };
  // ONNX does not say how the nearest is found. ONNX Runtime rounds up along an axis that shrinks.
  Value one = n.scalarLike(scales, 1), x = n.input(0);
  if (mode == Interpolation::Nearest && n.proto.opType == "Resize" &&
      n.tryScalar(n.reduce<ReduceMinOp>(scales, {0})).value_or(0) < 1) {
    auto folded = [&](Value value) { return n.tryConstant(value) ? n.tryConstant(value) : value; };
    x = pass(x, folded(n.op<MinOp>(scales, one)), Rounding::Ceil);
    scales = folded(n.op<MaxOp>(scales, one));
  }
  n.output(pass(x, scales, Rounding::Floor));
}

void resize(Node &n) {
  if (n.opset < 11)
    return upsample(n);
  auto given = [&](size_t index) {
    return n.optional(index) && product(sizesOf(n.input(index))) != 0 ? n.input(index) : Value();
  };
  Value roi = given(1), scales = given(2), sizes = given(3);
  const int64_t rank = rankOf(n.input(0));
  const IntList axes = n.axesIn(n.integers("axes", iota(0, rank)), rank);
  const Coordinates coordinates =
      n.choice("coordinate_transformation_mode", Coordinates::HalfPixel);
  roi = coordinates == Coordinates::TfCropAndResize && roi ? n.cast(roi, DType::F32) : Value();
  if (sizes && scales)
    fail("either sizes or scales must be given");
  n.output(resample(n, n.input(0), sizes ? n.toShape(sizes) : sizes, scales, roi, axes,
                    interpolation(n, Interpolation::Nearest), coordinates,
                    n.choice("nearest_mode", Rounding::RoundPreferFloor),
                    n.choice("keep_aspect_ratio_policy", Aspect::Stretch),
                    n.real("cubic_coeff_a", -0.75), n.real("extrapolation_value", 0),
                    n.flag("exclude_outside"), n.flag("antialias")));
}

void roiAlign(Node &n) {
  n.output(n.op<RoiAlignOp>(
      n.input(0), n.input(1), n.input(2), n.integer("output_height", 1),
      n.integer("output_width", 1), n.integer("sampling_ratio", 0), n.real("spatial_scale", 1),
      n.opset >= 16 && n.text("coordinate_transformation_mode", "half_pixel") == "half_pixel",
      n.text("mode", "avg") == "max"));
}

void affineGrid(Node &n) {
  Value theta = n.input(0, 3, 3);
  const DimList size = n.elements(n.input(1));
  if (size.size() != 4 && size.size() != 5)
    fail("the size must have 4 or 5 entries");
  const auto count = int64_t(size.size() - 2);
  const bool corners = n.flag("align_corners");
  DimList shape(size.begin() + 2, size.end());
  shape.push_back(1);
  SmallVector<Value> columns;
  for (int64_t axis = count - 1; axis >= 0; --axis) {
    Value doubled = n.cast(n.sub(n.mul(n.indices(shape[axis]), 2), n.tensorOf(shape[axis] - 1)),
                           dtypeOf(theta));
    Value line =
        n.div(doubled, n.cast(n.tensorOf(corners ? maxOf(shape[axis] - 1, 1) : shape[axis]),
                              dtypeOf(theta)));
    columns.push_back(n.expand(n.unsqueeze(line, iota(1, count - axis + 1)), shape));
  }
  columns.push_back(n.expand(n.scalarLike(theta, 1), shape));
  n.output(
      n.matmul(n.concat(columns, count), n.unsqueeze(n.permute(theta, {0, 2, 1}), iota(1, count))));
}

Value dftAlong(Node &n, int64_t axis) {
  Value x = n.input(0);
  const bool inverse = n.flag("inverse"), onesided = n.flag("onesided");
  const Dim size = n.dims(x)[axis];
  return n.op<DftOp>(x,
                     n.optional(1)
                         ? n.toShape(n.input(1))
                         : n.shapeOf(inverse && onesided ? maxOf((size - 1) * 2, 1) : size),
                     axis, inverse, onesided);
}

void dft(Node &n) {
  const int64_t rank = rankOf(n.input(0, 2));
  Value axis = n.optional(2);
  std::optional<IntList> known =
      axis ? n.tryInts(axis) : IntList{n.opset < 20 ? n.integer("axis", 1) : -2};
  if (known)
    return n.output(dftAlong(n, n.axisIn(known->empty() ? rank : known->front(), rank)));
  // An axis that is known only at run time chooses between branches.
  Value wrapped = n.op<ModOp>(n.reshape(axis, {}), n.scalar(DType::I64, double(rank)));
  std::function<Value(int64_t)> from = [&](int64_t first) {
    if (first == rank - 2)
      return dftAlong(n, first);
    return branch(n, n.op<EqualOp>(wrapped, n.scalar(DType::I64, double(first))), [&](bool taken) {
      return SmallVector<Value>{taken ? dftAlong(n, first) : from(first + 1)};
    })[0];
  };
  n.output(from(0));
}

void stft(Node &n) {
  Value signal = n.input(0, 2, 3), window = n.optional(2);
  signal = rankOf(signal) == 2 ? n.unsqueeze(signal, {2}) : signal;
  auto scalar = [&](size_t index) { return n.elements(n.reshape(n.input(index), 1))[0]; };
  const Dim step = scalar(1), samples = n.dims(signal)[1],
            length = n.optional(3) ? scalar(3)
                     : window      ? n.dims(n.input(2, 1, 1))[0]
                                   : samples;
  Value starts = n.mul(n.indices(floorDiv(samples - length, step) + 1), n.tensorOf(step));
  Value frames = n.gather(signal, n.add(n.unsqueeze(starts, {1}), n.indices(length)), 1);
  frames = window ? n.mul(frames, n.unsqueeze(window, {1})) : frames;
  n.output(n.op<DftOp>(frames, n.shapeOf(length), /*axis=*/2, /*inverse=*/false,
                       n.flag("onesided", true)));
}

/// a0 - a1 * cos(x) + a2 * cos(2x)
Handler cosineWindow(double a0, double a1, double a2) {
  return [=](Node &n) {
    const Dim size = n.elements(n.reshape(n.input(0), 1))[0];
    Value period = n.cast(n.tensorOf(n.flag("periodic", true) ? size : size - 1), DType::F64);
    Value x = n.div(n.mul(n.cast(n.indices(size), DType::F64), 2 * std::numbers::pi), period);
    n.output(
        n.cast(n.add(n.add(n.mul(n.op<CosOp>(x), -a1), n.mul(n.op<CosOp>(n.mul(x, 2)), a2)), a0),
               n.type("output_datatype", DType::F32)));
  };
}

Value draw(Node &n, Value shape, Distribution distribution) {
  return n.op<RandomOp>(shape, distribution, std::bit_cast<uint32_t>(float(n.real("seed", 0))));
}

Handler random(bool normal, bool like) {
  return [=](Node &n) {
    Value numbers = draw(n, like ? n.shapeOf(n.dims(n.input(0))) : n.shape(n.integers("shape")),
                         normal ? Distribution::Normal : Distribution::Uniform);
    const double offset = n.real(normal ? "mean" : "low", 0),
                 scale = normal ? n.real("scale", 1) : n.real("high", 1) - offset;
    n.output(n.cast(n.add(n.mul(numbers, scale), offset),
                    n.type("dtype", like ? dtypeOf(n.input(0)) : DType::F32)));
  };
}

void bernoulli(Node &n) {
  Value p = n.input(0);
  n.output(n.cast(
      n.op<LessOp>(draw(n, n.shapeOf(n.dims(p)), Distribution::Uniform), n.cast(p, DType::F32)),
      n.type("dtype", dtypeOf(p))));
}

/// The greatest of the logits plus Gumbel noise is a sample.
void multinomial(Node &n) {
  Value logits = n.cast(n.input(0, 2, 2), DType::F32);
  const DimList dims = n.dims(logits);
  Value noise = n.op<LogOp>(n.op<NegOp>(n.op<LogOp>(
      draw(n, n.shapeOf({dims[0], n.integer("sample_size", 1), dims[1]}), Distribution::Uniform))));
  n.output(n.cast(n.op<ArgMaxOp>(n.sub(n.unsqueeze(logits, {1}), noise), /*axis=*/2),
                  n.type("dtype", DType::I32)));
}

} // namespace

void addSignalOps(Handlers &ops) {
  ops["AffineGrid"] = affineGrid;
  ops["GridSample"] = [](Node &n) {
    n.output(n.op<GridSampleOp>(n.input(0), n.input(1), interpolation(n, Interpolation::Linear),
                                n.choice("padding_mode", Border::Zeros), n.flag("align_corners")));
  };
  ops["Resize"] = resize;
  ops["RoiAlign"] = roiAlign;
  ops["Upsample"] = upsample;

  ops["BlackmanWindow"] = cosineWindow(0.42, 0.5, 0.08);
  ops["DFT"] = dft;
  ops["HammingWindow"] = [](Node &n) {
    const bool isRounded = n.opset >= 29;
    cosineWindow(n.real("alpha", isRounded ? 0.54 : 25.0 / 46),
                 n.real("beta", isRounded ? 0.46 : 21.0 / 46), 0)(n);
  };
  ops["HannWindow"] = cosineWindow(0.5, 0.5, 0);
  ops["STFT"] = stft;

  ops["Bernoulli"] = bernoulli;
  ops["MelWeightMatrix"] = melWeights;
  ops["Multinomial"] = multinomial;
  ops["RandomNormal"] = random(true, false);
  ops["RandomNormalLike"] = random(true, true);
  ops["RandomUniform"] = random(false, false);
  ops["RandomUniformLike"] = random(false, true);
}

} // namespace mlir::model::onnx
