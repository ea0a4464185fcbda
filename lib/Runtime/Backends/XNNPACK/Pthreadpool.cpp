// All of the interface is here, so that other code in the process that is bound to these symbols
// gets a pool that works. The flags are hints, and are not taken: subnormal numbers are kept.

#include "Backends/XNNPACK/Pthreadpool.h"
#include "model-mlir/Support/Machine.h"

#include <cfenv>

using model_mlir::divideUp;
using model_mlir::ThreadPool;

namespace {

/// A loop's range along one axis, which tasks cover in tiles.
struct Axis {
  Axis(size_t range, size_t tile = 1) : range(range), tile(tile) {}
  int64_t tiles() const { return divideUp(int64_t(range), int64_t(tile)); }

  size_t range, tile;
};

/// What a task takes between its context and its indices.
enum Extra : uint8_t { kNone = 0, kUarch = 1, kThread = 2 };

bool takeInvalidFlag() { return std::fetestexcept(FE_INVALID) && !std::feclearexcept(FE_INVALID); }

/// Calls `task` with each index, followed by the extents of the tile along the last `Tiled` axes.
template <size_t Tiled, unsigned Extras, typename Task, size_t Rank>
void parallelize(pthreadpool_t pool, Task task, void *context, uint32_t uarch,
                 const Axis (&axes)[Rank]) {
  auto visit = [&](int64_t first, int64_t last, size_t thread) {
    std::array<size_t, Rank + Tiled> at;
    for (int64_t axis = Rank, rest = first; axis-- > 0; rest /= axes[axis].tiles())
      at[axis] = rest % axes[axis].tiles() * axes[axis].tile;
    auto call = [&](auto... indices) {
      if constexpr (Extras == (kUarch | kThread))
        task(context, uarch, thread, indices...);
      else if constexpr (Extras != kNone)
        task(context, Extras == kUarch ? uarch : thread, indices...);
      else
        task(context, indices...);
    };
    for (; first < last; ++first) {
      for (size_t axis = Rank - Tiled; axis < Rank; ++axis)
        at[axis + Tiled] = std::min(axes[axis].tile, axes[axis].range - at[axis]);
      std::apply(call, at);
      for (size_t axis = Rank; axis-- > 0;) {
        at[axis] += axes[axis].tile;
        if (at[axis] < axes[axis].range)
          break;
        at[axis] = 0;
      }
    }
  };
  int64_t count = 1;
  for (const Axis &axis : axes)
    count *= axis.tiles();
  if (count == 0)
    return;
  if (!pool)
    return visit(0, count, 0);
  const std::lock_guard lock(pool->turn);
  constexpr int64_t kRunsPerThread = 8;
  const int64_t step = divideUp(count, kRunsPerThread * pool->threads->size());
  pool->threads->forEach(divideUp(count, step), [&](int64_t run, int64_t thread) {
    takeInvalidFlag();
    visit(run * step, std::min(count, (run + 1) * step), thread);
    if (takeInvalidFlag())
      pool->sawInvalid.store(true, std::memory_order_relaxed);
  });
}

} // namespace

pthreadpool::pthreadpool() = default;

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
pthreadpool_t pthreadpool_create(size_t threads) {
  auto *pool = new pthreadpool;
  pool->threads = new ThreadPool(threads ? threads : model_mlir::usableCores());
  return pool;
}

void pthreadpool_destroy(pthreadpool_t pool) {
  if (pool)
    delete pool->threads;
  delete pool;
}

size_t pthreadpool_get_threads_count(pthreadpool_t pool) {
  return pool ? pool->threads->size() : 1;
}

// The signatures differ in the rank, in how many axes are tiled, and in the extras.
#define RANGES_1 size_t i
#define RANGES_2 RANGES_1, size_t j
#define RANGES_3 RANGES_2, size_t k
#define RANGES_4 RANGES_3, size_t l
#define RANGES_5 RANGES_4, size_t m
#define RANGES_6 RANGES_5, size_t n
#define TILES_0
#define TILES_1 size_t s,
#define TILES_2 size_t s, size_t t,

#define LOOP(name, task, rank, tiled, extras, ...)                                                 \
  void pthreadpool_parallelize_##name(pthreadpool_t pool, pthreadpool_task_##task##_t function,    \
                                      void *context, RANGES_##rank, TILES_##tiled uint32_t) {      \
    parallelize<tiled, extras>(pool, function, context, 0, {__VA_ARGS__});                         \
  }
#define UARCH_LOOP(name, task, rank, tiled, extras, ...)                                           \
  void pthreadpool_parallelize_##name(pthreadpool_t pool, pthreadpool_task_##task##_t function,    \
                                      void *context, uint32_t uarch, uint32_t, RANGES_##rank,      \
                                      TILES_##tiled uint32_t) {                                    \
    parallelize<tiled, kUarch | (extras)>(pool, function, context, uarch, {__VA_ARGS__});          \
  }

// clang-format off
LOOP(1d, 1d, 1, 0, kNone, Axis(i))
LOOP(1d_with_thread, 1d_with_thread, 1, 0, kThread, Axis(i))
LOOP(1d_tile_1d, 1d_tile_1d, 1, 1, kNone, Axis(i, s))
LOOP(2d, 2d, 2, 0, kNone, Axis(i), j)
LOOP(2d_with_thread, 2d_with_thread, 2, 0, kThread, Axis(i), j)
LOOP(2d_tile_1d, 2d_tile_1d, 2, 1, kNone, Axis(i), {j, s})
LOOP(2d_tile_2d, 2d_tile_2d, 2, 2, kNone, Axis(i, s), {j, t})
LOOP(3d, 3d, 3, 0, kNone, Axis(i), j, k)
LOOP(3d_tile_1d, 3d_tile_1d, 3, 1, kNone, Axis(i), j, {k, s})
LOOP(3d_tile_1d_with_thread, 3d_tile_1d_with_thread, 3, 1, kThread, Axis(i), j, {k, s})
LOOP(3d_tile_2d, 3d_tile_2d, 3, 2, kNone, Axis(i), {j, s}, {k, t})
LOOP(4d, 4d, 4, 0, kNone, Axis(i), j, k, l)
LOOP(4d_tile_1d, 4d_tile_1d, 4, 1, kNone, Axis(i), j, k, {l, s})
LOOP(4d_tile_2d, 4d_tile_2d, 4, 2, kNone, Axis(i), j, {k, s}, {l, t})
LOOP(5d, 5d, 5, 0, kNone, Axis(i), j, k, l, m)
LOOP(5d_tile_1d, 5d_tile_1d, 5, 1, kNone, Axis(i), j, k, l, {m, s})
LOOP(5d_tile_2d, 5d_tile_2d, 5, 2, kNone, Axis(i), j, k, {l, s}, {m, t})
LOOP(6d, 6d, 6, 0, kNone, Axis(i), j, k, l, m, n)
LOOP(6d_tile_1d, 6d_tile_1d, 6, 1, kNone, Axis(i), j, k, l, m, {n, s})
LOOP(6d_tile_2d, 6d_tile_2d, 6, 2, kNone, Axis(i), j, k, l, {m, s}, {n, t})
UARCH_LOOP(1d_with_uarch, 1d_with_id, 1, 0, kNone, Axis(i))
UARCH_LOOP(2d_tile_1d_with_uarch, 2d_tile_1d_with_id, 2, 1, kNone, Axis(i), {j, s})
UARCH_LOOP(2d_tile_1d_with_uarch_with_thread, 2d_tile_1d_with_id_with_thread, 2, 1, kThread, Axis(i), {j, s})
UARCH_LOOP(2d_tile_2d_with_uarch, 2d_tile_2d_with_id, 2, 2, kNone, Axis(i, s), {j, t})
UARCH_LOOP(3d_tile_1d_with_uarch, 3d_tile_1d_with_id, 3, 1, kNone, Axis(i), j, {k, s})
UARCH_LOOP(3d_tile_1d_with_uarch_with_thread, 3d_tile_1d_with_id_with_thread, 3, 1, kThread, Axis(i), j, {k, s})
UARCH_LOOP(3d_tile_2d_with_uarch, 3d_tile_2d_with_id, 3, 2, kNone, Axis(i), {j, s}, {k, t})
UARCH_LOOP(4d_tile_2d_with_uarch, 4d_tile_2d_with_id, 4, 2, kNone, Axis(i), j, {k, s}, {l, t})
// clang-format on
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
