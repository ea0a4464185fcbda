#include "Execution.h"
#include "model-mlir/Ops/Scalars.h"
#include "model-mlir/Target/Program.h"
#include "model-mlir/Transforms/Passes.h"

#include "llvm/Support/FormatVariadic.h"

namespace mlir::model {

Result<Executable> Executable::of(ModuleOp module, const VerifyOptions &options) {
  std::string problem;
  const ScopedDiagnosticHandler handler(
      module.getContext(), [&](Diagnostic &diagnostic) { problem = diagnostic.str(); });
  OwningOpRef<ModuleOp> copy = module.clone();
  PassManager passes(module.getContext());
  passes.addPass(createLegalizeTypes({/*keepWeights=*/true}));
  Executable result;
  if (failed(passes.run(*copy)) ||
      failed(emitProgram(
          *copy, [&](Bytes piece) { llvm::append_range(result.bytes, piece); }, options.backends)))
    return makeError(problem);
  MODEL_ASSIGN(program, Program::load(Bytes(result.bytes), *options.kernels));
  result.loaded = program;
  return result;
}

Result<Tensors> Executable::run(size_t method, const InputSet &inputs) const {
  MODEL_ASSIGN(instance, Instance::create(loaded));
  Tensors all;
  for (int runs = loaded->globals().empty() ? 1 : 2; runs > 0; --runs) {
    MODEL_ASSIGN(outputs, instance->run(inputs.inputs, method));
    for (const Tensor &output : outputs) {
      OwnedTensor &copy = all.emplace_back();
      MODEL_TRY(copy.storage.copy(output, copy));
    }
  }
  return all;
}

static Difference compareOne(const Tensor &actual, const Tensor &expected) {
  if (actual.type != expected.type || actual.shape != expected.shape)
    return {INFINITY, 0, join({"is ", actual.describe(), ", and not ", expected.describe()})};
  double largest = 0, worst = 0;
  int64_t place = 0;
  for (int64_t i = 0, count = expected.size(); i < count; ++i) {
    const auto ours = loadElement<double>(actual, i), theirs = loadElement<double>(expected, i);
    if (std::isfinite(theirs))
      largest = std::max(largest, std::abs(theirs));
    if (ours == theirs || (std::isnan(ours) && std::isnan(theirs)))
      continue;
    const double gap = std::isnan(ours - theirs) ? INFINITY : std::abs(ours - theirs);
    if (gap > worst)
      std::tie(worst, place) = std::pair(gap, i);
  }
  if (worst == 0)
    return {};
  return {isFloat(expected.type) ? worst / largest : INFINITY, 0,
          llvm::formatv("has {0:e3} in place of {1:e3} at element {2}, where the largest magnitude "
                        "is {3:e3}",
                        loadElement<double>(actual, place), loadElement<double>(expected, place),
                        place, largest)};
}

Difference compare(const Tensors &actual, const Tensors &expected) {
  if (actual.size() != expected.size())
    return {INFINITY, 0, "belongs to another number of outputs"};
  Difference most;
  for (auto [index, ours, theirs] : llvm::enumerate(actual, expected))
    if (Difference one = compareOne(ours, theirs); one.share > most.share)
      most = {one.share, index, std::move(one.text)};
  return most;
}

} // namespace mlir::model
