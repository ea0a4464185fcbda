// Reads the tensors in what torch.save writes. A pickle is a program, and none of it is run: its
// calls are only recorded, and those that rebuild tensors are recognised by name.

#ifndef MODEL_MLIR_LIB_IMPORT_TORCH_PICKLE_H
#define MODEL_MLIR_LIB_IMPORT_TORCH_PICKLE_H

#include "Archive.h"

namespace mlir::model::torch {

/// By name. A tensor subclass that only wraps other tensors has no weight of its own, and those
/// are there under its name, a dot and their attribute's.
using SavedTensors = std::map<std::string, std::optional<Weight>, std::less<>>;

/// Adds each tensor of a saved dictionary, or else the one saved tensor under `name`. They borrow
/// the file.
void readSavedTensors(Bytes file, Text name, SavedTensors &tensors);

} // namespace mlir::model::torch

#endif
