#include "model-mlir/Format/Files.h"

#include <cerrno>
#include <cstring>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace model_mlir {

static Result<Bytes> map(int descriptor) {
  struct stat status{};
  if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode))
    return makeError("not a regular file");
  if (status.st_size == 0)
    return Bytes();
  void *address = mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (address == MAP_FAILED)
    return makeError(std::strerror(errno));
  return Bytes(static_cast<const std::byte *>(address), status.st_size);
}

Result<std::shared_ptr<MappedFile>> MappedFile::open(const std::string &path) {
  int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0)
    return makeError(std::strerror(errno));
  Result<Bytes> bytes = map(descriptor);
  close(descriptor);
  if (!bytes.ok())
    return bytes.takeError();
  return std::make_shared<MappedFile>(*bytes);
}

MappedFile::~MappedFile() {
  if (!mapping.empty())
    munmap(const_cast<std::byte *>(mapping.data()), mapping.size());
}

void MappedFile::expectScatteredReads() const {
  release(mapping);
#ifdef MADV_NOHUGEPAGE
  madvise(const_cast<std::byte *>(mapping.data()), mapping.size(), MADV_NOHUGEPAGE);
#endif
}

void MappedFile::release(Bytes part) const {
  size_t offset =
      reinterpret_cast<uintptr_t>(part.data()) - reinterpret_cast<uintptr_t>(mapping.data());
  if (offset >= mapping.size())
    return;
  // A read maps the pages around it too, so the neighbours that were given back before go again.
  constexpr size_t kNeighbourhood = size_t(2) << 20;
  size_t first = offset / kNeighbourhood * kNeighbourhood;
  madvise(const_cast<std::byte *>(mapping.data()) + first, offset - first + part.size(),
          MADV_DONTNEED);
}

} // namespace model_mlir
