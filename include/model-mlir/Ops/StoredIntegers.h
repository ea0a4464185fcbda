// The integers in a row of a quantized weight, as QuantOps.td lays them out.

#ifndef MODEL_MLIR_OPS_STOREDINTEGERS_H
#define MODEL_MLIR_OPS_STOREDINTEGERS_H

#include <cstdint>

namespace model_mlir {

inline int storedInteger(const uint8_t *row, int64_t k, int64_t bits) {
  if (bits == 8)
    return int8_t(row[k]);
  const int both = row[k * bits / 8] | row[(k * bits + bits - 1) / 8] << 8;
  return (both >> k * bits % 8 & ((1 << bits) - 1)) - (1 << (bits - 1));
}

/// The row must have started as zeros.
inline void storeInteger(uint8_t *row, int64_t k, int64_t bits, int integer) {
  const int both = (bits == 8 ? integer & 255 : integer + (1 << (bits - 1))) << k * bits % 8;
  row[k * bits / 8] |= uint8_t(both);
  row[(k * bits + bits - 1) / 8] |= uint8_t(both >> 8);
}

} // namespace model_mlir

#endif
