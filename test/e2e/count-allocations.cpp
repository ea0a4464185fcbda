// Prints the allocations of each decode step of a program from model_mlir.generate, and the bytes
// that its instance holds afterwards.

#include "model-mlir/Runtime/Instance.h"

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <new>

using namespace model_mlir;

static std::atomic<int> allocations;

void *operator new(size_t bytes) {
  ++allocations;
  return std::malloc(bytes);
}
void *operator new(size_t bytes, std::align_val_t alignment, const std::nothrow_t &) noexcept {
  ++allocations;
  return std::aligned_alloc(size_t(alignment), bytes);
}
void operator delete(void *memory, std::align_val_t) noexcept { std::free(memory); }
void operator delete(void *memory) noexcept { std::free(memory); }
void operator delete(void *memory, size_t) noexcept { std::free(memory); }

static Status decode(const char *path, int64_t steps) {
  MODEL_ASSIGN(program, Program::load(path));
  MODEL_ASSIGN(instance, Instance::create(program, {.threads = 2}));
  for (int64_t position = 0, token = 1; position < steps; ++position) {
    const Input inputs[] = {{{DType::I64, {1, 1}, &token}}, {{DType::I64, {1}, &position}}};
    allocations = 0;
    MODEL_TRY(instance->run(inputs).takeError());
    std::printf("%d %zu\n", allocations.load(), instance->memoryUsed());
  }
  return {};
}

int main(int argc, char **argv) {
  const Status status = argc == 3 ? decode(argv[1], std::strtol(argv[2], nullptr, 10))
                                  : makeError("usage: count-allocations PROGRAM STEPS");
  std::fprintf(stderr, "%s", std::string(status.message()).c_str());
  return status.ok() ? 0 : 1;
}
