// Reading files by mapping them, and writing them whole or not at all.

#ifndef MODEL_MLIR_FORMAT_FILES_H
#define MODEL_MLIR_FORMAT_FILES_H

#include "model-mlir/Ops/Status.h"

namespace model_mlir {

using Bytes = std::span<const std::byte>;

class MappedFile {
public:
  /// Errors do not name the path; the caller knows what the file is for.
  static Result<std::shared_ptr<MappedFile>> open(const std::string &path);
  MappedFile(const MappedFile &) = delete;
  explicit MappedFile(Bytes bytes) : mapping(bytes) {}
  ~MappedFile();

  Bytes bytes() const { return mapping; }
  /// Gives back what has been read, and keeps later reads from mapping megabytes around them.
  void expectScatteredReads() const;
  /// Gives back the memory of a part that has been read. It stays readable. Bytes that lie outside
  /// the file are ignored.
  void release(Bytes part) const;

private:
  Bytes mapping;
};

/// Writes beside `path`, and takes its place only on commit. "-" is the standard output.
class AtomicFile {
public:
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
  int descriptor = -1;
  int failure = 0;
};

} // namespace model_mlir

#endif
