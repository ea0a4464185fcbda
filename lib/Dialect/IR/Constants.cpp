#include "model-mlir/Dialect/Constants.h"
#include "model-mlir/Dialect/OpInfo.h"
#include "model-mlir/Ops/Scalars.h"

#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/Support/xxhash.h"

namespace mlir::model {

template <typename T> static Bytes asBytes(ArrayRef<T> items) {
  return std::as_bytes(std::span(items.data(), items.size()));
}
static ArrayRef<char> asChars(Bytes bytes) {
  return {reinterpret_cast<const char *>(bytes.data()), bytes.size()};
}

bool isFiniteConstant(std::optional<ConstantData> data) {
  if (!data || data->type != DType::F32)
    return false;
  const Tensor tensor = data->aligned();
  return std::all_of(tensor.as(), tensor.as() + tensor.size(),
                     [](float element) { return std::isfinite(element); });
}

bool isConstant(Value value) {
  return value && isa_and_nonnull<ConstantOp, ConstantShapeOp>(value.getDefiningOp());
}

std::optional<ConstantData> ConstantData::of(Value value) {
  if (auto tensor = value ? value.getDefiningOp<ConstantOp>() : nullptr)
    return of(tensor.getValue(), value.getType());
  auto shape = value ? value.getDefiningOp<ConstantShapeOp>() : nullptr;
  return shape ? of(shape.getValueAttr(), value.getType()) : std::nullopt;
}

std::optional<ConstantData> ConstantData::of(Attribute held, Type type) {
  ConstantData data;
  data.type = dtypeOf(type);
  data.shape = sizesOf(type);
  const size_t size = byteSize(data.type, data.shape.span()).value_or(0);
  auto dense = dyn_cast<DenseElementsAttr>(held);
  if (dense && dense.isSplat() && size > kMaxSplatBytes)
    return std::nullopt;
  if (auto sizes = dyn_cast<DenseI64ArrayAttr>(held)) {
    data.borrowed = asBytes(sizes.asArrayRef());
  } else if (auto resource = dyn_cast<DenseResourceElementsAttr>(held)) {
    data.borrowed = asBytes(resource.getData());
  } else if (dense && data.type == DType::Bool) {
    for (bool element : dense.getValues<bool>())
      data.expanded.push_back(std::byte(element));
  } else if (dense && dense.isSplat() && size != dense.getRawData().size()) {
    for (int64_t i = 0; i < dense.size(); ++i)
      llvm::append_range(data.expanded, asBytes(dense.getRawData()));
  } else if (dense) {
    data.borrowed = asBytes(dense.getRawData());
  }
  return data.bytes().size() == size ? std::optional(std::move(data)) : std::nullopt;
}

Tensor ConstantData::aligned() {
  if (bytes().empty())
    return {type, shape, this};
  if (reinterpret_cast<uintptr_t>(bytes().data()) % byteWidth(type))
    expanded.assign(borrowed.begin(), borrowed.end());
  return {type, shape, const_cast<std::byte *>(bytes().data())};
}

static std::optional<ConstantData> smallData(Value value) {
  constexpr int64_t kMostElements = 4096;
  return isConstant(value) && product(sizesOf(value)) <= kMostElements ? ConstantData::of(value)
                                                                       : std::nullopt;
}

std::optional<SmallVector<int64_t>> constantInts(Value value) {
  std::optional<ConstantData> data = smallData(value);
  if (!data || isFloat(data->type))
    return std::nullopt;
  Tensor tensor = data->aligned();
  SmallVector<int64_t> elements;
  for (int64_t i = 0; i < tensor.size(); ++i)
    elements.push_back(loadElement<int64_t>(tensor, i));
  return elements;
}

std::optional<double> constantReal(Value value, size_t index) {
  std::optional<ConstantData> data = smallData(value);
  if (!data || int64_t(index) >= product(data->shape))
    return std::nullopt;
  return loadElement<double>(data->aligned(), int64_t(index));
}

std::optional<double> constantScalar(Value value) {
  return isConstant(value) && product(sizesOf(value)) == 1 ? constantReal(value, 0) : std::nullopt;
}

StringRef nameOfConstant(Attribute value) {
  auto resource = dyn_cast_or_null<DenseResourceElementsAttr>(value);
  return resource ? resource.getRawHandle().getKey() : "";
}

/// Names must differ, and MLIR finds a free one by counting from 1, which is quadratic.
static std::string distinctName(MLIRContext *context, StringRef wanted) {
  constexpr size_t kLongestName = 200;
  const StringRef name = wanted.empty() ? "weight" : wanted.take_front(kLongestName);
  const size_t earlier = context->getOrLoadDialect<ModelDialect>()->resourceNames[name]++;
  return earlier ? (name + "_" + Twine(earlier)).str() : name.str();
}

ElementsAttr copyConstant(RankedTensorType type, Bytes bytes, StringRef name) {
  if (bytes.size() > kMaxInlineBytes) {
    auto copy = std::make_shared<std::vector<std::byte>>(bytes.begin(), bytes.end());
    return borrowConstant(type, *copy, copy, name);
  }
  if (dtypeOf(type) != DType::Bool)
    return DenseElementsAttr::getFromRawBuffer(type, asChars(bytes));
  return DenseElementsAttr::get(
      type, llvm::map_to_vector(bytes, [](std::byte byte) { return byte != std::byte(0); }));
}

ElementsAttr borrowConstant(RankedTensorType type, Bytes bytes, std::shared_ptr<void> owner,
                            StringRef name) {
  if (bytes.size() <= kMaxInlineBytes)
    return copyConstant(type, bytes);
  const size_t width = byteWidth(dtypeOf(type)),
               alignment = reinterpret_cast<uintptr_t>(bytes.data()) % width ? 1 : width;
  return DenseResourceElementsAttr::get(
      type, distinctName(type.getContext(), name),
      AsmResourceBlob(
          asChars(bytes), alignment,
          [owner = std::move(owner)](void *, size_t, size_t) mutable { owner.reset(); }, false));
}

ElementsAttr reshapeConstant(ElementsAttr value, RankedTensorType type) {
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(value))
    return DenseResourceElementsAttr::get(type, resource.getRawHandle());
  return cast<DenseElementsAttr>(value).reshape(type);
}

void discardConstant(ElementsAttr value) {
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(value))
    resource.getRawHandle().getResource()->setBlob(AsmResourceBlob());
}

void releasePages(MLIRContext *context, Bytes bytes) {
  for (const auto &file : context->getOrLoadDialect<ModelDialect>()->mappedFiles)
    file->release(bytes);
}

bool streamConstant(MLIRContext *context, Bytes bytes, function_ref<bool(Bytes)> use) {
  constexpr size_t kPiece = size_t(8) << 20;
  for (size_t at = 0; at < bytes.size(); at += kPiece) {
    Bytes piece = bytes.subspan(at, std::min(kPiece, bytes.size() - at));
    bool proceed = use(piece);
    if (piece.size() > kMaxInlineBytes)
      releasePages(context, piece);
    if (!proceed)
      return false;
  }
  return true;
}

uint64_t mixHash(uint64_t hash, Bytes bytes) {
  return hash * 31 +
         llvm::xxh3_64bits(ArrayRef(reinterpret_cast<const uint8_t *>(bytes.data()), bytes.size()));
}

uint64_t BytesIndex::hashAll(Bytes bytes) const {
  uint64_t hash = 0;
  streamConstant(context, bytes, [&](Bytes piece) {
    hash = mixHash(hash, piece);
    return true;
  });
  return hash;
}

bool BytesIndex::areEqual(Bytes a, Bytes b) const {
  return a.size() == b.size() && streamConstant(context, a, [&](Bytes piece) {
           return streamConstant(
               context, b.subspan(piece.data() - a.data(), piece.size()), [&](Bytes other) {
                 return std::memcmp(piece.data(), other.data(), piece.size()) == 0;
               });
         });
}

size_t BytesIndex::add(Bytes bytes) {
  auto [known, isNewAddress] = byAddress.try_emplace({bytes.data(), bytes.size()}, items.size());
  if (!isNewAddress)
    return known->second;
  auto [first, isNewSample] = bySample.try_emplace(
      mixHash(bytes.size(), bytes.first(std::min(bytes.size(), kMaxInlineBytes))), items.size());
  if (!isNewSample) {
    if (std::optional<size_t> earlier = std::exchange(first->second, std::nullopt))
      byContent.emplace(hashAll(items[*earlier]), *earlier);
    const uint64_t hash = hashAll(bytes);
    for (auto [match, end] = byContent.equal_range(hash); match != end; ++match)
      if (areEqual(items[match->second], bytes))
        return known->second = match->second;
    byContent.emplace(hash, items.size());
  } else if (bytes.size() > kMaxInlineBytes) {
    releasePages(context, bytes);
  }
  items.push_back(bytes);
  return known->second;
}

} // namespace mlir::model
