#include "model-mlir/Support/Interruption.h"

#include <atomic>
#include <csignal>

namespace model_mlir {

static std::atomic<void (*)(void *)> listener;
static std::atomic<void *> listenerArgument;
static std::atomic<bool> wasCalled;
static void (*previous)(int);

static void handle(int signal) {
  wasCalled = true;
  if (auto *function = listener.load())
    function(listenerArgument);
  previous(signal);
}

Interruption::Interruption(void (*function)(void *), void *argument) {
  listenerArgument = argument;
  listener = function;
  wasCalled = false;
  previous = std::signal(SIGINT, SIG_IGN);
  std::signal(SIGINT, previous == SIG_IGN || previous == SIG_DFL ? previous : handle);
}

Interruption::~Interruption() {
  std::signal(SIGINT, previous);
  listener = nullptr;
}

bool Interruption::happened() { return wasCalled; }

} // namespace model_mlir
