// What only a program that links the runtime can see: several runs, methods, instances and threads.

#include "model-mlir/Pipelines/Pipelines.h"
#include "model-mlir/Runtime/Inputs.h"
#include "model-mlir/Target/Program.h"

#include "mlir/Parser/Parser.h"

#include <gmock/gmock.h>
#include <random>
#include <thread>

using namespace model_mlir;
using testing::ElementsAre;
using testing::HasSubstr;

namespace {

std::vector<std::byte> compile(const char *source, const char *backend = "native") {
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  context.loadDialect<mlir::model::ModelDialect>();
  auto module = mlir::parseSourceString<mlir::ModuleOp>(source, &context);
  mlir::PassManager passes(&context);
  std::vector<std::byte> file;
  EXPECT_TRUE(module && mlir::model::buildCompilePipeline(passes, {{backend}}).ok() &&
              succeeded(passes.run(*module)) &&
              succeeded(mlir::model::emitProgram(*module, [&](Bytes bytes) {
                file.insert(file.end(), bytes.begin(), bytes.end());
              })));
  return file;
}

std::unique_ptr<Instance> instantiate(const std::vector<std::byte> &file,
                                      InstanceOptions options = {.threads = 2}) {
  return std::move(*Instance::create(*Program::load(file), std::move(options)));
}

std::vector<float> valuesOf(const Tensor &tensor) {
  return {tensor.as(), tensor.as() + tensor.size()};
}

constexpr const char *kTwoMethods = R"(
  !x = tensor<?x64xf32>
  !w = tensor<64x64xf32>
  func.func @once(%x: !x) -> !x {
    %w = model.constant dense<0.1> : !w
    %0 = model.matmul %x, %w : (!x, !w) -> !x
    return %0 : !x
  }
  func.func @twice(%x: !x) -> !x {
    %w = model.constant dense<0.1> : !w
    %0 = model.matmul %x, %w : (!x, !w) -> !x
    %1 = model.floor %0 : (!x) -> !x
    %2 = model.sqrt %1 : (!x) -> !x
    %3 = model.matmul %2, %w : (!x, !w) -> !x
    return %3 : !x
  })";

TEST(Instance, AWeightIsStoredAndPackedOnceForAllRegionsMethodsAndThreads) {
  constexpr size_t kWeightBytes = 64 * 64 * 4;
  for (const char *backend : {"native", "xnnpack"}) {
    const std::vector<std::byte> file = compile(kTwoMethods, backend);
    const std::shared_ptr<const Program> program = *Program::load(file);
    std::vector<std::thread> threads(8);
    for (std::thread &thread : threads) {
      thread = std::thread([&] {
        std::unique_ptr<Instance> instance = std::move(*Instance::create(program, {.threads = 1}));
        for (int64_t rows : {3, 0, 40, 1, 1}) {
          std::vector<float> ones(rows * 64, 1);
          const Input input{{DType::F32, {rows, 64}, ones.data()}};
          EXPECT_THAT(valuesOf((*instance->run({&input, 1}, 0))[0]),
                      testing::AllOf(testing::SizeIs(rows * 64),
                                     testing::Each(testing::FloatNear(6.4F, 1e-4F))));
          EXPECT_THAT(valuesOf((*instance->run({&input, 1}, 1))[0]),
                      testing::Each(testing::FloatNear(6.4F * std::sqrt(6.0F), 1e-4F)));
        }
      });
    }
    for (std::thread &thread : threads)
      thread.join();
    EXPECT_EQ(program->constantBytes(), kWeightBytes);
    EXPECT_THAT(program->packedWeights().bytes(),
                testing::AllOf(testing::Ge(kWeightBytes), testing::Lt(kWeightBytes * 11 / 10)));
  }
}

TEST(Instance, OutputsCanBeTheNextInputs) {
  const std::vector<std::byte> file = compile(R"(
    !v = tensor<?xf32>
    func.func @main(%a: !v, %b: !v) -> (!v, !v) {
      %0 = model.neg %b : (!v) -> !v
      %1 = model.concat %0, %a {axis = 0} : (!v, !v) -> !v
      return %1, %a : !v, !v
    })");
  std::unique_ptr<Instance> instance = instantiate(file);
  float one = 1, two = 2;
  std::array<Input, 2> inputs = {{{{DType::F32, {1}, &one}}, {{DType::F32, {1}, &two}}}};
  for (int step = 0; step < 3; ++step) {
    const std::span<const Tensor> outputs = *instance->run(inputs);
    inputs = {{{outputs[0]}, {outputs[1]}}};
  }
  EXPECT_THAT(valuesOf(inputs[0]), ElementsAre(2, -1, -1, -2, 1));
  EXPECT_THAT(valuesOf(inputs[1]), ElementsAre(-1, -2, 1));
}

constexpr const char *kLoop = R"(
  !v = tensor<?xf32>
  func.func @main(%trips: tensor<i64>, %size: tensor<1xi64>) -> !v {
    %true = model.constant dense<true> : tensor<i1>
    %one = model.constant dense<1.0> : tensor<f32>
    %shape = model.to_shape %size : (tensor<1xi64>) -> !model.shape<1>
    %start = model.expand %one, %shape : (tensor<f32>, !model.shape<1>) -> !v
    %0 = model.loop %trips, %true, %start : (tensor<i64>, tensor<i1>, !v) -> !v {
    ^bb0(%i: tensor<i64>, %x: !v):
      %1 = model.add %x, %one : (!v, tensor<f32>) -> !v
      model.yield %true, %1 : tensor<i1>, !v
    }
    return %0 : !v
  })";

TEST(Instance, WorksAgainAfterErrorsTheMemoryLimitAndCancelling) {
  const std::vector<std::byte> file = compile(kLoop);
  std::unique_ptr<Instance> instance = instantiate(file, {.memoryLimit = 1 << 20});
  auto run = [&](int64_t trips, int64_t size) {
    return instance->run(
        std::array<Input, 2>{{{{DType::I64, {}, &trips}}, {{DType::I64, {1}, &size}}}});
  };
  EXPECT_THAT(run(1, -5).message(), HasSubstr("a size would be negative"));
  EXPECT_THAT(run(1, 1 << 20).message(), HasSubstr("past the memory limit"));
  EXPECT_THAT(run(1, INT64_MAX).message(), HasSubstr("too large"));
  std::thread canceller([&] { instance->cancel(); });
  EXPECT_THAT(run(INT64_MAX, 2).message(), HasSubstr("cancelled"));
  canceller.join();
  EXPECT_THAT(valuesOf((*run(3, 2))[0]), ElementsAre(4, 4));
}

TEST(Instance, ChangingShapesLeaveMemoryFlat) {
  const std::vector<std::byte> file = compile(kTwoMethods);
  std::unique_ptr<Instance> instance = instantiate(file, {.threads = 1});
  std::vector<float> data(50 * 64);
  size_t atLargest = 0;
  for (int64_t call = 0; call < 500; ++call) {
    const Input input{{DType::F32, {50 - call * 7 % 50, 64}, data.data()}};
    ASSERT_TRUE(instance->run({&input, 1}, 1).ok());
    atLargest = call ? atLargest : instance->memoryUsed();
    ASSERT_EQ(instance->memoryUsed(), atLargest);
  }
}

TEST(Program, AMissingKernelErrorListsThemAll) {
  const FixedKernelRegistry<1> empty;
  EXPECT_THAT(Program::load(compile(kTwoMethods), empty).message(),
              testing::AllOf(HasSubstr("native:linear"), HasSubstr("floor"), HasSubstr("sqrt")));
}

TEST(Program, DamageIsRefusedOrHarmless) {
  std::mt19937 generator(3); // NOLINT(bugprone-random-generator-seed): tests must repeat.
  int refused = 0;
  for (const std::vector<std::byte> &whole :
       {compile(kTwoMethods), compile(kTwoMethods, "xnnpack"), compile(kLoop)}) {
    for (int round = 0; round < 3000; ++round) {
      std::vector<std::byte> file = whole;
      file[generator() % std::min<size_t>(file.size(), 2500)] =
          std::byte(generator() % 2 ? generator() % 8 : generator());
      Program::Loaded program = Program::load(file);
      refused += !program.ok();
      if (!program.ok() ||
          !std::ranges::all_of((*program)->signature().inputs, [](const Port &port) {
            return std::ranges::all_of(port.shape, [](int64_t size) { return size < 999; });
          }))
        continue;
      auto instance = Instance::create(*program, {.threads = 1, .memoryLimit = 1 << 20});
      auto inputs = std::ranges::all_of((*program)->signature().symbols,
                                        [](const Symbol &symbol) { return symbol.min < 999; })
                        ? gatherInputs((*program)->signature(), {.makeUp = true})
                        : makeError("too large");
      if (instance.ok() && inputs.ok())
        (void)(*instance)->run(inputs->inputs);
    }
  }
  EXPECT_GT(refused, 2000);
}

} // namespace
