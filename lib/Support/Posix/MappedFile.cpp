#include "model-mlir/Support/Files.h"

#include <cerrno>
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace model_mlir {

// The handler of SIGBUS may take the lock too, since no thread reads a mapping while it holds it.
static MappedFile *allMappings = nullptr;
static std::atomic_flag listIsBusy;
static void lockList() {
  while (listIsBusy.test_and_set())
    ;
}
static void unlockList() { listIsBusy.clear(); }

Result<MappedFile::Stamp> MappedFile::readStamp() const {
  struct stat status{};
  if ((descriptor >= 0 ? fstat(descriptor, &status) : stat(name.c_str(), &status)) != 0 ||
      !S_ISREG(status.st_mode))
    return makeError("not a regular file");
#ifdef __APPLE__
  const timespec written = status.st_mtimespec;
#else
  const timespec written = status.st_mtim;
#endif
  return Stamp{int64_t(status.st_ino), status.st_size,
               int64_t(uint64_t(written.tv_sec) * 1'000'000'000 + written.tv_nsec)};
}

Result<std::shared_ptr<MappedFile>> MappedFile::open(const std::string &path) {
  auto file = std::make_shared<MappedFile>(path);
  file->descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file->descriptor < 0)
    return makeError(std::strerror(errno));
  MODEL_ASSIGN(stamp, file->readStamp());
  file->stamp = stamp;
  if (stamp.size == 0)
    return file;
  MODEL_TRY(checkAddressable(stamp.size));
  void *address = mmap(nullptr, stamp.size, PROT_READ, MAP_PRIVATE, file->descriptor, 0);
  if (address == MAP_FAILED)
    return makeError(std::strerror(errno));
  file->mapping = Bytes(static_cast<const std::byte *>(address), stamp.size);
  [[maybe_unused]] static const int once = pthread_atfork(lockList, unlockList, unlockList);
  lockList();
  file->link = &allMappings;
  file->next = std::exchange(allMappings, file.get());
  if (file->next)
    file->next->link = &file->next;
  unlockList();
  return file;
}

MappedFile::~MappedFile() {
  closeDescriptor();
  if (mapping.empty())
    return;
  lockList();
  *link = next;
  if (next)
    next->link = link;
  unlockList();
  munmap(const_cast<std::byte *>(mapping.data()), mapping.size());
}

void MappedFile::closeDescriptor() {
  if (descriptor >= 0)
    close(std::exchange(descriptor, -1));
}

Status MappedFile::checkUnchanged() const {
  Result<Stamp> now = readStamp();
  if (wasCut || (now.ok() && now->inode == stamp.inode && *now != stamp))
    return makeError(name, " was overwritten while it was in use; load it again");
  return {};
}

bool MappedFile::blank(const void *byte) {
  lockList();
  MappedFile *file = allMappings;
  while (file && offsetIn(file->mapping, byte) >= file->mapping.size())
    file = file->next;
  unlockList();
  if (!file)
    return false;
  file->wasCut = true;
  return mmap(const_cast<std::byte *>(file->mapping.data()), file->mapping.size(), PROT_READ,
              MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED;
}

void MappedFile::surviveTruncation() {
  static struct sigaction previous;
  struct sigaction action{};
  action.sa_flags = SA_SIGINFO;
  action.sa_sigaction = [](int signal, siginfo_t *info, void *) {
    if (info->si_code != BUS_ADRERR || !blank(info->si_addr)) {
      sigaction(signal, &previous, nullptr);
      raise(signal);
    }
  };
  [[maybe_unused]] static const int once = sigaction(SIGBUS, &action, &previous);
}

void MappedFile::expectScatteredReads() const {
  release(mapping);
#ifdef MADV_NOHUGEPAGE
  madvise(const_cast<std::byte *>(mapping.data()), mapping.size(), MADV_NOHUGEPAGE);
#endif
}

void MappedFile::release(Bytes part) const {
  const size_t offset = offsetIn(mapping, part.data());
  if (offset >= mapping.size())
    return;
  // A read maps the pages around it too, so the neighbours that were given back before go again.
  constexpr size_t kNeighbourhood = size_t(2) << 20;
  size_t first = offset / kNeighbourhood * kNeighbourhood;
  madvise(const_cast<std::byte *>(mapping.data()) + first, offset - first + part.size(),
          MADV_DONTNEED);
}

} // namespace model_mlir
