// What the command-line tools share.

#ifndef MODEL_MLIR_PIPELINES_TOOLS_H
#define MODEL_MLIR_PIPELINES_TOOLS_H

#include "model-mlir/Import/ONNX.h"
#include "model-mlir/Pipelines/Pipelines.h"

namespace mlir::model {

/// Prints each diagnostic as one message, without the operation: that could hold a weight.
class ToolDiagnostics : public ScopedDiagnosticHandler {
public:
  ToolDiagnostics(MLIRContext *context, std::string tool);
};

/// With --mlir-pass-statistics, has the manager print what each pass changed, when it is destroyed.
void applyStatisticsOption(PassManager &passes);

/// Reads MLIR text or bytecode; "-" is the standard input.
OwningOpRef<ModuleOp> readIr(const std::string &path, MLIRContext *context);
/// Reads a path that ends in .mlir or .mlirbc as IR, .pt2 as torch.export's, and any other as ONNX.
OwningOpRef<ModuleOp> readModel(const std::string &path, MLIRContext *context,
                                const OnnxImportOptions &options);

/// Keeps an interruption, a limit on file sizes or an overwritten input from ending in a crash or
/// in a stray file. Call it after InitLLVM, whose handlers it replaces.
void handleToolSignals();
/// The path of a model that has been read, and those of its external data.
std::vector<std::string> filesRead(const std::string &model, MLIRContext *context);
/// Fails if one of those was overwritten since, so that its weights cannot be trusted.
Status checkSourcesUnchanged(MLIRContext *context);

/// Lets MLIR's printers write to a file.
class FileStream : public raw_ostream {
public:
  explicit FileStream(AtomicFile &file) : file(file) { SetBufferSize(size_t(1) << 18); }
  ~FileStream() override { flush(); }

private:
  void write_impl(const char *data, size_t size) override {
    file.write(std::string_view(data, size));
    position += size;
  }
  uint64_t current_pos() const override { return position; }

  AtomicFile &file;
  uint64_t position = 0;
};

/// Writes a program to a file that the caller commits, and gives its size.
FailureOr<uint64_t> writeProgram(ModuleOp module, AtomicFile &file,
                                 Target target = Target::Program);
/// Emits a failed status as an error.
LogicalResult check(MLIRContext *context, const Status &status);

} // namespace mlir::model

#endif
