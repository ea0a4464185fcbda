#include "Weights.h"

namespace mlir::model::torch {
namespace {

/// Tracing gives such names to tensors that it met on its way, and they mean nothing elsewhere.
bool isLifted(const Weight &weight) { return StringRef(weight.name).contains("lifted_tensor_"); }

/// The part of the storage from the first element to the last.
Bytes extentOf(const Weight &weight) {
  const TensorMeta &meta = weight.meta;
  const Shape shape = meta.shape();
  if (product(shape) == 0)
    return {};
  const auto width = int64_t(byteWidth(meta.dtype()));
  const Dim first = Dim(meta.offset.example) * width;
  Dim end = first + width;
  bool isValid = isStatic(shape) && meta.offset.example >= 0;
  for (auto [size, stride] : llvm::zip(shape, meta.strides)) {
    end = end + Dim(size - 1) * stride.example * width;
    isValid &= stride.example >= 0;
  }
  if (!isValid || !end.isKnown() || uint64_t(end.value()) > weight.storage.size())
    fail("weight '", weight.name, "' does not fit its ", weight.storage.size(),
         " bytes; was it exported from the meta device?");
  return weight.storage.subspan(first.value(), end.value() - first.value());
}

ElementsAttr inRowOrder(MLIRContext *context, const Weight &weight) {
  const Shape shape = weight.meta.shape();
  const RankedTensorType type = tensorType(context, weight.meta.dtype(), shape);
  const Bytes from = extentOf(weight);
  if (from.empty() || weight.meta.isDense(iota(0, type.getRank())))
    return borrowConstant(type, from, nullptr, weight.name);
  const size_t width = byteWidth(weight.meta.dtype()), bytes = product(shape) * width;
  if (bytes > std::max(from.size(), kMaxSplatBytes))
    fail("weight '", weight.name, "' is too large to spell out");
  auto copy = std::make_shared<std::vector<std::byte>>(bytes);
  for (int64_t i = 0; i < product(shape); ++i) {
    int64_t at = 0;
    for (int64_t axis = type.getRank() - 1, rest = i; axis >= 0; rest /= shape[axis--])
      at += rest % shape[axis] * weight.meta.strides[axis].example;
    std::memcpy(copy->data() + i * width, from.data() + at * width, width);
  }
  return borrowConstant(type, *copy, copy, weight.name);
}

bool overlap(Bytes a, Bytes b) {
  return a.data() < b.data() + b.size() && b.data() < a.data() + a.size();
}

} // namespace

Weights::Weights(const Archive &archive) : archive(archive) {
  std::map<Text, Id> byName;
  std::multimap<const void *, Id> byStorage;
  for (const ExportedProgram &program : archive.programs) {
    for (const auto &[input, weight] : program.weights) {
      same.insert(&weight);
      if (!isLifted(weight))
        same.unionSets(byName.emplace(weight.name, &weight).first->second, &weight);
      auto twins = llvm::make_range(byStorage.equal_range(weight.storage.data()));
      auto twin =
          llvm::find_if(twins, [&](auto entry) { return entry.second->meta == weight.meta; });
      if (twin == twins.end())
        twin = byStorage.emplace(weight.storage.data(), &weight);
      same.unionSets(stored[&weight] = twin->second, &weight);
    }
  }
}

Weights::Id Weights::idOf(const Weight &weight) const {
  const Id shared = same.getLeaderValue(&weight);
  return states.contains(shared) ? shared : stored.at(&weight);
}

bool Weights::makeState(Id id) {
  id = same.getLeaderValue(id);
  if (!states.insert({id, {}}).second)
    return false;
  for (const ExportedProgram &program : archive.programs) {
    Id own = nullptr;
    for (const auto &[input, other] : program.weights) {
      if (Id earlier = idOf(other) == id ? std::exchange(own, &other) : nullptr;
          earlier && stored.at(earlier) != stored.at(&other))
        fail("'", earlier->name, "' and '", other.name,
             "' are one state in one method, but two in another");
      if (idOf(other) == id &&
          (other.meta != id->meta || !llvm::equal(extentOf(other), extentOf(*id))))
        fail("the methods share '", id->name, "' by its name, but give it different values");
      if (idOf(other) != id && program.graph.used.contains(input) &&
          overlap(extentOf(other), extentOf(*id)))
        fail("'", id->name, "' is written, and '", other.name, "' is another view of its memory");
    }
  }
  if (archive.programs.size() > 1 &&
      llvm::all_of(same.members(id), [](Id member) { return isLifted(*member); }))
    fail("'", id->name, "' is written but is no buffer, so the methods cannot share it");
  return true;
}

void Weights::declareStates(OpBuilder &builder) {
  llvm::StringSet<> taken;
  for (const ExportedProgram &program : archive.programs)
    taken.insert(program.name);
  taken.insert("main");
  for (auto &[id, global] : states) {
    std::string name(id->name);
    for (Id member : same.members(id))
      name = isLifted(*member) ? name : std::string(member->name);
    while (!taken.insert(name).second)
      name += "_";
    MLIRContext *context = builder.getContext();
    const bool isZero = streamConstant(context, extentOf(*id), [](Bytes piece) {
      return piece[0] == std::byte(0) &&
             std::memcmp(piece.data(), piece.data() + 1, piece.size() - 1) == 0;
    });
    global = GlobalOp::create(builder, NameLoc::get(builder.getStringAttr(name)), name,
                              tensorType(context, id->meta.dtype(), id->meta.shape()),
                              isZero ? ElementsAttr() : inRowOrder(context, *id));
  }
}

Value Weights::nameState(ImportBuilder &b, Id id) {
  GlobalOp global = states[id];
  return GetGlobalOp::create(b.builder, b.location,
                             StateType::get(b.context(), cast<RankedTensorType>(global.getType())),
                             global.getSymName());
}

Value Weights::load(ImportBuilder &b, const Weight &weight) {
  if (states.contains(idOf(weight)))
    return b.op<ReadOp>(nameState(b, idOf(weight)));
  const Shape shape = weight.meta.shape();
  IntList order = iota(0, int64_t(shape.size()));
  if (!weight.meta.isDense(order))
    llvm::sort(order, [&](int64_t x, int64_t y) {
      return std::pair(weight.meta.strides[x].example, y) >
             std::pair(weight.meta.strides[y].example, x);
    });
  if (!weight.meta.isDense(order) || product(shape) == 0)
    return b.constant(inRowOrder(b.context(), weight));
  // A transposed weight stays where it is, behind a permute.
  Shape stored;
  for (int64_t axis : order)
    stored.push_back(shape[axis]);
  const RankedTensorType type = tensorType(b.context(), weight.meta.dtype(), stored);
  const Bytes bytes = extentOf(weight);
  ElementsAttr &value = borrowed[{bytes.data(), type.getAsOpaquePointer()}];
  value = value ? value : borrowConstant(type, bytes, nullptr, weight.name);
  return b.permute(b.constant(value), inverseOf(order));
}

void Weights::store(ImportBuilder &b, Id id, Value value) {
  if (states.contains(id))
    b.create<WriteOp>(nameState(b, id), value);
}

} // namespace mlir::model::torch
