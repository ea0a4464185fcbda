// Gives a fuzzer's bytes to an importer, which takes a path.

#ifndef MODEL_MLIR_TEST_FUZZ_IMPORT_H
#define MODEL_MLIR_TEST_FUZZ_IMPORT_H

#include "model-mlir/Dialect/ModelDialect.h"
#include "model-mlir/Support/Files.h"

#include "mlir/IR/Diagnostics.h"

#include <filesystem>
#include <fstream>
#include <unistd.h>

namespace model_mlir::fuzz {

/// Calls `import(path, context)`, which must give a module or emit an error.
template <typename Import> void importBytes(const uint8_t *data, size_t size, Import import) {
  // Making a context takes longer than most imports, but one keeps all the files that it has seen.
  constexpr unsigned kImportsPerContext = 100;
  static std::unique_ptr<mlir::MLIRContext> context;
  static unsigned imports = 0;
  if (imports++ % kImportsPerContext == 0)
    context = std::make_unique<mlir::MLIRContext>(mlir::MLIRContext::Threading::DISABLED);

  // The model is alone in its folder, so its external data can name nothing else.
  const auto folder = std::filesystem::temp_directory_path() / join({"model-mlir-fuzz-", getpid()});
  std::filesystem::create_directory(folder);
  std::ofstream(folder / "model", std::ios::binary)
      .write(reinterpret_cast<const char *>(data), std::streamsize(size));

  bool hasError = false;
  const mlir::ScopedDiagnosticHandler handler(context.get(), [&](mlir::Diagnostic &diagnostic) {
    hasError |= diagnostic.getSeverity() == mlir::DiagnosticSeverity::Error;
  });
  if (bool(import(folder / "model", context.get())) == hasError)
    llvm::report_fatal_error("an import must give either a module or an error");
  std::filesystem::remove_all(folder);
}

} // namespace model_mlir::fuzz

#endif // MODEL_MLIR_TEST_FUZZ_IMPORT_H
