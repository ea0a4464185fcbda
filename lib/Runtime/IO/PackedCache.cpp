#include "model-mlir/Runtime/PackedCache.h"
#include "Simd/Simd.h"
#include "model-mlir/Runtime/Vulkan.h"
#include "model-mlir/Support/Machine.h"
#include "model-mlir/Support/Pages.h"
#include "model-mlir/Support/Paths.h"

#ifdef MODEL_MLIR_HAS_XNNPACK
#include <xnnpack.h>
#endif

namespace model_mlir {
namespace {

/// Rises whenever a kernel packs differently.
constexpr uint64_t kPackingVersion = 3;
constexpr size_t kBlock = 64;

struct alignas(kBlock) FileHeader {
  char magic[8] = {'M', 'P', 'A', 'C', 'K', 'E', 'D', 0};
  uint64_t owner = 0, numEntries = 0, checksum = 0, unused[4] = {};
};

struct alignas(kBlock) Entry {
  PackedWeights::Key key;
  uint64_t offset, size, checksum, unused[2];
};

/// Of what packed bytes depend on: the program, the CPU and the libraries.
uint64_t ownerOf(const Program &program) {
  std::string text = join({MODEL_MLIR_VERSION, " ", kPackingVersion, " ", program.contentHash(),
                           " ", simd::panelWidth(), " ", describeProcessor()});
#ifdef MODEL_MLIR_HAS_XNNPACK
  text.append(static_cast<const char *>(xnn_experimental_get_build_identifier_data()),
              xnn_experimental_get_build_identifier_size());
#endif
  text.resize(roundUp(int64_t(text.size()), kBlock));
  return Checksums::of(std::as_bytes(std::span(text)));
}

uint64_t checksum(Bytes bytes) { return simd::checksum(bytes.data(), int64_t(bytes.size())); }

/// Whether a file is a cache or the start of one, and so may be replaced.
bool isCache(Bytes file) {
  const FileHeader header;
  const Bytes magic = std::as_bytes(std::span(header.magic));
  return std::ranges::equal(file.first(std::min(file.size(), magic.size())),
                            magic.first(std::min(file.size(), magic.size())));
}

/// Gives false, and changes nothing, unless the file is whole and ours.
bool adopt(const Program &program, const std::shared_ptr<MappedFile> &file) {
  const Bytes bytes = file->bytes();
  // Kernels stream these weights on every run, which is slower through small pages.
  preferHugePages(bytes.data(), bytes.size());
  const auto *header = reinterpret_cast<const FileHeader *>(bytes.data());
  if (bytes.size() < kBlock || header->owner != ownerOf(program) ||
      header->numEntries >= bytes.size() / kBlock)
    return false;
  const std::span entries(reinterpret_cast<const Entry *>(header + 1), header->numEntries);
  if (checksum(std::as_bytes(entries)) != header->checksum)
    return false;
  // On one thread, since starting others can take longer than reading a small model's weights.
  for (const Entry &entry : entries)
    if (entry.offset > bytes.size() - kBlock || entry.size > bytes.size() - kBlock - entry.offset ||
        checksum(bytes.subspan(entry.offset, entry.size)) != entry.checksum)
      return false;
  PackedWeights &store = program.packedWeights();
  std::lock_guard lock(store.mutex());
  if (!store.all().empty())
    return true;
  store.keepMapped(file);
  for (const Entry &entry : entries)
    store.insert(entry.key, bytes.subspan(entry.offset, entry.size));
  return true;
}

Status save(const Program &program, const std::string &path) {
  PackedWeights &store = program.packedWeights();
  std::lock_guard lock(store.mutex());
  std::vector<Entry> entries;
  uint64_t offset = (store.all().size() + 1) * kBlock;
  for (const auto &[key, bytes] : store.all())
    entries.push_back({key, std::exchange(offset, offset + roundUp(int64_t(bytes.size()), kBlock)),
                       bytes.size(), checksum(bytes)});
  const FileHeader header{.owner = ownerOf(program),
                          .numEntries = entries.size(),
                          .checksum = checksum(std::as_bytes(std::span(entries)))};
  static constexpr std::byte kZeros[kBlock] = {};
  AtomicFile file(path);
  file.write(std::as_bytes(std::span(&header, 1)));
  file.write(std::as_bytes(std::span(entries)));
  for (const auto &[key, bytes] : store.all()) {
    file.write(bytes);
    file.write(Bytes(kZeros, -bytes.size() % kBlock));
  }
  file.write(kZeros);
  return file.commit();
}

} // namespace

Result<std::unique_ptr<Instance>>
createWithPackedCache(const std::shared_ptr<const Program> &program, const std::string &path,
                      InstanceOptions options) {
  Result<std::shared_ptr<MappedFile>> file = MappedFile::open(path);
  if (file.ok() && !isCache((*file)->bytes()))
    return makeError(path, " is not a cache of packed weights, so it is not replaced by one");
  const bool adopted = file.ok() && adopt(*program, *file);
  options.delegateOptions.emplace_back(vulkan::kPipelineCacheOption, path + ".pipelines");
  MODEL_ASSIGN(instance, Instance::create(program, options));
  // Windows does not replace a file that is mapped.
  (*file).reset();
  // A cache only saves time, so the program runs without one that cannot be read or written.
  if (std::error_code ignored; file.ok() ? !adopted : !exists(toPath(path), ignored))
    std::ignore = save(*program, path);
  return std::move(instance);
}

} // namespace model_mlir
