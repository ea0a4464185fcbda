// What Winograd's convolutions share. Each turns blocks of tiles into points, multiplies those, and
// turns the products back.

#ifndef MODEL_MLIR_RUNTIME_KERNELS_POINTS_H
#define MODEL_MLIR_RUNTIME_KERNELS_POINTS_H

#include "Kernels/Conv.h"

namespace model_mlir::kernels {

/// How the blocks are shared between threads, and where their points lie.
struct PointLayout {
  /// For a block that reads and writes so many tiles.
  void place(const Window &w, int64_t points, int64_t tilesIn, int64_t tilesOut) {
    // One more cache line keeps the points of a pixel out of each other's cache sets.
    inStride = roundUp(tilesIn * w.inputChannels, 32) + 16;
    outStride = roundUp(tilesOut * w.outputChannels, 32) + 16;
    blockFloats = points * (inStride + outStride);
    zeros = roundUp(w.inputChannels, 16);
  }

  int64_t tasks = 0;
  /// Each thread takes whole blocks. Otherwise all work on one.
  bool perThread = false;
  /// In floats: what the multiplier stages, a pixel of padding, and the points.
  int64_t staged = 0, zeros = 0, inStride = 0, outStride = 0, blockFloats = 0;
};

/// The algorithm of a class that has a `Layout`, which extends the one above, and a `runBlock`.
template <typename Transform> constexpr ConvAlgorithm algorithmOnPoints(int64_t id) {
  auto memory = [](const ThreadPool &pool, const ConvProblem &p) {
    const typename Transform::Layout layout(pool, p);
    const int64_t own = layout.perThread ? layout.blockFloats : 0;
    return ConvMemory{layout.zeros + layout.blockFloats - own, layout.staged + own};
  };
  auto run = [](ThreadPool &pool, const ConvProblem &p, float *workspace, const Rooms &rooms) {
    const typename Transform::Layout layout(pool, p);
    float *shared = std::fill_n(workspace, layout.zeros, 0.0F);
    ThreadPool alone;
    (layout.perThread ? pool : alone).forEach(layout.tasks, [&](int64_t task, int64_t thread) {
      Transform::runBlock(layout.perThread ? alone : pool, p, layout, task, workspace,
                          layout.perThread ? rooms.of(thread) + layout.staged : shared,
                          rooms.from(thread));
    });
  };
  return {id, Transform::multiplierFor, Transform::packedFloats, Transform::pack, memory, run};
}

} // namespace model_mlir::kernels

#endif
