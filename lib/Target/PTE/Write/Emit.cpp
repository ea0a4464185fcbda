#include "model-mlir/PTE/Emit.h"
#include "Write/Writers.h"

namespace mlir::model {

LogicalResult emitPte(ModuleOp module, function_ref<void(Bytes)> write) {
  if (failed(pte::checkWritable(module)))
    return failure();
  pte::ProgramParts parts(module);
  parts.placeDelegate = [&](DelegateOp delegate) {
    return parts.data.addSegment(parts.data.hold(pte::writeXnnpackGraph(delegate, parts.data)));
  };
  std::vector<flatbuffers::Offset<et::ExecutionPlan>> methods;
  for (func::FuncOp function : pte::methodsOf(module))
    methods.push_back(pte::writeMethod(function, parts));
  et::FinishProgramBuffer(parts.builder, parts.data.finish(parts.builder, methods));

  // The header goes between the FlatBuffer's identifier and its tables.
  constexpr uint32_t kPrefix = 8, kHeader = 32;
  const Bytes flatBuffer =
      std::as_bytes(std::span(parts.builder.GetBufferPointer(), parts.builder.GetSize()));
  const uint64_t programSize = flatBuffer.size() + kHeader,
                 dataOffset = llvm::alignTo(programSize, pte::kSegmentAlignment);
  std::vector<std::byte> front;
  pte::appendLittleEndian(front, flatbuffers::ReadScalar<uint32_t>(flatBuffer.data()) + kHeader);
  llvm::append_range(front, pte::bytesOf("ET12eh00"));
  pte::appendLittleEndian(front, kHeader);
  for (uint64_t field : {programSize, dataOffset, parts.data.size()})
    pte::appendLittleEndian(front, field);
  llvm::append_range(front, flatBuffer.subspan(kPrefix));
  front.resize(dataOffset);
  write(front);
  parts.data.write(write);
  return success();
}

std::vector<std::string> pteKernels(ModuleOp module) {
  // Views, state and loops call kernels or not as memory is planned, so only the writer knows.
  if (const ScopedDiagnosticHandler quiet(module.getContext(), [](Diagnostic &) {});
      failed(pte::checkWritable(module)))
    return {};
  pte::ProgramParts parts(module);
  parts.placeDelegate = [](DelegateOp) { return 0; };
  for (func::FuncOp function : pte::methodsOf(module))
    pte::writeMethod(function, parts);
  return {parts.kernels.begin(), parts.kernels.end()};
}

} // namespace mlir::model
