// Products of bytes whose results stay in i32, where they wrap, as ONNX allows.

#include "Kernels/ByteConv.h"
#include "Kernels/Define.h"
#include "Kernels/Strided.h"

namespace model_mlir::kernels {
namespace {

/// The second operand, of i8 or ui8, with the fourth for its zero points. It is packed once if the
/// kernel owns both, and otherwise on every run.
class SumsOperator : public Operator {
protected:
  struct Matrix {
    int64_t rows, features;
    /// Where it and its zero points start, and how far apart their elements are.
    int64_t rowStride, featureStride, zeroStride, first = 0, firstZero = 0;
    int64_t taps = 1, parts = 1;

    simd::PanelLayout layout() const {
      return {simd::panelWidth(), taps, features / taps, features, 8, false, true};
    }
    int64_t panelBytes() const {
      return roundUp(parts * divideUp(rows / parts, simd::panelWidth()) * layout().bytes(), 64);
    }
    int64_t scratchBytes() const { return roundUp(rows * (features + 5), 64); }
  };

  static void pack(const Call &call, const Matrix &m, std::byte *scratch, std::byte *panels) {
    const Tensor scales{DType::F32, {m.rows, 1}, scratch},
        integers{DType::I8, {m.rows, m.features}, scratch + 5 * m.rows};
    auto *zeros = reinterpret_cast<int8_t *>(scratch + 4 * m.rows);
    const uint8_t sign = call.input(1).type == DType::U8 ? 0x80 : 0;
    call.pool().forRanges(m.rows, m.features, [&](int64_t first, int64_t last) {
      for (int64_t row = first; row < last; ++row) {
        scales.as()[row] = 1;
        zeros[row] = int8_t(call.data<uint8_t>(3)[m.firstZero + row * m.zeroStride] ^ sign);
        const uint8_t *from = call.data<uint8_t>(1) + m.first + row * m.rowStride;
        uint8_t *to = integers.as<uint8_t>() + row * m.features;
        for (int64_t k = 0, count = m.features, step = m.featureStride; k < count; ++k)
          to[k] = from[k * step] ^ sign;
      }
    });
    QuantizedWeight(integers, scales, zeros, m.features, 8, 0)
        .packAll(call.pool(), m.layout(), m.parts, panels);
  }

  static bool ownsWeight(const Call &call) {
    return call.owns(1) && call.owns(3) && call.input(1).size();
  }
  Status packOnce(const Call &call, const Matrix &m) {
    PackedWeights &store = call.resources->packed;
    const PackedWeights::Key zeros = store.keyFor(call.input(3), nullptr, {});
    const simd::PanelLayout layout = m.layout();
    MODEL_ASSIGN(scratch, call.workspace<std::byte>(m.scratchBytes()));
    MODEL_ASSIGN(memory, store.get(call.input(1),
                                   {'I', zeros.weight, int64_t(zeros.format), layout.width,
                                    int64_t(layout.products), m.featureStride, m.taps, m.parts},
                                   m.panelBytes(), [&, scratch = scratch](std::byte *to) {
                                     pack(call, m, scratch, to);
                                   }));
    packed = memory;
    return {};
  }

  int64_t roomFor(const Matrix &m) const { return packed ? 0 : m.panelBytes() + m.scratchBytes(); }
  const std::byte *panelsOf(const Call &call, const Matrix &m, std::byte *room) const {
    if (!packed)
      pack(call, m, room + m.panelBytes(), room);
    return packed ? packed : room;
  }

  /// Whether there are no terms to sum.
  static bool fillsWithZeros(const Call &call) {
    if (call.input(1).size() == 0)
      std::fill_n(call.output().as<int32_t>(), call.output().size(), 0);
    return call.input(1).size() == 0;
  }
  static Uniform inputTypeAt(const Call &call, int64_t index) {
    return {1, loadElement<int16_t>(call.input(2), index), call.input(0).type};
  }
  static simd::Destination sumsOf(const Call &call) {
    return {call.output().data, {.type = DType::I32}, call.output().shape.back()};
  }

private:
  const std::byte *packed = nullptr;
};

class IntegerMatmul : public SumsOperator {
  static Matrix matrixOf(const Call &call) {
    const Shape &shape = call.input(1).shape;
    return {shape.back(), shape[shape.size() - 2], 1, shape.back(),
            call.input(3).shape.back() != 1};
  }
  static bool isOneMatrix(const Call &call) {
    const Shape &shape = call.input(1).shape;
    return product(shape, shape.size() - 2) == call.input(1).size();
  }

  Status prepare(const Call &call) override {
    return ownsWeight(call) && isOneMatrix(call) ? packOnce(call, matrixOf(call)) : Status();
  }

  Status run(const Call &call) override {
    if (fillsWithZeros(call))
      return {};
    Matrix m = matrixOf(call);
    const simd::PanelLayout layout = m.layout();
    const Shape &shape = call.output().shape, batch = shape.slice(0, shape.size() - 2);
    const int64_t rows = shape[batch.size()], all = call.input(0).size() / m.features,
                  room = roomFor(m);
    MODEL_ASSIGN(workspace, call.workspace<std::byte>(room + 8 * all + call.input(0).size() + 4));
    auto *roundings = reinterpret_cast<simd::Rounding *>(workspace + room);
    auto *bytes = reinterpret_cast<uint8_t *>(roundings + all);
    toBytes(call.pool(), call.input(0), inputTypeAt(call, 0), layout.inputType(), bytes);
    auto leading = [&](size_t input, size_t without) {
      const Shape &own = call.input(input).shape;
      return own.slice(0, own.size() - without);
    };
    const StridedWalk<1> zeros(leading(0, 1), {broadcastStrides(leading(2, 1), leading(0, 1))});
    zeros.over(0, all, [&](int64_t row, const auto &from, int64_t count) {
      for (int64_t i = 0; i < count; ++i)
        roundings[row + i] = {
            1, storedAs(inputTypeAt(call, from[0] + i * zeros.steps()[0]), layout.inputType())
                   .zeroPoint};
    });

    auto multiply = [&, workspace = workspace](int64_t from, int64_t to, int64_t count) {
      multiplyIntegers(call.pool(),
                       {count, m.rows, bytes + from * m.features, m.features, roundings + from, 1,
                        layout, panelsOf(call, m, workspace), sumsOf(call).at(to, 0)});
    };
    if (isOneMatrix(call)) {
      multiply(0, 0, all);
      return {};
    }
    const StridedWalk<3> walk(batch, {broadcastStrides(leading(0, 2), batch),
                                      broadcastStrides(leading(1, 2), batch),
                                      broadcastStrides(leading(3, 2), batch)});
    for (int64_t index = 0; index < product(batch); ++index) {
      walk.over(index, index + 1, [&](int64_t, const auto &from, int64_t) {
        m.first = from[1] * m.features * m.rows;
        m.firstZero = from[2] * call.input(3).shape.back();
        multiply(from[0] * rows, index * rows, rows);
      });
    }
    return {};
  }
};

class IntegerConv : public SumsOperator {
  static Matrix matrixOf(const Call &call) {
    const int64_t groups = call.attrs<IntegerConvAttrs>().groups,
                  features = product(call.input(1).shape, 1);
    return {call.input(1).shape[0],
            features,
            features,
            1,
            1,
            0,
            0,
            ByteConv::taps(convWindow<IntegerConvAttrs>(call), groups),
            groups};
  }

  Status prepare(const Call &call) override {
    return ownsWeight(call) ? packOnce(call, matrixOf(call)) : Status();
  }

  Status run(const Call &call) override {
    if (fillsWithZeros(call))
      return {};
    const Matrix m = matrixOf(call);
    const Window w = convWindow<IntegerConvAttrs>(call);
    const simd::PanelLayout layout = m.layout();
    const ByteConv conv{w, m.parts, layout, call.input(0), inputTypeAt(call, 0)};
    MODEL_ASSIGN(workspace, call.workspace<std::byte>(roomFor(m) + conv.workspaceBytes()));
    conv.run(call.pool(), panelsOf(call, m, workspace), sumsOf(call), workspace + roomFor(m));
    return {};
  }
};

} // namespace

PLAIN_OPERATOR(IntegerMatmul, integer_matmul, IntegerMatmul);
PLAIN_OPERATOR(IntegerConv, integer_conv, IntegerConv);

} // namespace model_mlir::kernels
