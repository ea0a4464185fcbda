#include "model-mlir/Transforms/Guards.h"
#include "model-mlir/Dialect/Analysis/ShapeAnalysis.h"
#include "model-mlir/Dialect/Expressions.h"

namespace mlir::model {
namespace {

struct Axis {
  Value tensor;
  int64_t number;
};

void require(GraphBuilder &b, ArrayRef<Axis> leaves, ArrayRef<int64_t> code, const Twine &message) {
  Value holds =
      ComputeShapeOp::create(b.builder, b.location, tensorType(b.context(), DType::Bool, {}),
                             llvm::map_to_vector(leaves, std::mem_fn(&Axis::tensor)),
                             llvm::map_to_vector(leaves, std::mem_fn(&Axis::number)), code);
  b.create<AssertOp>(holds, b.builder.getStringAttr(message));
}

} // namespace

void buildGuards(GraphBuilder &b, FunctionOpInterface function, ValueRange arguments) {
  constexpr auto kLeaf = int64_t(ExprOp::Leaf), kConstant = int64_t(ExprOp::Constant),
                 kEqual = int64_t(ExprOp::Equal), kAtMost = int64_t(ExprOp::LessEqual);
  DenseMap<Attribute, Axis> firsts;
  for (unsigned index = 0; index < function.getNumArguments(); ++index) {
    const SmallVector<DimAttr> dims = dimsOfArgument(function, index);
    const DimAttr *next = dims.begin();
    for (auto [number, size] : llvm::enumerate(sizesOf(function.getArgumentTypes()[index]))) {
      if (size != kDynamic)
        continue;
      const DimAttr dim = *next++;
      const Axis axis{arguments[index], int64_t(number)};
      const std::string name = "dimension '" + dim.getSymbol().str() + "'";
      if (auto [first, isNew] = firsts.try_emplace(dim.getSymbol(), axis); !isNew)
        require(b, {first->second, axis}, {kLeaf, 0, kLeaf, 1, kEqual}, name + " has two sizes");
      if (dim.getMin() > 0)
        require(b, axis, {kConstant, dim.getMin(), kLeaf, 0, kAtMost},
                name + " is below " + Twine(dim.getMin()));
      if (dim.getMax() < INT64_MAX)
        require(b, axis, {kLeaf, 0, kConstant, dim.getMax(), kAtMost},
                name + " is above " + Twine(dim.getMax()));
    }
  }
  for (AssumeAttr assumption : assumptionsOf(function)) {
    const ArrayAttr symbols = assumption.getSymbols();
    const ArrayRef<int64_t> code = assumption.getCondition();
    auto nameOf = [&](int64_t leaf) { return cast<StringAttr>(symbols[leaf]).str(); };
    require(b, llvm::map_to_vector(symbols, [&](Attribute symbol) { return firsts[symbol]; }), code,
            "the model assumes " + printExpressions(code, nameOf).front());
  }
}

} // namespace mlir::model
