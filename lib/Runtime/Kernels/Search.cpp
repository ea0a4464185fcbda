// Kernels that sort or search.

#include "Kernels/Define.h"
#include "Kernels/Rooms.h"
#include "Kernels/Strided.h"
#include "Kernels/Widen.h"

#include <numeric>

namespace model_mlir::kernels {
namespace {

/// A total order with NaN above everything, as sorting needs.
template <typename T> bool below(T a, T b) { return a < b || (a == a && b != b); }

Status topK(const Call &call) {
  const auto &attrs = call.attrs<TopKAttrs>();
  AroundAxis around(call.input(0).shape, attrs.axis);
  const int64_t k = call.output().shape[attrs.axis];
  MODEL_ASSIGN(rooms, Rooms::reserve<int64_t>(call, 2 * around.size));
  withWideType(call.input(0).type, [&]<typename T>(T) {
    call.pool().forEach(around.lines(), [&](int64_t line, int64_t thread) {
      auto *order = rooms.of<int64_t>(thread);
      T *values = reinterpret_cast<T *>(order + around.size);
      widen(call.input(0), around.start(line, around.size), around.inner, around.size, values);
      std::iota(order, order + around.size, 0);
      auto before = [&](int64_t a, int64_t b) {
        bool less = below(values[a], values[b]);
        return less || below(values[b], values[a]) ? less == attrs.smallest : a < b;
      };
      // A heap is quicker only while it is small.
      if (k > around.size / 4)
        std::sort(order, order + around.size, before);
      else
        std::partial_sort(order, order + k, order + around.size, before);
      for (int64_t i = 0; i < k; ++i) {
        int64_t at = around.start(line, k) + i * around.inner;
        storeElement(call.output(0), at, values[order[i]]);
        call.output(1).as<int64_t>()[at] = order[i];
      }
    });
  });
  return {};
}

Status nonZero(const Call &call) {
  const Tensor &input = call.input(0);
  const int64_t size = input.size();
  int64_t count = 0;
  for (int64_t i = 0; i < size; ++i)
    count += loadElement<Boolean>(input, i).byte;
  MODEL_TRY(call.resizeOutput(0, {int64_t(input.rank()), count}));
  for (int64_t i = 0, found = 0; i < size; ++i) {
    if (!loadElement<Boolean>(input, i).byte)
      continue;
    for (int64_t axis = int64_t(input.rank()) - 1, rest = i; axis >= 0; rest /= input.shape[axis--])
      call.output().as<int64_t>()[axis * count + found] = rest % input.shape[axis];
    ++found;
  }
  return {};
}

Status unique(const Call &call) {
  struct Group {
    int64_t begin, end;
  };
  const Tensor &input = call.input(0);
  const int64_t rows = input.shape[0], width = input.shape[1];
  auto before = [&](int64_t a, int64_t b) {
    return withWideType(input.type, [&]<typename T>(T) {
      for (int64_t i = 0; i < width; ++i)
        if (T x = loadElement<T>(input, a * width + i), y = loadElement<T>(input, b * width + i);
            below(x, y) || below(y, x))
          return below(x, y);
      return false;
    });
  };
  MODEL_ASSIGN(order, call.workspace<int64_t>(rows, 3));
  auto *groups = reinterpret_cast<Group *>(order + rows);
  std::iota(order, order + rows, 0);
  std::sort(order, order + rows,
            [&](int64_t a, int64_t b) { return before(a, b) || (!before(b, a) && a < b); });
  int64_t count = 0;
  for (int64_t i = 0; i < rows; ++i) {
    if (i == 0 || before(order[i - 1], order[i]))
      groups[count++].begin = i;
    groups[count - 1].end = i + 1;
  }
  if (!call.attrs<UniqueAttrs>().sorted)
    std::sort(groups, groups + count,
              [&](Group a, Group b) { return order[a.begin] < order[b.begin]; });
  MODEL_TRY(call.resizeOutput(0, {count}));
  MODEL_TRY(call.resizeOutput(1, {rows}));
  MODEL_TRY(call.resizeOutput(2, {count}));
  for (int64_t g = 0; g < count; ++g) {
    call.output(0).as<int64_t>()[g] = order[groups[g].begin];
    call.output(2).as<int64_t>()[g] = groups[g].end - groups[g].begin;
    for (int64_t i = groups[g].begin; i < groups[g].end; ++i)
      call.output(1).as<int64_t>()[order[i]] = g;
  }
  return {};
}

float overlap(const float *a, const float *b, bool centered) {
  float shared = 1, areaA = 1, areaB = 1;
  for (int axis = 0; axis < 2; ++axis) {
    auto extent = [&](const float *box) -> std::pair<float, float> {
      if (centered)
        return {box[axis] - box[axis + 2] / 2, box[axis] + box[axis + 2] / 2};
      return std::minmax(box[axis], box[axis + 2]);
    };
    auto [lowA, highA] = extent(a);
    auto [lowB, highB] = extent(b);
    shared *= std::max(std::min(highA, highB) - std::max(lowA, lowB), 0.0F);
    areaA *= highA - lowA;
    areaB *= highB - lowB;
  }
  return shared > 0 ? shared / (areaA + areaB - shared) : 0;
}

Status nonMaxSuppression(const Call &call) {
  const Shape &shape = call.input(1).shape;
  const int64_t classes = shape[1], boxes = shape[2],
                limit = std::clamp<int64_t>(*call.data<int64_t>(2), 0, boxes);
  const int64_t lines = limit ? shape[0] * classes : 0;
  MODEL_ASSIGN(order, call.workspace<int64_t>(boxes + 3 * lines * limit));
  int64_t *selected = order + boxes, count = 0;
  for (int64_t line = 0; line < lines; ++line) {
    const float *scores = call.data(1) + line * boxes,
                *corners = call.data(0) + line / classes * boxes * 4;
    int64_t candidates = 0, kept = 0;
    for (int64_t box = 0; box < boxes; ++box)
      if (scores[box] > *call.data(4))
        order[candidates++] = box;
    std::sort(order, order + candidates, [&](int64_t a, int64_t b) {
      return scores[a] != scores[b] ? scores[a] > scores[b] : a < b;
    });
    for (int64_t i = 0; i < candidates && kept < limit; ++i) {
      if (std::any_of(order, order + kept, [&](int64_t better) {
            return overlap(corners + 4 * better, corners + 4 * order[i],
                           call.attrs<NonMaxSuppressionAttrs>().centered) > *call.data(3);
          }))
        continue;
      order[kept++] = order[i];
      std::ranges::copy(std::array{line / classes, line % classes, order[i]},
                        selected + 3 * count++);
    }
  }
  MODEL_TRY(call.resizeOutput(0, {count, 3}));
  std::copy_n(selected, 3 * count, call.output().as<int64_t>());
  return {};
}

} // namespace

PLAIN_KERNEL(TopK, top_k, topK);
PLAIN_KERNEL(NonZero, non_zero, nonZero);
PLAIN_KERNEL(Unique, unique, unique);
PLAIN_KERNEL(NonMaxSuppression, non_max_suppression, nonMaxSuppression);

} // namespace model_mlir::kernels
