#include "model-mlir/Conversion/Passes.h"
#include "model-mlir/Import/Torch.h"
#include "model-mlir/Pipelines/Tools.h"

#include "mlir/Parser/Parser.h"
#include "llvm/Support/SourceMgr.h"

namespace mlir::model {

OwningOpRef<ModuleOp> readIr(const std::string &path, MLIRContext *context) {
  DialectRegistry registry;
  registerInputDialects(registry);
  context->appendDialectRegistry(registry);
  context->loadDialect<ModelDialect>();
  auto buffer = llvm::MemoryBuffer::getFileOrSTDIN(path);
  if (!buffer) {
    emitError(UnknownLoc::get(context)) << path << ": " << buffer.getError().message();
    return nullptr;
  }
  auto sources = std::make_shared<llvm::SourceMgr>();
  sources->AddNewSourceBuffer(std::move(*buffer), SMLoc());
  return parseSourceFile<ModuleOp>(sources, context);
}

OwningOpRef<ModuleOp> readModel(const std::string &path, MLIRContext *context,
                                const OnnxImportOptions &options) {
  if (hasSuffix(path, ".pt2"))
    return importTorch(path, context);
  return path == "-" || hasSuffix(path, ".mlir") || hasSuffix(path, ".mlirbc")
             ? readIr(path, context)
             : importOnnx(path, context, options);
}

std::vector<std::string> filesRead(const std::string &model, MLIRContext *context) {
  std::vector<std::string> paths = {model};
  for (const auto &file : context->getOrLoadDialect<ModelDialect>()->mappedFiles)
    paths.push_back(file->path());
  return paths;
}

Status checkSourcesUnchanged(MLIRContext *context) {
  for (const auto &file : context->getOrLoadDialect<ModelDialect>()->mappedFiles)
    MODEL_TRY(file->checkUnchanged());
  return {};
}

} // namespace mlir::model
