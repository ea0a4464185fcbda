// One run of one shader, before it has any Vulkan objects.

#ifndef MODEL_MLIR_RUNTIME_VULKAN_DISPATCH_H
#define MODEL_MLIR_RUNTIME_VULKAN_DISPATCH_H

#include "Shaders/Interface.h"

#include <compare>
#include <cstdint>
#include <string_view>
#include <vector>

namespace model_mlir::vulkan {

/// The specialization constants, in the order of their ids. No size that can change between runs
/// may decide one, but for the three that Plan then moves into the parameters.
struct Specialization {
  /// The axis along which a texel's four elements lie: 0 for x, 1 for y and 2 for the channels.
  int packed = 0;
  /// The buffers' rows are whole texels, which can be read and written as one.
  int aligned = 0;
  /// The textures are [batch, channels, x], but the shader sees them with a y of 0.
  int oneAxis = 0;
  /// How many invocations share one item of work. -1 sends the shader to Parameters, here and in
  /// the next two.
  int team = 1;
  /// The number of Parameters::axes.
  int rank = 0;
  /// Each shader names this itself.
  int sized = 0;
  /// A tile's size in texels.
  int rows = 1, columns = 1;
  int activation = 0, clamps = 0;
  /// Which of its functions the shader computes.
  int kind = 0;
  int weights = 0;
  /// Each shader names these itself.
  std::array<int, kChainSteps> own = {};
  /// The result is an image of f16.
  int writesHalves = 0;

  auto operator<=>(const Specialization &) const = default;
};

/// One with no items is not run. It stands for what the operator may need at other sizes, so that
/// its pipeline exists by then.
struct Dispatch {
  std::string_view shader;
  /// The region's values at bindings 1 and up: the result, and then the operands.
  std::vector<int> values;
  Specialization constants = {};
  Parameters parameters = {};
  /// If there is one, it is a buffer at the last binding.
  std::vector<ivec4> table = {};
  /// An item's cost, in multiply-adds.
  int64_t work = kElementWork;
  /// The team was chosen by the sizes.
  bool hasSizedTeam = false;
  /// A value besides the result that it writes, or -1.
  int alsoWrites = -1;
  /// It changes a state, and Scalars::undoes puts that back.
  bool isUndoable = false;

  /// Reading and writing a texel takes as long as so many.
  static constexpr int64_t kElementWork = 128;
};

} // namespace model_mlir::vulkan

#endif
