// Chooses the shader and the tiles of a product.

#ifndef MODEL_MLIR_RUNTIME_VULKAN_TILING_H
#define MODEL_MLIR_RUNTIME_VULKAN_TILING_H

#include "Lowering.h"

namespace model_mlir::vulkan {

struct ProductShaders {
  std::string_view direct, tiled, matrices;
};

/// The sizes are as in Shaders/Product/product.comp.
struct Product {
  ProductShaders shaders;
  int64_t rows, columns, batches, taps, steps;
  /// Its operands may be rounded to f16, or its input to 8 bits.
  bool mayUseHalves = false, mayUseBytes = false;
};

/// Gives a dispatch with the bindings of epilogue.glsl: a weight, an input, a residual and a bias.
Dispatch beginProduct(Lowering &l, Activation activation, float low, float high);
/// Tells a dispatch how the operator's weight is packed.
void describeWeight(const Lowering &l, Dispatch &dispatch);
/// Whether operands 0 and 1 may be rounded to f16.
bool mayUseHalves(const Lowering &l);

/// Offers each way to compute a product. With `isTaken`, another dispatch has been chosen for it.
Status offerProduct(Lowering &l, Dispatch common, const Product &product, bool isTaken = false);

} // namespace model_mlir::vulkan

#endif
