// A quantized weight as the dialect lays it out, and its packing into panels.

#ifndef MODEL_MLIR_LIB_RUNTIME_KERNELS_QUANTIZEDWEIGHT_H
#define MODEL_MLIR_LIB_RUNTIME_KERNELS_QUANTIZEDWEIGHT_H

#include "Simd/Quantized.h"
#include "model-mlir/Ops/Scalars.h"
#include "model-mlir/Ops/StoredIntegers.h"
#include "model-mlir/Runtime/Kernel.h"

namespace model_mlir::kernels {

struct QuantizedWeight {
  /// The zero points may be null. A `groupSize` of 0 stands for the whole row.
  QuantizedWeight(const Tensor &integers, const Tensor &scales, const int8_t *zeros,
                  int64_t features, int64_t bits, int64_t groupSize)
      : integers(integers), scales(scales), zeros(zeros), rows(integers.shape[0]),
        features(features), rowBytes(product(integers.shape, 1)), bits(bits),
        groupSize(groupSize ? std::min(groupSize, features) : features), groups(scales.shape[1]) {}

  const uint8_t *row(int64_t index) const { return integers.as<uint8_t>() + index * rowBytes; }
  int integer(int64_t index, int64_t k) const { return storedInteger(row(index), k, bits); }
  float scale(int64_t index, int64_t group) const {
    return loadElement<float>(scales, index * groups + group);
  }
  int zero(int64_t index, int64_t group) const { return zeros ? zeros[index * groups + group] : 0; }
  /// Writes the floats that a row stands for.
  void expand(int64_t index, float *floats) const;

  /// For a weight with one group, whose rows are `taps` runs.
  simd::PanelLayout wholeLayout(int64_t taps = 1) const;
  /// For runs of `depth`, which are the weight's groups if it has several.
  simd::PanelLayout groupedLayout(int64_t depth) const;
  /// Writes rows [first, first + count) as the columns of one panel.
  void pack(const simd::PanelLayout &layout, int64_t first, int64_t count, std::byte *panel) const;

  /// Writes all the panels. The rows are split into `parts`, each of which starts a panel. With a
  /// `store`, the integers are a constant whose pages it is given back.
  void packAll(ThreadPool &pool, const simd::PanelLayout &layout, int64_t parts, std::byte *panels,
               const PackedWeights *store = nullptr) const;

  const Tensor &integers, &scales;
  const int8_t *zeros;
  int64_t rows, features, rowBytes, bits, groupSize, groups;
};

/// The packed weight of a quantized linear or convolution. It is packed once if the kernel owns it,
/// and otherwise on every run.
class LayerWeight {
public:
  /// Whether the weight, the scales and the zero points are constants that may be packed.
  static bool isOwned(const Call &call) {
    return call.owns(1) && call.owns(4) && (!call.has(5) || call.owns(5));
  }

  /// The rows are split into `parts`, each of which starts a panel.
  static int64_t bytes(const QuantizedWeight &weight, const simd::PanelLayout &layout,
                       int64_t parts = 1) {
    return parts * divideUp(weight.rows / parts, layout.width) * layout.bytes();
  }
  Status prepare(const Call &call, const QuantizedWeight &weight, const simd::PanelLayout &layout,
                 int64_t parts = 1);
  bool isPacked() const { return panels; }
  /// Unless it is packed, `room` must have `bytes`.
  const std::byte *get(const Call &call, const QuantizedWeight &weight,
                       const simd::PanelLayout &layout, std::byte *room, int64_t parts = 1) const;

private:
  const std::byte *panels = nullptr;
};

/// Where a quantized linear or convolution puts its sums.
template <typename Attrs> simd::Destination destinationOf(const Call &call) {
  const auto &attrs = call.attrs<Attrs>();
  return {call.output().data, attrs.resultType,   call.output().shape.back(),
          call.data(2),       call.data<void>(3), attrs.residualType,
          attrs.activation,   attrs.min,          attrs.max};
}

/// The ui8 that spans a tensor of f32 and zero.
Uniform dynamicTypeOf(ThreadPool &pool, const Tensor &floats);
/// Writes a tensor as i8 or ui8, and gives what those stand for. Floats are rounded over their
/// range.
Uniform toBytes(ThreadPool &pool, const Tensor &tensor, Uniform type, DType wanted, uint8_t *bytes);
/// The same numbers, as i8 or ui8.
inline Uniform storedAs(Uniform type, DType wanted) {
  const int steps = type.zeroPoint - type.lowest();
  type.type = wanted;
  type.zeroPoint = int16_t(steps + type.lowest());
  return type;
}

/// Runs a product on all threads.
void multiplyIntegers(ThreadPool &pool, const simd::IntegerGemm &product);

} // namespace model_mlir::kernels

#endif
