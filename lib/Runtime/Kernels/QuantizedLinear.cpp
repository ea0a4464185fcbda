#include "Kernels/Define.h"
#include "Kernels/Product.h"
#include "Kernels/QuantizedWeight.h"

namespace model_mlir::kernels {

void multiplyIntegers(ThreadPool &pool, const simd::IntegerGemm &product) {
  const int64_t panelBytes = product.layout.bytes(), width = product.layout.width;
  auto multiply = [&](const Blocks::Block &block) {
    simd::IntegerGemm part = product;
    part.rows = block.rows;
    part.columns = block.columns;
    if (product.rowOffsets)
      part.rowOffsets += block.row;
    else
      part.a += block.row * product.aStride;
    part.roundings += block.row * product.roundingStride;
    part.panels += block.column / width * panelBytes;
    part.destination = product.destination.at(block.row, block.column);
    simd::integerGemm(part);
  };
  // A row of floats outweighs several of these columns. So where one band of rows each will do, a
  // thread keeps to its rows, as it does in the operators before and after.
  constexpr int64_t kLeastRows = 24, kMostRows = 132, kTasksPerThread = 4;
  const int64_t threads = pool.size(), rows = roundUp(divideUp(product.rows, threads), 2),
                panels = divideUp(product.columns, width);
  if (threads == 1 || rows < kLeastRows || rows > kMostRows)
    return Blocks(pool, product.rows, product.columns, divideUp(product.layout.features, 4))
        .forEach(pool, multiply);
  const int64_t parts = std::min(panels, kTasksPerThread);
  pool.forEach(divideUp(product.rows, rows) * parts, [&](int64_t task, int64_t) {
    const int64_t row = task / parts * rows, first = panels * (task % parts) / parts * width,
                  last = panels * (task % parts + 1) / parts * width;
    multiply(
        {row, std::min(rows, product.rows - row), first, std::min(last, product.columns) - first});
  });
}

namespace {

class QuantizedLinear : public Operator {
  /// What a call's operands and attributes come to.
  struct Problem {
    Problem(const Call &call, int64_t features)
        : attrs(call.attrs<QuantizedLinearAttrs>()),
          weight(call.input(1), call.input(4), call.data<int8_t>(5), features, attrs.bits,
                 attrs.groupSize),
          keepsFloats(!attrs.inputType.isQuantized() && attrs.rounding == InputRounding::None),
          layout(chooseLayout()) {}

    simd::PanelLayout chooseLayout() const {
      if (keepsFloats)
        return weight.groupedLayout(weight.groupSize);
      const int64_t group = attrs.inputGroup ? attrs.inputGroup : attrs.groupSize,
                    least = attrs.bits % 4 ? 32 : 8;
      return group ? weight.groupedLayout(std::min(group, roundUp(weight.features, least)))
                   : weight.wholeLayout();
    }

    const QuantizedLinearAttrs &attrs;
    QuantizedWeight weight;
    bool keepsFloats;
    simd::PanelLayout layout;
  };

  Status prepare(const Call &call) override {
    const int64_t features = call.input(0).shape.back();
    if (!LayerWeight::isOwned(call) || features == kDynamic)
      return {};
    const Problem problem(call, features);
    return problem.weight.rows ? packed.prepare(call, problem.weight, problem.layout) : Status();
  }

  Status run(const Call &call) override {
    const Problem p(call, call.input(0).shape.back());
    const int64_t rows = call.output().size() / p.weight.rows;
    const int64_t room =
        packed.isPacked() ? 0 : roundUp(LayerWeight::bytes(p.weight, p.layout), 64);
    const int64_t own = p.keepsFloats ? 0 : rows * (bytesPerRow(p) + 8 * p.layout.runs);
    MODEL_ASSIGN(workspace, call.workspace<std::byte>(room + own));
    const std::byte *panels = packed.get(call, p.weight, p.layout, workspace);
    if (p.keepsFloats)
      return multiplyFloats(call, p, rows, panels);
    multiplyRounded(call, p, rows, panels, reinterpret_cast<uint8_t *>(workspace + room));
    return {};
  }

  static constexpr int64_t kBlockRows = 24;

  static int64_t bytesPerRow(const Problem &p) {
    return roundUp(p.layout.runs * p.layout.depth, 8);
  }

  static Status multiplyFloats(const Call &call, const Problem &p, int64_t rows,
                               const std::byte *panels) {
    const simd::Destination to = destinationOf<QuantizedLinearAttrs>(call);
    const int64_t width = p.layout.width, depth = p.weight.features;
    MODEL_ASSIGN(rooms, Rooms::reserve(call, (depth + kBlockRows) * width));
    call.pool().forEach(divideUp(p.weight.rows, width), [&](int64_t index, int64_t thread) {
      const std::byte *panel = panels + index * p.layout.bytes();
      const int64_t columns = std::min(width, p.weight.rows - index * width);
      float *values = rooms.of(thread), *floats = values + kBlockRows * width;
      // Writing the floats out pays only when several rows use them.
      const bool expands = rows > 2;
      if (expands)
        simd::expandPanel(p.layout, panel, floats);
      for (int64_t row = 0, count = 1; row < rows; row += count) {
        const float *x = call.data(0) + row * depth;
        count = expands ? std::min(kBlockRows, rows - row) : 1;
        if (expands)
          simd::gemm({count, columns, depth, x, depth, floats, values, width});
        else
          simd::multiplyByPanel(x, p.layout, panel, values);
        simd::deliver(values, count, width, columns, to.at(row, index * width));
      }
    });
    return {};
  }

  static void multiplyRounded(const Call &call, const Problem &p, int64_t rows,
                              const std::byte *panels, uint8_t *bytes) {
    const int64_t features = p.weight.features, stride = bytesPerRow(p), runs = p.layout.runs;
    auto *roundings = reinterpret_cast<simd::Rounding *>(bytes + rows * stride);
    simd::IntegerGemm product{rows,     p.weight.rows, bytes,
                              stride,   roundings,     runs,
                              p.layout, panels,        destinationOf<QuantizedLinearAttrs>(call)};
    if (p.attrs.inputType.isQuantized() || p.attrs.rounding == InputRounding::PerTensor) {
      Uniform type = p.attrs.inputType;
      if (type.type == p.layout.inputType() && features % 4 == 0)
        product.a = call.data<uint8_t>(0);
      else
        type = toBytes(call.pool(), call.input(0), type, p.layout.inputType(), bytes);
      *roundings = {type.scale, type.zeroPoint};
      product.aStride = features;
      product.roundingStride = 0;
      return multiplyIntegers(call.pool(), product);
    }
    call.pool().forRanges(rows, features, [&](int64_t first, int64_t last) {
      for (int64_t row = first; row < last; ++row) {
        const float *x = call.data(0) + row * features;
        if (p.layout.grouped) {
          simd::roundGroups(x, features, p.layout.depth,
                            reinterpret_cast<int8_t *>(bytes) + row * stride,
                            roundings + row * runs);
          continue;
        }
        const Uniform type = storedAs(simd::rangeOf(x, features).spanned(), p.layout.inputType());
        simd::quantize(x, type, bytes + row * stride, features);
        roundings[row] = {type.scale, type.zeroPoint};
      }
    });
    multiplyIntegers(call.pool(), product);
  }

  LayerWeight packed;
};

} // namespace

PLAIN_OPERATOR(QuantizedLinear, quantized_linear, QuantizedLinear);

} // namespace model_mlir::kernels
