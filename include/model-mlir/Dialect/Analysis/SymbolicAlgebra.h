// Integer expressions in a normal form: polynomials whose variables are symbols or the operations
// that do not distribute, such as division and min. Equal expressions get equal handles.

#ifndef MODEL_MLIR_DIALECT_ANALYSIS_SYMBOLICALGEBRA_H
#define MODEL_MLIR_DIALECT_ANALYSIS_SYMBOLICALGEBRA_H

#include "model-mlir/Ops/Dim.h"

#include <functional>
#include <map>
#include <vector>

namespace model_mlir {

struct Interval {
  int64_t min = INT64_MIN, max = INT64_MAX;
};

class SymbolicAlgebra final : public DimAlgebra {
public:
  static constexpr size_t kMaxSize = 48;

  using SymbolId = uint32_t;

  /// An expression with more terms and operations than `maxSize` becomes a fresh symbol.
  explicit SymbolicAlgebra(size_t maxSize = kMaxSize) : maxSize(maxSize) {}
  SymbolicAlgebra(const SymbolicAlgebra &) = delete;

  Dim newSymbol(Interval bounds = {});
  /// The symbol that `dim` is, if it is nothing more.
  std::optional<SymbolId> asSymbol(Dim dim) const;
  /// Whether `test` holds for every symbol in the expression.
  bool allSymbols(Dim dim, const std::function<bool(SymbolId)> &test) const;
  Interval bounds(Dim dim) const;
  size_t sizeOf(Dim dim) const { return dim.isSymbolic() ? polynomials[dim.value()].size : 1; }

  Dim apply(ExprOp op, Dim a, Dim b, Dim c) override;

  /// Takes a condition as true from now on. Gives false if it is of no use for simplifying.
  bool assume(Dim condition);
  /// Simplifies an expression by what has been assumed since it was made.
  Dim resolve(Dim dim);
  /// The expression with one symbol replaced.
  Dim substitute(Dim dim, SymbolId symbol, Dim value);

  /// Appends postfix code. `leafOf` numbers the symbols.
  void emit(Dim dim, std::vector<int64_t> &code,
            const std::function<int64_t(SymbolId)> &leafOf) const;

private:
  /// Sorted atoms; a repeated one is a power.
  using Monomial = std::vector<uint32_t>;
  /// Coefficients, none of them zero.
  using Terms = std::map<Monomial, int64_t>;

  struct Atom {
    /// Leaf is a symbol. Equal and Less compare their first argument with zero.
    ExprOp op;
    std::array<Dim, 3> arguments;
    Interval bounds;
    size_t size;
  };

  struct Polynomial {
    Terms terms;
    Interval bounds;
    size_t size;
  };

  Terms termsOf(Dim dim) const;
  Dim fromTerms(Terms terms);
  const Atom *asAtom(Dim dim) const;
  Dim makeAtom(ExprOp op, Dim a, Dim b, Dim c, Interval bounds);

  Dim combine(Dim a, Dim b, int64_t sign);
  Dim multiply(Dim a, Dim b);
  Dim divide(ExprOp op, Dim a, Dim b);
  std::optional<Dim> divideExactly(Dim a, Dim b);
  bool isAtMost(Dim a, Dim b, int depth = 2);
  Dim extreme(ExprOp op, Dim a, Dim b);
  Dim broadcast(Dim a, Dim b);
  Dim compare(ExprOp op, Dim a, Dim b);
  Dim choose(Dim condition, Dim a, Dim b);
  Dim rewrite(Dim dim, const std::function<std::optional<Dim>(uint32_t atom)> &replace);

  void emitTerms(const Terms &terms, std::vector<int64_t> &code,
                 const std::function<int64_t(SymbolId)> &leafOf) const;
  void emitAtom(uint32_t atom, std::vector<int64_t> &code,
                const std::function<int64_t(SymbolId)> &leafOf, bool negated = false) const;

  size_t maxSize;
  std::vector<Atom> atoms;
  std::vector<Polynomial> polynomials;
  std::map<std::array<int64_t, 7>, uint32_t> atomIds;
  std::map<Terms, int64_t> polynomialIds;
  /// What assumptions have made of symbols and comparisons.
  std::map<uint32_t, Dim> facts;
  std::map<int64_t, Dim> resolved;
};

} // namespace model_mlir

#endif
