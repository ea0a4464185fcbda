// Measurements that need more than model-run.
//
//   micro-benchmarks limits THREADS                  the machine's FMA rate and memory bandwidth
//   micro-benchmarks registry                        how registering and resolving kernels scales
//   micro-benchmarks reshape PROGRAM THREADS SYMBOL SIZE   what a change of shape costs

#include "Simd/Simd.h"
#include "model-mlir/Runtime/Inputs.h"

#include <chrono>
#include <cstdio>
#include <cstring>

using namespace model_mlir;

namespace {

template <typename Work> double seconds(const Work &work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

template <typename Work> double bestOf(int tries, const Work &work) {
  double best = INFINITY;
  for (int i = 0; i < tries; ++i)
    best = std::min(best, seconds(work));
  return best;
}

Status limits(unsigned threads) {
  constexpr int64_t kRounds = 2'000'000, kBytes = int64_t(1) << 29;
  ThreadPool pool(threads);
  int64_t operations = 0;
  const double computing = bestOf(20, [&] {
    pool.forEach(threads, [&](int64_t index, int64_t) {
      if (int64_t done = simd::spinFma(kRounds); index == 0)
        operations = done * threads;
    });
  });
  Buffer memory;
  MODEL_TRY(memory.reserve(kBytes));
  std::memset(memory.data(), 1, kBytes);
  const double reading = bestOf(8, [&] {
    pool.forEach(threads, [&](int64_t index, int64_t) {
      simd::checksum(memory.data() + kBytes / threads * index, kBytes / threads);
    });
  });
  std::printf("%.1f GFLOP/s, %.1f GB/s\n", double(operations) / computing / 1e9,
              kBytes / reading / 1e9);
  return {};
}

template <size_t Count> double registerAndResolve() {
  std::vector<std::string> names(Count);
  std::vector<OpDef> ops(Count);
  std::vector<Kernel> kernels(Count);
  for (size_t i = 0; i < Count; ++i) {
    ops[i] = {names[i] = join({"operator", i}), 1};
    kernels[i].op = &ops[i];
  }
  return bestOf(200, [&] {
    auto registry = std::make_unique<FixedKernelRegistry<Count>>();
    for (const Kernel &kernel : kernels)
      (void)registry->add(kernel);
    for (const std::string &name : names)
      registry->find("", name, DType::F32);
  });
}

/// Runs sizes n, n + 1, n, n, so that the same shape is timed after a change and after none.
Status reshape(const char *path, unsigned threads, const char *symbol, int64_t size) {
  MODEL_ASSIGN(program, Program::load(path));
  MODEL_ASSIGN(instance, Instance::create(program, {.threads = threads}));
  MODEL_ASSIGN(same, gatherInputs(program->signature(), {{}, {{symbol, size}}, true}));
  MODEL_ASSIGN(other, gatherInputs(program->signature(), {{}, {{symbol, size + 1}}, true}));
  MODEL_TRY(instance->run(same.inputs).takeError());
  std::vector<double> ratios(151);
  for (double &ratio : ratios) {
    MODEL_TRY(instance->run(other.inputs).takeError());
    ratio = seconds([&] { (void)instance->run(same.inputs); });
    ratio /= seconds([&] { (void)instance->run(same.inputs); });
  }
  std::ranges::sort(ratios);
  std::printf("a call with new shapes takes %.3f times as long as a repeated one\n",
              ratios[ratios.size() / 2]);
  return {};
}

Status run(std::span<char *> arguments) {
  const std::string_view command = arguments.empty() ? "" : arguments[0];
  auto number = [&](size_t index) {
    return std::max(std::strtol(arguments[index], nullptr, 10), 1L);
  };
  if (command == "limits" && arguments.size() == 2)
    return limits(number(1));
  if (command == "reshape" && arguments.size() == 5)
    return reshape(arguments[1], number(2), arguments[3], number(4));
  if (command != "registry")
    return makeError("usage: micro-benchmarks (limits THREADS | registry | reshape PROGRAM THREADS "
                     "SYMBOL SIZE)");
  const double few = registerAndResolve<1000>(), many = registerAndResolve<10000>();
  std::printf("1,000 kernels: %.0f us; 10,000: %.0f us; %.1f times\n", few * 1e6, many * 1e6,
              many / few);
  return {};
}

} // namespace

int main(int argc, char **argv) {
  const Status status = run({argv + 1, argv + argc});
  if (!status.ok())
    std::fprintf(stderr, "%s\n", std::string(status.message()).c_str());
  return status.ok() ? 0 : 1;
}
