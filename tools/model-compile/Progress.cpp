#include "Progress.h"

#include "mlir/Pass/Pass.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::model {

using namespace std::chrono_literals;

Progress::Progress(MLIRContext *context)
    : beforeMessages(context, [this](Diagnostic &) {
        const std::scoped_lock lock(mutex);
        clear();
        return failure();
      }) {
  if (llvm::errs().is_displayed())
    ticker = std::thread(&Progress::show, this);
}

void Progress::begin(std::string nextStage) {
  const std::scoped_lock lock(mutex);
  stage = std::move(nextStage);
}

void Progress::follow(PassManager &passes) {
  struct Follower : PassInstrumentation {
    Follower(Progress &progress, size_t count) : progress(progress), count(count) {}
    void runBeforePass(Pass *pass, Operation *) override {
      progress.begin(llvm::formatv("{0} (pass {1} of {2})", pass->getArgument(), ++done, count));
    }

    Progress &progress;
    size_t count, done = 0;
  };
  passes.addInstrumentation(std::make_unique<Follower>(*this, passes.size()));
}

void Progress::show() {
  const auto start = std::chrono::steady_clock::now();
  std::unique_lock lock(mutex);
  for (auto wait = 500ms; !wake.wait_for(lock, wait, [&] { return isFinished; }); wait = 100ms) {
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    llvm::errs() << llvm::formatv("\r\x1b[K{0:f1} s: {1}", elapsed.count(), stage).str();
    isShown = true;
  }
}

void Progress::clear() {
  if (std::exchange(isShown, false))
    llvm::errs() << "\r\x1b[K";
}

void Progress::finish() {
  {
    const std::scoped_lock lock(mutex);
    isFinished = true;
    clear();
  }
  wake.notify_one();
  if (ticker.joinable())
    ticker.join();
}

} // namespace mlir::model
