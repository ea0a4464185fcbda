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

/// Writes integers [first, first + count) of a row as one stream of bits, in words that lie
/// `layout.width` apart.
static void copyRun(const QuantizedWeight &weight, const simd::PanelLayout &layout, int64_t row,
                    int64_t first, int64_t count, uint32_t *words) {
  const int64_t bits = layout.bits, width = layout.width;
  int64_t k = 0;
  if (weight.bits == bits && first * bits % 8 == 0) {
    const uint8_t *from = weight.row(row) + first * bits / 8;
    const uint32_t signs = layout.grouped && bits == 8 ? 0x80808080 : 0;
    const int64_t whole = count * bits / 32;
    for (int64_t i = 0; i < whole; ++i) {
      uint32_t word = 0;
      std::memcpy(&word, from + 4 * i, 4);
      words[i * width] = word ^ signs;
    }
    if (whole * 32 == count * bits)
      return;
    k = whole * 32 / bits;
  }
  const int raise = layout.grouped ? 1 << (bits - 1) : 0;
  for (; k < count; ++k) {
    const uint64_t placed = uint64_t(uint8_t(weight.integer(row, first + k) + raise))
                            << k * bits % 32;
    words[k * bits / 32 * width] |= uint32_t(placed);
    if (placed >> 32)
      words[(k * bits / 32 + 1) * width] |= uint32_t(placed >> 32);
  }
}

/// Turns the streams of bits of a few columns into a simd::Block each.
template <int Bits, int... Quads>
static void arrangeBlock(uint32_t *words, int64_t width, std::integer_sequence<int, Quads...>) {
  constexpr simd::Block kBlock{Bits};
  using Four = uint32_t __attribute__((vector_size(16)));
  Four stream[kBlock.words() + 1] = {}, arranged[kBlock.words()] = {};
  for (int i = 0; i < kBlock.words(); ++i)
    std::memcpy(&stream[i], words + i * width, sizeof(Four));
  auto place = [&](int quad) __attribute__((always_inline)) {
    constexpr uint32_t kTwo = (1 << 2 * Bits) - 1, kOne = ((1 << Bits) - 1) * 0x10001;
    const int word = 4 * Bits * quad / 32, shift = 4 * Bits * quad % 32;
    Four bytes = stream[word] >> shift | stream[word + 1] << 1 << (31 - shift);
    bytes = (bytes & kTwo) | (bytes >> 2 * Bits & kTwo) << 16;
    bytes = (bytes & kOne) | (bytes >> Bits & kOne) << 8;
    for (int done = 0; done < Bits;) {
      const auto [to, first, count] = kBlock.piece(quad, done);
      arranged[to] |= (bytes >> done & ((1U << count) - 1) * 0x01010101U) << first;
      done += count;
    }
  };
  (place(Quads), ...);
  for (int i = 0; i < kBlock.words(); ++i)
    std::memcpy(words + i * width, &arranged[i], sizeof(Four));
}

/// Sorts a run for ByteProducts::Pairs.
static void sortRun(const simd::PanelLayout &layout, uint32_t *shortfalls, uint32_t *words) {
  constexpr int kMostSum = INT16_MAX / 255, kMostWidth = 64;
  const int64_t width = layout.width, count = layout.words();
  auto bytesOf = [&](int64_t word) { return reinterpret_cast<int8_t *>(words + word * width); };

  // The sums of the positive and of the negative weights in each pair of a word.
  using Reach = std::array<int16_t, 4 * kMostWidth>;
  auto measure = [&](int64_t word, Reach &reach) {
    const int8_t *bytes = bytesOf(word);
    int16_t greatest = 0;
    for (int64_t i = 0; i < 2 * width; ++i) {
      const int8_t a = bytes[2 * i], b = bytes[2 * i + 1], none = 0;
      reach[i] = int16_t(std::max(a, none) + std::max(b, none));
      reach[2 * width + i] = int16_t(reach[i] - a - b);
      greatest = std::max({greatest, reach[i], reach[2 * width + i]});
    }
    return greatest <= kMostSum;
  };
  uint32_t *places = words - count - 2;
  for (int64_t i = 0; i < count; ++i)
    places[i] = uint32_t(4 * i);
  auto exchange = [&](int64_t a, int64_t b) {
    if (a != b)
      std::swap_ranges(words + a * width, words + (a + 1) * width, words + b * width);
    std::swap(places[a], places[b]);
  };
  // Each word tries to join the last one that fitted.
  Reach last, next;
  int64_t coupled = 0, fitting = 0;
  bool isLastSingle = false;
  for (int64_t i = 0; i < count; ++i) {
    if (!measure(i, next))
      continue;
    exchange(i, fitting++);
    int16_t greatest = 0;
    for (int64_t j = 0; j < 4 * width && isLastSingle; ++j)
      greatest = std::max(greatest, int16_t(last[j] + next[j]));
    isLastSingle = !isLastSingle || greatest > kMostSum;
    if (isLastSingle) {
      std::copy_n(next.begin(), 4 * width, last.begin());
    } else {
      exchange(coupled++, fitting - 2);
      exchange(coupled++, fitting - 1);
    }
  }
  places[count] = uint32_t(coupled);
  places[count + 1] = uint32_t(fitting);
  for (int64_t word = fitting; word < count; ++word) {
    const int8_t *bytes = bytesOf(word);
    for (int64_t column = 0; column < width; ++column)
      for (const int8_t weight : std::span(bytes + 4 * column, 4))
        shortfalls[column] += uint32_t(weight * (weight < 0 ? 127 : 128));
  }
}

/// Brings a run from streams of bits into the order that its products want.
static void arrangeRun(const simd::PanelLayout &layout, uint32_t *header, uint32_t *words) {
  const int64_t width = layout.width, count = layout.words();
  if (layout.grouped) {
    simd::withBits(layout.bits, [&]<int Bits>() {
      constexpr simd::Block kBlock{Bits};
      if constexpr (Bits < 8)
        for (int64_t i = 0; i < count; i += kBlock.words())
          for (int64_t column = 0; column < width; column += 4)
            arrangeBlock<Bits>(words + i * width + column, width,
                               std::make_integer_sequence<int, kBlock.quads()>());
    });
  } else if (layout.products == simd::ByteProducts::Pairs) {
    sortRun(layout, header + 3 * width, words);
  } else if (layout.products == simd::ByteProducts::ArmMatrices) {
    constexpr int64_t kWidth = 16;
    for (uint32_t *two = words; two < words + count * kWidth; two += 2 * kWidth) {
      uint32_t apart[2 * kWidth];
      std::copy_n(two, 2 * kWidth, apart);
      for (int64_t i = 0; i < 2 * kWidth; ++i)
        two[i] = apart[i % 2 * kWidth + i / 2];
    }
  }
}

void QuantizedWeight::pack(const simd::PanelLayout &layout, int64_t first, int64_t count,
                           std::byte *panel) const {
  const int64_t headerBytes = layout.headerBytes(), runHeaderBytes = layout.runHeaderBytes(),
                runBytes = layout.runBytes();
  std::memset(panel, 0, layout.bytes());
  for (int64_t column = 0; column < count; ++column) {
    const int64_t index = first + column;
    if (headerBytes)
      reinterpret_cast<float *>(panel)[column] = scale(index, 0);
    if (!layout.grouped) {
      int64_t sum = 0;
      const auto *bytes = reinterpret_cast<const int8_t *>(row(index));
      if (bits == 8)
        sum = std::accumulate(bytes, bytes + features, 0U);
      else
        for (int64_t k = 0; k < features; ++k)
          sum += integer(index, k);
      auto *header = reinterpret_cast<int32_t *>(panel) + column;
      header[layout.width] = zero(index, 0);
      header[2 * layout.width] = int32_t(sum - features * zero(index, 0));
    }
    for (int64_t run = 0; run < layout.runs; ++run) {
      std::byte *start = panel + headerBytes + run * runBytes;
      if (layout.scaleBytes == 4)
        reinterpret_cast<float *>(start)[column] = scale(index, run);
      else if (layout.scaleBytes == 2)
        reinterpret_cast<uint16_t *>(start)[column] = scales.as<uint16_t>()[index * groups + run];
      if (layout.grouped && zeros)
        start[layout.scaleBytes * layout.width + column] =
            std::byte(zero(index, groups == 1 ? 0 : run));
      copyRun(*this, layout, index, run * layout.depth,
              std::min(layout.depth, features - run * layout.depth),
              reinterpret_cast<uint32_t *>(start + runHeaderBytes) + column);
    }
  }
  for (int64_t run = 0; run < layout.runs; ++run)
    arrangeRun(layout, reinterpret_cast<uint32_t *>(panel),
               reinterpret_cast<uint32_t *>(panel + headerBytes + run * runBytes + runHeaderBytes));
}

void QuantizedWeight::packAll(ThreadPool &pool, const simd::PanelLayout &layout, int64_t parts,
                              std::byte *panels, const PackedWeights *store) const {
  const int64_t partRows = rows / parts, perPart = divideUp(partRows, layout.width),
                all = parts * perPart;
  // A slab at a time, so that a large weight is never in memory twice.
  const int64_t slab = std::max(divideUp(4 << 20, layout.bytes()), pool.size());
  for (int64_t done = 0; done < all; done += slab) {
    pool.forEach(std::min(slab, all - done), [&](int64_t task, int64_t) {
      const int64_t index = done + task, first = index % perPart * layout.width;
      pack(layout, index / perPart * partRows + first, std::min(layout.width, partRows - first),
           panels + index * layout.bytes());
    });
    if (store && parts == 1 && done + slab < all)
      store->release(
          std::as_bytes(std::span(row(done * layout.width), slab * layout.width * rowBytes)));
  }
}

Status LayerWeight::prepare(const Call &call, const QuantizedWeight &weight,
                            const simd::PanelLayout &layout, int64_t parts) {
  PackedWeights &store = call.resources->packed;
  // Equal integers are stored once, whatever their scales.
  const PackedWeights::Key rest = store.keyFor(call.input(4), call.inputs[5], {});
  MODEL_ASSIGN(memory, store.get(call.input(1),
                                 {'Q', rest.weight, rest.bias, int64_t(rest.format), layout.width,
                                  layout.depth, layout.features, layout.grouped, layout.bits,
                                  int64_t(layout.products), parts},
                                 bytes(weight, layout, parts), [&](std::byte *to) {
                                   weight.packAll(call.pool(), layout, parts, to, &store);
                                 }));
  store.release({call.data<std::byte>(4), call.input(4).bytes()});
  panels = memory;
  return {};
}

const std::byte *LayerWeight::get(const Call &call, const QuantizedWeight &weight,
                                  const simd::PanelLayout &layout, std::byte *room,
                                  int64_t parts) const {
  if (!panels)
    weight.packAll(call.pool(), layout, parts, room);
  return panels ? panels : room;
}

} // namespace model_mlir::kernels
