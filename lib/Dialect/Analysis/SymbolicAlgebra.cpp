#include "model-mlir/Dialect/Analysis/SymbolicAlgebra.h"

#include <numeric>

namespace model_mlir {

using Wide = __int128;

/// The ends of an Interval stand for infinity, which this represents while computing.
constexpr Wide kInfinity = Wide(1) << 100;

static Wide widen(int64_t bound) {
  return bound == INT64_MAX ? kInfinity : bound == INT64_MIN ? -kInfinity : bound;
}
static int64_t saturate(Wide value) {
  return int64_t(std::clamp<Wide>(value, INT64_MIN, INT64_MAX));
}

static Interval times(Interval a, Interval b) {
  auto [low, high] = std::minmax(
      {Wide(a.min) * b.min, Wide(a.min) * b.max, Wide(a.max) * b.min, Wide(a.max) * b.max});
  return {low <= -INT64_MAX ? INT64_MIN : saturate(low), saturate(high)};
}

static Interval hull(Interval a, Interval b) {
  return {std::min(a.min, b.min), std::max(a.max, b.max)};
}

Dim SymbolicAlgebra::newSymbol(Interval range) {
  if (range.min == range.max)
    return range.min;
  atoms.push_back({ExprOp::Leaf, {}, range, 1});
  return fromTerms({{{uint32_t(atoms.size() - 1)}, 1}});
}

SymbolicAlgebra::Terms SymbolicAlgebra::termsOf(Dim dim) const {
  return dim.isSymbolic() ? polynomials[dim.value()].terms
         : dim.is(0)      ? Terms()
                          : Terms{{{}, dim.value()}};
}

Dim SymbolicAlgebra::fromTerms(Terms terms) {
  std::erase_if(terms, [](const auto &term) { return term.second == 0; });
  if (terms.empty() || terms.rbegin()->first.empty())
    return terms.empty() ? 0 : terms.begin()->second;
  if (auto found = polynomialIds.find(terms); found != polynomialIds.end())
    return Dim::symbolic(*this, found->second);
  Wide low = 0, high = 0;
  bool openBelow = false, openAbove = false;
  size_t size = 0;
  for (const auto &[monomial, coefficient] : terms) {
    Interval term = {coefficient, coefficient};
    size += monomial.empty();
    for (uint32_t atom : monomial) {
      term = times(term, atoms[atom].bounds);
      size += atoms[atom].size;
    }
    low += term.min;
    high += term.max;
    openBelow |= !monomial.empty() && widen(term.min) < term.min;
    openAbove |= !monomial.empty() && widen(term.max) > term.max;
  }
  const Interval range = {openBelow ? INT64_MIN : saturate(low),
                          openAbove ? INT64_MAX : saturate(high)};
  if (size > maxSize)
    return newSymbol(range.min == range.max ? Interval() : range);
  polynomials.push_back({terms, range, size});
  return Dim::symbolic(*this, polynomialIds[terms] = int64_t(polynomials.size() - 1));
}

const SymbolicAlgebra::Atom *SymbolicAlgebra::asAtom(Dim dim) const {
  if (!dim.isSymbolic())
    return nullptr;
  const Terms &terms = polynomials[dim.value()].terms;
  return terms.size() == 1 && terms.begin()->first.size() == 1 && terms.begin()->second == 1
             ? &atoms[terms.begin()->first[0]]
             : nullptr;
}

std::optional<SymbolicAlgebra::SymbolId> SymbolicAlgebra::asSymbol(Dim dim) const {
  const Atom *atom = asAtom(dim);
  return atom && atom->op == ExprOp::Leaf ? std::optional(SymbolId(atom - atoms.data()))
                                          : std::nullopt;
}

bool SymbolicAlgebra::allSymbols(Dim dim, const std::function<bool(SymbolId)> &test) const {
  if (!dim.isSymbolic())
    return true;
  for (const auto &term : polynomials[dim.value()].terms)
    for (uint32_t atom : term.first)
      if (atoms[atom].op == ExprOp::Leaf
              ? !test(atom)
              : !std::ranges::all_of(atoms[atom].arguments,
                                     [&](Dim argument) { return allSymbols(argument, test); }))
        return false;
  return true;
}

Interval SymbolicAlgebra::bounds(Dim dim) const {
  return dim.isSymbolic() ? polynomials[dim.value()].bounds
         : dim.isKnown()  ? Interval{dim.value(), dim.value()}
                          : Interval();
}

Dim SymbolicAlgebra::makeAtom(ExprOp op, Dim a, Dim b, Dim c, Interval range) {
  if (range.min == range.max)
    return range.min;
  auto [entry, isNew] = atomIds.try_emplace(
      {int64_t(op), a.isKnown(), a.value(), b.isKnown(), b.value(), c.isKnown(), c.value()},
      atoms.size());
  if (isNew)
    atoms.push_back({op, {a, b, c}, range, sizeOf(a) + sizeOf(b) + sizeOf(c)});
  auto fact = facts.find(entry->second);
  return fact != facts.end() ? fact->second : fromTerms({{{entry->second}, 1}});
}

Dim SymbolicAlgebra::combine(Dim a, Dim b, int64_t sign) {
  Terms sum = termsOf(a);
  for (const auto &[monomial, coefficient] : termsOf(b)) {
    int64_t &total = sum[monomial];
    if (sign > 0 ? __builtin_add_overflow(total, coefficient, &total)
                 : __builtin_sub_overflow(total, coefficient, &total))
      return newSymbol();
  }
  return fromTerms(std::move(sum));
}

Dim SymbolicAlgebra::multiply(Dim a, Dim b) {
  Terms result;
  const Terms right = termsOf(b);
  for (const auto &[first, x] : termsOf(a)) {
    for (const auto &[second, y] : right) {
      Monomial monomial;
      std::ranges::merge(first, second, std::back_inserter(monomial));
      int64_t term = 0, &total = result[monomial];
      if (__builtin_mul_overflow(x, y, &term) || __builtin_add_overflow(total, term, &total))
        return newSymbol();
    }
  }
  return fromTerms(std::move(result));
}

/// Long division of polynomials, if it leaves no remainder.
std::optional<Dim> SymbolicAlgebra::divideExactly(Dim a, Dim b) {
  auto leading = [&](Dim dim) {
    const Terms terms = termsOf(dim);
    return *std::ranges::max_element(
        terms, {}, [](const auto &term) { return std::pair(term.first.size(), term.first); });
  };
  const auto [divisor, scale] = leading(b);
  Dim quotient = 0;
  for (size_t round = 0; round < kMaxSize && !a.is(0); ++round) {
    const auto [monomial, coefficient] = leading(a);
    if (!std::ranges::includes(monomial, divisor) || coefficient == INT64_MIN ||
        coefficient % scale)
      return std::nullopt;
    Monomial rest;
    std::ranges::set_difference(monomial, divisor, std::back_inserter(rest));
    Dim term = fromTerms({{rest, coefficient / scale}});
    quotient = quotient + term;
    a = a - term * b;
  }
  return a.is(0) ? std::optional(quotient) : std::nullopt;
}

Dim SymbolicAlgebra::divide(ExprOp op, Dim a, Dim b) {
  if (b.is(0))
    return Dim::fault(Dim::DivisionByZero);
  if (std::optional<Dim> exact = divideExactly(a, b))
    return op == ExprOp::Mod ? 0 : *exact;
  const Interval top = bounds(a), bottom = bounds(b);
  const bool natural = top.min >= 0 && bottom.min >= 0;
  if (op == ExprOp::TruncDiv && natural)
    op = ExprOp::FloorDiv;
  if (!b.isKnown() || b.value() < 0 || op == ExprOp::TruncDiv) {
    if (op == ExprOp::Mod)
      return makeAtom(op, a, b, 0,
                      {std::min<int64_t>(bottom.min, 0), std::max<int64_t>(bottom.max, 0)});
    // A quotient is no further from 0 than its dividend.
    const Wide furthest = std::max(-widen(top.min), widen(top.max));
    return makeAtom(op, a, b, 0, {natural ? 0 : saturate(-furthest), saturate(furthest)});
  }

  // Multiples of a positive constant come out of the division: a = whole * b + rest.
  int64_t divisor = b.value(), common = divisor;
  Terms whole, rest;
  for (const auto &[monomial, coefficient] :
       termsOf(op == ExprOp::CeilDiv ? a + (divisor - 1) : a)) {
    const int64_t remainder = monomial.empty()
                                  ? model_mlir::apply(ExprOp::Mod, coefficient, divisor).value()
                              : coefficient % divisor ? coefficient
                                                      : 0;
    whole[monomial] = monomial.empty() || !remainder ? floorDiv(coefficient, divisor).value() : 0;
    rest[monomial] = remainder;
    common = remainder == INT64_MIN ? 1 : monomial.empty() ? common : std::gcd(common, remainder);
  }
  if (op == ExprOp::Mod) {
    Dim reduced = fromTerms(rest);
    return bounds(reduced).min >= 0 && bounds(reduced).max < divisor
               ? reduced
               : makeAtom(op, reduced, b, 0, {0, divisor - 1});
  }
  for (auto &term : rest)
    term.second /= common;
  Dim numerator = fromTerms(rest);
  divisor /= common;
  if (const Atom *inner = asAtom(numerator);
      inner && inner->op == ExprOp::FloorDiv && inner->arguments[1].isKnown() &&
      inner->arguments[1].value() > 0 && (inner->arguments[1] * divisor).isKnown())
    return fromTerms(whole) +
           floorDiv(std::array(inner->arguments)[0], inner->arguments[1] * divisor);
  const Interval range = bounds(numerator);
  auto scaled = [&](int64_t bound) {
    return widen(bound) == bound ? floorDiv(bound, divisor).value() : bound;
  };
  return fromTerms(whole) + (divisor == 1 ? numerator
                                          : makeAtom(ExprOp::FloorDiv, numerator, divisor, 0,
                                                     {scaled(range.min), scaled(range.max)}));
}

bool SymbolicAlgebra::isAtMost(Dim a, Dim b, int depth) {
  if (bounds(a).max <= bounds(b).min || bounds(b - a).min >= 0)
    return true;
  if (depth == 0)
    return false;
  if (const Atom *atom = asAtom(a)) {
    const auto [op, arguments, range, size] = *atom;
    if (op == ExprOp::Min
            ? isAtMost(arguments[0], b, depth - 1) || isAtMost(arguments[1], b, depth - 1)
        : op == ExprOp::Max
            ? isAtMost(arguments[0], b, depth - 1) && isAtMost(arguments[1], b, depth - 1)
            : op == ExprOp::FloorDiv && bounds(arguments[0]).min >= 0 &&
                  bounds(arguments[1]).min >= 0 && isAtMost(arguments[0], b, depth - 1))
      return true;
  }
  const Atom *atom = asAtom(b);
  if (!atom || atom->op != ExprOp::Max)
    return false;
  const std::array arguments = atom->arguments;
  return isAtMost(a, arguments[0], depth - 1) || isAtMost(a, arguments[1], depth - 1);
}

/// Puts the operands of a commutative operation in one order, with a constant last.
static void order(Dim &a, Dim &b) {
  if (std::pair(a.isKnown(), a.value()) > std::pair(b.isKnown(), b.value()))
    std::swap(a, b);
}

Dim SymbolicAlgebra::extreme(ExprOp op, Dim a, Dim b) {
  order(a, b);
  const bool isMin = op == ExprOp::Min;
  if (isAtMost(a, b))
    return isMin ? a : b;
  if (isAtMost(b, a))
    return isMin ? b : a;
  const Interval x = bounds(a), y = bounds(b);
  return makeAtom(op, a, b, 0,
                  isMin ? Interval{std::min(x.min, y.min), std::min(x.max, y.max)}
                        : Interval{std::max(x.min, y.min), std::max(x.max, y.max)});
}

/// Sizes that do not broadcast are an error in the operator itself, so they need no value here.
Dim SymbolicAlgebra::broadcast(Dim a, Dim b) {
  order(a, b);
  for (int side = 0; side < 2; ++side, std::swap(a, b)) {
    if (b.is(1) || a.is(b) || (a.isKnown() && !a.is(1)))
      return a;
    const Atom *first = asAtom(a), *second = asAtom(b);
    if (first && first->op == ExprOp::Broadcast &&
        (first->arguments[0].is(b) || first->arguments[1].is(b)))
      return a;
    // min(a, n) with n above 1 is 1 only where a is.
    if (second && second->op == ExprOp::Min && second->arguments[0].is(a) &&
        bounds(second->arguments[1]).min > 1)
      return a;
  }
  if (bounds(a).min > 1 || bounds(b).min > 1)
    return bounds(a).min > 1 ? a : b;
  return makeAtom(ExprOp::Broadcast, a, b, 0, hull(bounds(a), bounds(b)));
}

Dim SymbolicAlgebra::compare(ExprOp op, Dim a, Dim b) {
  if (bounds(a).max < bounds(b).min)
    return op == ExprOp::Less;
  if (bounds(a).min > bounds(b).max || (op == ExprOp::Less && isAtMost(b, a)))
    return 0;
  Dim difference = a - b;
  if (const Interval range = bounds(difference); range.max < 0 || range.min > 0 || difference.is(0))
    return op == ExprOp::Less ? range.max < 0 : difference.is(0);
  if (op == ExprOp::Less)
    return makeAtom(op, difference, 0, 0, {0, 1});
  if (termsOf(difference).rbegin()->second < 0)
    difference = 0 - difference;
  int64_t common = 0;
  for (const auto &term : termsOf(difference))
    common = term.second == INT64_MIN ? 1 : std::gcd(common, term.second);
  difference = floorDiv(difference, common);
  // A comparison of a condition with 0 or 1 is that condition, or its opposite.
  for (int64_t value : {0, 1})
    if (Dim flag = difference + value; bounds(flag).min >= 0 && bounds(flag).max <= 1)
      return value ? flag : 1 - flag;
  return makeAtom(op, difference, 0, 0, {0, 1});
}

Dim SymbolicAlgebra::choose(Dim condition, Dim a, Dim b) {
  if (a.is(b) || bounds(condition).min > 0 || bounds(condition).max < 0)
    return a;
  if (a.isFault() || b.isFault())
    return newSymbol();
  // Where a symbol's being zero is all that the condition asks, the branches may agree there.
  if (const Atom *atom = asAtom(condition); atom && atom->op == ExprOp::Equal) {
    const Terms zero = termsOf(atom->arguments[0]);
    const bool isSum = std::ranges::all_of(zero, [&](const auto &term) {
      return term.second > 0 && term.first.size() == 1 && atoms[term.first[0]].op == ExprOp::Leaf &&
             atoms[term.first[0]].bounds.min >= 0;
    });
    Dim difference = a - b;
    if (divideExactly(difference, fromTerms(zero)))
      return b;
    for (const auto &term : isSum ? zero : Terms())
      difference = substitute(difference, term.first[0], 0);
    if (difference.is(0))
      return b;
  }
  return makeAtom(ExprOp::Select, condition, a, b, hull(bounds(a), bounds(b)));
}

Dim SymbolicAlgebra::apply(ExprOp op, Dim a, Dim b, Dim c) {
  if (op == ExprOp::Select)
    return choose(a, b, c);
  if (a.isFault() || b.isFault())
    return a.isFault() ? a : b;
  switch (op) {
  case ExprOp::Add: return combine(a, b, 1);
  case ExprOp::Sub: return combine(a, b, -1);
  case ExprOp::Mul: return multiply(a, b);
  case ExprOp::Min:
  case ExprOp::Max: return extreme(op, a, b);
  case ExprOp::Broadcast: return broadcast(a, b);
  case ExprOp::Equal:
  case ExprOp::Less: return compare(op, a, b);
  case ExprOp::NotEqual: return 1 - compare(ExprOp::Equal, a, b);
  case ExprOp::LessEqual: return 1 - compare(ExprOp::Less, b, a);
  default: return divide(op, a, b);
  }
}

Dim SymbolicAlgebra::rewrite(Dim dim, const std::function<std::optional<Dim>(uint32_t)> &replace) {
  if (!dim.isSymbolic())
    return dim;
  Dim sum = 0;
  for (const auto &[monomial, coefficient] : termsOf(dim)) {
    Dim term = coefficient;
    for (uint32_t id : monomial) {
      const Atom atom = atoms[id];
      auto argument = [&](size_t index) { return rewrite(atom.arguments[index], replace); };
      std::optional<Dim> replaced = replace(id);
      term = term * (replaced ? *replaced
                     : atom.op == ExprOp::Leaf
                         ? fromTerms({{{id}, 1}})
                         : model_mlir::apply(atom.op, argument(0), argument(1), argument(2)));
    }
    sum = sum + term;
  }
  return sum;
}

Dim SymbolicAlgebra::substitute(Dim dim, SymbolId symbol, Dim value) {
  return rewrite(
      dim, [&](uint32_t atom) { return atom == symbol ? std::optional(value) : std::nullopt; });
}

Dim SymbolicAlgebra::resolve(Dim dim) {
  if (facts.empty() || !dim.isSymbolic())
    return dim;
  if (auto found = resolved.find(dim.value()); found != resolved.end())
    return found->second;
  Dim result = rewrite(dim, [&](uint32_t atom) {
    auto fact = facts.find(atom);
    return fact == facts.end() ? std::nullopt : std::optional(resolve(fact->second));
  });
  return resolved[dim.value()] = result.isFault() ? dim : result;
}

bool SymbolicAlgebra::assume(Dim condition) {
  condition = resolve(condition);
  const bool negated = !asAtom(condition);
  const Atom *atom = asAtom(negated ? 1 - condition : condition);
  if (!atom || (atom->op != ExprOp::Equal && atom->op != ExprOp::Less))
    return false;
  const auto id = uint32_t(atom - atoms.data());
  resolved.clear();
  if (atom->op == ExprOp::Less || negated) {
    facts[id] = !negated;
    return true;
  }
  const Dim zero = atom->arguments[0];
  const Terms terms = termsOf(zero);
  // The equation may say that a select has the value of its second branch.
  if (const uint32_t last = terms.rbegin()->first[0]; atoms[last].op == ExprOp::Select) {
    if (const Dim branch = atoms[last].arguments[2]; (zero + branch).is(fromTerms({{{last}, 1}}))) {
      facts[last] = branch;
      return true;
    }
  }
  // Solves it for its latest symbol that stands alone and leaves a size for the others.
  for (auto term = terms.rbegin(); term != terms.rend(); ++term) {
    if (term->first.size() != 1 || atoms[term->first[0]].op != ExprOp::Leaf)
      continue;
    const uint32_t symbol = term->first[0];
    std::optional<Dim> value = divideExactly(fromTerms({*term}) - zero, term->second);
    if (value && bounds(*value).min >= 0 &&
        allSymbols(*value, [&](SymbolId other) { return other != symbol && other < id; })) {
      facts[symbol] = *value;
      return true;
    }
  }
  return false;
}

} // namespace model_mlir
