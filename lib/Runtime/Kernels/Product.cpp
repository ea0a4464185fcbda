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

simd::Gemm blockOf(const simd::Gemm &whole, int64_t firstRow, int64_t rows, int64_t firstColumn,
                   int64_t columns) {
  simd::Gemm block = whole;
  const int64_t offset = firstRow * whole.cStride + firstColumn;
  block.rows = std::min(rows, whole.rows - firstRow);
  block.columns = std::min(columns, whole.columns - firstColumn);
  if (whole.rowOffsets)
    block.rowOffsets += firstRow;
  else
    block.a += firstRow * whole.aStride;
  if (whole.panels)
    block.panels = static_cast<const std::byte *>(whole.panels) +
                   firstColumn * whole.depth * whole.taps * byteWidth(whole.panelType);
  block.c += offset;
  block.epilogue = whole.epilogue.at(offset, firstColumn);
  return block;
}

/// The rows in each of about `parts` blocks: whole tiles.
static int64_t rowsPerBlock(int64_t rows, int64_t parts) {
  return roundUp(divideUp(rows, parts), kTileRows);
}

/// Reading the panels once costs about as much as one more tile of rows.
static int64_t wantedTasks(int64_t threads, int64_t rows, int64_t columns, int64_t depth) {
  const auto work = double(depth) * double(columns) * double(rows + kTileRows);
  return threads == 1 ? 1
                      : int64_t(std::clamp(work / kLeastTaskWork, 1.0,
                                           double(kMostTasksPerThread * threads)));
}

Blocks::Blocks(const ThreadPool &pool, int64_t rows, int64_t columns, int64_t depth)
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
    parts = divideUp(rows, std::max(8 * kTileRows, kCacheFloats / depth));
    // Where the result is larger than the panels, a thread keeps to its rows, as it does in the
    // operators before and after, so that the result need not move between cores.
    byRows = rows >= depth && rows >= 8 * kTileRows * threads;
    parts = byRows ? roundUp(parts, threads) : parts;
  }
  blockRows = rowsPerBlock(rows, parts);
  rowBlocks = divideUp(rows, blockRows);

  // Then the columns, if that left too few tasks: into as many blocks for each thread.
  const int64_t missing = roundUp(divideUp(wanted, rowBlocks), std::min(wanted, threads));
  columnBlocks = std::min(panels, rowBlocks >= wanted ? 1 : missing);
  perTeam = columnBlocks / (byRows || columnBlocks % threads ? 1 : threads);
}

Blocks::Block Blocks::at(int64_t index) const {
  // A thread takes neighbouring tasks: it keeps to its own columns, and there to one block of rows.
  const int64_t block = index / (rowBlocks * perTeam) * perTeam + index % perTeam,
                row = index / perTeam % rowBlocks * blockRows;
  const int64_t first = panels * block / columnBlocks * panel,
                last = panels * (block + 1) / columnBlocks * panel;
  return {row, std::min(blockRows, rows - row), first, std::min(last, columns) - first};
}

void multiplyPacked(ThreadPool &pool, const simd::Gemm &product) {
  Blocks(pool, product.rows, product.columns, std::max<int64_t>(product.depth * product.taps, 1))
      .forEach(pool, [&](const Blocks::Block &block) {
        simd::gemm(blockOf(product, block.row, block.rows, block.column, block.columns));
      });
}

int64_t unpackedWorkspace(const ThreadPool &pool, int64_t depth) {
  return pool.size() * packedSize(depth, 1);
}

void multiplyUnpacked(ThreadPool &pool, const simd::Gemm &product, const simd::Matrix &matrix,
                      float *workspace) {
  const int64_t depth = product.depth * product.taps, panel = simd::panelWidth(),
                panels = divideUp(product.columns, panel);
  const int64_t rows = rowsPerBlock(product.rows, std::max(divideUp(product.rows, kRowsPerPacking),
                                                           divideUp(pool.size(), panels)));
  pool.forEach(divideUp(product.rows, rows) * panels, [&](int64_t task, int64_t thread) {
    simd::Gemm block = blockOf(product, task / panels * rows, rows, task % panels * panel, panel);
    float *packed = workspace + thread * depth * panel;
    simd::pack(matrix, depth, task % panels * panel, block.columns, packed);
    block.panels = packed;
    block.panelType = matrix.type;
    simd::gemm(block);
  });
}

} // namespace model_mlir::kernels
