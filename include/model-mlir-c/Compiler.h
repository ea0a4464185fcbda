// The compiler's C interface, which extends MLIR's. Errors go to the context's diagnostic handlers.

#ifndef MODEL_MLIR_C_COMPILER_H
#define MODEL_MLIR_C_COMPILER_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(Model, model);

/// Lets mlirParsePassPipeline find every pass, and `model-pipeline`.
MLIR_CAPI_EXPORTED void mlirModelRegisterPasses(void);

/// These give a null module on failure. Weights borrow the file, which the context keeps mapped.
MLIR_CAPI_EXPORTED MlirModule mlirModelImportOnnx(MlirContext context, MlirStringRef path);
MLIR_CAPI_EXPORTED MlirModule mlirModelImportTorch(MlirContext context, MlirStringRef path);

/// These hand over the bytes of a .mprog or a .pte file, piece by piece.
MLIR_CAPI_EXPORTED MlirLogicalResult mlirModelEmitProgram(MlirModule module,
                                                          MlirStringCallback callback,
                                                          void *userData);
MLIR_CAPI_EXPORTED MlirLogicalResult mlirModelEmitPte(MlirModule module,
                                                      MlirStringCallback callback, void *userData);

MLIR_CAPI_EXPORTED bool mlirTypeIsAModelShape(MlirType type);
MLIR_CAPI_EXPORTED MlirType mlirModelShapeTypeGet(MlirContext context, unsigned length);
MLIR_CAPI_EXPORTED unsigned mlirModelShapeTypeGetLength(MlirType type);

#ifdef __cplusplus
}
#endif

#endif
