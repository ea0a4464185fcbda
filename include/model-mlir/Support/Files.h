// Reading files by mapping them, and writing them whole or not at all. Paths are UTF-8 on Windows.

#ifndef MODEL_MLIR_SUPPORT_FILES_H
#define MODEL_MLIR_SUPPORT_FILES_H

#include "model-mlir/Support/Status.h"

#include <atomic>

namespace model_mlir {

using Bytes = std::span<const std::byte>;

/// Where a byte lies in a block of memory; at or past its size if it lies elsewhere.
inline size_t offsetIn(Bytes block, const void *byte) {
  return reinterpret_cast<uintptr_t>(byte) - reinterpret_cast<uintptr_t>(block.data());
}

/// Fails if one block of memory cannot be this large, as from 2 GiB on with 32-bit pointers.
inline Status checkAddressable(uint64_t bytes) {
  return bytes <= PTRDIFF_MAX
             ? Status()
             : makeError(bytes, " bytes are too many for a ", 8 * sizeof(void *), "-bit runtime");
}

/// Whether a path ends in a suffix such as ".pte", in either case.
bool hasSuffix(std::string_view path, std::string_view suffix);
/// Fails if an output is the same file as an input or as another output. Empty paths and "-" do not
/// count.
Status checkDistinct(std::span<const std::string> outputs, std::span<const std::string> inputs);

class MappedFile {
public:
  /// Errors do not name the path; the caller knows what the file is for.
  static Result<std::shared_ptr<MappedFile>> open(const std::string &path);
  /// Reading a part of a mapping that was cut from its file kills the process. After this call it
  /// gives zeros, and `checkUnchanged` fails. It takes over SIGBUS, and passes other faults on.
  static void surviveTruncation();

  explicit MappedFile(std::string path) : name(std::move(path)) {}
  MappedFile(const MappedFile &) = delete;
  ~MappedFile();

  const std::string &path() const { return name; }
  /// Fails if the file has been written since it was mapped. One that was renamed over is whole.
  Status checkUnchanged() const;
  /// For one of very many files. It is then watched through its path.
  void closeDescriptor();

  Bytes bytes() const { return mapping; }
  /// Gives back what has been read, and keeps later reads from mapping megabytes around them.
  void expectScatteredReads() const;
  /// Gives back the memory of a part that has been read. It stays readable. Bytes that lie outside
  /// the file are ignored.
  void release(Bytes part) const;

private:
  /// What tells that a file was written.
  struct Stamp {
    int64_t inode, size, nanoseconds;
    bool operator==(const Stamp &) const = default;
  };

  Result<Stamp> readStamp() const;
  /// Puts zeros in the place of the mapping that holds this byte, and gives false if none does.
  static bool blank(const void *byte);

  std::string name;
  Bytes mapping;
  /// On Windows, a handle.
  intptr_t descriptor = -1;
  Stamp stamp = {};
  std::atomic<bool> wasCut = false;
  /// In the list of all mappings.
  MappedFile *next = nullptr, **link = nullptr;
};

/// Writes beside `path`, and takes its place and its mode only on commit. "-" is the standard
/// output.
class AtomicFile {
public:
  /// For a tool's `main`. A signal that ends the process then removes the unfinished files first,
  /// and a limit on a file's size is an error like a full disk.
  static void handleSignals();

  explicit AtomicFile(std::string path);
  AtomicFile(const AtomicFile &) = delete;
  ~AtomicFile();

  /// A failure is kept for `finish`.
  void write(Bytes bytes);
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }
  /// Completes the data. Call it on each of several files before committing any.
  Status finish();
  Status commit();

private:
  std::string path, temporary;
  intptr_t descriptor = -1;
  int failure = 0;
  /// Its entry in the list of unfinished files, where the system does not remove those itself.
  [[maybe_unused]] std::atomic<const char *> *entry = nullptr;
};

} // namespace model_mlir

#endif
