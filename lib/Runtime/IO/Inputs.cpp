#include "model-mlir/Runtime/Inputs.h"
#include "model-mlir/Ops/Scalars.h"
#include "model-mlir/Runtime/Npy.h"

#include <random>

namespace model_mlir {

template <typename Items> static std::string namesOf(const Items &items) {
  std::string names;
  for (const auto &item : items)
    names += join({names.empty() ? "'" : ", '", item.name, "'"});
  return names.empty() ? "none" : names;
}

std::string describe(const Port &port, const Signature &signature) {
  std::string text = join({nameOf(port.type), "["});
  for (size_t axis = 0; axis < port.shape.size(); ++axis) {
    text += axis ? ", " : "";
    text += port.shape[axis] != kDynamic ? join({port.shape[axis]})
            : port.symbols[axis] >= 0    ? signature.symbols[port.symbols[axis]].name
                                         : "?";
  }
  return text + "]";
}

static Result<OwnedTensor> readInput(const Port &port, const std::string &path) {
  MODEL_ASSIGN(tensor, readNpy(path));
  if (port.type != DType::BF16 || tensor.type != DType::F32)
    return std::move(tensor);
  MODEL_ASSIGN(narrow, OwnedTensor::create(DType::BF16, tensor.shape));
  std::transform(tensor.as(), tensor.as() + tensor.size(), narrow.as<BFloat16>(),
                 convert<BFloat16, float>);
  return std::move(narrow);
}

static Result<OwnedTensor> copyOf(const Tensor &source) {
  MODEL_ASSIGN(tensor, OwnedTensor::create(source.type, source.shape));
  std::ranges::copy(source.span(), tensor.as<std::byte>());
  return std::move(tensor);
}

static Result<OwnedTensor> makeUpInput(const Port &port, const std::vector<int64_t> &sizes,
                                       std::mt19937 &generator) {
  Shape shape = port.shape;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    if (shape[axis] == kDynamic)
      shape[axis] = sizes[port.symbols[axis]];
  MODEL_ASSIGN(tensor, OwnedTensor::create(port.type, shape));
  for (int64_t i = 0, count = tensor.size(); i < count; ++i)
    storeElement(tensor, i,
                 isFloat(port.type) ? double(generator()) * 0x1p-31 - 1
                                    : double(port.type == DType::Bool));
  return std::move(tensor);
}

template <typename Items>
static std::map<std::string_view, size_t> indexByName(const Items &items) {
  std::map<std::string_view, size_t> indices;
  for (size_t i = 0; i < items.size(); ++i)
    indices.emplace(items[i].name, i);
  return indices;
}

Result<InputSet> gatherInputs(const Signature &signature, const InputSources &sources) {
  const auto inputs = indexByName(signature.inputs), symbols = indexByName(signature.symbols);
  for (const auto &[name, path] : sources.files)
    if (!inputs.contains(name))
      return makeError("there is no input '", name, "'; the inputs are ",
                       namesOf(signature.inputs));
  std::vector<int64_t> sizes;
  sizes.reserve(signature.symbols.size());
  for (const Symbol &symbol : signature.symbols)
    sizes.push_back(std::max(std::min<int64_t>(1, symbol.max), symbol.min));
  for (const auto &[name, size] : sources.dims) {
    if (!symbols.contains(name))
      return makeError("there is no dynamic dimension '", name, "'; the program has ",
                       namesOf(signature.symbols));
    // "size" stands for "size#2" too, which comes later if it is given.
    for (const auto &[other, index] : symbols)
      if (other == name || other.substr(0, other.rfind('#')) == name)
        sizes[index] = size;
  }

  InputSet set;
  set.tensors.resize(signature.inputs.size());
  for (size_t i = 0; i < signature.inputs.size(); ++i) {
    const Port &port = signature.inputs[i];
    auto file = sources.files.find(port.name);
    if (file == sources.files.end() && !port.defaultValue.data) {
      if (!sources.makeUp)
        return makeError("input '", port.name, "' is missing; it must be ",
                         describe(port, signature));
      continue;
    }
    Result<OwnedTensor> tensor =
        file == sources.files.end() ? copyOf(port.defaultValue) : readInput(port, file->second);
    MODEL_TRY(tensor.takeError().within({"input '", port.name, "'"}));
    for (size_t axis = 0; axis < std::min(port.shape.size(), tensor->rank()); ++axis)
      if (int64_t symbol = port.symbols[axis];
          symbol >= 0 && !sources.dims.contains(signature.symbols[symbol].name))
        sizes[symbol] = tensor->shape[axis];
    set.tensors[i] = std::move(*tensor);
  }
  std::mt19937 generator; // NOLINT(bugprone-random-generator-seed): runs must repeat.
  for (size_t i = 0; i < signature.inputs.size(); ++i) {
    if (!set.tensors[i].data) {
      Result<OwnedTensor> tensor = makeUpInput(signature.inputs[i], sizes, generator);
      MODEL_TRY(tensor.takeError().within({"input '", signature.inputs[i].name, "'"}));
      set.tensors[i] = std::move(*tensor);
    }
    set.inputs.push_back({set.tensors[i], true});
  }
  return set;
}

} // namespace model_mlir
