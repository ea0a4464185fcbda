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

/// A permute or a slice whose users need it dense.
template <const Sharing &Shares> Status copyPicked(const Call &call) {
  Shape strides;
  const int64_t offset = Shares.locate(call, strides) * int64_t(byteWidth(call.input(0).type));
  copyStrided(call.pool(), call.data<std::byte>(0) + offset, strides, call.output());
  return {};
}

/// Shorter runs than this are quicker to copy once than to walk.
constexpr int64_t kLeastRun = 8;

bool hasLongRuns(const Tensor &tensor) { return tensor.rank() && tensor.shape.back() >= kLeastRun; }

Spacing permuteSpacing(const Call &call) {
  const Ints perm = call.attrs<PermuteAttrs>().perm;
  return !perm.empty() && perm.back() + 1 == std::ssize(perm) && hasLongRuns(call.output())
             ? Spacing::Runs
             : Spacing::Any;
}

int64_t locatePermuted(const Call &call, Shape &strides) {
  const Shape own = inputStrides(call, 0);
  strides = {};
  for (int64_t axis : call.attrs<PermuteAttrs>().perm)
    strides.push_back(own[axis]);
  return 0;
}

Status expand(const Call &call) {
  copyStrided(call.pool(), call.input(0).data,
              broadcastStrides(call.input(0).shape, call.output().shape), call.output());
  return {};
}

Spacing sliceSpacing(const Call &call) {
  const Tensor *steps = call.has(3) ? &call.input(3) : nullptr;
  if (!steps || !steps->data || steps->type != DType::I64 ||
      std::count(steps->as<int64_t>(), steps->as<int64_t>() + steps->size(), 1) != steps->size())
    return Spacing::Any;
  const Shape &shape = call.output().shape;
  const auto leading = std::ranges::find_if(shape, [](int64_t size) { return size != 1; });
  Spacing spacing = Spacing::Dense;
  for (int64_t axis : call.attrs<SliceAttrs>().axes)
    if (axis > leading - shape.begin())
      spacing = std::max(spacing, axis + 1 == std::ssize(shape) ? Spacing::Rows : Spacing::Runs);
  return hasLongRuns(call.output()) ? spacing : Spacing::Any;
}

int64_t locateSliced(const Call &call, Shape &strides) {
  Ints axes = call.attrs<SliceAttrs>().axes;
  strides = inputStrides(call, 0);
  int64_t offset = 0;
  for (size_t i = 0; i < axes.size(); ++i) {
    int64_t step = call.data<int64_t>(3)[i];
    auto [first, count] = resolveSlice(call.input(0).shape[axes[i]], call.data<int64_t>(1)[i],
                                       call.data<int64_t>(2)[i], step);
    offset += first.value() * strides[axes[i]];
    strides[axes[i]] *= count.is(1) ? 1 : step;
  }
  return offset;
}

bool joinsLongRows(const Call &call) {
  return call.attrs<ConcatAttrs>().axis + 1 == int64_t(call.output().rank()) &&
         std::ranges::all_of(call.inputs, [](Tensor *part) { return part && hasLongRuns(*part); });
}

Status concat(const Call &call) {
  const Tensor &output = call.output();
  const size_t axis = call.attrs<ConcatAttrs>().axis, width = byteWidth(output.type);
  const AroundAxis around(output.shape, axis);
  const bool joinsRows = axis + 1 == output.rank();
  const size_t toPitch = joinsRows ? outputPitch(call) * width : output.bytes() / around.outer;
  auto forCopies = [&](const auto &visit) {
    std::byte *to = output.as<std::byte>();
    for (size_t i = 0; i < call.inputs.size(); ++i) {
      const size_t bytes = call.input(i).bytes() / around.outer;
      if (bytes && call.input(i).data != to)
        visit(call.data<std::byte>(i), joinsRows ? inputPitch(call, i) * width : bytes, to, bytes);
      to += bytes;
    }
  };
  size_t rowBytes = 0;
  forCopies([&](const std::byte *, size_t, std::byte *, size_t bytes) { rowBytes += bytes; });
  call.pool().forRanges(
      rowBytes ? around.outer : 0, int64_t(rowBytes / width), [&](int64_t first, int64_t last) {
        forCopies([=](const std::byte *from, size_t fromPitch, std::byte *to, size_t bytes) {
          auto copyRows = [=](auto count) {
            for (int64_t row = first; row < last; ++row)
              std::memcpy(to + row * toPitch, from + row * fromPitch, count);
          };
          // Stacking along the last axis copies single elements, which need no call.
          if (bytes == sizeof(float))
            copyRows(std::integral_constant<size_t, sizeof(float)>());
          else
            copyRows(bytes);
        });
      });
  return {};
}

constexpr Sharing kPermutes = {
    .reads = reads<Spacing::Any>, .picks = permuteSpacing, .locate = locatePermuted};
constexpr Sharing kSlices = {
    .reads = reads<Spacing::Any, 1>, .picks = sliceSpacing, .locate = locateSliced};
constexpr Sharing kJoins = {
    .reads = [](const Call &call,
                size_t) { return joinsLongRows(call) ? Spacing::Rows : Spacing::Dense; },
    .writesRows = joinsLongRows,
    .joinsRows = true};

/// Fills the result from the input. `source(axis, index)` gives the input's index for one of the
/// result's, or -1 for the filler. Axes from `mapped` on are copied whole. Along the last that is
/// mapped, so many indices from `straight` on follow each other in the input too.
template <typename Source>
void remap(const Call &call, size_t mapped, const void *filler, int64_t straight, int64_t length,
           const Source &source) {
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
            for (int64_t x = 0, run = 0; x < width; x += run, to += run * block) {
              run = base < 0 ? width : x == straight ? std::max<int64_t>(length, 1) : 1;
              if (int64_t index = base < 0 ? -1 : mapped ? source(mapped - 1, x) : 0; index < 0)
                std::fill_n(to, run * block, fill);
              else if (run * block == 1)
                *to = input.as<Word>()[base + index];
              else
                std::copy_n(input.as<Word>() + base + index * block, run * block, to);
            }
          }
        });
  });
}

Status tile(const Call &call) {
  remap(call, call.output().rank(), nullptr, 0, 1,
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
  const int64_t straight = mapped ? before[mapped - 1] : 0,
                length =
                    mapped ? std::min(size[mapped - 1], call.output().shape[mapped - 1] - straight)
                           : 1;
  remap(call, mapped, call.data<void>(2), straight, length,
        [&](size_t axis, int64_t index) -> int64_t {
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
SHARING_KERNEL(Concat, concat, kJoins, concat);
PLAIN_KERNEL(Expand, expand, expand);
PLAIN_KERNEL(Pad, pad, pad);
SHARING_KERNEL(Permute, permute, kPermutes, copyPicked<kPermutes>);
PLAIN_KERNEL(Range, range, range);
PLAIN_KERNEL(Refine, refine, copy);
PLAIN_KERNEL(Reshape, reshape, copy);
SHARING_KERNEL(Slice, slice, kSlices, copyPicked<kSlices>);
PLAIN_KERNEL(Squeeze, squeeze, copy);
PLAIN_KERNEL(Tile, tile, tile);
PLAIN_KERNEL(ToShape, to_shape, copy);
PLAIN_KERNEL(ToTensor, to_tensor, copy);
PLAIN_KERNEL(Unsqueeze, unsqueeze, copy);

} // namespace model_mlir::kernels
