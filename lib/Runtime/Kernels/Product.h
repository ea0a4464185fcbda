// Threaded, cache-blocked matrix products over simd::gemm.

#ifndef MODEL_MLIR_RUNTIME_KERNELS_PRODUCT_H
#define MODEL_MLIR_RUNTIME_KERNELS_PRODUCT_H

#include "Kernels/Rooms.h"
#include "Simd/Simd.h"

namespace model_mlir::kernels {

/// The elements that `columns` columns take once they are packed.
inline int64_t packedSize(int64_t depth, int64_t columns) {
  return depth * roundUp(columns, simd::panelWidth());
}

inline int64_t packedBytes(const simd::Multiplier &multiplier, DType type, int64_t depth,
                           int64_t columns) {
  return divideUp(columns, simd::panelWidth()) * multiplier.panelBytes(type, depth);
}

/// Packs columns [first, first + count) of a matrix.
void packPanels(ThreadPool &pool, const simd::Multiplier &multiplier, const simd::Matrix &matrix,
                int64_t depth, int64_t first, int64_t count, void *panels);

/// Splits a product between threads, in blocks that suit the cache.
class Blocks {
public:
  struct Block {
    int64_t row, rows, column, columns, thread;
  };

  /// `depth` is the size of a row, and of a column, in floats.
  Blocks(const ThreadPool &pool, int64_t rows, int64_t columns, int64_t depth,
         const simd::Multiplier &multiplier = simd::kPlainMultiplier);

  int64_t mostRows() const { return blockRows; }

  template <typename Task> void forEach(ThreadPool &pool, const Task &task) const {
    pool.forEach(rowBlocks * columnBlocks,
                 [&](int64_t index, int64_t thread) { task(at(index, thread)); });
  }

private:
  Block at(int64_t index, int64_t thread) const;

  int64_t rows, columns;
  /// The columns in a panel, and the number of panels.
  int64_t panel, panels;
  int64_t blockRows, rowBlocks, columnBlocks;
  /// The blocks of columns that one thread keeps to, or all of them if it keeps to rows.
  int64_t perTeam;
};

/// The floats of a room that multiplyPacked needs; none with the plain multiplier.
int64_t stagingFloats(const ThreadPool &pool, const simd::Multiplier &multiplier, int64_t rows,
                      int64_t columns, int64_t depth);
/// Runs a product whose right operand is packed. Its result starts at that row and column of what
/// the tail finishes.
void multiplyPacked(ThreadPool &pool, const simd::Gemm &product, const Rooms &rooms = {},
                    const Tail *tail = nullptr, int64_t row = 0, int64_t column = 0);

/// The rooms that multiplyUnpacked needs.
Result<Rooms> unpackedRooms(const Call &call, int64_t depth);
/// Runs a product, packing `matrix` a panel at a time in place of `product.panels`.
void multiplyUnpacked(ThreadPool &pool, const simd::Gemm &product, const simd::Matrix &matrix,
                      const Rooms &rooms);

/// For Sharing::writesRows of a linear or a convolution, whose residual lies as its result does.
inline bool hasNoResidual(const Call &call) { return !call.has(3); }

/// The epilogue of a linear or a convolution.
template <typename Attrs> simd::Epilogue epilogueOf(const Call &call) {
  const auto &attrs = call.attrs<Attrs>();
  return {call.data(2), call.data(3), attrs.activation, attrs.min, attrs.max};
}

} // namespace model_mlir::kernels

#endif
