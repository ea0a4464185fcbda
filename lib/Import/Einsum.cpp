// Einsum as matrix products, from left to right.

#include "ImportBuilder.h"

namespace mlir::model {
namespace {

/// A tensor with one label for each axis. The axes of an ellipsis are the digits, ending at 9.
struct Term {
  Value value;
  std::string labels;

  bool has(char label) const { return labels.find(label) != std::string::npos; }
  int64_t axisOf(char label) const { return int64_t(labels.find(label)); }
};

constexpr StringLiteral kDigits = "0123456789";

std::string expandEllipsis(StringRef text, size_t count) {
  auto [before, after] = text.split("...");
  if (!llvm::all_of((before + after).str(), llvm::isAlpha))
    fail("the equation has the malformed term '", std::string_view(text), "'");
  return (before + kDigits.take_back(text.contains("...") ? count : 0) + after).str();
}

Value arranged(ImportBuilder &b, const Term &term, StringRef order) {
  return b.permute(term.value,
                   llvm::map_to_vector(order, [&](char label) { return term.axisOf(label); }));
}

/// Takes the diagonal of each repeated label, and sums over those that nothing else needs.
void simplify(ImportBuilder &b, Term &term, StringRef needed) {
  for (size_t axis = term.labels.size(); axis-- > 0;) {
    const char label = term.labels[axis];
    const size_t first = term.labels.find(label);
    if (first != axis) {
      Value moved = b.moveAxis(b.moveAxis(term.value, int64_t(axis), -1), int64_t(first), -1);
      const Dim size = b.dims(moved).back();
      Value diagonal = b.gather(b.flattenFrom(moved, rankOf(moved) - 2),
                                b.mul(b.indices(size), b.tensorOf(size + 1)), rankOf(moved) - 2);
      term.value = b.moveAxis(diagonal, -1, int64_t(first));
    } else if (!needed.contains(label)) {
      term.value = b.reduce<ReduceSumOp>(term.value, {int64_t(axis)}, false);
    } else {
      continue;
    }
    term.labels.erase(axis, 1);
  }
}

Term contract(ImportBuilder &b, const Term &left, const Term &right, StringRef needed) {
  std::string batch, rows, inner, columns;
  for (char label : left.labels)
    (!right.has(label) ? rows : needed.contains(label) ? batch : inner) += label;
  for (char label : right.labels)
    if (!left.has(label))
      columns += label;
  auto sizes = [&](const Term &term, StringRef labels) {
    return llvm::map_to_vector(labels,
                               [&](char label) { return b.dims(term.value)[term.axisOf(label)]; });
  };
  auto asMatrices = [&](const Term &term, const std::string &first, const std::string &second) {
    DimList shape = sizes(term, batch);
    shape.append({b.productOf(sizes(term, first)), b.productOf(sizes(term, second))});
    return b.view(arranged(b, term, batch + first + second), shape);
  };
  Value product = b.matmul(asMatrices(left, rows, inner), asMatrices(right, inner, columns));
  DimList shape = b.dims(product);
  shape.resize(batch.size());
  shape.append(sizes(left, rows));
  shape.append(sizes(right, columns));
  return {b.view(product, shape), batch + rows + columns};
}

} // namespace

Value ImportBuilder::einsum(StringRef equation, ArrayRef<Value> operands) {
  std::string text = equation.str();
  llvm::erase(text, ' ');
  auto [inputText, outputText] = StringRef(text).split("->");
  SmallVector<StringRef> parts;
  inputText.split(parts, ',');
  if (parts.size() != operands.size())
    fail("the equation has ", parts.size(), " terms for ", operands.size(), " inputs");
  SmallVector<Term> terms;
  std::string all;
  for (auto [part, operand] : llvm::zip(parts, operands)) {
    terms.push_back({operand, expandEllipsis(part, rankOf(operand) + 3 - part.size())});
    if (int64_t(terms.back().labels.size()) != rankOf(operand))
      fail("the term '", std::string_view(part), "' does not fit rank ", rankOf(operand));
    all += terms.back().labels;
  }
  const size_t ellipsis =
      llvm::count_if(kDigits, [&](char digit) { return StringRef(all).contains(digit); });
  std::string output =
      expandEllipsis(StringRef(text).contains("->") ? outputText : "...", ellipsis);
  for (char label = 'A'; label <= 'z' && !StringRef(text).contains("->"); ++label)
    if (llvm::count(all, label) == 1)
      output += label;
  for (char label : output)
    if (!StringRef(all).contains(label) || llvm::count(output, label) > 1)
      fail("the equation's output repeats a label, or has one that no input has");

  Term result;
  for (size_t i = 0; i < terms.size(); ++i) {
    std::string later = output;
    for (const Term &term : ArrayRef(terms).drop_front(i + 1))
      later += term.labels;
    simplify(*this, terms[i], later + result.labels);
    result = i == 0 ? terms[i] : contract(*this, result, terms[i], later);
  }
  return arranged(*this, result, output);
}

} // namespace mlir::model
