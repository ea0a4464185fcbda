#include "model-mlir/Dialect/GraphBuilder.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Verifier.h"

#include <gmock/gmock.h>

using namespace mlir;
using namespace mlir::model;

namespace {

class Building : public testing::Test {
protected:
  Building() {
    context.loadDialect<ModelDialect>();
    builder.setInsertionPointToStart(module->getBody());
  }

  Value zeros(const Shape &shape) {
    return b.constant(DType::F32, shape, SmallVector<double>(product(shape)));
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  std::string errors;
  ScopedDiagnosticHandler handler{&context, [&](Diagnostic &error) { errors += error.str(); }};
  OpBuilder builder{&context};
  OwningOpRef<ModuleOp> module = ModuleOp::create(builder.getUnknownLoc());
  GraphBuilder b{builder, builder.getUnknownLoc()};
};

TEST_F(Building, InfersTypesAndInfersThemAgainForACopy) {
  auto sum = b.create<ReduceSumOp>(zeros({2, 3}), /*kept=*/Value(), IntList{1});
  EXPECT_EQ(sizesOf(sum), Shape({2}));
  EXPECT_EQ(sizesOf(b.rebuild(sum, [](ReduceSumOp copy) { copy.setKeepDims(true); })),
            Shape({2, 1}));
  EXPECT_TRUE(succeeded(verify(*module)));
}

TEST_F(Building, LeavesAnInvalidOperatorForTheVerifier) {
  Value sum = b.add(zeros({2}), zeros({3}));
  b.op<TanhOp>(sum);
  EXPECT_FALSE(followsShapeRule(sum.getDefiningOp()));
  EXPECT_TRUE(failed(verify(*module)));
  EXPECT_THAT(errors, testing::HasSubstr("sizes 2 and 3 do not broadcast"));
}

TEST_F(Building, LetsMlirsOwnBuildersInferTypes) {
  auto product = LinearOp::create(builder, b.location, zeros({2, 3}), zeros({5, 3}), Value(),
                                  Value(), WeightLayout::OutIn);
  EXPECT_EQ(sizesOf(product), Shape({2, 5}));
  SmallVector<Type> types;
  EXPECT_TRUE(failed(MatmulOp::inferReturnTypes(
      &context, b.location, {zeros({2, 3}), zeros({5, 3})}, {}, nullptr, {}, types)));
  EXPECT_THAT(errors, testing::HasSubstr("the inner sizes differ: 3 and 5"));
}

} // namespace
