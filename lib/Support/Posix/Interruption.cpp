#include "model-mlir/Support/Interruption.h"

#include <atomic>
#include <csignal>

namespace model_mlir {

static std::atomic<void (*)(void *)> listener;
static std::atomic<void *> listenerArgument;
static std::atomic<bool> wasCalled;
static struct sigaction previous;

static void handle(int signal, siginfo_t *info, void *context) {
  wasCalled = true;
  if (auto *function = listener.load())
    function(listenerArgument);
  if (previous.sa_flags & SA_SIGINFO)
    previous.sa_sigaction(signal, info, context);
  else
    previous.sa_handler(signal);
}

Interruption::Interruption(void (*function)(void *), void *argument) {
  listenerArgument = argument;
  listener = function;
  wasCalled = false;
  sigaction(SIGINT, nullptr, &previous);
  if (previous.sa_handler == SIG_IGN || previous.sa_handler == SIG_DFL)
    return;
  struct sigaction action = previous;
  action.sa_flags |= SA_SIGINFO;
  action.sa_sigaction = handle;
  sigaction(SIGINT, &action, nullptr);
}

Interruption::~Interruption() {
  sigaction(SIGINT, &previous, nullptr);
  listener = nullptr;
}

bool Interruption::happened() { return wasCalled; }

} // namespace model_mlir
