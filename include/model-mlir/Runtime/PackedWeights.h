#ifndef MODEL_MLIR_RUNTIME_PACKEDWEIGHTS_H
#define MODEL_MLIR_RUNTIME_PACKEDWEIGHTS_H

#include "model-mlir/Runtime/Tensor.h"
#include "model-mlir/Support/Files.h"

#include <map>
#include <mutex>
#include <vector>

namespace model_mlir {

/// The packed weights of a program. Each is packed once, whichever regions, methods and instances
/// use it.
class PackedWeights {
public:
  struct Key {
    /// Where the weight, and a bias that is packed with it, lie in the program's data; or -1.
    int64_t weight, bias;
    /// Tells apart the ways in which one weight is packed.
    uint64_t format;

    auto operator<=>(const Key &) const = default;
  };

  /// `file` is the mapping that holds `data`, or null.
  void attach(Bytes data, const MappedFile *file) {
    constants = data;
    source = file;
  }

  /// `format` must hold everything besides the weight's type and shape that packing depends on.
  Key keyFor(const Tensor &weight, const Tensor *bias, std::initializer_list<int64_t> format) const;

  /// Whether the weight has been packed in any way.
  bool holds(const Tensor &weight) const;
  /// Fails if the program's file or the cache has been written since it was mapped.
  Status checkUnchanged() const;

  /// Hold this while calling the five functions below.
  std::mutex &mutex() { return guard; }
  /// Empty if the weight has not been packed.
  Bytes find(const Key &key) const;
  /// Gives zeroed memory that lives as long as the program, or null.
  std::byte *allocate(uint64_t bytes);
  void insert(const Key &key, Bytes packed) { entries[key] = packed; }
  const std::map<Key, Bytes> &all() const { return entries; }
  /// For entries that were inserted from a file, before any instance exists.
  void keepMapped(std::shared_ptr<MappedFile> file) { cache = std::move(file); }
  /// Gives back the pages of a constant that has been packed.
  void release(Bytes constant) const {
    if (source)
      source->release(constant);
  }

  /// Finds a packed weight, or has `pack(std::byte *)` write it.
  template <typename Pack>
  Result<const std::byte *> get(const Tensor &weight, std::initializer_list<int64_t> format,
                                uint64_t bytes, Pack &&pack) {
    std::lock_guard lock(guard);
    Key key = keyFor(weight, nullptr, format);
    if (Bytes found = find(key); found.size() == bytes && bytes)
      return found.data();
    std::byte *memory = allocate(bytes);
    if (!memory)
      return makeError("cannot allocate ", bytes, " bytes for a packed weight");
    pack(memory);
    insert(key, {memory, size_t(bytes)});
    release(weight.span());
    return memory;
  }

  size_t bytes() const;

private:
  Bytes constants;
  const MappedFile *source = nullptr;
  mutable std::mutex guard;
  std::map<Key, Bytes> entries;
  std::shared_ptr<MappedFile> cache;
  std::vector<Buffer> chunks;
  size_t usedInChunk = 0;
};

} // namespace model_mlir

#endif
