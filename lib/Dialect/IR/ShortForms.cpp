// What the parser takes beyond what the printer writes.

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

/// A window's lists have an entry for each spatial axis, so their defaults depend on the rank.
static void addWindowDefaults(Builder &builder, OperationState &state) {
  auto input =
      state.operands.empty() ? nullptr : dyn_cast<RankedTensorType>(state.operands[0].getType());
  const int64_t axes = input ? std::max<int64_t>(input.getRank() - 2, 0) : 0;
  for (auto [name, count, value] : {std::tuple("strides", axes, 1),
                                    {"dilations", axes, 1},
                                    {"pads", 2 * axes, 0},
                                    {"output_padding", axes, 0}})
    if (llvm::is_contained(state.name.getAttributeNames(), name) && !state.attributes.get(name))
      state.addAttribute(name, builder.getDenseI64ArrayAttr(SmallVector<int64_t>(count, value)));
}

OperationName::ParseAssemblyFn withDefaults(ParseResult (*parse)(OpAsmParser &, OperationState &)) {
  return [parse](OpAsmParser &parser, OperationState &state) -> ParseResult {
    if (parse(parser, state))
      return failure();
    Builder &builder = parser.getBuilder();
    if (state.name.hasInterface<WindowOpInterface>())
      addWindowDefaults(builder, state);
    // The printer always shows this one, since a square weight would not tell.
    if (state.name.getTypeID() == TypeID::get<LinearOp>())
      if (StringAttr name = LinearOp::getWeightLayoutAttrName(state.name);
          !state.attributes.get(name))
        state.addAttribute(name, builder.getStringAttr(spell(WeightLayout::OutIn)));
    return success();
  };
}

} // namespace mlir::model
