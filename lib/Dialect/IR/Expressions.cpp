#include "model-mlir/Dialect/Expressions.h"
#include "model-mlir/Dialect/ModelDialect.h"

namespace mlir::model {
namespace {

enum Precedence : uint8_t { Comparison, Sum, Product, Atom };

struct Spelling {
  ExprOp op;
  StringLiteral text;
  /// Atom stands for a call.
  Precedence precedence;
};

// MLIR's lexer has no tokens for the comparisons, so they are words.
constexpr Spelling kSpellings[] = {{ExprOp::Add, "+", Sum},
                                   {ExprOp::Sub, "-", Sum},
                                   {ExprOp::Mul, "*", Product},
                                   {ExprOp::FloorDiv, "floordiv", Product},
                                   {ExprOp::CeilDiv, "ceildiv", Product},
                                   {ExprOp::TruncDiv, "truncdiv", Product},
                                   {ExprOp::Mod, "mod", Product},
                                   {ExprOp::Min, "min", Atom},
                                   {ExprOp::Max, "max", Atom},
                                   {ExprOp::Broadcast, "broadcast", Atom},
                                   {ExprOp::Select, "select", Atom},
                                   {ExprOp::Equal, "eq", Comparison},
                                   {ExprOp::NotEqual, "ne", Comparison},
                                   {ExprOp::Less, "lt", Comparison},
                                   {ExprOp::LessEqual, "le", Comparison}};

class ExpressionParser {
public:
  ExpressionParser(AsmParser &parser, SmallVectorImpl<int64_t> &code)
      : parser(parser), code(code) {}

  ParseResult parse(Precedence level = Comparison) {
    if (level == Atom)
      return parseAtom();
    auto tighter = Precedence(level + 1);
    if (parse(tighter))
      return failure();
    while (const Spelling *spelling = accept(level)) {
      if (parse(tighter))
        return failure();
      code.push_back(int64_t(spelling->op));
    }
    return success();
  }

private:
  const Spelling *accept(Precedence level) {
    for (const Spelling &spelling : kSpellings)
      if (spelling.precedence == level &&
          succeeded(spelling.op == ExprOp::Add   ? parser.parseOptionalPlus()
                    : spelling.op == ExprOp::Sub ? parser.parseOptionalMinus()
                    : spelling.op == ExprOp::Mul ? parser.parseOptionalStar()
                                                 : parser.parseOptionalKeyword(spelling.text)))
        return &spelling;
    return nullptr;
  }

  ParseResult parseArguments(unsigned count) {
    if (++depth > kMaxExprStack)
      return parser.emitError(parser.getCurrentLocation(), "the expression is too deep");
    for (unsigned i = 0; i < count; ++i)
      if ((i && parser.parseComma()) || parse())
        return failure();
    --depth;
    return parser.parseRParen();
  }

  ParseResult parseAtom() {
    if (succeeded(parser.parseOptionalLParen()))
      return parseArguments(1);
    if (const Spelling *call = accept(Atom)) {
      if (parser.parseLParen() || parseArguments(call->op == ExprOp::Select ? 3 : 2))
        return failure();
      code.push_back(int64_t(call->op));
      return success();
    }
    int64_t number = 0;
    StringRef leaf;
    if (failed(parser.parseOptionalKeyword(&leaf))) {
      if (parser.parseInteger(number))
        return failure();
      code.append({int64_t(ExprOp::Constant), number});
      return success();
    }
    if (!leaf.consume_front("d") || leaf.getAsInteger(10, number))
      return parser.emitError(parser.getCurrentLocation(), "expected a dimension such as d0");
    code.append({int64_t(ExprOp::Leaf), number});
    return success();
  }

  AsmParser &parser;
  SmallVectorImpl<int64_t> &code;
  unsigned depth = 0;
};

} // namespace

ParseResult parseExpression(AsmParser &parser, SmallVectorImpl<int64_t> &code) {
  return ExpressionParser(parser, code).parse();
}

std::string numberedLeaf(int64_t leaf) { return join({"d", leaf}); }

SmallVector<std::string> printExpressions(ArrayRef<int64_t> code,
                                          function_ref<std::string(int64_t)> leafName) {
  SmallVector<std::string> texts;
  SmallVector<Precedence> levels;
  auto pop = [&](int least) {
    std::string text = texts.pop_back_val();
    return levels.pop_back_val() < least ? "(" + text + ")" : text;
  };
  for (size_t i = 0; i < code.size(); ++i) {
    auto op = ExprOp(code[i]);
    if (op <= ExprOp::Leaf) {
      ++i;
      texts.push_back(op == ExprOp::Leaf ? leafName(code[i]) : std::to_string(code[i]));
      levels.push_back(Atom);
      continue;
    }
    const Spelling &spelling = *std::ranges::find(kSpellings, op, &Spelling::op);
    const bool isCall = spelling.precedence == Atom;
    std::string right = pop(isCall ? 0 : spelling.precedence + 1),
                left = pop(isCall ? 0 : spelling.precedence);
    std::string_view name = spelling.text;
    texts.push_back(isCall ? join({name, "(", op == ExprOp::Select ? pop(0) + ", " : "", left, ", ",
                                   right, ")"})
                           : join({left, " ", name, " ", right}));
    levels.push_back(spelling.precedence);
  }
  return texts;
}

ParseResult ComputeShapeOp::parse(OpAsmParser &parser, OperationState &state) {
  SmallVector<int64_t> code, axes;
  SmallVector<OpAsmParser::UnresolvedOperand> operands;
  auto parseLeaf = [&] {
    return failure(parser.parseOperand(operands.emplace_back()) || parser.parseLSquare() ||
                   parser.parseInteger(axes.emplace_back()) || parser.parseRSquare());
  };
  FunctionType type;
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Square,
                                     [&] { return parseExpression(parser, code); }) ||
      (succeeded(parser.parseOptionalKeyword("of")) && parser.parseCommaSeparatedList(parseLeaf)) ||
      parser.parseOptionalAttrDict(state.attributes) || parser.parseColonType(type) ||
      parser.resolveOperands(operands, type.getInputs(), parser.getNameLoc(), state.operands))
    return failure();
  for (auto [axis, operandType] : llvm::zip(axes, type.getInputs()))
    axis = isa<ShapeType>(operandType) ? ~axis : axis;
  state.addTypes(type.getResults());
  state.addAttribute("axes", parser.getBuilder().getDenseI64ArrayAttr(axes));
  state.addAttribute("code", parser.getBuilder().getDenseI64ArrayAttr(code));
  return success();
}

void ComputeShapeOp::print(OpAsmPrinter &printer) {
  printer << " [" << llvm::join(printExpressions(getCode(), numberedLeaf), ", ") << "]";
  for (auto [index, input, axis] : llvm::enumerate(getInputs(), getAxes()))
    printer << (index ? ", " : " of ") << input << "[" << (axis < 0 ? ~axis : axis) << "]";
  printer.printOptionalAttrDict((*this)->getAttrs(), {"axes", "code"});
  printer << " : ";
  printer.printFunctionalType(*this);
}

LogicalResult ComputeShapeOp::verify() {
  for (auto [input, axis] : llvm::zip(getInputs(), getAxes()))
    if (isa<ShapeType>(input.getType()) != (axis < 0))
      return emitOpError("reads dimensions of tensors and elements of shapes only");
  return success();
}

} // namespace mlir::model
