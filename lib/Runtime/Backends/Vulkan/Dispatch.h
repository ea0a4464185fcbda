// One run of one shader, before it has any Vulkan objects.

#ifndef MODEL_MLIR_RUNTIME_VULKAN_DISPATCH_H
#define MODEL_MLIR_RUNTIME_VULKAN_DISPATCH_H

#include "Shaders/Interface.h"

#include <compare>
#include <string_view>
#include <vector>

namespace model_mlir::vulkan {

/// The specialization constants, in the order of their ids. No size is among them that usually
/// changes between runs, so most new shapes need no new pipeline.
struct Specialization {
  /// The axis along which a texel's four elements lie: 0 for x, 1 for y and 2 for the channels.
  int packed = 0;
  /// The buffers' rows are whole texels, which can be read and written as one.
  int aligned = 0;
  /// The textures are [batch, channels, x], but the shader sees them with a y of 0.
  int oneAxis = 0;
  /// How many invocations share one item of work.
  int team = 1;
  /// A tile's size in texels.
  int rows = 1, columns = 1;
  /// The number of Parameters::axes.
  int rank = 0;
  int activation = 0;
  /// Which of its functions the shader computes.
  int kind = 0;
  /// Each shader names these itself.
  std::array<int, 3> own = {};

  auto operator<=>(const Specialization &) const = default;
};

struct Dispatch {
  std::string_view shader;
  /// The region's values at bindings 1 and up: the result, and then the operands.
  std::vector<int> values;
  Specialization constants = {};
  Parameters parameters = {};
  /// If there is one, it is a buffer at the last binding.
  std::vector<ivec4> table = {};
};

} // namespace model_mlir::vulkan

#endif
