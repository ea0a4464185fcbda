// Calls a program many times with changing sizes, from threads that share it.
//
//   endurance PROGRAM THREADS CALLS SYMBOL LARGEST
//
// Each thread has an instance, and makes CALLS calls with SYMBOL between 1 and LARGEST. Every call
// must give the bytes that the first call of its size gave.

#include "model-mlir/Runtime/Inputs.h"

#include <atomic>
#include <cstdio>
#include <fstream>
#include <random>
#include <thread>
#include <unistd.h>

using namespace model_mlir;

namespace {

double residentMegabytes() {
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * double(sysconf(_SC_PAGESIZE)) / 1e6;
}

struct Trial {
  Status work(unsigned thread) {
    MODEL_ASSIGN(instance, Instance::create(program, {.threads = 1}));
    std::minstd_rand random(thread + 1);
    for (int64_t call = 1; call <= calls; ++call) {
      const int64_t size = 1 + int64_t(random()) % largest;
      MODEL_ASSIGN(set, gatherInputs(program->signature(), {{}, {{symbol, size}}, true}));
      MODEL_ASSIGN(outputs, instance->run(set.inputs));
      if (!isAsBefore(size, outputs))
        return makeError("call ", call, ", of size ", size, ", gave other numbers than before");
      if (thread == 0 && call % std::max<int64_t>(calls / 5, 1) == 0)
        std::printf("%8lld calls: the instance holds %zu bytes, and the process %.1f MB\n",
                    static_cast<long long>(call), instance->memoryUsed(), residentMegabytes());
    }
    return {};
  }

  bool isAsBefore(int64_t size, std::span<const Tensor> outputs) {
    size_t hash = 0;
    for (const Tensor &output : outputs)
      hash = 31 * hash + std::hash<std::string_view>()({output.as<char>(), output.bytes()});
    // No lock: it would order the threads, and hide their races from the sanitizer.
    size_t known = 0;
    return hashes[size].compare_exchange_strong(known, hash, std::memory_order_relaxed) ||
           known == hash;
  }

  std::shared_ptr<const Program> program;
  int64_t calls;
  std::string symbol;
  int64_t largest;
  std::vector<std::atomic<size_t>> hashes = std::vector<std::atomic<size_t>>(largest + 1);
};

Status run(std::span<char *> arguments) {
  auto count = [&](size_t index) { return std::strtoll(arguments[index], nullptr, 10); };
  if (arguments.size() != 6 || std::min({count(2), count(3), count(5)}) < 1)
    return makeError("usage: endurance PROGRAM THREADS CALLS SYMBOL LARGEST");
  MODEL_ASSIGN(program, Program::load(arguments[1]));
  Trial trial{program, count(3), arguments[4], count(5)};
  std::vector<Status> results(count(2));
  std::vector<std::thread> threads(results.size());
  for (unsigned i = 0; i < threads.size(); ++i)
    threads[i] = std::thread([&, i] { results[i] = trial.work(i); });
  for (std::thread &thread : threads)
    thread.join();
  for (Status &result : results)
    MODEL_TRY(std::move(result));
  return {};
}

} // namespace

int main(int argc, char **argv) {
  const Status status = run({argv, size_t(argc)});
  if (!status.ok())
    std::fprintf(stderr, "endurance: error: %s\n", std::string(status.message()).c_str());
  return status.ok() ? 0 : 1;
}
