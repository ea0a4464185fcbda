// The operators that read and write state.

#include "Kernels/Define.h"
#include "Kernels/Indices.h"
#include "Kernels/Strided.h"
#include "Simd/Simd.h"

#include <cstring>

namespace model_mlir::kernels {
namespace {

/// Calls `copy(to, from, bytes)` for each slice of the updates, with its place in `target`.
template <typename Copy> Status forUpdates(const Call &call, const Tensor &target, Copy copy) {
  const AroundAxis around(target.shape, call.attrs<PutAttrs>().axis);
  const Indices indices(call.input(1));
  MODEL_TRY(indices.check({&around.size, 1}));
  const int64_t count = call.input(1).size(),
                bytes = around.inner * int64_t(byteWidth(target.type));
  for (int64_t i = 0; bytes && i < around.outer * count; ++i)
    MODEL_TRY(copy(target.as<std::byte>() +
                       (i / count * around.size + indices.get(i % count, around.size)) * bytes,
                   call.data<std::byte>(2) + i * bytes, bytes));
  return {};
}

Status copyInput(const Call &call) {
  call.copyFirstInput();
  return {};
}

Status put(const Call &call) {
  MODEL_TRY(copyInput(call));
  return forUpdates(call, call.output(), [](void *to, const void *from, size_t bytes) {
    std::memcpy(to, from, bytes);
    return Status();
  });
}

/// Attention may skip the hidden part of a cache only while that could not make a NaN.
void noteWritten(const Call &call, const Tensor &values) {
  if (values.type == DType::F32 && !simd::areFinite(values.as(), values.size()))
    call.resources->stateIsFinite = false;
  if (values.type == DType::F16) {
    constexpr uint16_t kExponent = 0x7C00;
    uint16_t greatest = 0;
    for (const uint16_t bits : std::span(values.as<uint16_t>(), values.size()))
      greatest = std::max<uint16_t>(greatest, bits & kExponent);
    call.resources->stateIsFinite &= greatest != kExponent;
  }
}

Status update(const Call &call) {
  noteWritten(call, call.input(2));
  return forUpdates(call, call.input(0), [&](void *to, const void *from, size_t bytes) {
    return call.resources->journal.write(to, from, bytes, call.resources->budget);
  });
}

Status write(const Call &call) {
  noteWritten(call, call.input(1));
  return call.resources->journal.write(call.input(0).data, call.input(1).data,
                                       call.input(0).bytes(), call.resources->budget);
}

} // namespace

PLAIN_KERNEL(Put, put, put);
PLAIN_KERNEL(Read, read, copyInput);
PLAIN_KERNEL(Relayout, relayout, copyInput);
PLAIN_KERNEL(Update, update, update);
PLAIN_KERNEL(Write, write, write);

} // namespace model_mlir::kernels
