// Runs a model that has the ONNX operator com.example.ScaledSum: factor * the sum of each row.
//
//   model-compile model.onnx --custom-op com.example.ScaledSum -o model.mprog
//   custom-kernel-example model.mprog x.npy

#include "model-mlir/Ops/ShapeContext.h"
#include "model-mlir/Runtime/Instance.h"
#include "model-mlir/Runtime/Npy.h"

#include <cstdio>
#include <numeric>

using namespace model_mlir;

namespace {

struct ScaledSumAttrs {
  float factor;
};

/// The kernel may rely on whatever this checks.
void shapeRule(ShapeContext &c) {
  if (c.hasRank(0, 2))
    c.result(DType::F32, {c.shape(0)[0]});
}

Status scaledSum(const Call &call) {
  const int64_t width = call.input(0).shape[1];
  call.pool().forRanges(call.output().size(), width, [&](int64_t first, int64_t last) {
    for (int64_t row = first; row < last; ++row) {
      const float *x = call.data(0) + row * width;
      call.output().as()[row] =
          call.attrs<ScaledSumAttrs>().factor * std::accumulate(x, x + width, 0.0F);
    }
  });
  return {};
}

constexpr OperandDef kOperands[] = {{kF32Type}};
constexpr AttrField kAttrs[] = {{"factor", AttrKind::Float, offsetof(ScaledSumAttrs, factor)}};
constexpr OpDef kScaledSum = {"com.example.ScaledSum", 1, shapeRule, kOperands, kAttrs, 0};
constexpr Kernel kKernel = {.op = &kScaledSum, .run = scaledSum, .source = __FILE__};

Status run(const char *programPath, const char *inputPath) {
  MODEL_TRY(defaultRegistry().add(kKernel));
  MODEL_ASSIGN(program, Program::load(programPath));
  MODEL_ASSIGN(instance, Instance::create(program));
  MODEL_ASSIGN(x, readNpy(inputPath));
  MODEL_ASSIGN(outputs, instance->run(std::array{Input{x}}));
  for (int64_t i = 0; i < outputs[0].size(); ++i)
    std::printf("%g\n", outputs[0].as()[i]);
  return {};
}

} // namespace

int main(int argc, char **argv) {
  const Status status =
      argc == 3 ? run(argv[1], argv[2]) : makeError("usage: custom-kernel-example PROGRAM X.npy");
  if (!status.ok())
    std::fprintf(stderr, "%s\n", std::string(status.message()).c_str());
  return status.ok() ? 0 : 1;
}
