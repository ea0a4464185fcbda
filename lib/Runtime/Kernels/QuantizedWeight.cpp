#include "Kernels/QuantizedWeight.h"

#include <cstring>
#include <numeric>

namespace model_mlir::kernels {

void QuantizedWeight::expand(int64_t index, float *floats) const {
  for (int64_t group = 0; group < groups; ++group) {
    const int64_t first = group * groupSize, last = std::min(features, first + groupSize);
    const float factor = scale(index, group);
    const int origin = zero(index, group);
    if (bits == 8)
      simd::dequantize(row(index) + first, {factor, int16_t(origin), DType::I8}, floats + first,
                       last - first);
    else
      for (int64_t k = first; k < last; ++k)
        floats[k] = float(integer(index, k) - origin) * factor;
  }
}

simd::PanelLayout QuantizedWeight::wholeLayout(int64_t taps) const {
  return {simd::panelWidth(), taps, features / taps, features, 8, false, zeros != nullptr};
}

simd::PanelLayout QuantizedWeight::groupedLayout(int64_t depth) const {
  const int64_t scaleBytes = groups == 1 ? 0 : scales.type == DType::BF16 ? 2 : 4;
  return {
      simd::panelWidth(), divideUp(features, depth), depth, features, bits, true, zeros != nullptr,
      scaleBytes};
}

/// Moves the four low halves of a word into its four bytes.
static uint32_t spread(uint32_t halves) {
  halves = ((halves & 0xFFFF) | (halves & 0xFFFF) << 8) & 0x00FF00FF;
  return (halves | halves << 4) & 0x0F0F0F0F;
}

/// Writes integers [first, first + count) of a row as words, `layout.width` apart.
static void packRun(const QuantizedWeight &weight, const simd::PanelLayout &layout, int64_t row,
                    int64_t first, int64_t count, uint32_t *words) {
  const int64_t perWord = 32 / layout.bits, width = layout.width;
  const uint32_t signs = layout.grouped ? 0x80808080 : 0;
  int64_t k = 0;
  if (weight.bits == layout.bits && first * weight.bits % 8 == 0) {
    const uint8_t *from = weight.row(row) + first * weight.bits / 8;
    for (; k + perWord <= count; k += perWord, from += 4, words += width) {
      uint32_t word = 0;
      std::memcpy(&word, from, 4);
      *words = perWord == 4 ? word ^ signs : spread(word) | spread(word >> 16) << 4;
    }
  }
  const int raise = layout.grouped ? 1 << (layout.bits - 1) : 0;
  for (; k < count; k += perWord, words += width)
    for (int64_t j = 0; j < std::min(perWord, count - k); ++j)
      *words |= uint32_t(uint8_t(weight.integer(row, first + k + j) + raise))
                << (j % 4 * 8 + j / 4 * 4);
}

void QuantizedWeight::pack(const simd::PanelLayout &layout, int64_t first, int64_t count,
                           std::byte *panel) const {
  std::memset(panel, 0, layout.bytes());
  for (int64_t column = 0; column < count; ++column) {
    const int64_t index = first + column;
    if (layout.headerBytes())
      reinterpret_cast<float *>(panel)[column] = scale(index, 0);
    if (!layout.grouped) {
      int32_t sum = 0;
      const auto *bytes = reinterpret_cast<const int8_t *>(row(index));
      if (bits == 8)
        sum = std::accumulate(bytes, bytes + features, 0);
      else
        for (int64_t k = 0; k < features; ++k)
          sum += integer(index, k);
      auto *header = reinterpret_cast<int32_t *>(panel) + column;
      header[layout.width] = zero(index, 0);
      header[2 * layout.width] = sum - int32_t(features) * zero(index, 0);
    }
    for (int64_t run = 0; run < layout.runs; ++run) {
      std::byte *start = panel + layout.headerBytes() + run * layout.runBytes();
      if (layout.scaleBytes == 4)
        reinterpret_cast<float *>(start)[column] = scale(index, run);
      else if (layout.scaleBytes == 2)
        reinterpret_cast<uint16_t *>(start)[column] = scales.as<uint16_t>()[index * groups + run];
      if (layout.grouped && zeros)
        start[layout.scaleBytes * layout.width + column] =
            std::byte(zero(index, groups == 1 ? 0 : run));
      packRun(*this, layout, index, run * layout.depth,
              std::min(layout.depth, features - run * layout.depth),
              reinterpret_cast<uint32_t *>(start + layout.runHeaderBytes()) + column);
    }
  }
}

static void packAll(const Call &call, const QuantizedWeight &weight,
                    const simd::PanelLayout &layout, int64_t parts, std::byte *panels) {
  const int64_t rows = weight.rows / parts, perPart = divideUp(rows, layout.width),
                all = parts * perPart;
  // A slab at a time, so that a large weight is never in memory twice.
  const int64_t slab = std::max(divideUp(4 << 20, layout.bytes()), call.pool().size());
  for (int64_t done = 0; done < all; done += slab) {
    call.pool().forEach(std::min(slab, all - done), [&](int64_t task, int64_t) {
      const int64_t index = done + task, first = index % perPart * layout.width;
      weight.pack(layout, index / perPart * rows + first, std::min(layout.width, rows - first),
                  panels + index * layout.bytes());
    });
    if (LayerWeight::isOwned(call) && parts == 1 && done + slab < all)
      call.resources->packed.release(std::as_bytes(
          std::span(weight.row(done * layout.width), slab * layout.width * weight.rowBytes)));
  }
}

Status LayerWeight::prepare(const Call &call, const QuantizedWeight &weight,
                            const simd::PanelLayout &layout, int64_t parts) {
  PackedWeights &store = call.resources->packed;
  // Equal integers are stored once, whatever their scales.
  const PackedWeights::Key rest = store.keyFor(call.input(4), call.inputs[5], {});
  MODEL_ASSIGN(memory, store.get(call.input(1),
                                 {'Q', rest.weight, rest.bias, int64_t(rest.format), layout.width,
                                  layout.depth, layout.features, layout.grouped, parts},
                                 bytes(weight, layout, parts),
                                 [&](std::byte *to) { packAll(call, weight, layout, parts, to); }));
  store.release({call.data<std::byte>(4), call.input(4).bytes()});
  panels = memory;
  return {};
}

const std::byte *LayerWeight::get(const Call &call, const QuantizedWeight &weight,
                                  const simd::PanelLayout &layout, std::byte *room,
                                  int64_t parts) const {
  if (!panels)
    packAll(call, weight, layout, parts, room);
  return panels ? panels : room;
}

} // namespace model_mlir::kernels
