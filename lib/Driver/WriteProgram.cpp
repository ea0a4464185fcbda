#include "model-mlir/PTE/Emit.h"
#include "model-mlir/Pipelines/Tools.h"
#include "model-mlir/Target/Program.h"

namespace mlir::model {

FailureOr<uint64_t> writeProgram(ModuleOp module, AtomicFile &file, Target target) {
  FileStream stream(file);
  auto write = [&](Bytes bytes) {
    stream.write(reinterpret_cast<const char *>(bytes.data()), bytes.size());
  };
  if (failed(target == Target::Pte ? emitPte(module, write) : emitProgram(module, write)))
    return failure();
  return stream.tell();
}

} // namespace mlir::model
