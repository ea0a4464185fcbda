// What the Vulkan back end's support table says beyond yes or no: how an operator wants its
// operands stored. The tagging pass follows it, and the runtime checks a program against it.

#ifndef MODEL_MLIR_OPS_VULKANSUPPORT_H
#define MODEL_MLIR_OPS_VULKANSUPPORT_H

#include "model-mlir/Ops/SupportTable.h"
#include "model-mlir/Ops/VulkanStorage.h"

namespace model_mlir::vulkan {

/// The element types that shaders write. A boolean is stored as the float 0 or 1.
constexpr TypeSet kResultTypes = kF32OrBoolTypes;

enum class Role : uint8_t {
  /// Stored as the results are.
  Tensor,
  /// A bias or a scale. Beside textures it is a texture that is packed along its one dimension.
  Vector,
  /// Always a buffer. The host checks the range, which makes it safe to narrow them to 32 bits.
  Indices,
  /// A constant that the operator packs in its own way.
  Weight,
  /// Read while the commands are recorded, or the weight is packed.
  Host,
  /// The indices of an update, which the host resolves on each run.
  Places,
  /// A global, which lives in a buffer of its own.
  State,
};

struct Usage {
  /// The operator runs in one of these.
  StorageSet storages = kAnyStorage;
  std::array<Role, 6> roles = {};
  /// For the operand with Role::Weight.
  PackedWeight weight = {};
  /// Of a quantized constant. The shaders take 5 or 6 bits as 8.
  int64_t storedBits = 0;

  Role role(size_t operand) const { return operand < roles.size() ? roles[operand] : Role::Tensor; }

  /// Where an operand must be if the operator runs in `storage`. A weight may be in a
  /// Storage::PackedBuffer as well.
  Storage storageOf(size_t operand, Storage storage) const {
    switch (role(operand)) {
    case Role::Tensor: return storage;
    case Role::Vector: return isImage(storage) ? Storage::Width : Storage::Buffer;
    case Role::Indices: return Storage::Buffer;
    case Role::Weight: return weight.isQuantized() ? Storage::PackedBuffer : Storage::PackedTexture;
    default: return Storage::Host;
    }
  }
};

/// kVulkanSupport must take the use.
Usage usageOf(const OpUse &use);

/// The ways in which an operator computes an operand whose encoding says `fused`.
enum class Fusion : uint8_t {
  None,
  /// Elementwise operators run as one pass over memory.
  Chain,
  /// A linear on a few rows applies an RMS norm or a gate as it reads its input.
  Prologue,
  /// An update reads through a permutation, a reshape before that, and a rotary embedding before
  /// that. Each is fused only if the one after it is.
  Update,
};

/// A chain has at most so many operators, and reads at most so many tensors. Beside those, each
/// operator of several operands may have one constant of one element.
constexpr size_t kMostChainSteps = 6, kMostChainOperands = 3;

/// Both operators must run in `storage`.
Fusion canFuse(const OpDef &producer, const OpDef &user, const Usage &usage, size_t operand,
               Storage storage);

} // namespace model_mlir::vulkan

#endif
