// Kernels that compute shapes or rearrange elements.

#include "Kernels/Define.h"
#include "Kernels/Strided.h"
#include "Kernels/Widen.h"
#include "model-mlir/Ops/ShapeContext.h"

#include <cstring>

namespace model_mlir::kernels {
namespace {

Status computeShape(const Call &call) {
  const auto &attrs = call.attrs<ComputeShapeAttrs>();
  std::array<Dim, kMaxExprStack> stack;
  size_t count = evaluate(
      attrs.code,
      [&](size_t leaf) {
        int64_t axis = attrs.axes[leaf];
        return axis >= 0 ? call.input(leaf).shape[axis] : call.data<int64_t>(leaf)[~axis];
      },
      stack);
  for (size_t i = 0; i < count; ++i) {
    if (stack[i].isFault())
      return makeError(stack[i].describeFault());
    storeElement(call.output(), int64_t(i), stack[i].value());
  }
  return {};
}

/// An instance never runs a view, but constant folding does.
Status copy(const Call &call) {
  std::memcpy(call.output().data, call.input(0).data, call.output().bytes());
  return {};
}

Status permute(const Call &call) {
  Shape dense = stridesOf(call.input(0).shape), strides;
  for (int64_t axis : call.attrs<PermuteAttrs>().perm)
    strides.push_back(dense[axis]);
  copyStrided(call.pool(), call.input(0).data, strides, call.output());
  return {};
}

Status expand(const Call &call) {
  copyStrided(call.pool(), call.input(0).data,
              broadcastStrides(call.input(0).shape, call.output().shape), call.output());
  return {};
}

Status slice(const Call &call) {
  const Tensor &input = call.input(0);
  Ints axes = call.attrs<SliceAttrs>().axes;
  Shape strides = stridesOf(input.shape);
  int64_t offset = 0;
  for (size_t i = 0; i < axes.size(); ++i) {
    int64_t step = call.data<int64_t>(3)[i];
    auto [first, count] = resolveSlice(input.shape[axes[i]], call.data<int64_t>(1)[i],
                                       call.data<int64_t>(2)[i], step);
    offset += first.value() * strides[axes[i]];
    strides[axes[i]] *= count.is(1) ? 1 : step;
  }
  copyStrided(call.pool(), input.as<std::byte>() + offset * byteWidth(input.type), strides,
              call.output());
  return {};
}

Status concat(const Call &call) {
  const Tensor &output = call.output();
  AroundAxis around(output.shape, call.attrs<ConcatAttrs>().axis);
  const size_t rowBytes = output.bytes() / around.outer;
  call.pool().forRanges(around.outer, around.size * around.inner, [&](int64_t first, int64_t last) {
    std::byte *column = output.as<std::byte>();
    for (const Tensor *input : call.inputs) {
      const size_t bytes = input->bytes() / around.outer;
      auto copyRows = [=, from = input->as<std::byte>()](auto width) {
        for (int64_t row = first; row < last; ++row)
          std::memcpy(column + row * rowBytes, from + row * width, width);
      };
      // Stacking along the last axis copies single elements, which need no call.
      if (bytes == sizeof(float))
        copyRows(std::integral_constant<size_t, sizeof(float)>());
      else if (bytes)
        copyRows(bytes);
      column += bytes;
    }
  });
  return {};
}

/// Fills the result from the input. `source(axis, index)` gives the input's index for one of the
/// result's, or -1 for the filler. Axes from `mapped` on are copied whole.
template <typename Source>
void remap(const Call &call, size_t mapped, const void *filler, const Source &source) {
  const Tensor &input = call.input(0), &output = call.output();
  const Shape strides = stridesOf(input.shape);
  const int64_t block = product(output.shape, mapped),
                width = mapped ? output.shape[mapped - 1] : 1;
  withWidth(input.type, [&]<typename Word>(Word) {
    const Word fill = filler ? *static_cast<const Word *>(filler) : 0;
    call.pool().forRanges(
        output.size() / (block * width), block * width, [&](int64_t first, int64_t last) {
          for (int64_t row = first; row < last; ++row) {
            int64_t base = 0;
            for (int64_t axis = int64_t(mapped) - 2, rest = row; axis >= 0 && base >= 0;
                 rest /= output.shape[axis--]) {
              int64_t index = source(axis, rest % output.shape[axis]);
              base = index < 0 ? -1 : base + index * strides[axis];
            }
            Word *to = output.as<Word>() + row * width * block;
            for (int64_t x = 0; x < width; ++x, to += block) {
              if (int64_t index = base < 0 ? -1 : mapped ? source(mapped - 1, x) : 0; index < 0)
                std::fill_n(to, block, fill);
              else if (block == 1)
                *to = input.as<Word>()[base + index];
              else
                std::copy_n(input.as<Word>() + base + index * block, block, to);
            }
          }
        });
  });
}

Status tile(const Call &call) {
  remap(call, call.output().rank(), nullptr,
        [&](size_t axis, int64_t index) { return index % call.input(0).shape[axis]; });
  return {};
}

Status pad(const Call &call) {
  const auto &attrs = call.attrs<PadAttrs>();
  // Negative pads crop first; what is left, [low, low + size), is then extended.
  Shape before = Shape::filled(call.input(0).rank(), 0), low = before, size = call.input(0).shape;
  size_t mapped = 0;
  for (size_t i = 0; i < attrs.axes.size(); ++i) {
    int64_t axis = attrs.axes[i], front = call.data<int64_t>(1)[i],
            back = call.data<int64_t>(1)[attrs.axes.size() + i];
    // Cropping more than the whole axis leaves nothing, whatever the amounts.
    if (std::min(front, back) < -size[axis])
      std::tie(front, back) = std::pair(-size[axis], int64_t(1));
    before[axis] = std::max<int64_t>(front, 0);
    low[axis] = before[axis] - front;
    size[axis] -= low[axis] - std::min<int64_t>(back, 0);
    if (size[axis] <= 0 && attrs.mode != PadMode::Constant)
      return makeError("an empty axis can only be padded with a constant");
    mapped = front || back ? std::max<size_t>(mapped, axis + 1) : mapped;
  }
  remap(call, mapped, call.data<void>(2), [&](size_t axis, int64_t index) -> int64_t {
    int64_t at = index - before[axis], count = size[axis];
    if (at >= 0 && at < count)
      return low[axis] + at;
    switch (attrs.mode) {
    case PadMode::Edge: return low[axis] + std::clamp<int64_t>(at, 0, count - 1);
    case PadMode::Wrap: return low[axis] + (at % count + count) % count;
    case PadMode::Reflect:
      at = count == 1 ? 0 : std::abs(at) % (2 * count - 2);
      return low[axis] + (at < count ? at : 2 * count - 2 - at);
    default: return -1;
    }
  });
  return {};
}

Status range(const Call &call) {
  withWideType(call.output().type, [&]<typename T>(T) {
    T start = loadElement<T>(call.input(0), 0), step = loadElement<T>(call.input(2), 0);
    for (int64_t i = 0, count = call.output().size(); i < count; ++i)
      storeElement(call.output(), i, start + T(i) * step);
  });
  return {};
}

} // namespace

PLAIN_KERNEL(ComputeShape, compute_shape, computeShape);
PLAIN_KERNEL(Concat, concat, concat);
PLAIN_KERNEL(Expand, expand, expand);
PLAIN_KERNEL(Pad, pad, pad);
PLAIN_KERNEL(Permute, permute, permute);
PLAIN_KERNEL(Range, range, range);
PLAIN_KERNEL(Refine, refine, copy);
PLAIN_KERNEL(Reshape, reshape, copy);
PLAIN_KERNEL(Slice, slice, slice);
PLAIN_KERNEL(Squeeze, squeeze, copy);
PLAIN_KERNEL(Tile, tile, tile);
PLAIN_KERNEL(ToShape, to_shape, copy);
PLAIN_KERNEL(ToTensor, to_tensor, copy);
PLAIN_KERNEL(Unsqueeze, unsqueeze, copy);

} // namespace model_mlir::kernels
