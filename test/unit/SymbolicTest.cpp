#include "model-mlir/Dialect/Analysis/ShapeAnalysis.h"

#include "mlir/Parser/Parser.h"
#include "mlir/Pass/AnalysisManager.h"

#include <gtest/gtest.h>
#include <random>

using namespace mlir;
using namespace mlir::model;

namespace {

void randomExpression(std::mt19937 &generator, int depth, std::vector<int64_t> &code) {
  if (depth == 0 || generator() % 5 == 0) {
    const bool isLeaf = generator() % 3 != 0;
    code.insert(code.end(), {int64_t(isLeaf ? ExprOp::Leaf : ExprOp::Constant),
                             isLeaf ? int64_t(generator() % 3) : int64_t(generator() % 11) - 4});
    return;
  }
  const auto op = int64_t(ExprOp::Add) + int64_t(generator() % 15);
  for (int i = 0; i < (ExprOp(op) == ExprOp::Select ? 3 : 2); ++i)
    randomExpression(generator, depth - 1, code);
  code.push_back(op);
}

Dim run(const std::vector<int64_t> &code, const std::array<Dim, 3> &leaves) {
  std::array<Dim, kMaxExprStack> stack;
  evaluate(code, [&](size_t leaf) { return leaves[leaf]; }, stack);
  return stack[0];
}

TEST(SymbolicAlgebra, SimplifyingKeepsValuesAndBounds) {
  std::mt19937 generator(7); // NOLINT(bugprone-random-generator-seed): tests must repeat.
  int compared = 0;
  for (int round = 0; round < 20000; ++round) {
    SymbolicAlgebra algebra;
    const std::array symbols = {algebra.newSymbol(), algebra.newSymbol({0, INT64_MAX}),
                                algebra.newSymbol({1, 6})};
    std::vector<int64_t> code, simplified;
    randomExpression(generator, 4, code);
    const Dim expression = run(code, symbols);
    if (expression.isFault() || !algebra.allSymbols(expression, [](auto id) { return id < 3; }))
      continue;
    algebra.emit(expression, simplified, [](auto id) { return id; });
    for (int sample = 0; sample < 12; ++sample) {
      const std::array<Dim, 3> values = {int64_t(generator() % 19) - 9, int64_t(generator() % 5),
                                         int64_t(generator() % 6) + 1};
      const Dim expected = run(code, values);
      if (expected.isFault())
        continue;
      ASSERT_TRUE(run(simplified, values).is(expected)) << "round " << round;
      ASSERT_GE(expected.value(), algebra.bounds(expression).min) << "round " << round;
      ASSERT_LE(expected.value(), algebra.bounds(expression).max) << "round " << round;
      ++compared;
    }
  }
  EXPECT_GT(compared, 50000);
}

TEST(SymbolicAlgebra, EqualExpressionsGetEqualHandles) {
  SymbolicAlgebra algebra;
  const Dim a = algebra.newSymbol({0, INT64_MAX}), b = algebra.newSymbol({0, INT64_MAX});
  EXPECT_TRUE(((a + b) * (a - b)).is(a * a - b * b));
  EXPECT_TRUE(floorDiv((a + b) * a * 576, (a + b) * 64).is(a * 9));
  EXPECT_TRUE(floorDiv(floorDiv(a, 2), 4).is(floorDiv(a, 8)));
  EXPECT_TRUE(apply(ExprOp::Broadcast, a, minOf(a, 512)).is(a));
  EXPECT_FALSE((floorDiv(a, 2) * 2).is(a));
}

TEST(SymbolicAlgebra, AQuotientIsBoundedByItsDividend) {
  SymbolicAlgebra algebra;
  const Interval range = algebra.bounds(apply(ExprOp::TruncDiv, algebra.newSymbol({-2, 9}), -3));
  EXPECT_GE(range.min, -9);
  EXPECT_LE(range.max, 9);
}

TEST(SymbolicAlgebra, AnExpressionThatKeepsGrowingBecomesASymbol) {
  SymbolicAlgebra algebra;
  Dim size = algebra.newSymbol({0, INT64_MAX});
  for (int i = 0; i < 1000; ++i) {
    size = maxOf(size * size + algebra.newSymbol(), size + 1);
    std::vector<int64_t> code;
    algebra.emit(size, code, [](auto id) { return id; });
    ASSERT_LT(code.size(), 10 * SymbolicAlgebra::kMaxSize);
  }
}

TEST(ShapeAnalysis, AnswersAnotherPass) {
  MLIRContext context;
  context.loadDialect<ModelDialect>();
  OwningOpRef<ModuleOp> module = parseSourceString<ModuleOp>(R"(
    !m = tensor<?x?xf32>
    func.func @f(%a: !m {model.dims = [#model.dim<"n" min 1 max 8>, #model.dim<"k">]}, %b: !m) -> !m {
      %0 = model.matmul %a, %b : (!m, !m) -> !m
      %1 = model.concat %0, %0 {axis = 0} : (!m, !m) -> !m
      return %1 : !m
    })",
                                                             &context);
  auto function = cast<func::FuncOp>(module->getBody()->front());
  ModuleAnalysisManager analyses(*module, nullptr);
  auto &analysis =
      AnalysisManager(analyses).getChildAnalysis<ShapeAnalysis>(function.getOperation());
  const Dims a = analysis.shapeOf(function.getArgument(0)),
             b = analysis.shapeOf(function.getArgument(1));
  EXPECT_TRUE(analysis.areEqual(a[1], b[0]));
  EXPECT_FALSE(analysis.areEqual(a[1], b[1]));
  const Interval rows = analysis.bounds(analysis.shapeOf(function.front().back().getOperand(0))[0]);
  EXPECT_EQ(std::pair(rows.min, rows.max), (std::pair<int64_t, int64_t>(2, 16)));
}

} // namespace
