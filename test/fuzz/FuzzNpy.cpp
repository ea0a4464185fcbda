#include "Fuzzer.h"
#include "model-mlir/Runtime/Npy.h"

using namespace model_mlir;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (Result<OwnedTensor> tensor = parseNpy(std::as_bytes(std::span(data, size))); tensor.ok())
    fuzz::touch(*tensor);
  return 0;
}
