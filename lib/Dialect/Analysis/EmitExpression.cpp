// Writes symbolic expressions as postfix code, in the form that a person would write them.

#include "model-mlir/Dialect/Analysis/SymbolicAlgebra.h"

namespace model_mlir {

using LeafFn = std::function<int64_t(SymbolicAlgebra::SymbolId)>;

static bool isSubtracted(int64_t coefficient) {
  return coefficient < 0 && coefficient != INT64_MIN;
}

void SymbolicAlgebra::emit(Dim dim, std::vector<int64_t> &code, const LeafFn &leafOf) const {
  emitTerms(termsOf(dim), code, leafOf);
}

void SymbolicAlgebra::emitTerms(const Terms &terms, std::vector<int64_t> &code,
                                const LeafFn &leafOf) const {
  if (terms.size() == 2 && terms.begin()->first.empty() && terms.begin()->second == 1) {
    const auto &[monomial, coefficient] = *terms.rbegin();
    if (coefficient == -1 && monomial.size() == 1 &&
        (atoms[monomial[0]].op == ExprOp::Equal || atoms[monomial[0]].op == ExprOp::Less))
      return emitAtom(monomial[0], code, leafOf, true);
  }
  std::vector<std::pair<Monomial, int64_t>> ordered(terms.begin(), terms.end());
  std::ranges::sort(ordered, {}, [](const auto &term) {
    return std::tuple(isSubtracted(term.second), term.first.empty(), term.first);
  });
  if (ordered.empty())
    code.insert(code.end(), {int64_t(ExprOp::Constant), 0});
  for (const auto &term : ordered) {
    const bool first = &term == ordered.data(), subtracts = !first && isSubtracted(term.second);
    const int64_t coefficient = subtracts ? -term.second : term.second;
    for (size_t i = 0; i < term.first.size(); ++i) {
      emitAtom(term.first[i], code, leafOf);
      if (i)
        code.push_back(int64_t(ExprOp::Mul));
    }
    if (coefficient != 1 || term.first.empty())
      code.insert(code.end(), {int64_t(ExprOp::Constant), coefficient});
    if (coefficient != 1 && !term.first.empty())
      code.push_back(int64_t(ExprOp::Mul));
    if (!first)
      code.push_back(int64_t(subtracts ? ExprOp::Sub : ExprOp::Add));
  }
}

void SymbolicAlgebra::emitAtom(uint32_t id, std::vector<int64_t> &code, const LeafFn &leafOf,
                               bool negated) const {
  const Atom &atom = atoms[id];
  if (atom.op == ExprOp::Leaf) {
    code.insert(code.end(), {int64_t(ExprOp::Leaf), leafOf(id)});
    return;
  }
  if (atom.op != ExprOp::Equal && atom.op != ExprOp::Less) {
    for (size_t i = 0; i < (atom.op == ExprOp::Select ? 3U : 2U); ++i)
      emit(atom.arguments[i], code, leafOf);
    code.push_back(int64_t(atom.op));
    return;
  }
  Terms left, right;
  for (const auto &[monomial, coefficient] : termsOf(atom.arguments[0]))
    (isSubtracted(coefficient) ? right : left)[monomial] =
        isSubtracted(coefficient) ? -coefficient : coefficient;
  if (negated && atom.op == ExprOp::Less)
    std::swap(left, right);
  emitTerms(left, code, leafOf);
  emitTerms(right, code, leafOf);
  code.push_back(int64_t(!negated                   ? atom.op
                         : atom.op == ExprOp::Equal ? ExprOp::NotEqual
                                                    : ExprOp::LessEqual));
}

} // namespace model_mlir
