// The vectorised inner loops of the kernels. Each is compiled for several instruction sets, and the
// best that the CPU has is chosen at run time. All run on the calling thread.

#ifndef MODEL_MLIR_RUNTIME_SIMD_SIMD_H
#define MODEL_MLIR_RUNTIME_SIMD_SIMD_H

#include "model-mlir/Ops/Chain.h"
#include "model-mlir/Ops/OpDef.h"

#include <cmath>

namespace model_mlir::simd {

/// result = clamp(activation(value + bias + residual), min, max). The residual is laid out as the
/// result.
struct Epilogue {
  const float *bias = nullptr;
  const float *residual = nullptr;
  Activation activation = Activation::None;
  float min = -INFINITY, max = INFINITY;

  /// The same epilogue for a part of the result that starts `offset` elements in, at `column`.
  Epilogue at(int64_t offset, int64_t column) const {
    return {bias ? bias + column : nullptr, residual ? residual + offset : nullptr, activation, min,
            max};
  }
};

/// y = clamp(activation(x), min, max)
void activate(const float *x, float *y, int64_t count, Activation activation, float min = -INFINITY,
              float max = INFINITY);
void exp(const float *x, float *y, int64_t count);
void widenHalves(const uint16_t *x, float *y, int64_t count);
void narrowToHalves(const float *x, uint16_t *y, int64_t count);
/// y = activation(a) * b
void gated(const float *a, const float *b, float *y, int64_t count, Activation activation);

/// Its element in a row and a column is `data[row * pitch + column * step]`. The step is 0 or 1.
struct Operand {
  const float *data = nullptr;
  int64_t step = 1, pitch = 0;
};
using Operands = std::array<Operand, 3>;
/// Reads as many operands as the function takes. `y` may be one of them, and `width` is not 0.
void apply(Elementwise function, const Operands &x, float *y, int64_t width, int64_t rows = 1,
           int64_t pitch = 0);

struct SoftmaxSum {
  /// It is 0 only if every score is minus infinity.
  float total;
  /// The greatest score, whose term is 1.
  float peak;
};
/// The terms of softmax(x * scale + mask), before they are divided by their sum. The mask may be
/// null.
SoftmaxSum softmaxTerms(const float *x, const float *mask, float scale, float *y, int64_t count);
inline void multiplyBy(float *y, int64_t count, float factor) {
  if (count)
    apply(Elementwise::Mul, {{{y}, {&factor, 0}}}, y, count);
}
inline void softmax(const float *x, float *y, int64_t count) {
  multiplyBy(y, count, 1 / softmaxTerms(x, nullptr, 1, y, count).total);
}
/// Layer norm if `centre`, otherwise RMS norm. The scale and the bias may be null.
void normalize(const float *x, const float *scale, const float *bias, float *y, int64_t count,
               float epsilon, bool centre);
float sum(const float *x, int64_t count);
/// The greatest or the least, or NaN if any is.
float extreme(const float *x, int64_t count, bool greatest);
/// Errs towards false, for numbers whose sum overflows.
inline bool areFinite(const float *x, int64_t count) { return std::isfinite(sum(x, count)); }
/// y[i] = the greatest of rows[r][i], NaN if any is, or their sum times `scale`.
void combineRows(const float *const *rows, int64_t numRows, float *y, int64_t count, bool greatest,
                 float scale);
/// y = the sum of weights[i] * row rows[i], of a dense matrix.
void blendRows(const float *matrix, const int64_t *rows, const float *weights, int64_t count,
               int64_t width, float *y);
/// Rotates x[i] with x[half + i].
void rotateHalves(const float *x, const float *cos, const float *sin, float *y, int64_t half);
/// Rotates x[2 * i] with x[2 * i + 1].
void rotatePairs(const float *x, const float *cos, const float *sin, float *y, int64_t pairs);
/// One step of an LSTM from its four gates' inputs, which updates the cell in place.
void lstmCell(const float *input, const float *output, const float *forget, const float *candidate,
              float *cell, float *hidden, int64_t count);

/// The right operand of a product is packed in panels of this many columns.
int64_t panelWidth();

/// A matrix of f32, f16 or bf16 with any strides, which count elements.
struct Matrix {
  const void *data;
  DType type;
  int64_t rowStride, columnStride;

  /// Without the rows before this one.
  Matrix from(int64_t row) const {
    return {static_cast<const std::byte *>(data) + row * rowStride * byteWidth(type), type,
            rowStride, columnStride};
  }
};

struct FewVectors {
  static constexpr int64_t kMost = 4;

  const float *data;
  int64_t count, stride;
};
// These two take a matrix of f32 or f16 with dense rows, and give a `y` for each vector.
/// y[r] = dot(x, row r)
void dotRows(const FewVectors &x, const Matrix &matrix, int64_t rows, int64_t width, float *y,
             int64_t yStride);
/// y = the sum of weights[r] * row r
void weighRows(const FewVectors &weights, const Matrix &matrix, int64_t rows, int64_t width,
               float *y, int64_t yStride);

/// to[column, row] = from[row, column]. Any words of 32 bits stay as they are.
void transpose(const float *from, int64_t fromStride, float *to, int64_t toStride, int64_t rows,
               int64_t columns);

/// Packs columns [first, first + count) of `depth` rows into panels, in the matrix's element type.
void pack(const Matrix &matrix, int64_t depth, int64_t first, int64_t count, void *panels);

struct Gemm;

/// A way to multiply, with its own form of the panels. It may first stage the rows: copy them into
/// a form of its own.
struct Multiplier {
  /// Tells its panels from the others'.
  int64_t id;
  int64_t tileRows;
  int64_t (*panelBytes)(DType type, int64_t depth);
  /// As `pack`, for one panel.
  void (*pack)(const Matrix &matrix, int64_t depth, int64_t first, int64_t count, void *panel);
  /// For each row; a multiple of 16.
  int64_t (*stagedFloats)(int64_t depth);
  void (*stage)(const Gemm &problem);
  void (*run)(const Gemm &problem);
  /// What `run` may use after the staged rows.
  int64_t spareFloats = 0;

  /// The floats of Gemm::staged.
  int64_t roomFor(int64_t rows, int64_t depth) const {
    return rows * stagedFloats(depth) + spareFloats;
  }
};

/// `pack` and `gemm`.
extern const Multiplier kPlainMultiplier;
// These are null where the processor lacks their instructions.
/// Rounds about three times as much as the plain one.
const Multiplier *pairedMultiplier();
const Multiplier *bf16Multiplier();
const Multiplier *f16Multiplier();
/// The quickest that rounds to 16 bits, or the plain one. Its panels also serve for fewer terms
/// than they were packed with, if the others are finite.
const Multiplier &roundingMultiplier();
/// The quickest for such a weight. Only if `relaxed` does it round to 16 bits.
const Multiplier &multiplierFor(int64_t depth, int64_t columns, bool relaxed);

/// c = epilogue(a x panels)
struct Gemm {
  int64_t rows, columns;
  /// A row of `a` is `taps` runs of `depth` elements, which start at `tapOffsets` within it.
  int64_t depth;
  const float *a;
  int64_t aStride;
  const void *panels;
  float *c;
  int64_t cStride;
  DType panelType = DType::F32;
  Epilogue epilogue = {};
  /// Where the rows start within `a`, in place of aStride.
  const int64_t *rowOffsets = nullptr;
  const int64_t *tapOffsets = nullptr;
  int64_t taps = 1;
  /// Panels that come from the last cache are read quicker without prefetching.
  bool prefetches = true;
  const Multiplier *multiplier = &kPlainMultiplier;
  float *staged = nullptr;
  /// Factors for the sums, for whole panels.
  const float *columnScales = nullptr;

  int64_t terms() const { return depth * taps; }
  const float *row(int64_t index) const {
    return a + (rowOffsets ? rowOffsets[index] : index * aStride);
  }
  /// At most so many rows and columns, from these on. The first column must start a panel.
  Gemm block(int64_t firstRow, int64_t mostRows, int64_t firstColumn, int64_t mostColumns) const;
  /// Stages the rows in `room`, and has the multiplier run.
  void multiply(const Multiplier &with, float *room);
};
/// For plain panels.
void gemm(const Gemm &problem);

/// Does nothing but multiply and add in registers, to measure the most that gemm could reach. Gives
/// the number of operations.
int64_t spinFma(int64_t rounds);

/// One output row of a depthwise convolution with channels last.
struct DepthwiseRow {
  /// The input rows that the window covers, and for each the weights as [kernelWidth, channels].
  const float *const *rows;
  const float *const *weights;
  int64_t numRows;
  int64_t channels, inputWidth, outputWidth, kernelWidth, stride, dilation, padBefore;
  float *output;
  Epilogue epilogue;
};
void depthwise(const DepthwiseRow &row);

/// F(4x4, 3x3) interpolates at these, their negatives, 0 and infinity. They round better than 1
/// and 2.
constexpr float kWinogradPoints[2] = {0.625F, 1.5F};

/// Transforms side x side pixels, with a side of 4 or 6.
void winogradInput(int side, const float *const *pixels, int64_t channels, float *points,
                   int64_t pointStride);

struct WinogradOutput {
  const float *points;
  int64_t pointStride, channels;
  /// The part of the tile that lies inside the result.
  int64_t rows, columns, rowStride, pixelStride;
  float *output;
  Epilogue epilogue;
};
/// Gives false if a sum is not finite. The transforms have then spread it over the tile.
bool winogradOutput(int side, const WinogradOutput &tile);

/// The outputs of one tile of a convolution along a line.
constexpr int kLineStep = 4;

/// Multiplies a small matrix with 6 to 8 rows of channels: a square one if all `points` are kept,
/// and otherwise one of kLineStep rows, which the epilogue follows.
struct Mixing {
  const float *factors;
  const float *const *from;
  int64_t points, channels;
  float *to;
  int64_t kept, stride;
  Epilogue epilogue = {};
};
/// Gives false if a sum before the epilogue is not finite.
bool mixRows(const Mixing &mixing);

/// Fletcher's checksum over words, at the speed of memory. It depends on the width of a vector.
uint64_t checksum(const void *data, int64_t bytes);

} // namespace model_mlir::simd

#endif
