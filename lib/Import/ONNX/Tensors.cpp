#include "Tensors.h"
#include "ImportError.h"
#include "model-mlir/Quantization/StoredWeights.h"

namespace mlir::model::onnx {

DType dtypeFor(int64_t dataType) {
  static const std::map<int64_t, DType> types = {
      {1, DType::F32},  {2, DType::U8},   {3, DType::I8},   {4, DType::U16},  {5, DType::I16},
      {6, DType::I32},  {7, DType::I64},  {9, DType::Bool}, {10, DType::F16}, {11, DType::F64},
      {12, DType::U32}, {13, DType::U64}, {16, DType::BF16}};
  if (auto found = types.find(dataType); found != types.end())
    return found->second;
  if (dataType == 8)
    fail("strings are not supported");
  fail("element type ", dataType,
       dataType == 14 || dataType == 15 ? " (complex)"
       : dataType > 16                  ? " (a float of 8 bits, or a narrower type)"
                                        : "",
       " is not supported");
}

Bytes TensorReader::map(const std::string &path) {
  Result<std::shared_ptr<MappedFile>> file = MappedFile::open(path);
  if (!file.ok())
    fail(file.message());
  // A model may have a file for each of thousands of weights.
  (*file)->closeDescriptor();
  return context->getLoadedDialect<ModelDialect>()->mappedFiles.emplace_back(*file)->bytes();
}

/// Whether symbolic links take `file` out of the model's folder. Where the model is a link itself,
/// as in a download cache, the folder that it leads to counts too.
static bool leadsOutside(const std::filesystem::path &file, const std::filesystem::path &model) {
  namespace fs = std::filesystem;
  std::error_code error;
  const fs::path real = fs::canonical(file, error);
  // Opening a file that cannot be reached gives the better message.
  if (error)
    return false;
  auto liesIn = [&](const fs::path &folder) {
    return !folder.empty() && *real.lexically_relative(folder).begin() != "..";
  };
  return !liesIn(fs::canonical(model.parent_path() / ".", error)) &&
         !liesIn(fs::canonical(model, error).parent_path());
}

Bytes TensorReader::externalData(const TensorProto &tensor, size_t size) {
  auto entry = [&](Text key, Text otherwise) {
    return tensor.external.contains(key) ? tensor.external.at(key) : otherwise;
  };
  const Text location = entry("location", "");
  const std::filesystem::path relative = std::filesystem::path(location).lexically_normal();
  const std::string path = model.parent_path() / relative;
  if (relative.empty() || relative.is_absolute() || *relative.begin() == ".." ||
      location.find('\0') != Text::npos || (!files.contains(location) && leadsOutside(path, model)))
    fail("its external data '", location, "' is not inside the model's folder");
  if (!files.contains(location)) {
    try {
      files[location] = map(path);
    } catch (const ImportError &error) {
      fail(path, ": ", error.message);
    }
  }
  const Bytes file = files[location];
  uint64_t offset = 0, length = size;
  if (StringRef(entry("offset", "0")).getAsInteger(10, offset) ||
      (tensor.external.contains("length") &&
       StringRef(entry("length", "")).getAsInteger(10, length)))
    fail("its external data has an invalid offset or length");
  if (offset > file.size() || length > file.size() - offset)
    fail(path, " is truncated: it has ", file.size(), " bytes, but the tensor needs ", length,
         " at offset ", offset);
  return file.subspan(offset, length);
}

ElementsAttr TensorReader::read(const TensorProto &tensor) {
  const bool isNibble = isNibbleType(tensor.dataType);
  const DType dtype = !isNibble                  ? dtypeFor(tensor.dataType)
                      : tensor.dataType == kInt4 ? DType::I8
                                                 : DType::U8;
  std::optional<int64_t> size = byteSize(dtype, tensor.dims);
  if (tensor.dims.size() > kMaxRank || !size)
    fail("the shape ", Ints(tensor.dims), " is invalid, or its rank is above ", kMaxRank);
  const RankedTensorType type = tensorType(context, dtype, Ints(tensor.dims));
  const size_t width = byteWidth(dtype);
  if (isNibble)
    size = *size - *size / 2;
  std::vector<std::byte> typed(tensor.words.size() * width);
  for (size_t i = 0; i < tensor.words.size(); ++i)
    std::memcpy(typed.data() + i * width, &tensor.words[i], width);
  const Bytes bytes = tensor.isExternal ? externalData(tensor, *size)
                      : tensor.raw      ? std::as_bytes(std::span(*tensor.raw))
                                        : Bytes(typed);
  if (bytes.size() != size_t(*size))
    fail("it has ", bytes.size(), " bytes of data, but ", nameOf(dtype), Ints(tensor.dims),
         " needs ", *size);
  if (isNibble)
    return makeElements(context, dtype, Ints(tensor.dims), [&](const Tensor &wide) {
      const int sign = dtype == DType::I8 ? 8 : 0;
      for (int64_t i = 0, count = wide.size(); i < count; ++i)
        wide.as<uint8_t>()[i] = ((int(bytes[i / 2]) >> i % 2 * 4 & 15) ^ sign) - sign;
    });
  return tensor.isExternal || tensor.raw ? borrowConstant(type, bytes, nullptr, tensor.name)
                                         : copyConstant(type, bytes, tensor.name);
}

} // namespace mlir::model::onnx
