#include "Simd/Simd.h"
#include "model-mlir/Support/Machine.h"

namespace model_mlir::simd {

constinit const Multiplier kPlainMultiplier = {
    .id = 0,
    .tileRows = 6,
    .panelBytes = [](DType type,
                     int64_t depth) { return depth * panelWidth() * int64_t(byteWidth(type)); },
    .pack = pack,
    .stagedFloats = [](int64_t) { return int64_t(0); },
    .stage = [](const Gemm &) {},
    .run = gemm};

/// Weighs what pairing saves on a row against staging it and checking its sums, in cycles.
static bool pairingPays(int64_t depth, int64_t columns) {
  const auto k = double(depth), n = double(columns);
  return k * n / 160 > k / 4 + n / 10 + 30;
}

const Multiplier &roundingMultiplier() {
  const Multiplier *found = bf16Multiplier();
  found = found ? found : f16Multiplier();
  return found ? *found : kPlainMultiplier;
}

const Multiplier &multiplierFor(int64_t depth, int64_t columns, bool relaxed) {
  constexpr int64_t kLeastRoundedDepth = 16;
  if (relaxed && depth >= kLeastRoundedDepth && &roundingMultiplier() != &kPlainMultiplier)
    return roundingMultiplier();
  const Multiplier *paired = processorFeatures().separateAdders ? pairedMultiplier() : nullptr;
  return paired && pairingPays(depth, columns) ? *paired : kPlainMultiplier;
}

Gemm Gemm::block(int64_t firstRow, int64_t mostRows, int64_t firstColumn,
                 int64_t mostColumns) const {
  Gemm part = *this;
  const int64_t offset = firstRow * cStride + firstColumn;
  part.rows = std::min(mostRows, rows - firstRow);
  part.columns = std::min(mostColumns, columns - firstColumn);
  if (rowOffsets)
    part.rowOffsets += firstRow;
  else
    part.a += firstRow * aStride;
  if (panels)
    part.panels = static_cast<const std::byte *>(panels) +
                  firstColumn / panelWidth() * multiplier->panelBytes(panelType, terms());
  part.c += offset;
  part.epilogue = epilogue.at(offset, firstColumn);
  return part;
}

void Gemm::multiply(const Multiplier &with, float *room) {
  multiplier = &with;
  staged = room;
  with.stage(*this);
  with.run(*this);
}

} // namespace model_mlir::simd
