// --verify must find a wrong pass and a wrong kernel.

#include "model-mlir/Verify/Verify.h"
#include "model-mlir/Pipelines/Pipelines.h"

#include "mlir/Parser/Parser.h"
#include "mlir/Pass/Pass.h"

#include <gmock/gmock.h>

using namespace mlir;
using namespace mlir::model;
using testing::AllOf;
using testing::HasSubstr;

namespace {

constexpr const char *kModel = R"(
  !x = tensor<?x4xf32>
  func.func @main(%x: !x) -> !x {
    %w = model.constant dense<0.3> : tensor<4x4xf32>
    %0 = model.matmul %x, %w : (!x, tensor<4x4xf32>) -> !x loc("project")
    %1 = model.cos %0 : (!x) -> !x loc("wave")
    %2 = model.sub %1, %x : (!x, !x) -> !x loc("difference")
    %3 = model.sin %2 : (!x) -> !x loc("other wave")
    %4 = model.sub %3, %0 : (!x, !x) -> !x loc("last difference")
    return %4 : !x
  })";

struct SwapOperands : PassWrapper<SwapOperands, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(SwapOperands)

  StringRef getArgument() const override { return "swap-operands"; }
  void runOnOperation() override {
    getOperation().walk([](SubOp op) { op->setOperands({op.getRhs(), op.getLhs()}); });
  }
};

std::string verifyWith(const std::function<Status(OpPassManager &)> &addPasses) {
  auto import = [](MLIRContext *context) {
    context->loadDialect<ModelDialect>();
    return parseSourceString<ModuleOp>(kModel, context);
  };
  MLIRContext context(MLIRContext::Threading::DISABLED);
  OwningOpRef<ModuleOp> module = import(&context);
  PassManager passes(&context);
  EXPECT_TRUE(addPasses(passes).ok() && succeeded(passes.run(*module)));
  return std::string(verifyCompilation(*module, {import, addPasses}).message());
}

TEST(Verify, AcceptsThePipeline) {
  EXPECT_EQ(verifyWith([](OpPassManager &passes) { return buildCompilePipeline(passes, {}); }), "");
}

TEST(Verify, NamesAWrongPassAndTheFirstOperatorThatItSpoils) {
  EXPECT_THAT(verifyWith([](OpPassManager &passes) {
                MODEL_TRY(buildCompilePipeline(passes, {{"none"}}));
                passes.addPass(std::make_unique<SwapOperands>());
                return buildCompilePipeline(passes, {});
              }),
              AllOf(HasSubstr("the first pass that differs is swap-operands"),
                    HasSubstr("the first operator that differs is model.sub at difference")));
}

TEST(Verify, NamesTheOperatorOfAWrongKernel) {
  static constexpr SupportRow kRows[] = {
      {"sin", [](const OpUse &) -> const char * { return nullptr; }, SupportRow::Anchor}};
  static constexpr SupportTable kTable = {"sloppy", kRows};
  static const Kernel kernel = {.op = findOp("sin"),
                                .run =
                                    [](const Call &call) {
                                      std::copy_n(call.data(0), call.output().size(),
                                                  call.output().as());
                                      return Status();
                                    },
                                .backend = &kTable};
  struct Sloppy : Backend {
    const SupportTable &support() const override { return kTable; }
  };
  BackendRegistry backends = builtinBackends();
  ASSERT_TRUE(backends.add(std::make_shared<Sloppy>()).ok() && defaultRegistry().add(kernel).ok());
  EXPECT_THAT(verifyWith([&](OpPassManager &passes) {
                return buildCompilePipeline(passes, {{"sloppy", "native"}}, backends);
              }),
              AllOf(HasSubstr("the first pass that differs is partition-backend"),
                    HasSubstr("the first operator that differs is model.sin at other wave")));
}

} // namespace
