#include "ArrayBuilder.h"
#include "model-mlir/Dialect/GraphBuilder.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::model::lowering {

Dims pick(const Dims &dims, ArrayRef<int64_t> axes) {
  Dims picked;
  for (int64_t axis : axes)
    picked.push_back(dims[axis]);
  return picked;
}

static IntList otherAxes(ArrayRef<int64_t> axes, int64_t rank) {
  return llvm::filter_to_vector(iota(0, rank),
                                [&](int64_t axis) { return !llvm::is_contained(axes, axis); });
}

static SmallVector<Value> valuesOf(ArrayRef<Scalar> scalars) {
  return llvm::map_to_vector(scalars, std::mem_fn(&Scalar::value));
}

//===----------------------------------------------------------------------===//
// Types and single elements
//===----------------------------------------------------------------------===//

RankedTensorType ArrayBuilder::typeOf(DType type, const Dims &dims) {
  auto stated = [&](Dim dim) {
    return resolve(dim).isKnown() ? resolve(dim).value() : ShapedType::kDynamic;
  };
  return RankedTensorType::get(llvm::map_to_vector(dims, stated), signless(getContext(), type));
}

Array ArrayBuilder::fit(Value value, DType type, Dims dims) {
  for (Dim &dim : dims)
    dim = resolve(dim);
  return {recast(value, typeOf(type, dims)), type, dims};
}

Array ArrayBuilder::adopt(Value value) {
  Dims dims;
  for (auto [axis, size] : llvm::enumerate(sizesOf(value)))
    dims.push_back(size != kDynamic
                       ? size
                       : symbolFor({*this, tensor::DimOp::create(*this, value, axis), DType::I64}));
  return fit(value, dtypeOf(value), dims);
}

Value ArrayBuilder::recast(Value value, RankedTensorType type) {
  auto given = cast<RankedTensorType>(value.getType());
  if (const Type element = type.getElementType(); given.getElementType() != element) {
    // tensor.bitcast cannot be bufferized. This cast goes when both types become LLVM's.
    Value init =
        tensor::EmptyOp::create(*this, tensor::getMixedSizes(*this, getLoc(), value), element);
    const DType kind = dtypeOf(value);
    const Dims dims = Dims::filled(given.getRank(), 0);
    value = generic(Array{value, kind, dims}, getMultiDimIdentityMap(given.getRank()),
                    {init, kind, dims}, 0,
                    [&](ArrayRef<Scalar> in) {
                      auto bits = UnrealizedConversionCastOp::create(*this, element, in[0].value);
                      return Scalar(*this, bits.getResult(0), kind);
                    })
                .value;
  }
  return value.getType() == type ? value : tensor::CastOp::create(*this, type, value);
}

Array ArrayBuilder::empty(DType type, const Dims &dims) {
  return fit(tensor::EmptyOp::create(*this, mixed(dims), signless(getContext(), type)), type, dims);
}

Array ArrayBuilder::filled(Scalar element, const Dims &dims) {
  const Array init = empty(element.type, dims);
  return {linalg::FillOp::create(*this, element.value, init.value).getResult(0), init.type,
          init.dims};
}

Scalar ArrayBuilder::at(const Array &x, ArrayRef<Scalar> index) {
  return {*this, tensor::ExtractOp::create(*this, x.value, valuesOf(index)), x.type};
}

Scalar ArrayBuilder::only(const Array &x) {
  require(equal(product(x.dims), 1), "a tensor must have one element");
  return at(x, Scalars(x.rank(), size(0)));
}

//===----------------------------------------------------------------------===//
// Rearranging
//===----------------------------------------------------------------------===//

std::optional<IntList> ArrayBuilder::sharedAxes(const Array &x, const Dims &dims) {
  IntList shared;
  for (auto [axis, size] : llvm::zip(iota(int64_t(dims.size()) - x.rank(), dims.size()), x.dims)) {
    if (areEqual(size, dims[axis]) || bounds(size).min > 1)
      shared.push_back(axis);
    else if (!areEqual(size, 1))
      return std::nullopt;
  }
  return shared;
}

Array ArrayBuilder::broadcast(const Array &x, const Dims &dims) {
  const std::optional<IntList> shared = sharedAxes(x, dims);
  if (!shared)
    return generate(x.type, dims, [&](Scalars index) {
      index.erase(index.begin(), index.end() - x.rank());
      for (auto [i, own, all] :
           llvm::zip(index, x.dims, dims.slice(dims.size() - x.rank(), dims.size())))
        i = areEqual(own, all) ? i : select(size(own) == 1, 0, i);
      return at(x, index);
    });
  const Array source = reshape(x, pick(dims, *shared));
  if (shared->size() == dims.size())
    return source;
  const Array init = empty(x.type, dims);
  return {
      linalg::BroadcastOp::create(*this, source.value, init.value, otherAxes(*shared, init.rank()))
          ->getResult(0),
      x.type, init.dims};
}

Array ArrayBuilder::transpose(const Array &x, ArrayRef<int64_t> perm) {
  if (llvm::is_sorted(perm))
    return x;
  const Array source = fit(x.value, x.type, x.dims), init = empty(x.type, pick(x.dims, perm));
  return {linalg::TransposeOp::create(*this, source.value, init.value, perm)->getResult(0), x.type,
          init.dims};
}

Array ArrayBuilder::pad(const Array &x, const Dims &before, const Dims &after, Scalar filler) {
  Dims dims = x.dims;
  for (auto [size, low, high] : llvm::zip(dims, before, after))
    size = size + low + high;
  if (areEqual(dims, x.dims))
    return x;
  const auto low = mixed(before), high = mixed(after);
  return fit(tensor::PadOp::create(*this, Type(), x.value, low, high, filler.value), x.type, dims);
}

//===----------------------------------------------------------------------===//
// Loops
//===----------------------------------------------------------------------===//

Scalar ArrayBuilder::position(int64_t axis) {
  return {*this, linalg::IndexOp::create(*this, axis), DType::I64};
}

Scalars ArrayBuilder::positions(int64_t first, int64_t last) {
  return llvm::map_to_vector<4>(iota(first, last), [&](int64_t axis) { return position(axis); });
}

Array ArrayBuilder::generic(ArrayRef<Array> inputs, ArrayRef<AffineMap> maps, const Array &init,
                            int64_t reductions, function_ref<Scalar(ArrayRef<Scalar>)> body) {
  SmallVector<utils::IteratorType> kinds(init.rank(), utils::IteratorType::parallel);
  kinds.append(reductions, utils::IteratorType::reduction);
  SmallVector<AffineMap> allMaps(maps);
  allMaps.push_back(getMultiDimIdentityMap(kinds.size()).getMajorSubMap(init.rank()));
  if (init.rank() == 0)
    allMaps.back() = AffineMap::get(kinds.size(), 0, getContext());
  auto op = linalg::GenericOp::create(*this, init.value.getType(),
                                      llvm::map_to_vector(inputs, std::mem_fn(&Array::value)),
                                      init.value, allMaps, kinds);
  const InsertionGuard guard(*this);
  Block *block = createBlock(&op.getRegion());
  Scalars elements;
  for (const Array &operand : llvm::concat<const Array>(inputs, ArrayRef(init)))
    elements.emplace_back(*this, block->addArgument(getElementTypeOrSelf(operand.value), getLoc()),
                          operand.type);
  linalg::YieldOp::create(*this, body(elements).value);
  return {op.getResult(0), init.type, init.dims};
}

Array ArrayBuilder::map(ArrayRef<Array> inputs, DType type, const Dims &dims,
                        function_ref<Scalar(ArrayRef<Scalar>)> element) {
  SmallVector<Array> sources;
  SmallVector<AffineMap> maps;
  for (const Array &input : inputs) {
    const std::optional<IntList> shared = sharedAxes(input, dims);
    sources.push_back(shared ? reshape(input, pick(dims, *shared)) : broadcast(input, dims));
    auto loops = llvm::map_to_vector(shared.value_or(iota(0, dims.size())),
                                     [&](int64_t axis) { return getAffineDimExpr(axis); });
    maps.push_back(AffineMap::get(dims.size(), 0, loops, getContext()));
  }
  return generic(sources, maps, empty(type, dims), 0,
                 [&](ArrayRef<Scalar> in) { return element(in.drop_back()); });
}

Array ArrayBuilder::generate(DType type, const Dims &dims, function_ref<Scalar(Scalars)> element) {
  return map({}, type, dims, [&](ArrayRef<Scalar>) { return element(positions(0, dims.size())); });
}

Array ArrayBuilder::accumulate(const Array &init, const Dims &extents,
                               function_ref<Scalar(Scalars, Scalars, Scalar)> step) {
  const int64_t count = int64_t(extents.size()), loops = init.rank() + count;
  // As in Linalg's pooling, an operand that is never read gives the loops their extents.
  return generic(empty(DType::F32, extents),
                 AffineMap::getMinorIdentityMap(loops, count, getContext()), init, count,
                 [&](ArrayRef<Scalar> in) {
                   const Scalars index = positions(0, init.rank());
                   return step(index, positions(init.rank(), loops), in.back());
                 });
}

Array ArrayBuilder::reduce(const Array &x, ArrayRef<int64_t> axes, Scalar start,
                           function_ref<Scalar(Scalar, Scalar)> combine) {
  const Array source = fit(x.value, x.type, x.dims),
              init = filled(start, pick(x.dims, otherAxes(axes, x.rank())));
  auto op = linalg::ReduceOp::create(*this, source.value, init.value, axes, nullptr);
  const InsertionGuard guard(*this);
  Block *block = createBlock(&op.getCombiner());
  const Scalar element(*this, block->addArgument(getElementTypeOrSelf(x.value), getLoc()), x.type),
      total(*this, block->addArgument(start.value.getType(), getLoc()), start.type);
  linalg::YieldOp::create(*this, combine(element, total).value);
  return {op.getResult(0), init.type, init.dims};
}

void ArrayBuilder::requireAll(const Dims &dims, function_ref<Scalar(Scalars)> test,
                              const Twine &message) {
  const Array passes = generate(DType::Bool, dims, test);
  require(only(dims.empty() ? passes
                            : reduce(passes, iota(0, passes.rank()), number(DType::Bool, 1),
                                     std::bit_and<>())),
          message);
}

Array ArrayBuilder::sweep(const Array &init, const Dims &extents,
                          function_ref<std::pair<Scalars, Scalar>(Scalars, const Array &)> step) {
  const Value zero = size(0).value, one = size(1).value;
  const auto ends = llvm::map_to_vector(extents, [&](Dim extent) { return size(extent).value; });
  Array current = init;
  Scalars index;
  SmallVector<scf::ForOp> loops;
  for (Value end : ends) {
    auto loop = loops.emplace_back(scf::ForOp::create(*this, zero, end, one, current.value));
    setInsertionPointToStart(loop.getBody());
    index.emplace_back(*this, loop.getInductionVar(), DType::I64);
    current.value = loop.getRegionIterArg(0);
  }
  const auto [place, element] = step(index, current);
  current.value = tensor::InsertOp::create(*this, element.value, current.value, valuesOf(place));
  for (scf::ForOp loop : llvm::reverse(loops)) {
    scf::YieldOp::create(*this, current.value);
    setInsertionPointAfter(loop);
    current.value = loop.getResult(0);
  }
  return current;
}

Scalar ArrayBuilder::when(Scalar condition, function_ref<Scalar()> then, Scalar otherwise) {
  auto branch = scf::IfOp::create(*this, otherwise.value.getType(), condition.value, true);
  const InsertionGuard guard(*this);
  setInsertionPointToStart(branch.thenBlock());
  scf::YieldOp::create(*this, then().value);
  setInsertionPointToStart(branch.elseBlock());
  scf::YieldOp::create(*this, otherwise.value);
  return {*this, branch.getResult(0), otherwise.type};
}

} // namespace mlir::model::lowering
