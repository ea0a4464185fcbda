// A region that has been checked against the support table and the device, with its constants
// there.

#ifndef MODEL_MLIR_RUNTIME_VULKAN_REGION_H
#define MODEL_MLIR_RUNTIME_VULKAN_REGION_H

#include "model-mlir/Ops/VulkanSupport.h"
#include "model-mlir/Runtime/Delegate.h"

namespace model_mlir::vulkan {

class Constants;
class States;
struct Resource;

/// Steps run in epochs, with a barrier between two and none within one. Uploads are epoch -1.
constexpr int kForEver = INT32_MAX;

struct Value {
  Tensor declared;
  Encoding encoding;
  /// The value whose buffer this one is a view of, or itself.
  int root = 0;
  /// Set for a constant or a state that is on the device.
  const Resource *resident = nullptr;
  /// The step that gives it.
  int producer = -1;
  Fusion fusion = Fusion::None;
  /// The epochs in which its memory is in use, if it is a root.
  int first = -1, last = -1;
  /// It is an image of f16.
  bool isHalf = false;
  /// An argument whose elements decide shapes.
  bool isRead = false;
  /// It must outlast the region's run, since undoing an update needs it.
  bool isKept = false;

  bool needsMemory() const {
    return encoding.storage != Storage::Host && !resident &&
           (fusion == Fusion::None || fusion == Fusion::Prologue);
  }
};

struct Step : DelegateRegion::Op {
  Usage usage = {};
  /// That of its results.
  Storage storage = Storage::Buffer;
  int epoch = 0;
  /// Its sizes can change between runs.
  bool isDynamic = false;
  /// Values of the back end's own: an update's places and what it replaces, and how far each row
  /// of a cached attention's mask reaches.
  int places = -1, replaced = -1, reach = -1;

  Status explain(Status status) const {
    return std::move(status).within({def->name, " at ", location});
  }
};

/// Indices into an axis of a state, which are uploaded once for all the updates that use them.
struct Places {
  int value, indices;
  int64_t size;
};

struct Region {
  static Result<Region> load(const DelegateRegion &source, const Limits &limits,
                             Constants &constants, States &states);

  std::vector<Value> values;
  std::vector<int> arguments, results;
  std::vector<Step> steps;
  std::vector<Places> places;
  bool usesState = false, writesState = false;
};

/// Gives each step its epoch and each value its lifetime. A new epoch starts only where a step
/// needs what the last has written, or changes a state that it has used.
void findEpochs(Region &region);

} // namespace model_mlir::vulkan

#endif
