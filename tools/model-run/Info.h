// What --info and --list-devices print.

#ifndef MODEL_MLIR_TOOLS_MODEL_RUN_INFO_H
#define MODEL_MLIR_TOOLS_MODEL_RUN_INFO_H

#include "model-mlir/Runtime/Instance.h"

namespace model_mlir::runner {

void printProgram(const Program &program);
/// Runs the method, since sizes may depend on data.
void printMemory(const Program &program, Instance &instance, size_t method,
                 std::span<const Input> inputs);
/// Marks the device that these options choose.
Status printDevices(std::span<const DelegateOption> options, bool withTuning);

} // namespace model_mlir::runner

#endif
