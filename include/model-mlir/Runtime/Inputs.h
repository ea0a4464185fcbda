// Inputs for tools: read from .npy files, or made up.

#ifndef MODEL_MLIR_RUNTIME_INPUTS_H
#define MODEL_MLIR_RUNTIME_INPUTS_H

#include "model-mlir/Runtime/Instance.h"

#include <map>

namespace model_mlir {

struct InputSources {
  /// Paths of .npy files, by input name.
  std::map<std::string, std::string, std::less<>> files;
  /// Sizes for the inputs that are made up, by symbol. Other symbols take the size that they have
  /// in a file, or else 1 if their bounds allow.
  std::map<std::string, int64_t, std::less<>> dims;
  /// Inputs without a file get seeded floats from -1 to 1, zeros for integers, or true.
  bool makeUp = false;
};

struct InputSet {
  std::vector<OwnedTensor> tensors;
  /// In the signature's order.
  std::vector<Input> inputs;
};

Result<InputSet> gatherInputs(const Signature &signature, const InputSources &sources);

/// As in "f32[batch, 3]".
std::string describe(const Port &port, const Signature &signature);

} // namespace model_mlir

#endif
