// Arithmetic on complex tensors, and the operators that treat both parts alike.

#include "Complex.h"
#include "Formulas.h"
#include "GraphImporter.h"

namespace mlir::model::torch {
namespace {

/// Runs the handler for real tensors on the real parts, and then on the imaginary ones.
void byParts(Node &n, const std::function<void(Node &)> &handler) {
  n.shown = Node::RealPart;
  handler(n);
  if (n.numOutputs() == 0 || !isComplex(n.scope.graph, n.def.outputs[0]))
    return;
  Node &other = n.importer.again(n);
  other.shown = Node::ImaginaryPart;
  handler(other);
  n.pairResults(other);
}

/// The type of the parts that an operator computes with.
DType partType(Node &n) {
  return isFloat(n.resultType()) ? n.resultType()
                                 : n.meta(isComplex(n.scope.graph, n.argument(0)) ? 0 : 1).dtype();
}

Complex operand(Node &n, Key key) { return complexOperand(n, key, partType(n)); }

Complex wholeOperand(Node &n, Key key) {
  const Complex z = operand(n, key);
  return {z.real, z.imaginary ? z.imaginary : n.scalarLike(z.real, 0)};
}

Complex conjugate(Node &n, Complex z) {
  return {z.real, z.imaginary ? n.op<NegOp>(z.imaginary) : Value()};
}

/// Any product that is linear in each of its operands.
Complex product(Node &n, Complex a, Complex b, function_ref<Value(Value, Value)> times) {
  Value real = times(a.real, b.real), first = a.imaginary ? times(a.imaginary, b.real) : Value(),
        second = b.imaginary ? times(a.real, b.imaginary) : Value();
  if (!first || !second)
    return {real, first ? first : second};
  return {n.sub(real, times(a.imaginary, b.imaginary)), n.add(first, second)};
}

Complex multiply(Node &n, Complex a, Complex b) {
  return product(n, a, b, [&](Value x, Value y) { return n.mul(x, y); });
}

Complex divide(Node &n, Complex a, Complex b) {
  if (!b.imaginary)
    return {n.div(a.real, b.real), a.imaginary ? n.div(a.imaginary, b.real) : Value()};
  const Complex length = {hypot(n, b.real, b.imaginary)};
  return divide(n, multiply(n, a, conjugate(n, divide(n, b, length))), length);
}

Complex polar(Node &n, Value length, Value angle) {
  return {n.mul(length, n.op<CosOp>(angle)), n.mul(length, n.op<SinOp>(angle))};
}

Complex exponential(Node &n, Complex z) { return polar(n, n.op<ExpOp>(z.real), z.imaginary); }

Complex logarithm(Node &n, Complex z) {
  return {n.op<LogOp>(hypot(n, z.real, z.imaginary)), atan2(n, z.imaginary, z.real)};
}

Complex realPower(Node &n, Complex z, Value exponent) {
  Value length = n.op<PowOp>(hypot(n, z.real, z.imaginary), exponent);
  return polar(n, length, n.mul(atan2(n, z.imaginary, z.real), exponent));
}

Complex power(Node &n) {
  const Complex z = wholeOperand(n, 0), exponent = operand(n, 1);
  if (exponent.imaginary)
    return exponential(n, multiply(n, logarithm(n, z), exponent));
  return n.tryScalar(exponent.real) == 2 && !rankOf(exponent.real) ? multiply(n, z, z)
                                                                   : realPower(n, z, exponent.real);
}

Complex sign(Node &n, Complex z) {
  Value length = hypot(n, z.real, z.imaginary);
  return divide(n, z, {n.where(isEqual(n, length, 0), n.scalarLike(length, 1), length)});
}

Value areEqual(Node &n) {
  const Complex a = wholeOperand(n, 0), b = wholeOperand(n, 1);
  Value real = n.op<EqualOp>(a.real, b.real);
  return n.op<AndOp>(real, n.op<EqualOp>(a.imaginary, b.imaginary));
}

Complex matrixProduct(Node &n, Complex a, Complex b) {
  return product(n, a, b, [&](Value x, Value y) { return n.matmul(x, y); });
}

void linear(Node &n) {
  const Complex x = operand(n, 0);
  Complex z = product(n, x, operand(n, 1),
                      [&](Value a, Value b) { return n.matmul(a, n.moveAxis(b, 0, -1)); });
  if (n.has("bias")) {
    const Complex bias = wholeOperand(n, "bias");
    z = {n.add(z.real, bias.real), n.add(z.imaginary, bias.imaginary)};
  }
  outputComplex(n, z);
}

/// The sum over each choice of a part from every operand.
void einsum(Node &n) {
  constexpr size_t kMostOperands = 6;
  n.ignore({"path"});
  const std::vector<Argument> &items = n.argument("tensors").items;
  if (items.size() > kMostOperands)
    fail("there are more than ", kMostOperands, " complex operands");
  Value sums[2];
  for (unsigned choice = 0; choice < 1U << items.size(); ++choice) {
    SmallVector<Value> parts;
    for (auto [index, item] : llvm::enumerate(items)) {
      Variable &whole = n.scope.lookUp(item.text);
      if (Variable *part = choice >> index & 1 ? whole.imaginary : &whole)
        parts.push_back(part->read());
    }
    if (parts.size() < items.size())
      continue;
    const int turns = std::popcount(choice);
    Value term = n.einsum(n.text("equation", ""), parts), &sum = sums[turns % 2];
    sum = !sum ? term : turns % 4 < 2 ? n.add(sum, term) : n.sub(sum, term);
  }
  outputComplex(n, {sums[0], sums[1]});
}

Variable &viewOf(Node &n, Variable &base, bool negates) {
  auto change = [&n, negates](Value x) { return negates ? n.op<NegOp>(x) : x; };
  return n.importer.variables.emplace_back(base, change,
                                           [change](Value, Value x) { return change(x); });
}

Variable &imaginaryOf(Node &n) {
  if (!n.variable(0).imaginary)
    fail("the input is not complex");
  return *n.variable(0).imaginary;
}

/// Gives a view, or its value where the operator is a copying one.
void outputViewed(Node &n, Variable &view) {
  if (!n.copies)
    return n.output(view);
  view.imaginary ? n.output(view.read(), view.imaginary->read()) : n.output(view.read());
}

void addViews(Handlers &ops) {
  addComplexAten(ops, {"_conj", "conj"}, [](Node &n) {
    outputViewed(n, viewOf(n, n.variable(0), false).pairWith(viewOf(n, imaginaryOf(n), true)));
  });
  addComplexAten(ops, {"imag"}, [](Node &n) { n.output(imaginaryOf(n)); });
  addComplexAten(ops, {"real"}, [](Node &n) { n.output(viewOf(n, n.variable(0), false)); });
  addComplexAten(ops, {"view_as_complex"}, [](Node &n) {
    outputViewed(n, viewAsComplex(n.importer, n.location, n.variable(0)));
  });
  addComplexAten(ops, {"view_as_real"}, [](Node &n) {
    outputViewed(n, viewAsPairs(n.importer, n.location, n.variable(0)));
  });
}

void addArithmetic(Handlers &ops) {
  auto unary = [&](std::initializer_list<Text> names, Complex (*build)(Node &, Complex)) {
    addComplexAten(ops, names,
                   [build](Node &n) { outputComplex(n, build(n, wholeOperand(n, 0))); });
  };
  auto binary = [&](std::initializer_list<Text> names, Complex (*build)(Node &, Complex, Complex)) {
    addComplexAten(ops, names, [build](Node &n) {
      const Complex a = operand(n, 0);
      outputComplex(n, build(n, a, operand(n, 1)));
    });
  };
  auto real = [&](std::initializer_list<Text> names, Value (*build)(Node &, Complex)) {
    addComplexAten(ops, names, [build](Node &n) { n.output(build(n, wholeOperand(n, 0))); });
  };
  binary({"bmm", "dot", "matmul", "mm", "mv"}, matrixProduct);
  binary({"complex"}, [](Node &, Complex a, Complex b) { return Complex{a.real, b.real}; });
  binary({"div", "divide", "true_divide"}, divide);
  binary({"mul", "multiply"}, multiply);
  binary({"polar"}, [](Node &n, Complex a, Complex b) { return polar(n, a.real, b.real); });
  unary({"_conj_physical", "conj_physical"}, conjugate);
  unary({"exp"}, exponential);
  unary({"log"}, logarithm);
  unary({"reciprocal"}, [](Node &n, Complex z) { return divide(n, {n.scalarLike(z.real, 1)}, z); });
  unary({"sgn"}, sign);
  unary({"sqrt"}, [](Node &n, Complex z) { return realPower(n, z, n.scalarLike(z.real, 0.5)); });
  unary({"square"}, [](Node &n, Complex z) { return multiply(n, z, z); });
  real({"abs", "absolute"}, [](Node &n, Complex z) { return hypot(n, z.real, z.imaginary); });
  real({"angle"}, [](Node &n, Complex z) { return atan2(n, z.imaginary, z.real); });
  real({"isnan"},
       [](Node &n, Complex z) { return n.op<OrOp>(isNan(n, z.real), isNan(n, z.imaginary)); });
  addComplexAten(ops, {"einsum"}, einsum);
  addComplexAten(ops, {"eq"}, [](Node &n) { n.output(areEqual(n)); });
  addComplexAten(ops, {"linear"}, linear);
  addComplexAten(ops, {"ne"}, [](Node &n) { n.output(n.op<NotOp>(areEqual(n))); });
  addComplexAten(ops, {"pow"}, [](Node &n) { outputComplex(n, power(n)); });
}

/// Each of these is linear in its data over the reals, or reads only sizes.
constexpr StringLiteral kByParts =
    "_assert_tensor_metadata _to_copy _unsafe_index _unsafe_view add alias broadcast_to cat chunk "
    "clone concat concatenate constant_pad_nd contiguous copy cumsum detach diagonal "
    "diagonal_scatter diff empty empty_like expand expand_as fft_fftshift fft_ifftshift fill "
    "flatten flip full full_like gather index index_add index_copy index_fill index_put "
    "index_select lift_fresh masked_fill masked_select mean moveaxis movedim mT narrow neg "
    "new_empty new_full new_zeros numpy_T pad permute repeat repeat_interleave reshape reshape_as "
    "resolve_conj resolve_neg roll rsub scalar_tensor scatter_add select select_scatter slice "
    "slice_scatter split split_with_sizes squeeze stack sub subtract sum swapaxes swapdims "
    "sym_numel sym_size t tensor_split tile to transpose tril triu type_as unbind unflatten unfold "
    "unsqueeze view view_as where zero zeros zeros_like";

} // namespace

void addComplexOps(Handlers &ops) {
  addViews(ops);
  addArithmetic(ops);
  for (StringRef name : llvm::split(kByParts, ' '))
    addComplexAten(ops, {name}, [handler = ops.at(join({"aten.", Text(name)}))](Node &n) {
      if (n.numOutputs() && n.def.outputs[0].kind == Argument::Tensor &&
          n.resultType() == DType::Bool)
        fail("complex numbers cannot become booleans; compare them with 0");
      byParts(n, handler);
    });
  // These fill the real part alone.
  for (Text name : {"eye", "new_ones", "ones", "ones_like"})
    addComplexAten(ops, {name}, [handler = ops.at(join({"aten.", name}))](Node &n) {
      handler(n);
      if (!isComplex(n.scope.graph, n.def.outputs[0]))
        return;
      Node &other = n.importer.again(n);
      other.output(filled(other, n.resultType(), 0, other.dims(n.lastResult().read())));
      n.pairResults(other);
    });
  for (Text name : {"higher_order.wrap_with_autocast", "higher_order.wrap_with_set_grad_enabled"})
    ops[join({kComplexPrefix, name})] = ops.find(name)->second;
}

} // namespace mlir::model::torch
