#include "Kernels/Product.h"

namespace model_mlir::kernels {

/// The rows that the inner loop holds in registers.
constexpr int64_t kTileRows = 6;
/// Half of a typical second-level cache.
constexpr int64_t kCacheFloats = 64 << 10;
/// Three quarters of a typical first-level cache.
constexpr int64_t kNearCacheFloats = 6 << 10;
/// Less work than this is not worth another thread.
constexpr int64_t kLeastTaskWork = 1 << 16;
/// With several tasks each, threads that run at different speeds still end together.
constexpr int64_t kMostTasksPerThread = 8;
/// Packing a panel again for each block of this many rows costs next to nothing.
constexpr int64_t kRowsPerPacking = 512;

/// A staged product keeps only a run of a panel in the cache, so its rows may come from further
/// away.
constexpr int64_t kStagedRows = 200, kMostStagedFloats = 256 << 10;
/// A thread's staged rows follow the number of the first.
constexpr int64_t kStagedHeader = 16;

void packPanels(ThreadPool &pool, const simd::Multiplier &multiplier, const simd::Matrix &matrix,
                int64_t depth, int64_t first, int64_t count, void *panels) {
  const int64_t panel = simd::panelWidth(), bytes = multiplier.panelBytes(matrix.type, depth);
  pool.forEach(divideUp(count, panel), [&](int64_t index, int64_t) {
    multiplier.pack(matrix, depth, first + index * panel, std::min(panel, count - index * panel),
                    static_cast<std::byte *>(panels) + index * bytes);
  });
}

/// The rows in each of about `parts` blocks: whole tiles.
static int64_t rowsPerBlock(int64_t rows, int64_t parts, int64_t tileRows = kTileRows) {
  return roundUp(divideUp(rows, parts), tileRows);
}

/// Reading the panels once costs about as much as one more tile of rows.
static int64_t wantedTasks(int64_t threads, int64_t rows, int64_t columns, int64_t depth) {
  const auto work = double(depth) * double(columns) * double(rows + kTileRows);
  return threads == 1 ? 1
                      : int64_t(std::clamp(work / kLeastTaskWork, 1.0,
                                           double(kMostTasksPerThread * threads)));
}

Blocks::Blocks(const ThreadPool &pool, int64_t rows, int64_t columns, int64_t depth,
               const simd::Multiplier &multiplier)
    : rows(rows), columns(columns), panel(simd::panelWidth()), panels(divideUp(columns, panel)) {
  const int64_t threads = pool.size(), wanted = wantedTasks(threads, rows, columns, depth);

  // First the rows are cut, in one of three ways.
  int64_t parts = 0;
  bool byRows = false;
  if (depth * columns <= kCacheFloats) {
    // All the panels stay in the cache. Blocks are short, so that the result is written nearly in
    // order, and they make the tasks if each can have two tiles.
    const int64_t mostRows = std::max(4 * kTileRows, kNearCacheFloats / (depth + columns));
    parts = std::max(divideUp(rows, mostRows), std::min(wanted, rows / (2 * kTileRows)));
  } else {
    // A block of rows stays in the cache while the panels pass over it.
    const int64_t staged = multiplier.stagedFloats(depth);
    parts =
        divideUp(rows, std::max({8 * kTileRows, kCacheFloats / depth,
                                 staged ? std::min(kStagedRows, kMostStagedFloats / staged) : 0}));
    // Where it has enough of them, a thread keeps to its rows, as it does in the operators before
    // and after, so that the result need not move between cores.
    byRows = rows >= 8 * kTileRows * threads;
    parts = byRows ? roundUp(parts, threads) : parts;
  }
  blockRows = rowsPerBlock(rows, parts, multiplier.tileRows);
  rowBlocks = divideUp(rows, blockRows);

  // Then the columns, if that left too few tasks: into as many blocks for each thread.
  const int64_t missing = roundUp(divideUp(wanted, rowBlocks), std::min(wanted, threads));
  columnBlocks = std::min(panels, rowBlocks >= wanted ? 1 : missing);
  perTeam = columnBlocks / (byRows || columnBlocks % threads ? 1 : threads);
}

Blocks::Block Blocks::at(int64_t index, int64_t thread) const {
  // A thread takes neighbouring tasks: it keeps to its own columns, and there to one block of rows.
  const int64_t block = index / (rowBlocks * perTeam) * perTeam + index % perTeam,
                row = index / perTeam % rowBlocks * blockRows;
  const int64_t first = panels * block / columnBlocks * panel,
                last = panels * (block + 1) / columnBlocks * panel;
  return {row, std::min(blockRows, rows - row), first, std::min(last, columns) - first, thread};
}

int64_t stagingFloats(const ThreadPool &pool, const simd::Multiplier &multiplier, int64_t rows,
                      int64_t columns, int64_t depth) {
  if (!multiplier.stagedFloats(depth))
    return 0;
  return kStagedHeader +
         multiplier.roomFor(Blocks(pool, rows, columns, depth, multiplier).mostRows(), depth);
}

void multiplyPacked(ThreadPool &pool, const simd::Gemm &product, const Rooms &rooms,
                    const Tail *tail, int64_t row, int64_t column) {
  const simd::Multiplier &multiplier = *product.multiplier;
  const int64_t depth = std::max<int64_t>(product.terms(), 1),
                perRow = multiplier.stagedFloats(depth);
  const Blocks blocks(pool, product.rows, product.columns, depth, multiplier);
  auto stagedRow = [&](int64_t thread) -> int64_t & {
    return *reinterpret_cast<int64_t *>(rooms.of(thread));
  };
  for (int64_t thread = 0; perRow && thread < pool.size(); ++thread)
    stagedRow(thread) = -1;
  blocks.forEach(pool, [&](const Blocks::Block &block) {
    simd::Gemm part = product.block(block.row, block.rows, block.column, block.columns);
    if (perRow) {
      part.staged = rooms.of(block.thread) + kStagedHeader;
      if (std::exchange(stagedRow(block.thread), block.row) != block.row)
        multiplier.stage(part);
    }
    multiplier.run(part);
    if (tail)
      tail->finish({row + block.row, block.rows, column + block.column, block.columns});
  });
}

Result<Rooms> unpackedRooms(const Call &call, int64_t depth) {
  return Rooms::reserve(call, packedSize(depth, 1));
}

void multiplyUnpacked(ThreadPool &pool, const simd::Gemm &product, const simd::Matrix &matrix,
                      const Rooms &rooms) {
  const int64_t depth = product.depth * product.taps, panel = simd::panelWidth(),
                panels = divideUp(product.columns, panel);
  const int64_t rows = rowsPerBlock(product.rows, std::max(divideUp(product.rows, kRowsPerPacking),
                                                           divideUp(pool.size(), panels)));
  pool.forEach(divideUp(product.rows, rows) * panels, [&](int64_t task, int64_t thread) {
    simd::Gemm block = product.block(task / panels * rows, rows, task % panels * panel, panel);
    float *packed = rooms.of(thread);
    simd::pack(matrix, depth, task % panels * panel, block.columns, packed);
    block.panels = packed;
    block.panelType = matrix.type;
    simd::gemm(block);
  });
}

} // namespace model_mlir::kernels
