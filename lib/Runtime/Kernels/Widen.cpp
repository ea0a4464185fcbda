#include "Kernels/Widen.h"

namespace model_mlir::kernels {

template <typename Wide>
void widen(const Tensor &tensor, int64_t offset, int64_t step, int64_t count, Wide *to) {
  withType(tensor.type, [&]<typename T>(T) {
    const T *from = tensor.as<T>() + offset;
    for (int64_t i = 0; i < count; ++i)
      to[i] = convert<Wide>(from[i * step]);
  });
}

template <typename Wide>
void narrow(const Wide *from, int64_t count, const Tensor &tensor, int64_t offset) {
  withType(tensor.type, [&]<typename T>(T) {
    std::transform(from, from + count, tensor.as<T>() + offset, convert<T, Wide>);
  });
}

#define INSTANTIATE(Wide)                                                                          \
  template void widen(const Tensor &, int64_t, int64_t, int64_t, std::add_pointer_t<Wide>);        \
  template void narrow(const Wide *, int64_t, const Tensor &, int64_t)
INSTANTIATE(float);
INSTANTIATE(double);
INSTANTIATE(int64_t);
INSTANTIATE(uint64_t);

Result<const float *> widenWeight(const Tensor &weight, Buffer &room) {
  if (weight.type == DType::F32)
    return weight.as();
  Tensor wide{DType::F32, weight.shape};
  MODEL_TRY(room.place(wide));
  widen(weight, 0, 1, weight.size(), wide.as());
  return wide.as();
}

} // namespace model_mlir::kernels
