#include "Transfer.h"
#include "Kernels/Indices.h"
#include "model-mlir/Ops/Scalars.h"

#include <cstring>
#include <unordered_set>

namespace model_mlir::vulkan {

/// Calls `visit(index, slot, stride, count)` on each row of texels, once for each of their lanes.
/// `index` is the place of the row's first element in the tensor, or -1 if the lane is padding.
template <typename Visit>
static void forRuns(const Shape &shape, const Extents &extents, ThreadPool &pool,
                    const Visit &visit) {
  if (extents.storage == Storage::Buffer)
    return pool.forRanges(product(shape), 1, [&](int64_t first, int64_t last) {
      visit(first, first, 1, last - first);
    });
  const std::array<int64_t, 4> sizes = fourSizes(shape);
  const int64_t width = sizes[0], height = sizes[1], channels = sizes[2];
  const int64_t rows = product(shape) ? extents.height * extents.depth : 0;
  pool.forRanges(rows, 4 * extents.width, [&](int64_t first, int64_t last) {
    for (int64_t row = first; row < last; ++row) {
      const int64_t y = row % extents.height, z = row / extents.height,
                    slot = 4 * row * extents.width;
      if (extents.storage == Storage::Width) {
        visit(row * width, slot, 1, width);
        visit(-1, slot + width, 1, 4 * extents.width - width);
        continue;
      }
      for (int64_t lane = 0; lane < 4; ++lane) {
        const int64_t channel = z % texelsFor(channels) * 4 + lane, image = z / texelsFor(channels);
        const bool isTall = extents.storage == Storage::Height;
        const int64_t line =
            isTall ? z * height + 4 * y + lane : (image * channels + channel) * height + y;
        visit((isTall ? 4 * y + lane < height : channel < channels) ? line * width : -1,
              slot + lane, 4, width);
      }
    }
  });
}

void pack(const Tensor &tensor, const Extents &extents, std::byte *texels, ThreadPool &pool) {
  auto convertAll = [&]<typename From, typename To>(const From *from, To *to) {
    forRuns(tensor.shape, extents, pool,
            [&](int64_t index, int64_t slot, int64_t stride, int64_t count) {
              if (std::is_same_v<From, To> && stride == 1 && index >= 0)
                std::memcpy(to + slot, from + index, size_t(count) * sizeof(To));
              else
                for (int64_t x = 0; x < count; ++x)
                  to[slot + x * stride] = index < 0 ? To() : convert<To>(from[index + x]);
            });
  };
  if (tensor.type == DType::I64)
    convertAll(tensor.as<int64_t>(), reinterpret_cast<int32_t *>(texels));
  else if (tensor.type == DType::Bool)
    convertAll(tensor.as<Boolean>(), reinterpret_cast<float *>(texels));
  else
    convertAll(tensor.as<int32_t>(), reinterpret_cast<int32_t *>(texels));
}

void unpack(const std::byte *texels, const Extents &extents, const Tensor &tensor,
            ThreadPool &pool) {
  const auto *from = reinterpret_cast<const float *>(texels);
  forRuns(tensor.shape, extents, pool,
          [&](int64_t index, int64_t slot, int64_t stride, int64_t count) {
            if (index < 0)
              return;
            if (tensor.type == DType::Bool)
              for (int64_t x = 0; x < count; ++x)
                tensor.as<uint8_t>()[index + x] = from[slot + x * stride] != 0;
            else if (stride == 1)
              std::copy_n(from + slot, count, tensor.as() + index);
            else
              for (int64_t x = 0; x < count; ++x)
                tensor.as()[index + x] = from[slot + x * stride];
          });
}

void packPlaces(const Tensor &indices, int64_t size, std::byte *places) {
  const kernels::Indices list(indices);
  bool rises = true;
  for (int64_t i = 1; i < indices.size(); ++i)
    rises &= list.get(i - 1, size) < list.get(i, size);
  std::unordered_set<int64_t> later;
  for (int64_t i = indices.size(); i-- > 0;) {
    const int64_t place = list.get(i, size);
    reinterpret_cast<int32_t *>(places)[i] =
        rises || later.insert(place).second ? int32_t(place) : -1;
  }
}

} // namespace model_mlir::vulkan
