// Says on a terminal what the compiler is doing, once it has been at work for a while.

#ifndef MODEL_MLIR_TOOLS_MODEL_COMPILE_PROGRESS_H
#define MODEL_MLIR_TOOLS_MODEL_COMPILE_PROGRESS_H

#include "mlir/Pass/PassManager.h"

#include <condition_variable>
#include <mutex>
#include <thread>

namespace mlir::model {

class Progress {
public:
  explicit Progress(MLIRContext *context);
  ~Progress() { finish(); }

  void begin(std::string nextStage);
  /// Makes each pass a stage.
  void follow(PassManager &passes);
  /// Clears the line, and shows no more.
  void finish();

private:
  void show();
  void clear();

  std::mutex mutex;
  std::condition_variable wake;
  std::string stage;
  bool isShown = false, isFinished = false;
  ScopedDiagnosticHandler beforeMessages;
  std::thread ticker;
};

} // namespace mlir::model

#endif // MODEL_MLIR_TOOLS_MODEL_COMPILE_PROGRESS_H
