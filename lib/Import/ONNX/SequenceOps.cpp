// The operators on sequences and optionals.

#include "GraphImporter.h"

namespace mlir::model::onnx {
namespace {

Stack stacked(Node &n, Sequence &sequence) { return sequence.stacked(n, *n.importer.analysis); }

/// A position that may count from the end, as one from the start. The end itself is one only
/// where `slack` is 1.
Dim positionIn(Node &n, const Sequence &sequence, Value given, int64_t slack) {
  const Dim position = n.elements(n.reshape(given, 1))[0], length = sequence.length(n);
  n.require(minOf(lessEqual(0 - length, position), less(position, length + slack)),
            "a position is outside its sequence");
  return select(less(position, 0), position + length, position);
}

/// The place in `tail` of a position that is known to lie there.
std::optional<size_t> placeInTail(Node &n, const Sequence &sequence, Value given, int64_t slack) {
  const std::optional<double> position = n.tryScalar(given);
  const auto count = double(sequence.tail.size());
  if (!position || (sequence.head && *position >= 0) || *position < -count ||
      *position >= count + double(slack))
    return std::nullopt;
  return size_t(*position < 0 ? *position + count : *position);
}

void at(Node &n) {
  Sequence &sequence = n.sequence(0);
  if (std::optional<size_t> place = placeInTail(n, sequence, n.input(1), 0))
    return n.output(sequence.tail[*place]);
  const Dim position = positionIn(n, sequence, n.input(1), 0);
  if (!sequence.cut)
    return n.output(stacked(n, sequence).at(n, n.tensorOf(position, true)));
  const Dim length = n.elements(sequence.cut->length)[0];
  n.output(
      n.part(sequence.cut->source, sequence.cut->axis, position * length, (position + 1) * length));
}

void insert(Node &n) {
  Sequence &old = n.sequence(0), longer(n, old.head, old.tail);
  const std::optional<size_t> place =
      n.optional(2) && !old.isEmpty() ? placeInTail(n, old, n.input(2), 1) : old.tail.size();
  longer.tail.insert(longer.tail.begin() + place.value_or(old.tail.size()), n.input(1));
  const Dim position = n.optional(2) ? positionIn(n, old, n.input(2), 1) : 0;
  if (place)
    return n.outputItems({longer});
  Value all = n.indices(longer.length(n)), here = n.tensorOf(position);
  Value order = n.where(n.op<EqualOp>(all, here), n.ints(-1),
                        n.sub(all, n.cast(n.op<LessOp>(here, all), DType::I64)));
  n.outputItems({Sequence(n, stacked(n, longer).select(n, order))});
}

void erase(Node &n) {
  Sequence &old = n.sequence(0), shorter(n, old.head, old.tail);
  Value given = n.optional(1) ? n.input(1) : n.ints(-1);
  if (std::optional<size_t> place = placeInTail(n, old, given, 0)) {
    shorter.tail.erase(shorter.tail.begin() + *place);
    return n.outputItems({shorter});
  }
  Value here = n.tensorOf(positionIn(n, old, given, 0)), all = n.indices(old.length(n) - 1);
  Value order = n.add(all, n.cast(n.op<LessEqualOp>(here, all), DType::I64));
  n.outputItems({Sequence(n, stacked(n, old).select(n, order))});
}

Stack stackPieces(Node &n, Value x, int64_t axis, Value lengths) {
  const DimList sizes = n.dims(x);
  Value starts = n.op<CumulateOp>(lengths, n.shape(0), ScanKind::Sum, /*exclusive=*/true);
  const Dim longest = maxOf(n.elements(n.reduce<ReduceMaxOp>(lengths, {0}))[0], 0);
  Value places =
      n.op<MinOp>(n.add(n.unsqueeze(starts, {1}), n.indices(longest)), n.tensorOf(sizes[axis] - 1));
  Stack stack = Stack::of(n.moveAxis(n.gather(x, places, axis), axis, 0));
  stack.sizes = n.where(n.op<EqualOp>(n.indices(rankOf(x)), n.ints(axis)),
                        n.unsqueeze(lengths, {1}), n.tensorOf(sizes));
  Shape element = sizesOf(x);
  element[axis] = kDynamic;
  stack.element = tensorType(n.context(), dtypeOf(x), element);
  return stack;
}

/// More pieces than this are not worth an operator each.
constexpr int64_t kMostListed = 1024;

Sequence unbind(Node &n, Value x, int64_t axis, bool keepsAxis) {
  const int64_t count = sizesOf(x)[axis];
  if (count == kDynamic || count == 0 || count > kMostListed) {
    Value rows = n.moveAxis(x, axis, 0);
    return {n, Stack::of(keepsAxis ? n.unsqueeze(rows, {axis + 1}) : rows)};
  }
  return {n, std::nullopt, llvm::map_to_vector(iota(0, count), [&](int64_t i) {
            Value piece = n.slice(x, axis, i, i + 1);
            return keepsAxis ? piece : n.squeeze(piece, {axis});
          })};
}

Sequence cutEvenly(Node &n, Value x, int64_t axis, Value given) {
  const Dim total = n.dims(x)[axis], length = n.elements(given)[0];
  n.require(less(0, length), "the length of the pieces must be positive");
  const Dim count = ceilDiv(total, length);
  Sequence pieces(n, std::nullopt);
  pieces.cut = {x, given, axis};
  if (count.isKnown() && count.value() > 0 && count.value() <= kMostListed) {
    for (int64_t i = 0; i < count.value(); ++i)
      pieces.tail.push_back(n.part(x, axis, length * i, length * (i + 1)));
  } else {
    Value left = n.sub(n.tensorOf(total), n.mul(n.indices(count), given));
    pieces.head = stackPieces(n, x, axis, n.op<MinOp>(left, given));
  }
  return pieces;
}

Sequence cutAt(Node &n, Value x, int64_t axis, Value lengths) {
  n.require(n.op<EqualOp>(n.reduce<ReduceSumOp>(lengths, {0}), n.tensorOf(n.dims(x)[axis])),
            "the lengths of the pieces must add up to that of the axis");
  n.require(n.op<LessEqualOp>(n.ints(0), lengths), "the length of a piece is negative");
  const int64_t count = sizesOf(lengths)[0];
  if (count == kDynamic || count == 0 || count > kMostListed ||
      !(n.tryInts(lengths) || ShapeAnalysis::tracksElements(lengths.getType())))
    return {n, stackPieces(n, x, axis, lengths)};
  Sequence pieces(n, std::nullopt);
  for (Dim end = 0; Dim length : n.elements(lengths)) {
    const Dim start = std::exchange(end, end + length);
    pieces.tail.push_back(n.part(x, axis, start, end));
  }
  return pieces;
}

void split(Node &n) {
  Value x = n.input(0, 1);
  const int64_t axis = n.axis(x, 0);
  const bool keepsAxis = n.flag("keepdims", true);
  Value given = n.optional(1) ? n.cast(n.input(1, 0, 1), DType::I64) : n.scalar(DType::I64, 1);
  // PyTorch writes `unbind` with a length of 1, and ONNX Runtime then heeds `keepdims`.
  if (rankOf(given) == 0 && n.tryScalar(given).value_or(!keepsAxis) == 1) {
    n.require(equal(n.elements(given)[0], 1), "pieces that lose their axis must have length 1");
    return n.outputItems({unbind(n, x, axis, keepsAxis)});
  }
  n.outputItems({rankOf(given) == 0 ? cutEvenly(n, x, axis, given) : cutAt(n, x, axis, given)});
}

void concat(Node &n) {
  Sequence &sequence = n.sequence(0);
  const bool isNew = n.flag("new_axis");
  if (!sequence.head && !sequence.tail.empty()) {
    const int64_t axis = n.axisIn(n.integer("axis"), rankOf(sequence.tail[0]) + isNew);
    return n.output(
        n.concat(llvm::map_to_vector(sequence.tail,
                                     [&](Value x) { return isNew ? n.unsqueeze(x, {axis}) : x; }),
                 axis));
  }
  auto [data, sizes, element] = stacked(n, sequence);
  const int64_t rank = rankOf(data) - 1, axis = n.axisIn(n.integer("axis"), rank + isNew);
  n.require(less(0, sequence.length(n)), "the sequence is empty");
  Value kept;
  for (int64_t along = 0; sizes && along < rank; ++along) {
    if (sizesOf(element)[along] != kDynamic)
      continue;
    Value lengths = n.slice(sizes, 1, along, along + 1), first = n.slice(lengths, 0, 0, 1);
    if (along == axis && !isNew) {
      kept = n.flattenFrom(n.op<LessOp>(n.indices(n.dims(data)[along + 1]), lengths), 0);
    } else {
      n.require(n.op<EqualOp>(lengths, first), "the tensors of the sequence differ in shape");
      data = n.part(data, along + 1, 0, n.elements(n.reshape(first, 1))[0]);
    }
  }
  data = n.moveAxis(data, 0, axis);
  if (!isNew) {
    DimList merged = n.dims(data);
    merged[axis + 1] = merged[axis] * merged[axis + 1];
    merged.erase(merged.begin() + axis);
    data = n.view(data, merged);
  }
  n.output(kept ? n.gather(data, n.squeeze(n.op<NonZeroOp>(kept), {0}), axis) : data);
}

void makeOptional(Node &n) {
  n.ignore({"type"});
  Item item = n.item(0);
  item.isPresent = n.scalar(DType::Bool, bool(item));
  n.outputItems(item);
}

} // namespace

void addSequenceOps(Handlers &ops) {
  ops["ConcatFromSequence"] = concat;
  ops["Identity"] = [](Node &n) { n.outputItems(n.item(0)); };
  ops["Optional"] = makeOptional;
  ops["OptionalGetElement"] = [](Node &n) { n.outputItems(n.content(0)); };
  ops["OptionalHasElement"] = [](Node &n) {
    const Item item = n.item(0);
    n.output(item.isPresent ? item.isPresent : n.scalar(DType::Bool, bool(item)));
  };
  ops["SequenceAt"] = at;
  ops["SequenceConstruct"] = [](Node &n) {
    n.outputItems({Sequence(n, std::nullopt, n.inputsFrom(0))});
  };
  ops["SequenceEmpty"] = [](Node &n) {
    n.ignore({"dtype"});
    n.outputItems({Sequence(n, std::nullopt)});
  };
  ops["SequenceErase"] = erase;
  ops["SequenceInsert"] = insert;
  ops["SequenceLength"] = [](Node &n) { n.output(n.tensorOf(n.sequence(0).length(n), true)); };
  ops["SplitToSequence"] = split;
}

} // namespace mlir::model::onnx
