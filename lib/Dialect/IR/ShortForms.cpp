#include "ShortForms.h"

namespace mlir::model {

ParseResult parseSignature(OpAsmParser &parser, ArrayRef<Type *> types) {
  const SMLoc place = parser.getCurrentLocation();
  Type given;
  if (parser.parseType(given))
    return failure();
  auto function = dyn_cast<FunctionType>(given);
  if (function && (function.getNumInputs() != types.size() - 1 || function.getNumResults() != 1))
    return parser.emitError(place)
           << "expected the types of " << types.size() - 1 << " operands and of one result";
  for (auto [index, type] : llvm::enumerate(types))
    *type = !function                         ? given
            : index < function.getNumInputs() ? function.getInput(index)
                                              : function.getResult(0);
  return success();
}

void printSignature(OpAsmPrinter &printer, ArrayRef<Type> types) {
  printer.printFunctionalType(types.drop_back(), types.take_back());
}

static ParseResult parseResult(OpAsmParser &parser, Type &result) {
  const bool isEnclosed = succeeded(parser.parseOptionalLParen());
  return failure(parser.parseType(result) || (isEnclosed && parser.parseRParen()));
}

/// The printer always shows the layout, since a square weight would not tell.
ParseResult parseLinearResult(OpAsmParser &parser, NamedAttrList &attributes, Type &result) {
  if (!attributes.get("weight_layout"))
    attributes.set("weight_layout", parser.getBuilder().getStringAttr(spell(WeightLayout::OutIn)));
  return parseResult(parser, result);
}

/// A window's lists have entries for each spatial axis, so their defaults depend on the rank.
static void addList(NamedAttrList &attributes, StringRef name, Type result, int64_t perAxis,
                    int64_t value) {
  auto tensor = dyn_cast<RankedTensorType>(result);
  if (!tensor || tensor.getRank() < 2 || attributes.get(name))
    return;
  const SmallVector<int64_t> list(perAxis * (tensor.getRank() - 2), value);
  attributes.set(name, DenseI64ArrayAttr::get(tensor.getContext(), list));
}

ParseResult parseWindowResult(OpAsmParser &parser, NamedAttrList &attributes, Type &result) {
  if (parseResult(parser, result))
    return failure();
  addList(attributes, "strides", result, /*perAxis=*/1, /*value=*/1);
  addList(attributes, "dilations", result, /*perAxis=*/1, /*value=*/1);
  addList(attributes, "pads", result, /*perAxis=*/2, /*value=*/0);
  return success();
}

ParseResult parseTransposedResult(OpAsmParser &parser, NamedAttrList &attributes, Type &result) {
  if (parseWindowResult(parser, attributes, result))
    return failure();
  addList(attributes, "output_padding", result, /*perAxis=*/1, /*value=*/0);
  return success();
}

} // namespace mlir::model
