#include "SizeText.h"
#include "ImportError.h"

#include "llvm/Support/SaveAndRestore.h"

namespace mlir::model::torch {
namespace {

struct Infix {
  StringLiteral token;
  int level;
  ExprOp op;
  bool swaps = false;
};

constexpr int kComparisonLevel = 2, kTightestLevel = 4;
constexpr Infix kInfixes[] = {
    {"or", 0, ExprOp::Max},      {"and", 1, ExprOp::Min},      {"==", 2, ExprOp::Equal},
    {"!=", 2, ExprOp::NotEqual}, {"<=", 2, ExprOp::LessEqual}, {">=", 2, ExprOp::LessEqual, true},
    {"<", 2, ExprOp::Less},      {">", 2, ExprOp::Less, true}, {"+", 3, ExprOp::Add},
    {"-", 3, ExprOp::Sub},       {"*", 4, ExprOp::Mul},        {"//", 4, ExprOp::FloorDiv},
    {"%", 4, ExprOp::Mod}};

class Evaluator {
public:
  Evaluator(StringRef text, const SizeNames &names) : rest(text), names(names) {}

  Dim whole() {
    const Dim value = expression();
    if (!rest.trim().empty())
      refuse();
    return value;
  }

private:
  [[noreturn]] void refuse() const { fail("cannot evaluate '", Text(rest.take_front(40)), "'"); }
  bool accept(StringRef token) { return (rest = rest.ltrim()).consume_front(token); }
  void expect(StringRef token) {
    if (!accept(token))
      refuse();
  }
  StringRef word() {
    rest = rest.ltrim();
    const StringRef found = rest.take_while([](char c) { return llvm::isAlnum(c) || c == '_'; });
    rest = rest.drop_front(found.size());
    return found;
  }
  StringRef until(char end) {
    StringRef found;
    std::tie(found, rest) = rest.split(end);
    return found;
  }

  Dim expression(int level = 0) {
    if (level > kTightestLevel)
      return operand();
    Dim left = expression(level + 1);
    for (bool isFirst = true;; isFirst = false) {
      const Infix *infix = llvm::find_if(
          kInfixes, [&](const Infix &row) { return row.level == level && accept(row.token); });
      if (infix == std::end(kInfixes))
        return left;
      if (level == kComparisonLevel && !isFirst)
        refuse();
      const Dim right = expression(level + 1);
      left = infix->swaps ? apply(infix->op, right, left) : apply(infix->op, left, right);
    }
  }

  Dim operand() {
    constexpr unsigned kMostDepth = 64;
    const llvm::SaveAndRestore deeper(depth, depth + 1);
    if (depth > kMostDepth)
      refuse();
    if (accept("-"))
      return 0 - operand();
    if (accept("(")) {
      const Dim value = expression();
      expect(")");
      return value;
    }
    const StringRef name = word();
    if (int64_t number; !name.getAsInteger(10, number))
      return number;
    if (name == "not")
      return equal(expression(kComparisonLevel), 0);
    if (name == "L" && names.input)
      return inputSize();
    expect("(");
    if (name != "Symbol")
      return call(name);
    expect("'");
    const StringRef symbol = until('\'');
    until(')');
    return names.symbol(symbol);
  }

  Dim call(StringRef name) {
    static const llvm::StringMap<ExprOp> functions = {{"Add", ExprOp::Add},
                                                      {"Integer", ExprOp::Add},
                                                      {"Mul", ExprOp::Mul},
                                                      {"FloorDiv", ExprOp::FloorDiv},
                                                      {"CleanDiv", ExprOp::FloorDiv},
                                                      {"Mod", ExprOp::Mod},
                                                      {"PythonMod", ExprOp::Mod},
                                                      {"Max", ExprOp::Max},
                                                      {"max", ExprOp::Max},
                                                      {"Min", ExprOp::Min},
                                                      {"min", ExprOp::Min}};
    Dim value = expression();
    while (accept(",")) {
      const Dim next = expression();
      if (name == "Pow" && (next.is(2) || next.is(3)))
        value = value * value * (next.is(3) ? value : 1);
      else if (functions.contains(name))
        value = apply(functions.at(name), value, next);
      else
        refuse();
    }
    if (name != "Pow" && !functions.contains(name))
      refuse();
    expect(")");
    return value;
  }

  /// An input is named by the keys and the attributes on the way to it.
  Dim inputSize() {
    SmallVector<StringRef> path;
    while (!accept(".size()[")) {
      if (accept("["))
        path.push_back(until(']').trim('\''));
      else if (accept("."))
        path.push_back(word());
      else
        refuse();
    }
    int64_t axis;
    if (until(']').getAsInteger(10, axis))
      refuse();
    return names.input(llvm::join(path, "_"), axis);
  }

  StringRef rest;
  const SizeNames &names;
  unsigned depth = 0;
};

} // namespace

Dim evaluateSize(Text text, const SizeNames &names) { return Evaluator(text, names).whole(); }

} // namespace mlir::model::torch
