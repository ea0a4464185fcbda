#include "model-mlir-c/Compiler.h"
#include "model-mlir/Import/ONNX.h"
#include "model-mlir/Import/Torch.h"
#include "model-mlir/PTE/Emit.h"
#include "model-mlir/Pipelines/Pipelines.h"
#include "model-mlir/Target/Program.h"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Registration.h"
#include "mlir/CAPI/Support.h"

using namespace mlir;
using namespace mlir::model;

MLIR_DEFINE_CAPI_DIALECT_REGISTRATION(Model, model, ModelDialect)

void mlirModelRegisterPasses(void) { registerPassesAndPipelines(); }

MlirModule mlirModelImportOnnx(MlirContext context, MlirStringRef path) {
  return wrap(importOnnx(unwrap(path).str(), unwrap(context)).release());
}

MlirModule mlirModelImportTorch(MlirContext context, MlirStringRef path) {
  return wrap(importTorch(unwrap(path).str(), unwrap(context)).release());
}

static auto toSink(MlirStringCallback callback, void *userData) {
  return [=](Bytes bytes) {
    callback({reinterpret_cast<const char *>(bytes.data()), bytes.size()}, userData);
  };
}

MlirLogicalResult mlirModelEmitProgram(MlirModule module, MlirStringCallback callback,
                                       void *userData) {
  return wrap(emitProgram(unwrap(module), toSink(callback, userData)));
}

MlirLogicalResult mlirModelEmitPte(MlirModule module, MlirStringCallback callback, void *userData) {
  return wrap(emitPte(unwrap(module), toSink(callback, userData)));
}

bool mlirTypeIsAModelShape(MlirType type) { return isa<ShapeType>(unwrap(type)); }

MlirType mlirModelShapeTypeGet(MlirContext context, unsigned length) {
  return wrap(ShapeType::get(unwrap(context), length));
}

unsigned mlirModelShapeTypeGetLength(MlirType type) {
  return cast<ShapeType>(unwrap(type)).getLength();
}
