// Fourier transforms of any length in O(n log n): Stockham's passes where the length has only small
// prime factors, and otherwise Bluestein's convolution. Several lines go through the passes side by
// side, so that the inner loops vectorise.

#include "Kernels/Define.h"
#include "Kernels/Rooms.h"
#include "Kernels/Strided.h"

#include <bit>
#include <cmath>
#include <numbers>

#ifdef __clang__
// The pass for any radix does not vectorise, and need not.
#pragma clang diagnostic ignored "-Wpass-failed"
#endif

namespace model_mlir::kernels {
namespace {

constexpr int64_t kMostRadix = 31, kMostLanes = 8, kCachedElements = 1 << 14;

struct Complex {
  Complex operator+(Complex b) const { return {re + b.re, im + b.im}; }
  Complex operator-(Complex b) const { return {re - b.re, im - b.im}; }
  Complex operator*(double b) const { return {re * b, im * b}; }
  Complex operator*(Complex b) const { return {re * b.re - im * b.im, re * b.im + im * b.re}; }
  Complex conjugate() const { return {re, -im}; }
  Complex timesMinusI() const { return {im, -re}; }

  double re, im;
};

/// exp(-2 pi i k / n)
Complex root(int64_t k, int64_t n) {
  const double angle = -2 * std::numbers::pi * double(k) / double(n);
  return {std::cos(angle), std::sin(angle)};
}

/// Complex numbers, with all the real parts before the imaginary ones.
struct Planes {
  Complex get(int64_t i) const { return {re[i], im[i]}; }
  void set(int64_t i, Complex z) const {
    re[i] = z.re;
    im[i] = z.im;
  }

  double *re, *im;
};

/// The radix of the next pass, or 0 if there is none.
int64_t radixOf(int64_t length) {
  for (int64_t radix = 2; radix <= kMostRadix; ++radix)
    if (length % radix == 0)
      return length % 4 ? radix : 4;
  return 0;
}

bool isSmooth(int64_t length) {
  while (int64_t radix = radixOf(length))
    length /= radix;
  return length == 1;
}

/// The transform of a few points, given the roots of their number.
[[gnu::always_inline]] inline void butterfly(int64_t radix, const Complex *roots, const Complex *x,
                                             Complex *y) {
  if (radix == 2) {
    y[0] = x[0] + x[1];
    y[1] = x[0] - x[1];
  } else if (radix == 4) {
    const Complex even = x[0] + x[2], odd = x[1] + x[3], first = x[0] - x[2],
                  second = (x[1] - x[3]).timesMinusI();
    y[0] = even + odd;
    y[1] = first + second;
    y[2] = even - odd;
    y[3] = first - second;
  } else {
    y[0] = x[0];
    for (int64_t k = 1; 2 * k < radix; ++k) {
      Complex cosines = x[0], sines = {0, 0};
      for (int64_t j = 1, turn = k; 2 * j < radix; ++j, turn += turn + k < radix ? k : k - radix) {
        cosines = cosines + (x[j] + x[radix - j]) * roots[turn].re;
        sines = sines + (x[j] - x[radix - j]) * roots[turn].im;
      }
      y[0] = y[0] + x[k] + x[radix - k];
      y[k] = cosines - sines.timesMinusI();
      y[radix - k] = cosines + sines.timesMinusI();
    }
  }
}

/// Splits `run` transforms of `parts * radix` points, which lie side by side, into `radix` times as
/// many. Their roots are every `step`-th of `roots`. A Radix of 0 stands for any.
template <int64_t Radix>
void pass(int64_t anyRadix, int64_t parts, int64_t run, const Complex *roots, int64_t step,
          Planes from, Planes to) {
  constexpr int64_t kRoom = Radix ? Radix : kMostRadix;
  const int64_t radix = Radix ? Radix : anyRadix;
  Complex own[kRoom], twiddles[kRoom];
  for (int64_t k = 0; k < radix; ++k)
    own[k] = roots[k * parts * step];
  for (int64_t part = 0; part < parts; ++part) {
    for (int64_t k = 0; k < radix; ++k)
      twiddles[k] = roots[k * part * step];
#ifdef __clang__
#pragma clang loop vectorize(assume_safety)
#endif
    for (int64_t i = 0; i < run; ++i) {
      Complex x[kRoom], y[kRoom];
      for (int64_t k = 0; k < radix; ++k)
        x[k] = from.get((part + k * parts) * run + i);
      butterfly(radix, own, x, y);
      for (int64_t k = 0; k < radix; ++k)
        to.set((part * radix + k) * run + i, k ? y[k] * twiddles[k] : y[k]);
    }
  }
}

/// Transforms [size, lanes] forward, and may swap it with the spare room.
void passes(int64_t size, int64_t lanes, const Complex *roots, Planes &data, Planes &spare) {
  for (int64_t step = 1, radix = 0; step < size; step *= radix) {
    radix = radixOf(size / step);
    auto *function = radix == 2   ? pass<2>
                     : radix == 3 ? pass<3>
                     : radix == 4 ? pass<4>
                     : radix == 5 ? pass<5>
                                  : pass<0>;
    function(radix, size / step / radix, step * lanes, roots, step, data, spare);
    std::swap(data, spare);
  }
}

class Dft : public Operator {
public:
  Status run(const Call &call) override {
    const auto &attrs = call.attrs<DftAttrs>();
    const Shape &shape = call.input(0).shape;
    MODEL_TRY(plan(call, *call.data<int64_t>(1)));
    const AroundAxis around(shape.slice(0, shape.size() - 1), attrs.axis);
    const int64_t threads = call.pool().size(),
                  most = std::clamp<int64_t>(
                      std::min(kCachedElements / size, divideUp(around.lines(), threads)), 1,
                      kMostLanes);
    MODEL_ASSIGN(rooms, Rooms::reserve<double>(call, 4 * size * most));
    call.pool().forEach(divideUp(around.lines(), most), [&](int64_t task, int64_t thread) {
      const int64_t lanes = std::min(most, around.lines() - task * most);
      auto [data, spare] = planesIn(rooms.of<double>(thread), lanes);
      std::fill_n(data.re, 2 * size * lanes, 0);
      for (int64_t lane = 0; lane < lanes; ++lane)
        load(call, around, task * most + lane, {data.re + lane, data.im + lane}, lanes);
      transform(lanes, data, spare);
      for (int64_t lane = 0; lane < lanes; ++lane)
        store(call, around, task * most + lane, {data.re + lane, data.im + lane}, lanes);
    });
    return {};
  }

private:
  std::pair<Planes, Planes> planesIn(double *room, int64_t lanes) const {
    const int64_t count = size * lanes;
    return {{room, room + count}, {room + 2 * count, room + 3 * count}};
  }

  Status plan(const Call &call, int64_t wanted) {
    if (wanted == length)
      return {};
    if (wanted > INT32_MAX)
      return makeError("a transform of ", wanted, " points is too long");
    length = 0;
    size = isSmooth(wanted) ? wanted : int64_t(std::bit_ceil(uint64_t(2 * wanted - 1)));
    MODEL_TRY(
        tables.reserve((size == wanted ? 1 : 3) * size * sizeof(Complex), &call.resources->budget));
    roots = reinterpret_cast<Complex *>(tables.data());
    for (int64_t k = 0; k < size; ++k)
      roots[k] = root(k, size);
    if (size != wanted) {
      chirp = roots + size;
      filter = chirp + size;
      MODEL_ASSIGN(room, call.workspace<double>(size, 4));
      auto [data, spare] = planesIn(room, 1);
      std::fill_n(room, 2 * size, 0);
      for (int64_t k = 0; k < wanted; ++k) {
        chirp[k] = root(k * k % (2 * wanted), 2 * wanted);
        data.set(k, chirp[k].conjugate());
        data.set((size - k) % size, chirp[k].conjugate());
      }
      passes(size, 1, roots, data, spare);
      for (int64_t k = 0; k < size; ++k)
        filter[k] = data.get(k) * (1 / double(size));
    }
    length = wanted;
    return {};
  }

  void transform(int64_t lanes, Planes &data, Planes &spare) const {
    if (size == length)
      return passes(size, lanes, roots, data, spare);
    auto multiply = [&](const Complex *factors, int64_t count) {
      for (int64_t k = 0; k < count; ++k)
        for (int64_t i = k * lanes; i < (k + 1) * lanes; ++i)
          data.set(i, data.get(i) * factors[k]);
    };
    // With its parts swapped, a signal is transformed backward.
    auto swapParts = [&] { std::swap(data.re, data.im); };
    multiply(chirp, length);
    passes(size, lanes, roots, data, spare);
    multiply(filter, size);
    swapParts();
    passes(size, lanes, roots, data, spare);
    swapParts();
    multiply(chirp, length);
  }

  /// The inverse is the conjugate of the transform of the conjugate.
  void load(const Call &call, const AroundAxis &around, int64_t line, Planes to,
            int64_t stride) const {
    const auto &attrs = call.attrs<DftAttrs>();
    const bool mirrored = attrs.onesided && attrs.inverse;
    const int64_t parts = call.input(0).shape.back(),
                  count = std::min(around.size, mirrored ? length / 2 + 1 : length);
    const float *from = call.data(0) + around.start(line, around.size) * parts;
    for (int64_t i = 0; i < count; ++i)
      to.re[i * stride] = from[i * around.inner * parts];
    for (int64_t i = 0; i < count && parts == 2; ++i)
      if (!mirrored || (i > 0 && 2 * i != length))
        to.im[i * stride] = from[i * around.inner * 2 + 1] * (attrs.inverse ? -1.0 : 1.0);
    for (int64_t i = 1; i < count && mirrored; ++i)
      to.set((length - i) * stride, to.get(i * stride).conjugate());
  }

  void store(const Call &call, const AroundAxis &around, int64_t line, Planes from,
             int64_t stride) const {
    const auto &attrs = call.attrs<DftAttrs>();
    const int64_t parts = call.output().shape.back(), count = call.output().shape[attrs.axis];
    const double scale = attrs.inverse ? 1 / double(length) : 1,
                 imaginaryScale = attrs.inverse ? -scale : scale;
    float *to = call.output().as() + around.start(line, count) * parts;
    for (int64_t i = 0; i < count; ++i) {
      // Adding 0 turns -0 into 0, whose phase would be another.
      to[i * around.inner * parts + parts - 1] = float(from.im[i * stride] * imaginaryScale + 0.0);
      to[i * around.inner * parts] = float(from.re[i * stride] * scale + 0.0);
    }
    // These bins of a real signal are real, and a phase must not take its sign from rounding.
    if (call.input(0).shape.back() == 1 && parts == 2)
      to[1] = to[(length % 2 ? 0 : length / 2) * around.inner * 2 + 1] = 0;
  }

  /// The points of a transform, and those of its passes.
  int64_t length = 0, size = 0;
  Buffer tables;
  Complex *roots = nullptr, *chirp = nullptr, *filter = nullptr;
};

} // namespace

PLAIN_OPERATOR(Dft, dft, Dft);

} // namespace model_mlir::kernels
