#include "SizeBuilder.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"

namespace mlir::model::lowering {

Dim SizeBuilder::symbolFor(Scalar value, Interval range) {
  const Dim symbol = algebra.newSymbol(range);
  if (const auto id = algebra.asSymbol(symbol))
    symbols[*id] = value.asIndex().value;
  return symbol;
}

bool SizeBuilder::hasValue(Dim dim) {
  return !dim.isFault() && algebra.allSymbols(dim, [&](SymbolicAlgebra::SymbolId id) {
    return symbols.contains(id);
  });
}

Dim SizeBuilder::shortened(Dim dim) {
  dim = resolve(dim);
  return algebra.sizeOf(dim) > SymbolicAlgebra::kMaxSize && hasValue(dim)
             ? symbolFor(size(dim), bounds(dim))
             : dim;
}

static Scalar apply(ExprOp op, Scalar a, Scalar b, Scalar c) {
  // A division by zero is either never selected, or fails the assertion on the sizes that follows.
  auto divisor = [&] {
    return b.value.getDefiningOp<arith::ConstantOp>() ? b : select(b == 0, 1, b);
  };
  auto flag = [&](Scalar holds) { return select(holds, a.like(1), 0); };
  switch (op) {
  case ExprOp::Add: return a + b;
  case ExprOp::Sub: return a - b;
  case ExprOp::Mul: return a * b;
  case ExprOp::FloorDiv: return floorDiv(a, divisor());
  case ExprOp::CeilDiv: return ceilDiv(a, divisor());
  case ExprOp::TruncDiv: return a / divisor();
  case ExprOp::Mod: return floorMod(a, divisor());
  case ExprOp::Min: return min(a, b);
  case ExprOp::Max: return max(a, b);
  case ExprOp::Broadcast: return select(a == 1, b, a);
  case ExprOp::Equal: return flag(a == b);
  case ExprOp::NotEqual: return flag(a != b);
  case ExprOp::Less: return flag(a < b);
  case ExprOp::LessEqual: return flag(a <= b);
  default: return select(a != 0, b, c);
  }
}

Scalar SizeBuilder::emit(Dim dim) {
  std::vector<int64_t> code;
  algebra.emit(dim, code, [](SymbolicAlgebra::SymbolId id) { return id; });
  // Postfix code repeats what an expression shares.
  DenseMap<std::tuple<int64_t, int64_t, Value, Value, Value>, Scalar> known;
  Scalars stack;
  for (size_t i = 0; i < code.size(); ++i) {
    const auto op = ExprOp(code[i]);
    const int64_t argument = op <= ExprOp::Leaf ? code[++i] : 0;
    std::array<Scalar, 3> in;
    for (int count = op <= ExprOp::Leaf ? 0 : op == ExprOp::Select ? 3 : 2; count-- > 0;)
      in[count] = stack.pop_back_val();
    auto [entry, isNew] =
        known.try_emplace({int64_t(op), argument, in[0].value, in[1].value, in[2].value});
    if (isNew)
      entry->second = op == ExprOp::Constant ? size(argument)
                      : op == ExprOp::Leaf   ? Scalar(*this, symbols[argument], DType::I64)
                                             : apply(op, in[0], in[1], in[2]);
    stack.push_back(entry->second);
  }
  return stack.front();
}

Scalar SizeBuilder::size(Dim dim) {
  dim = resolve(dim);
  hasFault |= !hasValue(dim);
  if (hasFault || dim.isKnown())
    return {*this, arith::ConstantOp::create(*this, getIndexAttr(dim.value())), DType::I64};
  for (Block *block = getInsertionBlock(); block; block = block->getParentOp()->getBlock())
    for (Value earlier : emitted[dim.value()])
      if (earlier.getParentBlock() == block)
        return {*this, earlier, DType::I64};
  const Scalar value = emit(dim);
  emitted[dim.value()].push_back(value.value);
  return value;
}

SmallVector<OpFoldResult> SizeBuilder::mixed(const Dims &dims) {
  return llvm::map_to_vector(dims, [&](Dim dim) {
    dim = resolve(dim);
    return dim.isKnown() ? OpFoldResult(getIndexAttr(dim.value())) : size(dim).value;
  });
}

void SizeBuilder::require(Dim condition, const Twine &message) {
  if (bounds(condition).min > 0)
    return;
  require(size(condition) != 0, message);
  if (getInsertionBlock() == entry)
    algebra.assume(condition);
}

void SizeBuilder::require(Scalar condition, const Twine &message) {
  cf::AssertOp::create(*this, condition.value,
                       getStringAttr(message + ", at " + sourceName(getLoc())));
}

} // namespace mlir::model::lowering
