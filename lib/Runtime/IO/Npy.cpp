#include "model-mlir/Runtime/Npy.h"
#include "Kernels/Strided.h"
#include "model-mlir/Ops/Scalars.h"

#include <charconv>
#include <cstring>

namespace model_mlir {

static constexpr std::string_view kMagic = "\x93NUMPY";
/// In the order of DType.
static constexpr std::string_view kCodes[kNumDTypes] = {"f4", "f8", "f2", "f4", "i1", "i2", "i4",
                                                        "i8", "u1", "u2", "u4", "u8", "b1"};

/// What follows a key in the header's dictionary.
static std::string_view valueOf(std::string_view header, std::string_view key) {
  size_t at =
      header.find_first_not_of("'\": ", std::min(header.find(key), header.size()) + key.size());
  return at == std::string_view::npos ? "" : header.substr(at);
}

static Result<Shape> parseShape(std::string_view text) {
  Shape shape;
  if (!text.starts_with('('))
    return makeError("the header has no shape");
  for (size_t at = 1; (at = text.find_first_not_of(", L", at)) != std::string_view::npos;) {
    if (text[at] == ')')
      return shape;
    if (shape.size() == kMaxRank)
      return makeError("the rank is above ", kMaxRank);
    shape.push_back(0);
    auto [end, error] = std::from_chars(text.data() + at, text.data() + text.size(), shape.back());
    if (error != std::errc())
      break;
    at = end - text.data();
  }
  return makeError("the header's shape is malformed");
}

Result<OwnedTensor> parseNpy(Bytes file) {
  std::string_view text(reinterpret_cast<const char *>(file.data()), file.size());
  if (!text.starts_with(kMagic) || text.size() < 12)
    return makeError("not a .npy file");
  const size_t lengthBytes = text[6] == 1 ? 2 : 4;
  uint32_t length = 0;
  std::memcpy(&length, text.data() + 8, lengthBytes);
  if (length > text.size() - 8 - lengthBytes)
    return makeError("the file is truncated");
  std::string_view header = text.substr(8 + lengthBytes, length),
                   data = text.substr(8 + lengthBytes + length);
  std::string_view descr = valueOf(header, "descr");
  descr = descr.substr(0, descr.find_first_of("'\""));
  const std::string_view name = descr.substr(std::min<size_t>(1, descr.size()));
  // A complex number is read as a pair, along one more axis.
  const bool isComplex = name == "c8" || name == "c16";
  const auto *code = std::ranges::find(kCodes, !isComplex ? name : name == "c8" ? "f4" : "f8");
  if (code == std::end(kCodes))
    return makeError("the element type '", descr, "' is not supported");
  const auto type = DType(code - kCodes);
  MODEL_ASSIGN(shape, parseShape(valueOf(header, "shape")));
  const size_t rank = shape.size();
  if (isComplex && rank == kMaxRank)
    return makeError("the rank is above ", kMaxRank - 1);
  if (isComplex)
    shape.push_back(2);
  std::optional<int64_t> bytes = byteSize(type, shape.span());
  if (!bytes || uint64_t(*bytes) > data.size())
    return makeError("the file is truncated: it is too short for ", nameOf(type), shape.span());

  MODEL_ASSIGN(tensor, OwnedTensor::create(type, shape));
  std::memcpy(tensor.data, data.data(), *bytes);
  for (int64_t at = 0; descr[0] == '>' && at < *bytes; at += int64_t(byteWidth(type)))
    std::reverse(tensor.as<char>() + at, tensor.as<char>() + at + byteWidth(type));
  if (!valueOf(header, "fortran_order").starts_with("True"))
    return std::move(tensor);
  MODEL_ASSIGN(rowMajor, OwnedTensor::create(type, shape));
  Shape strides = shape;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    strides[axis] = axis == rank ? 1 : product(shape, 0, axis) * (isComplex ? 2 : 1);
  ThreadPool pool;
  kernels::copyStrided(pool, tensor.data, strides, rowMajor);
  return std::move(rowMajor);
}

Result<OwnedTensor> readNpy(const std::string &path) {
  Result<std::shared_ptr<MappedFile>> file = MappedFile::open(path);
  Result<OwnedTensor> tensor = file.ok() ? parseNpy((*file)->bytes()) : file.takeError();
  return tensor.ok() ? std::move(tensor) : tensor.takeError().within({path});
}

void writeNpy(const Tensor &tensor, AtomicFile &file) {
  std::string header = join({"{'descr': '", byteWidth(tensor.type) == 1 ? "|" : "<",
                             kCodes[size_t(tensor.type)], "', 'fortran_order': False, 'shape': ("});
  for (int64_t size : tensor.shape)
    header += join({size, ", "});
  header += ")}";
  header.resize(roundUp(int64_t(header.size()) + 11, 64) - 11, ' ');
  header += '\n';
  const char versionAndLength[] = {1, 0, char(header.size()), char(header.size() >> 8)};
  file.write(join({kMagic, std::string_view(versionAndLength, 4), header}));
  if (tensor.type != DType::BF16)
    return file.write({tensor.as<const std::byte>(), tensor.bytes()});
  std::vector<float> wide(tensor.size());
  std::transform(tensor.as<BFloat16>(), tensor.as<BFloat16>() + wide.size(), wide.begin(),
                 convert<float, BFloat16>);
  file.write(std::as_bytes(std::span(wide)));
}

} // namespace model_mlir
