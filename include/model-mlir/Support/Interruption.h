#ifndef MODEL_MLIR_SUPPORT_INTERRUPTION_H
#define MODEL_MLIR_SUPPORT_INTERRUPTION_H

namespace model_mlir {

/// While it lives, Ctrl-C calls a function before the process's own handler sees the signal. It
/// does nothing in a process that has no such handler. Only one may live at a time.
class Interruption {
public:
  /// The function runs in a signal handler.
  Interruption(void (*function)(void *), void *argument);
  Interruption(const Interruption &) = delete;
  ~Interruption();

  /// Whether the latest one called its function.
  static bool happened();
};

} // namespace model_mlir

#endif
