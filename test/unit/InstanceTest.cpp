// What only a program that links the runtime can see: several runs, methods, instances and threads.

#include "model-mlir/Format/Container.h"
#include "model-mlir/Format/Program_generated.h"
#include "model-mlir/Pipelines/Pipelines.h"
#include "model-mlir/Runtime/Inputs.h"
#include "model-mlir/Runtime/Vulkan.h"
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
                                      const InstanceOptions &options = {.threads = 2}) {
  return std::move(*Instance::create(*Program::load(file), options));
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

TEST(Instance, TheObserverGetsAViewAsADenseTensor) {
  const std::vector<std::byte> file = compile(R"(
    !x = tensor<2x2x3xf32>
    func.func @main(%x: !x) -> tensor<2x2x2xf32> {
      %0 = model.permute %x {perm = array<i64: 0, 2, 1>} : (!x) -> tensor<2x3x2xf32>
      %1 = model.matmul %x, %0 : (!x, tensor<2x3x2xf32>) -> tensor<2x2x2xf32>
      return %1 : tensor<2x2x2xf32>
    })");
  std::vector<std::vector<float>> seen;
  auto record = [&](const OperatorEvent &event) { seen.push_back(valuesOf(*event.outputs[0])); };
  float x[12] = {1, 2, 3, 4, 5, 6};
  const Input input{{DType::F32, {2, 2, 3}, x}};
  ASSERT_TRUE(instantiate(file, {.observer = record})->run({&input, 1}).ok());
  EXPECT_THAT(seen, ElementsAre(ElementsAre(1, 4, 2, 5, 3, 6, 0, 0, 0, 0, 0, 0),
                                ElementsAre(14, 32, 32, 77, 0, 0, 0, 0)));
}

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

constexpr const char *kWindows = R"(
  !x = tensor<?x?x?x16xf32>
  !s = tensor<?x?x?x?xf32>
  #one = array<i64: 1, 1>
  #two = array<i64: 2, 2>
  #three = array<i64: 3, 3>
  #pads = array<i64: 1, 1, 1, 1>
  func.func @main(%x: !x {model.dims = [#model.dim<"b">, #model.dim<"h">, #model.dim<"w">]}) -> (!x, !x, !x, !x, !x, !x, !s, !x) {
    %w = model.constant dense<0.01> : tensor<16x3x3x16xf32>
    %d = model.constant dense<0.1> : tensor<16x3x3x1xf32>
    %0 = model.conv %x, %w {strides = #one, dilations = #one, pads = #pads, layout = "channels_last"} : (!x, tensor<16x3x3x16xf32>) -> !x
    %1 = model.conv %x, %d {groups = 16, strides = #two, dilations = #one, pads = #pads, padding = "same_upper", layout = "channels_last"} : (!x, tensor<16x3x3x1xf32>) -> !x
    %2 = model.conv_transpose %x, %w {strides = #two, dilations = #one, pads = #pads, output_padding = #one, layout = "channels_last"} : (!x, tensor<16x3x3x16xf32>) -> !x
    %3 = model.conv_transpose %x, %w {strides = #one, dilations = #two, pads = #pads, output_padding = array<i64: 0, 0>, layout = "channels_last"} : (!x, tensor<16x3x3x16xf32>) -> !x
    %4 = model.max_pool %0 {kernel = #three, strides = #two, dilations = #one, pads = #pads, layout = "channels_last"} : (!x) -> !x
    %5 = model.avg_pool %0 {kernel = #three, strides = #one, dilations = #one, pads = #pads, layout = "channels_last"} : (!x) -> !x
    %t = model.permute %x {perm = array<i64: 0, 1, 3, 2>} : (!x) -> !s
    %6 = model.matmul %x, %t : (!x, !s) -> !s
    %mean = model.reduce_mean %x {axes = array<i64: 1>, keep_dims = true} : (!x) -> !x
    %7 = model.sub %x, %mean : (!x, !x) -> !x
    %8 = model.softmax %6 {axis = 3} : (!s) -> !s
    return %0, %1, %2, %3, %4, %5, %8, %7 : !x, !x, !x, !x, !x, !x, !s, !x
  })";

TEST(Instance, KernelsWithStateFollowChangingShapes) {
  const std::vector<std::byte> plainFile = compile(kWindows, "none");
  const std::shared_ptr<const Program> plain = *Program::load(plainFile);
  for (const char *backend : {"native", "xnnpack"}) {
    const std::vector<std::byte> file = compile(kWindows, backend);
    std::unique_ptr<Instance> instance = instantiate(file);
    for (auto [b, h, w] : std::initializer_list<std::array<int64_t, 3>>{{1, 5, 7},
                                                                        {3, 5, 7},
                                                                        {1, 5, 7},
                                                                        {2, 7, 5},
                                                                        {1, 1, 1},
                                                                        {0, 4, 4},
                                                                        {2, 20, 19},
                                                                        {4, 1, 6},
                                                                        {1, 20, 19},
                                                                        {1, 6, 1}}) {
      Result<InputSet> set =
          gatherInputs(plain->signature(), {{}, {{"b", b}, {"h", h}, {"w", w}}, true});
      std::unique_ptr<Instance> fresh = std::move(*Instance::create(plain, {.threads = 1}));
      const std::span<const Tensor> expected = *fresh->run(set->inputs),
                                    actual = *instance->run(set->inputs);
      ASSERT_EQ(actual.size(), 8U);
      for (size_t i = 0; i < actual.size(); ++i)
        ASSERT_THAT(valuesOf(actual[i]),
                    testing::Pointwise(testing::FloatNear(2e-5F), valuesOf(expected[i])))
            << backend << ", output " << i << " at " << b << " x " << h << " x " << w;
    }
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
  {
    const std::jthread canceller([&](const std::stop_token &stop) {
      while (!stop.stop_requested())
        instance->cancel();
    });
    EXPECT_THAT(run(INT64_MAX, 2).message(), HasSubstr("cancelled"));
  }
  // With no run to stop, it does nothing.
  instance->cancel();
  EXPECT_THAT(valuesOf((*run(3, 2))[0]), ElementsAre(4, 4));
}

TEST(Buffer, NoLimitIsExceeded) {
  for (size_t limit : {0, 63, 64, 1000, 1024}) {
    MemoryBudget budget{limit};
    std::array<Buffer, 3> buffers;
    size_t held = 0;
    for (Buffer &buffer : buffers) {
      for (size_t bytes = 0; buffer.reserve(bytes, &budget).ok();)
        bytes += 10;
      held += buffer.capacity();
    }
    EXPECT_EQ(held, limit / Buffer::kPadding * Buffer::kPadding);
    EXPECT_EQ(budget.used, held);
  }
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
              testing::AllOf(HasSubstr("native:linear"), HasSubstr("chain")));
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

TEST(Program, AResultOfAnotherRankIsRefused) {
  std::vector<std::byte> file = compile(R"(
    func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
      %0 = model.floor %x : (tensor<?xf32>) -> tensor<?xf32>
      return %0 : tensor<?xf32>
    })",
                                        "none");
  ASSERT_TRUE(Program::load(file).ok());
  const fb::Method &method = *fb::GetProgram(&file[sizeof(Header)])->methods()->Get(0);
  // A list starts with its length.
  const auto *rank = reinterpret_cast<const std::byte *>(
      method.values()->Get(method.body()->results()->Get(0))->shape());
  file[rank - file.data()] = std::byte(0);
  EXPECT_FALSE(Program::load(file).ok());
}

InstanceOptions validated() {
  return {.threads = 1, .delegateOptions = {{vulkan::kValidateOption, "on"}}};
}

TEST(VulkanInstance, FollowsChangingShapes) {
  constexpr std::string_view kAfterBound = R"(>]}) -> tensor<2x?x6xf32> {
    %b = model.constant dense<[0.0, 1.0, 2.0, 3.0, 4.0, 5.0]> : tensor<6xf32>
    %0 = model.squeeze %x {axes = array<i64: 0>} : (tensor<1x2x?x6xf32>) -> tensor<2x?x6xf32>
    %1 = model.add %0, %b : (tensor<2x?x6xf32>, tensor<6xf32>) -> tensor<2x?x6xf32>
    return %1 : tensor<2x?x6xf32>
  })";
  std::vector<int64_t> lengths = {64, 5, 33, 5, 0, 64};
  for (int64_t length = 1; length <= 20; ++length)
    lengths.push_back(length);
  lengths.insert(lengths.end(), {33, 20, 64});
  // With a bound it runs on textures, and without on buffers.
  for (const char *bound : {" max 64", ""}) {
    const std::string source =
        join({R"(func.func @main(%x: tensor<1x2x?x6xf32> {model.dims = [#model.dim<"T")", bound,
              kAfterBound});
    const std::vector<std::byte> file = compile(source.c_str(), "vulkan");
    ASSERT_THAT((*Program::load(file))->backends(), ElementsAre("vulkan"));
    std::unique_ptr<Instance> instance = instantiate(file, validated());
    float next = 0;
    for (int64_t length : lengths) {
      std::vector<float> x(12 * length), expected(x.size());
      for (size_t i = 0; i < x.size(); ++i)
        expected[i] = (x[i] = ++next) + float(i % 6);
      const Input input{{DType::F32, {1, 2, length, 6}, x.data()}};
      auto outputs = instance->run({&input, 1});
      ASSERT_TRUE(outputs.ok()) << outputs.message();
      EXPECT_THAT((*outputs)[0].shape.span(), ElementsAre(2, length, 6));
      EXPECT_EQ(valuesOf((*outputs)[0]), expected);
    }
  }
}

TEST(VulkanInstance, MethodsAndThreadsRunAgainAfterAnError) {
  const std::vector<std::byte> file = compile(kTwoMethods, "vulkan");
  const std::shared_ptr<const Program> program = *Program::load(file);
  InstanceOptions options = validated();
  options.delegateOptions.emplace_back(vulkan::kBufferLimitOption, "16384");
  std::vector<std::thread> threads(2);
  for (std::thread &thread : threads) {
    thread = std::thread([&] {
      auto instance = Instance::create(program, options);
      ASSERT_TRUE(instance.ok()) << instance.message();
      for (int64_t rows : {3, 65, 64, 3}) {
        std::vector<float> ones(rows * 64, 1);
        const Input input{{DType::F32, {rows, 64}, ones.data()}};
        for (size_t method : {0, 1}) {
          auto outputs = (*instance)->run({&input, 1}, method);
          ASSERT_EQ(outputs.ok(), rows <= 64);
          if (outputs.ok())
            EXPECT_THAT(valuesOf((*outputs)[0]),
                        testing::Each(testing::FloatNear(method ? 15.677F : 6.4F, 1e-3F)));
          else
            EXPECT_THAT(std::string(outputs.message()), HasSubstr("maxStorageBufferRange"));
        }
      }
    });
  }
  for (std::thread &thread : threads)
    thread.join();
}

} // namespace
