#include "Fuzzer.h"
#include "Import.h"
#include "ImportError.h"
#include "Torch/Zip.h"
#include "model-mlir/Import/Torch.h"

#include "llvm/Support/JSON.h"

using namespace model_mlir;
namespace json = llvm::json;

namespace {

/// A value in a document, with the key that it or its list stands under.
using Place = std::pair<std::string, json::Value *>;

void collect(json::Value &value, const std::string &key, std::vector<Place> &places) {
  places.emplace_back(key, &value);
  if (json::Array *array = value.getAsArray())
    for (json::Value &item : *array)
      collect(item, key, places);
  if (json::Object *object = value.getAsObject()) {
    // Notes for people are most of a document. Dropping them makes room for it to grow.
    for (const char *note : {"torch_fn", "from_node", "source_fn_stack", "module_call_graph"})
      object->erase(note);
    for (auto &[name, member] : *object)
      collect(member, name.str(), places);
  }
}

void mutate(json::Value &document, fuzz::Random &random) {
  std::vector<Place> places;
  collect(document, "", places);
  const auto [key, value] = places[random() % places.size()];
  if (json::Array *array = value->getAsArray(); array && !array->empty() && random() % 2) {
    auto item = array->begin() + random() % array->size();
    if (random() % 2) {
      std::move(item + 1, array->end(), item);
      array->pop_back();
    } else {
      array->insert(item, json::Value(*item));
    }
  } else if (value->getAsInteger()) {
    *value = fuzz::edgeNumber(random);
  } else if (std::optional<bool> flag = value->getAsBoolean()) {
    *value = !*flag;
  } else if (key == "target" && random() % 2) {
    static const std::vector<std::string> names = mlir::model::supportedTorchOps();
    *value = "torch.ops." + names[random() % names.size()] + ".default";
  } else if (std::optional<llvm::StringRef> text = value->getAsString();
             text && random() % 4 == 0) {
    std::string changed = text->str() + "    ";
    changed.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t *>(changed.data()), text->size(),
                                    changed.size()));
    *value = json::isUTF8(changed) ? changed : "";
  } else {
    std::erase_if(places, [&](const Place &place) { return place.first != key; });
    *value = json::Value(*places[random() % places.size()].second);
  }
}

/// Changes one of the archive's documents in its place. Gives false if there is none, or no room.
bool mutateDocument(uint8_t *data, size_t size, fuzz::Random &random) {
  std::vector<Bytes> documents;
  try {
    for (const auto &[name, entry] :
         mlir::model::torch::listZip(std::as_bytes(std::span(data, size))))
      if (name.ends_with(".json"))
        documents.insert(documents.end(), entry.data.size() / 256, entry.data);
  } catch (const mlir::model::ImportError &) {
    return false;
  }
  if (documents.empty())
    return false;
  const Bytes bytes = documents[random() % documents.size()];
  auto *start = const_cast<char *>(reinterpret_cast<const char *>(bytes.data()));
  std::optional<json::Value> document =
      llvm::expectedToOptional(json::parse({start, bytes.size()}));
  if (!document)
    return false;
  mutate(*document, random);
  std::string text;
  llvm::raw_string_ostream(text) << *document;
  if (text.size() > bytes.size())
    return false;
  text.resize(bytes.size(), ' ');
  std::ranges::copy(text, start);
  return true;
}

} // namespace

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
  fuzz::Random random(seed);
  return random() % 8 && mutateDocument(data, size, random)
             ? size
             : LLVMFuzzerMutate(data, size, capacity);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  fuzz::importBytes(data, size, mlir::model::importTorch);
  return 0;
}
