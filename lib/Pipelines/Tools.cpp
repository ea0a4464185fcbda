#include "model-mlir/Pipelines/Tools.h"
#include "model-mlir/Conversion/TosaToModel.h"
#include "model-mlir/Dialect/OpInfo.h"
#include "model-mlir/Import/Torch.h"
#include "model-mlir/PTE/Emit.h"
#include "model-mlir/Target/Program.h"

#include "mlir/Parser/Parser.h"
#include "llvm/Support/SourceMgr.h"

namespace mlir::model {

ToolDiagnostics::ToolDiagnostics(MLIRContext *context, std::string tool)
    : ScopedDiagnosticHandler(context) {
  context->printOpOnDiagnostic(false);
  setHandler([tool = std::move(tool)](Diagnostic &diagnostic) {
    const Location location = diagnostic.getLocation();
    llvm::errs() << tool
                 << (diagnostic.getSeverity() == DiagnosticSeverity::Error     ? ": error: "
                     : diagnostic.getSeverity() == DiagnosticSeverity::Warning ? ": warning: "
                                                                               : ": ")
                 << (isa<UnknownLoc>(location) ? "" : sourcePlace(location) + ": ") << diagnostic
                 << "\n";
  });
}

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

void handleToolSignals() {
  AtomicFile::handleSignals();
  MappedFile::surviveTruncation();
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

LogicalResult check(MLIRContext *context, const Status &status) {
  return status.ok() ? success() : emitError(UnknownLoc::get(context), status.message());
}

FailureOr<uint64_t> writeProgram(ModuleOp module, AtomicFile &file, Target target) {
  FileStream stream(file);
  if (failed((target == Target::Pte ? emitPte : emitProgram)(module, [&](Bytes bytes) {
        stream.write(reinterpret_cast<const char *>(bytes.data()), bytes.size());
      })))
    return failure();
  return stream.tell();
}

} // namespace mlir::model
