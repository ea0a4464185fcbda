#include "Kernels/Pool.h"
#include "Kernels/Define.h"
#include "Simd/Simd.h"

namespace model_mlir::kernels {
namespace {

Status maxPool(const Call &call) {
  return forWindows<float>(call, poolWindow(call),
                           [&](const Triple &, int64_t offset, const float *const *pixels,
                               int64_t count, int64_t channels) {
                             simd::combineRows(pixels, count, call.output().as() + offset, channels,
                                               true, 1);
                           });
}

Status avgPool(const Call &call) {
  const Window w = poolWindow(call);
  return forWindows<float>(call, w,
                           [&](const Triple &at, int64_t offset, const float *const *pixels,
                               int64_t count, int64_t channels) {
                             simd::combineRows(
                                 pixels, count, call.output().as() + offset, channels, false,
                                 1 / divisorOf(w, at, count, call.attrs<PoolAttrs>().countPads));
                           });
}

Status argMaxPool(const Call &call) {
  return forWindows<float>(call, poolWindow(call),
                           [&](const Triple &, int64_t offset, const float *const *pixels,
                               int64_t count, int64_t channels) {
                             for (int64_t c = 0; c < channels; ++c) {
                               // The last NaN wins, as in PyTorch.
                               const auto *best = std::max_element(
                                   pixels, pixels + count, [&](const float *a, const float *b) {
                                     return a[c] < b[c] || std::isnan(b[c]);
                                   });
                               call.output().as<int64_t>()[offset + c] =
                                   count ? *best + c - call.data(0) : -1;
                             }
                           });
}

bool isChannelsLast(const Call &call) {
  return call.attrs<PoolAttrs>().layout == Layout::ChannelsLast;
}

constexpr Sharing kPools = {
    .reads = [](const Call &call,
                size_t) { return isChannelsLast(call) ? Spacing::Rows : Spacing::Dense; },
    .writesRows = isChannelsLast};

} // namespace

SHARING_KERNEL(MaxPool, max_pool, kPools, maxPool);
SHARING_KERNEL(AvgPool, avg_pool, kPools, avgPool);
PLAIN_KERNEL(ArgMaxPool, arg_max_pool, argMaxPool);

} // namespace model_mlir::kernels
