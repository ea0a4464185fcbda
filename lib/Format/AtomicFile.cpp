#include "model-mlir/Format/Files.h"

#include <atomic>
#include <cerrno>
#include <cstring>
#include <fcntl.h>
#include <filesystem>
#include <unistd.h>

namespace model_mlir {

AtomicFile::AtomicFile(std::string target) : path(std::move(target)) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  if (path == "-") {
    descriptor = dup(STDOUT_FILENO);
  } else if (fs::is_other(path, ignored) || fs::is_directory(path, ignored)) {
    // A device or a pipe must not be replaced, and opening a folder gives the right error.
    descriptor = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  } else {
    if (fs::is_symlink(path, ignored))
      path = fs::weakly_canonical(path, ignored);
    static std::atomic<unsigned> serial;
    temporary =
        fs::path(path).replace_filename(join({".model-mlir-", getpid(), "-", serial++, ".tmp"}));
    descriptor =
        open(temporary.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666);
  }
  if (descriptor < 0)
    failure = errno;
}

AtomicFile::~AtomicFile() {
  if (descriptor >= 0)
    close(descriptor);
  if (!temporary.empty())
    unlink(temporary.c_str());
}

void AtomicFile::write(Bytes bytes) {
  while (!bytes.empty() && !failure) {
    if (ssize_t written = ::write(descriptor, bytes.data(), bytes.size()); written >= 0)
      bytes = bytes.subspan(written);
    else if (errno != EINTR)
      failure = errno;
  }
}

Status AtomicFile::finish() {
  if (descriptor >= 0 && close(std::exchange(descriptor, -1)) != 0 && !failure)
    failure = errno;
  return failure ? makeError("cannot write ", path, ": ", std::strerror(failure)) : Status();
}

Status AtomicFile::commit() {
  MODEL_TRY(finish());
  if (!temporary.empty() && rename(temporary.c_str(), path.c_str()) != 0)
    failure = errno;
  return finish();
}

} // namespace model_mlir
