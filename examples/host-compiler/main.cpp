// A compiler with a dialect and a back end of its own. It compiles a function of two pixels with
// two channels, and runs it on 1, 2, 3 and 4.
//
//   host-compiler model.mlir

#include "Backend.h"
#include "Delegate.h"
#include "model-mlir/Dialect/GraphBuilder.h"
#include "model-mlir/Pipelines/Report.h"
#include "model-mlir/Pipelines/Tools.h"
#include "model-mlir/Runtime/Instance.h"
#include "model-mlir/Target/Program.h"

#include "mlir/Pass/Pass.h"
#include "llvm/Support/Format.h"

using namespace mlir;
using namespace mlir::model;

namespace {

class SquareOp : public Op<SquareOp, OpTrait::OneOperand, OpTrait::OneResult,
                           OpTrait::SameOperandsAndResultType> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(SquareOp)
  using Op::Op;
  static StringRef getOperationName() { return "acme.square"; }
  static ArrayRef<StringRef> getAttributeNames() { return {}; }
};

class AcmeDialect : public Dialect {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(AcmeDialect)
  explicit AcmeDialect(MLIRContext *context)
      : Dialect(getDialectNamespace(), context, TypeID::get<AcmeDialect>()) {
    addOperations<SquareOp>();
  }
  static StringRef getDialectNamespace() { return "acme"; }
};

struct LowerAcme : PassWrapper<LowerAcme, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(LowerAcme)

  void runOnOperation() override {
    getOperation().walk([](SquareOp square) {
      IRRewriter rewriter(square);
      GraphBuilder graph(rewriter, square.getLoc());
      (void)replaceOp(rewriter, square, graph.mul(square.getOperand(), square.getOperand()));
    });
  }
};

Result<std::vector<std::byte>> compile(const std::string &path) {
  BackendRegistry backends = builtinBackends();
  MODEL_TRY(backends.add(acme::createBackend()));
  MLIRContext context;
  const ToolDiagnostics diagnostics(&context, "host-compiler");
  context.loadDialect<AcmeDialect>();
  OwningOpRef<ModuleOp> module = readIr(path, &context);
  if (!module)
    return makeError(path, " was not read");
  const int64_t imported = countOperators(*module);

  PassManager passes(&context);
  passes.addPass(std::make_unique<LowerAcme>());
  MODEL_TRY(buildCompilePipeline(passes, {.backends = {"acme", "native"}}, backends));
  std::vector<std::byte> program;
  if (failed(passes.run(*module)) ||
      failed(emitProgram(
          *module, [&](Bytes piece) { llvm::append_range(program, piece); },
          backends.supportTables())))
    return makeError(path, " was not compiled");
  Report(*module, imported).printSummary(llvm::outs());
  return program;
}

Status compileAndRun(const std::string &path) {
  MODEL_ASSIGN(bytes, compile(path));
  MODEL_TRY(defaultRegistry().add(acme::kDelegate));
  MODEL_ASSIGN(program, Program::load(Bytes(bytes)));
  MODEL_ASSIGN(instance, Instance::create(program));
  float x[] = {1, 2, 3, 4};
  MODEL_ASSIGN(outputs, instance->run(std::array{Input{{DType::F32, {1, 2, 2}, x}}}));
  for (float y : std::span(outputs[0].as(), outputs[0].size()))
    llvm::outs() << llvm::format("%g\n", y);
  return {};
}

} // namespace

int main(int argc, char **argv) {
  const Status status = argc == 2 ? compileAndRun(argv[1]) : makeError("usage: host-compiler FILE");
  if (!status.ok())
    llvm::errs() << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
