#include "Kernels/Product.h"

namespace model_mlir::kernels {

constexpr int64_t kTileRows = 6;
/// Half of a typical second-level cache.
constexpr int64_t kCacheFloats = 64 << 10;
/// Less work than this is not worth another thread.
constexpr int64_t kLeastTaskWork = 1 << 16;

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

Blocks::Blocks(const ThreadPool &pool, int64_t rows, int64_t columns, int64_t depth)
    : rows(rows), columns(columns), panel(simd::panelWidth()), panels(divideUp(columns, panel)) {
  const auto work = double(depth) * double(columns) * double(rows + kTileRows);
  const int64_t wanted =
      pool.size() == 1 ? 1
                       : int64_t(std::clamp(work / kLeastTaskWork, 1.0, 8.0 * double(pool.size())));

  // A block of rows stays in the cache while the panels pass over it. If the panels all fit there
  // too, blocks are short, so that the result is written nearly in order.
  const bool panelsFit = depth * columns <= kCacheFloats;
  const int64_t mostRows = panelsFit ? std::max(4 * kTileRows, 6144 / (depth + columns))
                                     : std::max(8 * kTileRows, kCacheFloats / depth);
  // Where the result is larger than the panels, a thread keeps to its rows, as it does in the
  // operators before and after, so that the result need not move between cores.
  const bool byRows = !panelsFit && rows >= depth && rows >= 8 * kTileRows * pool.size();
  const int64_t leastBlocks = divideUp(rows, mostRows);
  blockRows =
      rowsPerBlock(rows, panelsFit ? std::max(leastBlocks, std::min(wanted, rows / (2 * kTileRows)))
                         : byRows  ? roundUp(leastBlocks, pool.size())
                                   : leastBlocks);
  rowBlocks = divideUp(rows, blockRows);
  columnBlocks = std::min(panels, rowBlocks >= wanted ? 1
                                                      : roundUp(divideUp(wanted, rowBlocks),
                                                                std::min(wanted, pool.size())));
  perTeam = columnBlocks / (byRows || columnBlocks % pool.size() ? 1 : pool.size());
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
  const int64_t rows = rowsPerBlock(
      product.rows, std::max(divideUp(product.rows, 512), divideUp(pool.size(), panels)));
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
