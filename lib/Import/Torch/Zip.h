#ifndef MODEL_MLIR_LIB_IMPORT_TORCH_ZIP_H
#define MODEL_MLIR_LIB_IMPORT_TORCH_ZIP_H

#include "model-mlir/Support/Files.h"

#include <map>

namespace mlir::model::torch {

struct ZipEntry {
  model_mlir::Bytes data;
  bool isCompressed;
};

/// The entries of a ZIP file by name. They borrow its bytes.
std::map<std::string_view, ZipEntry> listZip(model_mlir::Bytes file);

} // namespace mlir::model::torch

#endif
