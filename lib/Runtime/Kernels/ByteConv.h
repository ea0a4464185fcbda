// A convolution as a product of bytes and packed weights.

#ifndef MODEL_MLIR_LIB_RUNTIME_KERNELS_BYTECONV_H
#define MODEL_MLIR_LIB_RUNTIME_KERNELS_BYTECONV_H

#include "Kernels/Patches.h"
#include "Kernels/QuantizedWeight.h"

namespace model_mlir::kernels {

struct ByteConv {
  /// The runs of a row of the weight.
  static int64_t taps(const Window &w, int64_t groups) {
    return volume(w.kernel) / pixelsPerTap(w, groups);
  }

  int64_t workspaceBytes() const {
    return offsetBytes() + copyBytes() + (isPadded(w) ? paddedElements(w) : 0);
  }
  /// Each group's rows start a panel.
  void run(ThreadPool &pool, const std::byte *panels, const simd::Destination &to,
           std::byte *workspace) const;

  int64_t offsetBytes() const { return roundUp(8 * numOffsets(w), 64); }
  /// The product reads whole words, which only the workspace has room for after its end.
  bool copies() const {
    return inputType.type != layout.inputType() || (layout.depth % 4 && !isPadded(w));
  }
  int64_t copyBytes() const { return copies() ? roundUp(input.size(), 64) : 0; }

  const Window &w;
  int64_t groups;
  const simd::PanelLayout &layout;
  const Tensor &input;
  Uniform inputType;
};

} // namespace model_mlir::kernels

#endif
