#include "model-mlir/Support/Files.h"

#include <cerrno>
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <filesystem>
#include <sys/stat.h>
#include <unistd.h>

namespace model_mlir {
namespace {

/// A list that a signal handler can walk at any time: it only grows, and free entries are reused.
struct Unfinished {
  std::atomic<const char *> path;
  Unfinished *next;
};
std::atomic<Unfinished *> unfinished;

std::atomic<const char *> *enlist(const char *path) {
  for (Unfinished *entry = unfinished; entry; entry = entry->next)
    if (const char *none = nullptr; !entry->path && entry->path.compare_exchange_strong(none, path))
      return &entry->path;
  auto *entry = new Unfinished{path, unfinished};
  while (!unfinished.compare_exchange_weak(entry->next, entry))
    ;
  return &entry->path;
}

void removeUnfinished(int signal) {
  for (Unfinished *entry = unfinished; entry; entry = entry->next)
    if (const char *path = entry->path)
      unlink(path);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

} // namespace

void AtomicFile::handleSignals() {
  std::signal(SIGXFSZ, SIG_IGN);
  for (int signal : {SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM})
    if (std::signal(signal, removeUnfinished) == SIG_IGN)
      std::signal(signal, SIG_IGN);
}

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
    entry = enlist(temporary.c_str());
    struct stat old{};
    const bool replaces = stat(path.c_str(), &old) == 0;
    descriptor = open(temporary.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC,
                      replaces ? 0600 : 0666);
    if (replaces && descriptor >= 0) {
      // What the old group might do is not given to another.
      const bool keepsGroup = fchown(descriptor, old.st_uid, old.st_gid) == 0 ||
                              fchown(descriptor, -1, old.st_gid) == 0;
      fchmod(descriptor, old.st_mode & (keepsGroup ? 0777 : 0707));
    }
  }
  if (descriptor < 0)
    failure = errno;
}

AtomicFile::~AtomicFile() {
  if (descriptor >= 0)
    close(descriptor);
  if (!entry)
    return;
  unlink(temporary.c_str());
  *entry = nullptr;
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
