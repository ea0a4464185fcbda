// Translates into and out of the model dialect, and optimises nothing.

#include "model-mlir/Import/Torch.h"
#include "model-mlir/Pipelines/Tools.h"

#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/IR/AsmState.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"

using namespace mlir;
using namespace mlir::model;
namespace cl = llvm::cl;

namespace {
enum class Action : uint8_t {
  ImportOnnx,
  ImportTorch,
  EmitProgram,
  EmitPte,
  ListOnnxOps,
  ListTorchOps,
  ListBackendOps
};
} // namespace

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  handleToolSignals();
  cl::OptionCategory category("model-translate options");
  cl::opt<std::string> input(cl::Positional, cl::desc("<input>"), cl::init("-"), cl::cat(category));
  cl::opt<std::string> output("o", cl::desc("The output file"), cl::value_desc("file"),
                              cl::init("-"), cl::cat(category));
  cl::opt<Action> action(
      cl::desc("What to do:"), cl::Required, cl::cat(category),
      cl::values(clEnumValN(Action::ImportOnnx, "import-onnx", "Translate an ONNX file into IR"),
                 clEnumValN(Action::ImportTorch, "import-torch", "Translate a .pt2 file into IR"),
                 clEnumValN(Action::EmitProgram, "emit-program", "Write IR as a .mprog file"),
                 clEnumValN(Action::EmitPte, "emit-pte", "Write IR as a .pte file, for ExecuTorch"),
                 clEnumValN(Action::ListOnnxOps, "list-onnx-ops",
                            "List the ONNX operators that can be imported"),
                 clEnumValN(Action::ListTorchOps, "list-torch-ops",
                            "List the PyTorch operators that can be imported"),
                 clEnumValN(Action::ListBackendOps, "list-backend-ops",
                            "List the operators that each back end can take")));
  cl::opt<bool> bytecode("emit-bytecode", cl::desc("Write IR as bytecode"), cl::cat(category));
  cl::list<std::string> customOps(
      "custom-op", cl::desc("An ONNX operator whose kernel the application registers"),
      cl::value_desc("domain.Name"), cl::cat(category));
  cl::HideUnrelatedOptions(category);
  registerAsmPrinterCLOptions();
  cl::ParseCommandLineOptions(argc, argv, "Translates into and out of the model dialect\n");

  if (action == Action::ListOnnxOps || action == Action::ListTorchOps) {
    llvm::outs() << llvm::join(action == Action::ListOnnxOps ? supportedOnnxOps()
                                                             : supportedTorchOps(),
                               "\n")
                 << "\n";
    return 0;
  }
  if (action == Action::ListBackendOps) {
    for (const SupportTable *table : builtinBackends().supportTables())
      for (const SupportRow &row : table->rows)
        llvm::outs() << table->backend << " " << row.op << "\n";
    return 0;
  }
  MLIRContext context(MLIRContext::Threading::DISABLED);
  const ToolDiagnostics diagnostics(&context, "model-translate");
  OwningOpRef<ModuleOp> module = action == Action::ImportOnnx
                                     ? importOnnx(input, &context, {customOps})
                                 : action == Action::ImportTorch ? importTorch(input, &context)
                                                                 : readIr(input, &context);
  if (!module ||
      failed(check(&context, checkDistinct({&output.getValue(), 1}, filesRead(input, &context)))))
    return 1;
  AtomicFile file(output);
  if (action == Action::EmitProgram || action == Action::EmitPte) {
    if (failed(
            writeProgram(*module, file, action == Action::EmitPte ? Target::Pte : Target::Program)))
      return 1;
  } else if (FileStream stream(file); !bytecode) {
    // Locations name the nodes, so they are part of a complete import.
    module->print(stream, OpPrintingFlags().enableDebugInfo());
  } else if (failed(writeBytecodeToFile(*module, stream))) {
    return 1;
  }
  return failed(check(&context, checkSourcesUnchanged(&context))) ||
         failed(check(&context, file.commit()));
}
