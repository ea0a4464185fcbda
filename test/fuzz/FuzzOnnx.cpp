#include "Fuzzer.h"
#include "Import.h"
#include "model-mlir/Import/ONNX.h"

#include "llvm/Support/LEB128.h"

using namespace model_mlir;

namespace {

/// A field of a protobuf message: its key, and its bytes without their length.
struct Field {
  uint64_t key;
  std::string bytes;

  bool isNumber() const { return (key & 7) == 0; }
  bool hasLength() const { return (key & 7) == 2; }
};

std::string varint(uint64_t number) {
  uint8_t bytes[10];
  return {bytes, bytes + llvm::encodeULEB128(number, bytes)};
}

/// Gives nothing unless the bytes are a message.
std::vector<Field> split(const std::string &message) {
  std::vector<Field> fields;
  const auto *at = reinterpret_cast<const uint8_t *>(message.data()), *end = at + message.size();
  const char *error = nullptr;
  // LLVM's reader shifts too far after ten bytes.
  auto number = [&] { return llvm::decodeULEB128AndInc(at, at + std::min(end - at, 10L), &error); };
  while (at < end) {
    Field field{number()};
    const uint64_t size = field.isNumber() ? 0 : field.hasLength() ? number() : 4;
    if (field.isNumber())
      field.bytes = varint(number());
    if (error || size > uint64_t(end - at) || !llvm::is_contained({0, 2, 5}, int(field.key & 7)))
      return {};
    field.bytes.append(at, at + size);
    at += size;
    fields.push_back(field);
  }
  return fields;
}

/// Changes one field at any depth, and writes the lengths around it anew.
void mutate(std::string &message, fuzz::Random &random) {
  std::vector<Field> fields = split(message);
  if (fields.empty()) {
    const int64_t number = fuzz::edgeNumber(random);
    if (message.size() % sizeof number == 0 && !message.empty())
      std::memcpy(&message[random() % message.size() / 8 * 8], &number, sizeof number);
    else if (!message.empty())
      LLVMFuzzerMutate(reinterpret_cast<uint8_t *>(message.data()), message.size(), message.size());
    return;
  }
  // The longer of two, which leads into the graph more often than into the producer's name.
  auto field = fields.begin() + random() % fields.size(),
       other = fields.begin() + random() % fields.size();
  if (other->bytes.size() > field->bytes.size())
    std::swap(field, other);
  switch (random() % 24) {
  case 0: fields.erase(field); break;
  case 1: fields.insert(field, Field(*field)); break;
  case 2: *field = *other; break;
  case 3: field->bytes = field->hasLength() ? "" : field->bytes; break;
  default:
    if (field->isNumber())
      field->bytes = varint(fuzz::edgeNumber(random));
    else if (field->hasLength())
      mutate(field->bytes, random);
    else
      LLVMFuzzerMutate(reinterpret_cast<uint8_t *>(field->bytes.data()), 4, 4);
  }
  message.clear();
  for (const Field &each : fields)
    message += varint(each.key) + (each.hasLength() ? varint(each.bytes.size()) : "") + each.bytes;
}

} // namespace

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
  fuzz::Random random(seed);
  std::string model(data, data + size);
  mutate(model, random);
  if (model.size() > capacity || random() % 8 == 0)
    return LLVMFuzzerMutate(data, size, capacity);
  std::ranges::copy(model, data);
  return model.size();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  fuzz::importBytes(data, size, [](const std::string &path, mlir::MLIRContext *context) {
    return mlir::model::importOnnx(path, context);
  });
  return 0;
}
