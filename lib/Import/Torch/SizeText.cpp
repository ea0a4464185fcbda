#include "SizeText.h"

#include "llvm/Support/SaveAndRestore.h"

#include <numeric>

namespace mlir::model::torch {
namespace {

/// An integer, or a float as a tensor of one f64.
struct Number {
  Number(Dim integer) : integer(integer) {}
  Number(Value real) : real(real) {}

  Dim integer;
  Value real;
};

template <typename Op> Value unary(ImportBuilder &b, Value x) { return b.op<Op>(x); }
template <typename Op> Value binary(ImportBuilder &b, Value x, Value y) { return b.op<Op>(x, y); }

struct Arithmetic {
  /// Its form on dimensions, if it has one, and the operator for any other operands.
  std::optional<ExprOp> expression;
  Value (*build)(ImportBuilder &, Value, Value);
};

struct Infix {
  StringLiteral token;
  int level;
  Arithmetic operation;
  bool swaps = false, negates = false;
};

constexpr Arithmetic kAdd = {ExprOp::Add, binary<AddOp>}, kMul = {ExprOp::Mul, binary<MulOp>},
                     kMax = {ExprOp::Max, binary<MaxOp>}, kMin = {ExprOp::Min, binary<MinOp>},
                     kMod = {ExprOp::Mod, binary<ModOp>},
                     kFloorDiv = {ExprOp::FloorDiv, binary<FloorDivOp>},
                     kEqual = {ExprOp::Equal, binary<EqualOp>},
                     kLess = {ExprOp::Less, binary<LessOp>},
                     kLessEqual = {ExprOp::LessEqual, binary<LessEqualOp>},
                     kDiv = {std::nullopt, binary<DivOp>}, kPow = {std::nullopt, binary<PowOp>};

constexpr int kComparisonLevel = 2, kTightestLevel = 7;
constexpr Infix kInfixes[] = {{"or", 0, kMax},
                              {"and", 1, kMin},
                              {"==", 2, kEqual},
                              {"!=", 2, kEqual, false, true},
                              {"<=", 2, kLessEqual},
                              {">=", 2, kLessEqual, true},
                              {"<", 2, kLess},
                              {">", 2, kLess, true},
                              {"|", 3, {std::nullopt, binary<OrOp>}},
                              {"^", 4, {std::nullopt, binary<XorOp>}},
                              {"&", 5, {std::nullopt, binary<AndOp>}},
                              {"+", 6, kAdd},
                              {"-", 6, {ExprOp::Sub, binary<SubOp>}},
                              {"*", 7, kMul},
                              {"//", 7, kFloorDiv},
                              {"/", 7, kDiv},
                              {"%", 7, kMod}};

class Evaluator {
public:
  Evaluator(StringRef text, const SizeNames &names) : rest(text), names(names) {}

  Dim whole() {
    const Number value = conditional();
    if (!rest.trim().empty() || value.real)
      refuse();
    return value.integer;
  }

private:
  [[noreturn]] void refuse() const { fail("cannot evaluate '", Text(rest.take_front(40)), "'"); }
  bool accept(StringRef token) { return (rest = rest.ltrim()).consume_front(token); }
  void expect(StringRef token) {
    if (!accept(token))
      refuse();
  }
  StringRef takeWhile(function_ref<bool(char)> test) {
    const StringRef found = (rest = rest.ltrim()).take_while(test);
    rest = rest.drop_front(found.size());
    return found;
  }
  StringRef word() {
    return takeWhile([](char c) { return llvm::isAlnum(c) || c == '_'; });
  }
  StringRef until(char end) {
    StringRef found;
    std::tie(found, rest) = rest.split(end);
    return found;
  }

  ImportBuilder &builder() const {
    if (!names.builder)
      refuse();
    return *names.builder;
  }
  Value tensorOf(Number number, DType type) const {
    return builder().cast(number.real ? number.real : builder().tensorOf(number.integer), type);
  }
  Number numberOf(Value value) const {
    return isFloat(dtypeOf(value)) ? Number(value) : Number(builder().elements(value)[0]);
  }

  Number combine(const Arithmetic &operation, Number a, Number b) const {
    if (operation.expression && !a.real && !b.real)
      if (const Dim result = apply(*operation.expression, a.integer, b.integer);
          !names.builder || !names.builder->isTooComplicated(result))
        return result;
    if (operation.build == kPow.build && !a.real && !b.real && (b.integer.is(2) || b.integer.is(3)))
      return combine(kMul, combine(kMul, a, a), b.integer.is(3) ? a : Dim(1));
    const DType type = a.real || b.real || operation.build == kDiv.build ? DType::F64 : DType::I64;
    Value left = tensorOf(a, type), right = tensorOf(b, type);
    return numberOf(operation.build(builder(), left, right));
  }

  Number choose(Number condition, Number a, Number b) const {
    if (!condition.real && !a.real && !b.real)
      return select(condition.integer, a.integer, b.integer);
    Value holds = tensorOf(condition, DType::Bool), taken = tensorOf(a, DType::F64);
    return builder().where(holds, taken, tensorOf(b, DType::F64));
  }

  Number conditional() {
    const Number taken = expression(0);
    if (!accept("if "))
      return taken;
    const Number condition = expression(0);
    expect("else");
    return choose(condition, taken, expression(0));
  }

  Number expression(int level) {
    if (level > kTightestLevel)
      return operand();
    Number left = expression(level + 1);
    for (bool isFirst = true;; isFirst = false) {
      const Infix *infix = llvm::find_if(
          kInfixes, [&](const Infix &row) { return row.level == level && accept(row.token); });
      if (infix == std::end(kInfixes))
        return left;
      if (level == kComparisonLevel && !isFirst)
        refuse();
      const Number right = expression(level + 1);
      left = combine(infix->operation, infix->swaps ? right : left, infix->swaps ? left : right);
      left = infix->negates ? equal(left.integer, 0) : left;
    }
  }

  Number operand() {
    constexpr unsigned kMostDepth = 64;
    const llvm::SaveAndRestore deeper(depth, depth + 1);
    if (depth > kMostDepth)
      refuse();
    if (accept("-"))
      return combine(kMul, Dim(-1), operand());
    const Number base = atom();
    return accept("**") ? combine(kPow, base, operand()) : base;
  }

  Number literal() {
    char last = 0;
    const StringRef text = takeWhile([&](char c) {
      const bool isSign = std::exchange(last, c) == 'e' && (c == '-' || c == '+');
      return isSign || llvm::isDigit(c) || c == '.' || c == 'e';
    });
    if (int64_t integer; !text.getAsInteger(10, integer))
      return Dim(integer);
    double real;
    if (text.getAsDouble(real))
      refuse();
    return builder().constant(DType::F64, {1}, real);
  }

  Number atom() {
    if (accept("(")) {
      const Number value = conditional();
      expect(")");
      return value;
    }
    if (!rest.empty() && llvm::isDigit(rest.front()))
      return literal();
    std::ignore = accept("math.") || accept("torch.");
    const StringRef name = word();
    if (name == "True" || name == "False")
      return Dim(name == "True");
    if (name == "not")
      return combine(kEqual, expression(kComparisonLevel), Dim(0));
    if (name == "L" && names.input)
      return input();
    expect("(");
    if (name != "Symbol")
      return call(name.ltrim('_'));
    expect("'");
    const StringRef symbol = until('\'');
    until(')');
    return names.symbol(symbol);
  }

  Number call(StringRef name) {
    static const llvm::StringMap<Arithmetic> folds = {
        {"Add", kAdd},           {"Integer", kAdd}, {"Mul", kMul},       {"FloorDiv", kFloorDiv},
        {"CleanDiv", kFloorDiv}, {"Mod", kMod},     {"PythonMod", kMod}, {"Max", kMax},
        {"max", kMax},           {"Min", kMin},     {"min", kMin},       {"Pow", kPow}};
    SmallVector<Number> arguments = {conditional()};
    while (accept(","))
      arguments.push_back(conditional());
    expect(")");
    name.consume_front("sym_");
    if (auto fold = folds.find(name); fold != folds.end())
      return std::accumulate(arguments.begin() + 1, arguments.end(), arguments[0],
                             [&](Number a, Number b) { return combine(fold->second, a, b); });
    if (name == "ite" && arguments.size() == 3)
      return choose(arguments[0], arguments[1], arguments[2]);
    if (arguments.size() != 1)
      refuse();
    return function(name, arguments[0]);
  }

  Number function(StringRef name, Number x) const {
    if (name == "not")
      return combine(kEqual, x, Dim(0));
    if (name == "abs")
      return combine(kMax, x, combine(kMul, Dim(-1), x));
    Value real = tensorOf(x, DType::F64);
    if (name == "float")
      return real;
    if (name == "log2")
      return builder().div(builder().op<LogOp>(real), builder().scalarLike(real, std::log(2.0)));
    using Function = Value (*)(ImportBuilder &, Value);
    static const llvm::StringMap<Function> reals = {{"sqrt", unary<SqrtOp>},
                                                    {"sin", unary<SinOp>},
                                                    {"cos", unary<CosOp>},
                                                    {"tan", unary<TanOp>},
                                                    {"tanh", unary<TanhOp>}},
                                           roundings = {{"ceil", unary<CeilOp>},
                                                        {"floor", unary<FloorOp>},
                                                        {"round", unary<RoundOp>}};
    if (const Function build = reals.lookup(name))
      return build(builder(), real);
    if (const Function build = roundings.lookup(name))
      real = build(builder(), real);
    else if (name != "trunc" && name != "int")
      fail("cannot evaluate '", Text(name), "'");
    return numberOf(builder().cast(real, DType::I64));
  }

  /// An input is named by the keys and the attributes on the way to it.
  Dim input() {
    SmallVector<StringRef> path;
    while (!accept(".size()[")) {
      if (accept("["))
        path.push_back(until(']').trim('\''));
      else if (accept("."))
        path.push_back(word());
      else
        return names.input(path, std::nullopt);
    }
    int64_t axis;
    if (until(']').getAsInteger(10, axis))
      refuse();
    return names.input(path, axis);
  }

  StringRef rest;
  const SizeNames &names;
  unsigned depth = 0;
};

} // namespace

Dim evaluateSize(Text text, const SizeNames &names) { return Evaluator(text, names).whole(); }

} // namespace mlir::model::torch
