#ifndef MODEL_MLIR_TOOLS_MODEL_RUN_PROFILE_H
#define MODEL_MLIR_TOOLS_MODEL_RUN_PROFILE_H

#include "model-mlir/Runtime/Instance.h"

namespace model_mlir::runner {

/// Collects the operators' times over some runs.
class Profile {
public:
  void record(const OperatorEvent &event);
  void clear() { events.clear(); }

  /// The mean time of a run by kind of operator and by shader, and of the slowest operators by
  /// source name.
  void print(int64_t runs) const;
  /// In Chrome's trace event format, which Perfetto opens.
  Status writeTrace(const std::string &path) const;

private:
  std::vector<OperatorEvent> events;
};

} // namespace model_mlir::runner

#endif
