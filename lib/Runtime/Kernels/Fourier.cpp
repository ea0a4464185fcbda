#include "Kernels/Define.h"
#include "Kernels/Strided.h"

#include <complex>
#include <numbers>

namespace model_mlir::kernels {
namespace {

using Complex = std::complex<double>;

/// Cooley-Tukey by the least prime factor, for any length. `roots` are those of the whole
/// transform, of which this one reads every `stride`-th element.
void transform(const Complex *x, int64_t stride, int64_t length, const Complex *roots, Complex *y,
               Complex *spare) {
  if (length == 1) {
    *y = *x;
    return;
  }
  int64_t radix = 2;
  while (length % radix)
    radix = radix * radix > length ? length : radix + 1;
  const int64_t part = length / radix;
  for (int64_t r = 0; r < radix; ++r)
    transform(x + r * stride, stride * radix, part, roots, spare + r * part, y + r * part);
  for (int64_t k = 0, j = 0; k < length; ++k, j = j + 1 == part ? 0 : j + 1) {
    Complex sum = spare[j];
    for (int64_t r = 1, turn = k; r < radix; ++r, turn += turn + k >= length ? k - length : k)
      sum += spare[r * part + j] * roots[turn * stride];
    y[k] = sum;
  }
}

Status dft(const Call &call) {
  const auto &attrs = call.attrs<DftAttrs>();
  const Tensor &input = call.input(0), &output = call.output();
  const int64_t length = *call.data<int64_t>(1), inParts = input.shape.back(),
                outParts = output.shape.back(), outputs = output.shape[attrs.axis];
  const AroundAxis around(input.shape.slice(0, input.rank() - 1), attrs.axis);
  const bool mirrored = attrs.onesided && attrs.inverse;
  MODEL_ASSIGN(roots, call.workspace<Complex>(length, 1 + 3 * call.pool().size()));
  for (int64_t k = 0; k < length; ++k)
    roots[k] =
        std::polar(1.0, (attrs.inverse ? 2 : -2) * std::numbers::pi * double(k) / double(length));
  call.pool().forEach(around.lines(), [&](int64_t line, int64_t thread) {
    Complex *x = roots + (1 + 3 * thread) * length, *y = x + length;
    std::fill_n(x, length, 0);
    for (int64_t i = 0; i < std::min(around.size, mirrored ? length / 2 + 1 : length); ++i) {
      const float *from =
          call.data(0) + (around.start(line, around.size) + i * around.inner) * inParts;
      x[i] = {from[0], inParts == 2 ? from[1] : 0};
      if (mirrored && i > 0)
        x[length - i] = std::conj(x[i]);
    }
    transform(x, 1, length, roots, y, y + length);
    for (int64_t i = 0; i < outputs; ++i) {
      const Complex value = y[i] / double(attrs.inverse ? length : 1);
      float *to = output.as() + (around.start(line, outputs) + i * around.inner) * outParts;
      // These bins of a real signal are real, and a phase must not take its sign from rounding.
      to[outParts - 1] = inParts == 1 && 2 * i % length == 0 ? 0 : float(value.imag());
      to[0] = float(value.real());
    }
  });
  return {};
}

} // namespace

PLAIN_KERNEL(Dft, dft, dft);

} // namespace model_mlir::kernels
