#include "GraphImporter.h"
#include "model-mlir/Import/Torch.h"
#include "model-mlir/Transforms/Rewriting.h"

#include "mlir/IR/Verifier.h"

namespace mlir::model::torch {

static void checkSupport(const Archive &archive) {
  std::map<Text, std::vector<const NodeDef *>> unsupported;
  for (const ExportedProgram &program : archive.programs)
    findUnsupported(program.graph, unsupported);
  std::string list;
  for (const auto &[target, nodes] : unsupported)
    list += join({"\n  ", target, ", in ", describe(*nodes[0]),
                  nodes.size() > 1 ? join({" and ", nodes.size() - 1, " more"}) : ""});
  if (!list.empty())
    fail("these operators are not supported:", list,
         "\npython -m model_mlir takes the same arguments, and like model_mlir.compile it "
         "decomposes those that PyTorch can");
}

/// Gives null if a program writes a weight that was taken for a constant. That is a state from then
/// on, in every program.
static OwningOpRef<ModuleOp> tryImport(const Archive &archive, Weights &weights,
                                       MLIRContext *context) {
  OpBuilder builder(context);
  OwningOpRef<ModuleOp> module = ModuleOp::create(builder.getUnknownLoc());
  builder.setInsertionPointToEnd(module->getBody());
  weights.declareStates(builder);
  std::optional<ImportError> failure;
  SmallVector<Weights::Id> written;
  for (const ExportedProgram &program : archive.programs) {
    const bool isAlone = archive.programs.size() == 1;
    GraphImporter importer(builder, program, weights);
    try {
      importer.run(isAlone && program.name == "model" ? "main" : program.name);
    } catch (const ImportError &error) {
      failure = {join({isAlone ? "" : "method '" + program.name + "': ", error.message})};
    }
    llvm::append_range(written, importer.written());
  }
  bool foundState = false;
  for (Weights::Id id : written)
    foundState |= weights.makeState(id);
  if (foundState)
    return nullptr;
  if (failure)
    fail(failure->message);
  eraseDeadOps(*module);
  return module;
}

} // namespace mlir::model::torch

namespace mlir::model {

OwningOpRef<ModuleOp> importTorch(const std::string &path, MLIRContext *context) {
  auto *dialect = context->getOrLoadDialect<ModelDialect>();
  try {
    Result<std::shared_ptr<MappedFile>> file = MappedFile::open(path);
    if (!file.ok())
      fail(file.message());
    const torch::Archive archive(dialect->mappedFiles.emplace_back(*file)->bytes());
    torch::checkSupport(archive);
    torch::Weights weights(archive);
    OwningOpRef<ModuleOp> module;
    while (!module)
      module = torch::tryImport(archive, weights, context);
    return succeeded(verify(*module)) ? std::move(module) : nullptr;
  } catch (const ImportError &error) {
    emitError(UnknownLoc::get(context)) << path << ": " << error.message;
    return nullptr;
  }
}

std::vector<std::string> supportedTorchOps() {
  std::vector<std::string> names;
  for (const auto &entry : torch::allHandlers())
    names.push_back(entry.first);
  return names;
}

} // namespace mlir::model
