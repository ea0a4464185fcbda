#include "model-mlir/Dialect/OpInfo.h"
#include "model-mlir/Pipelines/Tools.h"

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

LogicalResult check(MLIRContext *context, const Status &status) {
  return status.ok() ? success() : emitError(UnknownLoc::get(context), status.message());
}

void handleToolSignals() {
  AtomicFile::handleSignals();
  MappedFile::surviveTruncation();
}

} // namespace mlir::model
