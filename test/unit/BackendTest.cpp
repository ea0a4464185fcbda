#include "model-mlir/Pipelines/Pipelines.h"

#include "mlir/Parser/Parser.h"

#include <gmock/gmock.h>

using namespace mlir;
using namespace mlir::model;
using testing::HasSubstr;
using testing::Not;

namespace {

constexpr const char *kModel = R"(
  !x = tensor<2x4xf32>
  func.func @main(%x: !x) -> !x {
    %w = model.constant dense<0.3> : tensor<4x4xf32>
    %0 = model.linear %x, %w {weight_layout = "out_in"} : (!x, tensor<4x4xf32>) -> !x
    %1 = model.tanh %0 : (!x) -> !x
    %2 = model.linear %1, %w {weight_layout = "out_in", min = 0.0 : f32} : (!x, tensor<4x4xf32>) -> !x
    return %2 : !x
  })";

/// Its table takes any linear, without a look at the epilogue.
struct Trusting : Backend {
  explicit Trusting(Epilogues takes = {}) : takes(takes) {}

  const SupportTable &support() const override {
    static constexpr SupportRow kRows[] = {
        {"linear", [](const OpUse &) -> const char * { return nullptr; }, SupportRow::Anchor}};
    static constexpr SupportTable kTable = {"trusting", kRows};
    return kTable;
  }
  Epilogues epilogues(const CompileOptions &) const override { return takes; }

  Epilogues takes;
};

std::string compiledFor(Epilogues takes) {
  BackendRegistry backends;
  MLIRContext context(MLIRContext::Threading::DISABLED);
  context.loadDialect<ModelDialect>();
  OwningOpRef<ModuleOp> module = parseSourceString<ModuleOp>(kModel, &context);
  PassManager passes(&context);
  EXPECT_TRUE(backends.add(std::make_shared<Trusting>(takes)).ok() &&
              buildCompilePipeline(passes, {{"trusting"}}, backends).ok() &&
              succeeded(passes.run(*module)));
  std::string text;
  llvm::raw_string_ostream(text) << *module;
  return text;
}

TEST(Backend, GetsNoEpilogueThatItDidNotAskFor) {
  const std::string text = compiledFor({});
  EXPECT_THAT(text, HasSubstr("model.tanh"));
  EXPECT_THAT(text, HasSubstr("trusting: a clamp is fused into it"));
}

TEST(Backend, GetsThoseThatItAskedFor) {
  const std::string text = compiledFor({.clamp = true, .activation = true});
  EXPECT_THAT(text, HasSubstr("activation = \"tanh\""));
  EXPECT_THAT(text, Not(HasSubstr("model.reason")));
}

TEST(BackendRegistry, BelongsToItsCaller) {
  BackendRegistry own = builtinBackends();
  EXPECT_TRUE(own.add(std::make_shared<Trusting>()).ok());
  EXPECT_THAT(own.add(std::make_shared<Trusting>()).message(),
              HasSubstr("cannot be named 'trusting'"));
  EXPECT_THAT(builtinBackends().find("trusting").message(),
              HasSubstr("there is no back end 'trusting'"));
}

} // namespace
