#include "Complex.h"
#include "Formulas.h"
#include "GraphImporter.h"

namespace mlir::model::torch {

bool isComplex(const Graph &graph, const Argument &argument) {
  if (argument.kind == Argument::Tensor) {
    auto found = graph.tensors.find(argument.text);
    return found != graph.tensors.end() && found->second.isComplex();
  }
  return argument.kind == Argument::Complex ||
         llvm::any_of(argument.items, [&](const Argument &item) { return isComplex(graph, item); });
}

bool hasComplexNumbers(const Graph &graph, const NodeDef &node) {
  auto test = [&](const Argument &argument) { return isComplex(graph, argument); };
  return llvm::any_of(llvm::make_second_range(node.inputs), test) ||
         llvm::any_of(node.outputs, test);
}

/// The pairs that `column` took this part from, or null.
static Value pairsBehind(Value part, int64_t index) {
  while (auto refine = part.getDefiningOp<RefineOp>())
    part = refine.getInput();
  auto squeeze = part.getDefiningOp<SqueezeOp>();
  auto slice = squeeze ? squeeze.getInput().getDefiningOp<SliceOp>() : nullptr;
  const IntList last = {rankOf(part)};
  return slice && llvm::equal(squeeze.getAxes(), last) && llvm::equal(slice.getAxes(), last) &&
                 sizesOf(slice.getInput()).back() == 2 &&
                 constantInts(slice.getStarts()) == IntList{index}
             ? slice.getInput()
             : Value();
}

Value asPairs(ImportBuilder &b, Complex z) {
  const int64_t last = rankOf(z.real);
  if (!z.imaginary)
    return b.unsqueeze(z.real, {last});
  if (Value pairs = pairsBehind(z.real, 0); pairs && pairs == pairsBehind(z.imaginary, 1))
    return pairs;
  return b.concat({b.unsqueeze(z.real, {last}), b.unsqueeze(z.imaginary, {last})}, last);
}

Complex fromPairs(ImportBuilder &b, Value pairs) {
  return {column(b, pairs, 0), sizesOf(pairs).back() == 1 ? Value() : column(b, pairs, 1)};
}

Variable &viewAsPairs(GraphImporter &importer, Location location, Variable &z) {
  if (!z.imaginary)
    fail("the input is not complex");
  return importer.variables.emplace_back(
      z,
      [&importer, location, &z](Value real) {
        ImportBuilder b(importer.builder, location, *importer.analysis);
        return asPairs(b, {real, z.imaginary->read()});
      },
      [&importer, location, &z](Value, Value pairs) {
        ImportBuilder b(importer.builder, location, *importer.analysis);
        z.imaginary->write(column(b, pairs, 1));
        return column(b, pairs, 0);
      });
}

Variable &viewAsComplex(GraphImporter &importer, Location location, Variable &pairs) {
  auto part = [&](int64_t index) -> Variable & {
    return importer.variables.emplace_back(
        pairs,
        [&importer, location, index](Value base) {
          ImportBuilder b(importer.builder, location, *importer.analysis);
          return column(b, base, index);
        },
        [&importer, location, index](Value base, Value viewed) {
          ImportBuilder b(importer.builder, location, *importer.analysis);
          Value other = column(b, base, 1 - index);
          return asPairs(b, index ? Complex{other, viewed} : Complex{viewed, other});
        });
  };
  Variable &real = part(0);
  return real.pairWith(part(1));
}

Complex complexOperand(Node &n, Key key, DType type) {
  const Argument &given = n.argument(key);
  if (given.kind == Argument::Complex)
    return {n.scalar(type, given.real), n.scalar(type, given.imaginary)};
  Variable *imaginary = given.isValue() ? n.variable(key).imaginary : nullptr;
  return {n.operand(key, type), imaginary ? n.cast(imaginary->read(), type) : Value()};
}

void outputComplex(Node &n, Complex z) {
  z.imaginary = z.imaginary ? z.imaginary : n.scalarLike(z.real, 0);
  auto stretched = [&](Value part, Value other) {
    return sizesOf(part) == sizesOf(other) && isStatic(sizesOf(part))
               ? part
               : n.expand(part, n.dims(other));
  };
  const bool isWhole =
      pairsBehind(z.real, 0) && pairsBehind(z.real, 0) == pairsBehind(z.imaginary, 1);
  n.output(isWhole ? z.real : stretched(z.real, z.imaginary),
           isWhole ? z.imaginary : stretched(z.imaginary, z.real));
}

void addComplexAten(Handlers &ops, std::initializer_list<Text> names,
                    const std::function<void(Node &)> &handler) {
  for (Text name : names)
    ops[join({kComplexPrefix, "aten.", name})] = handler;
}

} // namespace mlir::model::torch
