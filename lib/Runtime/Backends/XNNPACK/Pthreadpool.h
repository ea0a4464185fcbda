// XNNPACK runs its loops through pthreadpool's interface. We implement that over ThreadPool, since
// pthreadpool itself waits for every worker in every loop, however long the system keeps one away.

#ifndef MODEL_MLIR_RUNTIME_XNNPACK_PTHREADPOOL_H
#define MODEL_MLIR_RUNTIME_XNNPACK_PTHREADPOOL_H

#include "model-mlir/Runtime/ThreadPool.h"

#include <mutex>
#include <pthreadpool.h>

struct pthreadpool { // NOLINT(readability-identifier-naming): the interface's name.
  /// Not inline, so that a linker takes the implementation before it comes to XNNPACK's archive.
  pthreadpool();

  model_mlir::ThreadPool *threads = nullptr;
  /// Set when a task raises the processor's flag for an invalid operation.
  std::atomic<bool> sawInvalid = false;
  /// The interface lets callers share a pool.
  std::mutex turn;
};

#endif
