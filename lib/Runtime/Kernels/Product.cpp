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

void multiplyPacked(ThreadPool &pool, const simd::Gemm &product) {
  const int64_t depth = std::max<int64_t>(product.depth * product.taps, 1),
                panel = simd::panelWidth();
  const int64_t panels = divideUp(product.columns, panel);
  const auto work = double(depth) * double(product.columns) * double(product.rows + kTileRows);
  const int64_t wanted =
      pool.size() == 1 ? 1
                       : int64_t(std::clamp(work / kLeastTaskWork, 1.0, 8.0 * double(pool.size())));

  // A block of rows stays in the cache while the panels pass over it. If the panels all fit there
  // too, blocks are short, so that the result is written nearly in order.
  const bool panelsFit = depth * product.columns <= kCacheFloats;
  const int64_t mostRows = panelsFit ? std::max(4 * kTileRows, 6144 / (depth + product.columns))
                                     : std::max(8 * kTileRows, kCacheFloats / depth);
  const int64_t rows = rowsPerBlock(
      product.rows, std::max(divideUp(product.rows, mostRows),
                             panelsFit ? std::min(wanted, product.rows / (2 * kTileRows)) : 1));
  const int64_t rowBlocks = divideUp(product.rows, rows);
  const int64_t columnBlocks =
      std::min(panels, rowBlocks >= wanted
                           ? 1
                           : roundUp(divideUp(wanted, rowBlocks), std::min(wanted, pool.size())));
  // A thread takes neighbouring tasks: it keeps to its own columns, and there to one block of rows.
  const int64_t teams = columnBlocks % pool.size() ? 1 : pool.size(),
                perTeam = columnBlocks / teams;
  pool.forEach(rowBlocks * columnBlocks, [&](int64_t task, int64_t) {
    const int64_t block = task / (rowBlocks * perTeam) * perTeam + task % perTeam;
    const int64_t first = panels * block / columnBlocks, last = panels * (block + 1) / columnBlocks;
    simd::gemm(blockOf(product, task / perTeam % rowBlocks * rows, rows, first * panel,
                       (last - first) * panel));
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
