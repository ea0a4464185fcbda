#include "Kernels/Define.h"
#include "Kernels/Product.h"
#include "Kernels/Strided.h"
#include "Kernels/Widen.h"

namespace model_mlir::kernels {
namespace {

struct Weight {
  explicit Weight(const Call &call) {
    const Tensor &weight = call.input(1);
    bool outFirst = call.attrs<LinearAttrs>().weightLayout == WeightLayout::OutIn;
    depth = weight.shape[outFirst];
    columns = weight.shape[!outFirst];
    matrix = {weight.data, weight.type, outFirst ? 1 : columns, outFirst ? depth : 1};
  }

  simd::Gemm product(const Call &call, const void *panels) const {
    return {call.output().size() / columns,
            columns,
            depth,
            call.data(0),
            inputPitch(call),
            panels,
            call.output().as(),
            outputPitch(call),
            matrix.type,
            epilogueOf<LinearAttrs>(call)};
  }

  int64_t depth, columns;
  simd::Matrix matrix;
};

Status linear(const Call &call) {
  Weight weight(call);
  MODEL_ASSIGN(rooms, unpackedRooms(call, weight.depth));
  multiplyUnpacked(call.pool(), weight.product(call, nullptr), weight.matrix, rooms);
  return {};
}

class PackedLinear : public Operator {
  Status prepare(const Call &call) override {
    const Weight weight(call);
    const int64_t panel = simd::panelWidth();
    const DType type = weight.matrix.type;
    const size_t columnBytes = weight.depth * byteWidth(type);
    multiplier =
        &simd::multiplierFor(weight.depth, weight.columns, call.attrs<LinearAttrs>().relaxed);
    PackedWeights &store = call.resources->packed;
    auto pack = [&](std::byte *memory) {
      // A slab at a time, so that a large weight is never in memory twice.
      const int64_t slab = roundUp(divideUp(4 << 20, int64_t(columnBytes)), panel);
      for (int64_t first = 0; first < weight.columns; first += slab) {
        const int64_t count = std::min(slab, weight.columns - first);
        packPanels(call.pool(), *multiplier, weight.matrix, weight.depth, first, count,
                   memory + packedBytes(*multiplier, type, weight.depth, first));
        if (weight.matrix.rowStride == 1)
          store.release(
              {call.data<std::byte>(1) + first * columnBytes, size_t(count * columnBytes)});
      }
    };
    MODEL_ASSIGN(packed,
                 store.get(call.input(1), {'L', panel, weight.matrix.rowStride, multiplier->id},
                           packedBytes(*multiplier, type, weight.depth, weight.columns), pack));
    panels = packed;
    return {};
  }

  Status run(const Call &call) override {
    simd::Gemm product = Weight(call).product(call, panels);
    product.multiplier = multiplier;
    MODEL_ASSIGN(rooms, Rooms::reserve(call, stagingFloats(call.pool(), *multiplier, product.rows,
                                                           product.columns, product.depth)));
    multiplyPacked(call.pool(), product, rooms, call.tail);
    return {};
  }

  const simd::Multiplier *multiplier = nullptr;
  const void *panels = nullptr;
};

/// For the element types that have no vectorised product.
void multiplyWide(const Call &call, int64_t a, int64_t b, int64_t c, int64_t rows, int64_t columns,
                  int64_t depth) {
  withWideType(call.output().type, [&]<typename Wide>(Wide) {
    using T = std::conditional_t<std::integral<Wide>, uint64_t, Wide>;
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t first = 0; first < columns; first += kChunk) {
        const int64_t count = std::min(kChunk, columns - first);
        T sums[kChunk] = {}, terms[kChunk];
        for (int64_t k = 0; k < depth; ++k) {
          T factor = loadElement<T>(call.input(0), a + row * depth + k);
          widen(call.input(1), b + k * columns + first, 1, count, terms);
          for (int64_t i = 0; i < count; ++i)
            sums[i] += factor * terms[i];
        }
        narrow(sums, count, call.output(), c + row * columns + first);
      }
    }
  });
}

Status matmul(const Call &call) {
  const Shape &a = call.input(0).shape, &b = call.input(1).shape, &shape = call.output().shape;
  const int64_t rows = a[a.size() - 2], depth = a.back(), columns = b.back();
  const Shape batch = shape.slice(0, shape.size() - 2), left = broadcastStrides(call, 0),
              right = broadcastStrides(call, 1);
  const size_t rank = batch.size();
  StridedWalk<2> walk(batch, {left, right});
  MODEL_ASSIGN(rooms, unpackedRooms(call, depth));
  auto multiply = [&](int64_t index, ThreadPool &pool, const Rooms &panels) {
    walk.over(index, index + 1, [&](int64_t, const auto &from, int64_t) {
      const int64_t result = index * rows * columns;
      if (call.output().type != DType::F32)
        return multiplyWide(call, from[0], from[1], result, rows, columns, depth);
      multiplyUnpacked(pool,
                       {rows, columns, depth, call.data(0) + from[0], left[rank], nullptr,
                        call.output().as() + result, columns},
                       {call.data(1) + from[1], DType::F32, right[rank], right[rank + 1]}, panels);
    });
  };
  if (product(batch) < 2 * call.pool().size()) {
    for (int64_t index = 0; index < product(batch); ++index)
      multiply(index, call.pool(), rooms);
    return {};
  }
  call.pool().forEach(product(batch), [&](int64_t index, int64_t thread) {
    ThreadPool alone;
    multiply(index, alone, rooms.from(thread));
  });
  return {};
}

Status addmm(const Call &call) {
  const auto &attrs = call.attrs<AddmmAttrs>();
  const int64_t rows = call.output().shape[0], columns = call.output().shape[1],
                depth = call.input(1).shape[1];
  float *result = call.output().as();
  MODEL_ASSIGN(rooms, unpackedRooms(call, depth));
  multiplyUnpacked(call.pool(),
                   {rows, columns, depth, call.data(1), depth, nullptr, result, columns},
                   {call.data(2), DType::F32, columns, 1}, rooms);
  StridedWalk<1> walk = broadcastWalk<1>(call);
  walk.inParallel(call.pool(), [&](int64_t offset, const auto &from, int64_t count) {
    for (int64_t i = 0; i < count; ++i)
      result[offset + i] =
          attrs.alpha * result[offset + i] +
          (attrs.beta == 0 ? 0 : attrs.beta * call.data(0)[from[0] + i * walk.steps()[0]]);
  });
  return {};
}

/// The right operand is packed on each run, from wherever it lies.
constexpr Sharing kMatmuls = {.reads = [](const Call &call, size_t input) {
  return call.output().type != DType::F32 ? Spacing::Dense : input ? Spacing::Any : Spacing::Runs;
}};
constexpr Sharing kPackedLinears = {
    .reads = reads<Spacing::Rows, 1>, .writesRows = hasNoResidual, .runsTail = always};

} // namespace

PLAIN_KERNEL(Addmm, addmm, addmm);
PLAIN_KERNEL(Linear, linear, linear);
SHARING_KERNEL(Matmul, matmul, kMatmuls, matmul);
NATIVE_OPERATOR(Linear, linear, kPackedLinears, PackedLinear);

} // namespace model_mlir::kernels
