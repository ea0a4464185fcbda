// The runtime's C interface, on stored programs.

#include "Folder.h"
#include "model-mlir-c/Runtime.h"

#include <numeric>

using namespace model_mlir;
using testing::HasSubstr;

namespace {

std::string messageOf(ModelError *error) {
  const std::string message = modelErrorMessage(error);
  modelErrorFree(error);
  return message;
}

class RuntimeInterface : public InFolder {
protected:
  ~RuntimeInterface() override {
    modelOptionsFree(options);
    modelProgramFree(program);
  }

  /// Frees the last program, and gives the place for the next.
  ModelProgram **next() {
    modelProgramFree(std::exchange(program, nullptr));
    return &program;
  }

  /// The first output, for inputs that are all floats and have 2 for each dynamic size.
  std::vector<float> run() {
    ModelInstance *instance = nullptr;
    failure = messageOf(modelInstanceCreateWithOptions(program, options, &instance));
    std::vector<float> numbers(1 << 12), result;
    for (size_t i = 0; i < numbers.size(); ++i)
      numbers[i] = float(i % 7) / 8;
    for (size_t i = 0; instance && i < modelProgramNumInputs(program, 0); ++i) {
      ModelPort port;
      EXPECT_EQ(messageOf(modelProgramInput(program, 0, i, &port)), "");
      std::ranges::replace(port.tensor.sizes, ModelDynamic, 2);
      port.tensor.data = numbers.data();
      EXPECT_EQ(messageOf(modelInstanceSetPaddedInput(instance, 0, i, &port.tensor)), "");
    }
    if (instance)
      failure = messageOf(modelInstanceRun(instance, 0));
    if (ModelTensor y; failure.empty() && !modelInstanceOutput(instance, 0, 0, &y)) {
      std::copy_n(static_cast<const float *>(y.data),
                  std::reduce(y.sizes, y.sizes + y.rank, int64_t(1), std::multiplies()),
                  std::back_inserter(result));
      EXPECT_GE(modelInstanceMemoryUsed(instance), result.size() * modelTypeSize(y.type));
    }
    modelInstanceFree(instance);
    return result;
  }

  std::vector<float> loadAndRun(const std::string &file) {
    EXPECT_EQ(messageOf(modelProgramLoad(file.c_str(), next())), "");
    return run();
  }

  const std::string stored = MODEL_MLIR_STORED, path = stored + "/transformer.xnnpack.mprog";
  ModelProgram *program = nullptr;
  ModelOptions *options = modelOptionsCreate();
  std::string failure;
};

TEST_F(RuntimeInterface, HasTheVersionOfItsHeader) {
  EXPECT_EQ(modelVersion(), join({MODEL_MLIR_VERSION_MAJOR, ".", MODEL_MLIR_VERSION_MINOR, ".",
                                  MODEL_MLIR_VERSION_PATCH}));
}

TEST_F(RuntimeInterface, DescribesStatesAndBackEnds) {
  loadAndRun(path);
  const uint64_t hash = modelProgramHash(program);
  EXPECT_EQ(modelProgramNumBackends(program), 1U);
  EXPECT_STREQ(modelProgramBackendName(program, 0), "xnnpack");
  EXPECT_EQ(modelProgramBackendName(program, 1), nullptr);
  EXPECT_EQ(modelProgramConstantBytes(program), 704U);

  ASSERT_EQ(messageOf(modelProgramLoad((stored + "/state.none.mprog").c_str(), next())), "");
  EXPECT_NE(modelProgramHash(program), hash);
  ModelPort port;
  EXPECT_EQ(modelProgramNumStates(program), 2U);
  EXPECT_NE(messageOf(modelProgramState(program, 2, &port)), "");
  ASSERT_EQ(messageOf(modelProgramState(program, 0, &port)), "");
  EXPECT_STREQ(port.name, "cache");
  EXPECT_THAT(std::span(port.tensor.sizes, port.tensor.rank), testing::ElementsAre(3, 2));
}

TEST_F(RuntimeInterface, LoadsFromAnywhereInAFileOrInMemory) {
  const std::vector<float> expected = loadAndRun(path);
  ASSERT_FALSE(expected.empty());
  const std::string bytes = read(path), archive = folder + "app.apk";
  for (const size_t offset : {0, 3, 4, 16, 4112}) {
    std::string whole = std::string(offset, '-') + bytes + "after";
    ASSERT_EQ(messageOf(modelProgramLoadCopy(&whole[offset], bytes.size(), next())), "");
    write(archive, whole);
    std::ranges::fill(whole, 0);
    EXPECT_EQ(run(), expected);
    ASSERT_EQ(messageOf(modelProgramLoadPart(archive.c_str(), offset, bytes.size(), next())), "");
    EXPECT_EQ(run(), expected);
  }
  EXPECT_THAT(messageOf(modelProgramLoadPart(archive.c_str(), 0, 200, next())),
              HasSubstr("app.apk at byte 0: not a model-mlir program"));
  EXPECT_THAT(messageOf(modelProgramLoadPart(archive.c_str(), 16, UINT64_MAX, next())),
              HasSubstr("has only"));
}

TEST_F(RuntimeInterface, KeepsAPackedCache) {
  const std::string cache = folder + "weights";
  const std::vector<float> expected = loadAndRun(path);
  modelOptionsSetPackedCache(options, cache.c_str());
  EXPECT_EQ(loadAndRun(path), expected);
  const std::string written = read(cache);
  ASSERT_TRUE(written.starts_with("MPACKED"));
  EXPECT_EQ(loadAndRun(path), expected);

  // As if another machine had made it.
  next();
  std::string foreign = written;
  foreign[8] ^= 1;
  write(cache, foreign);
  EXPECT_EQ(loadAndRun(path), expected);
  EXPECT_EQ(read(cache), written);

  write(cache, "a letter");
  loadAndRun(path);
  EXPECT_THAT(failure, HasSubstr(cache + " is not a cache"));
}

TEST_F(RuntimeInterface, ReportsEachOperator) {
  std::vector<std::string> seen;
  modelOptionsSetThreads(options, 2);
  modelOptionsSetObserver(
      options,
      [](const ModelEvent *event, void *list) {
        EXPECT_GE(event->nanoseconds, 0);
        static_cast<std::vector<std::string> *>(list)->push_back(
            join({event->backend, ":", event->op, " of rank ", event->outputs[0].rank}));
      },
      &seen);
  loadAndRun(path);
  EXPECT_THAT(seen, testing::Contains("xnnpack:linear of rank 3"));
  seen.clear();
  modelOptionsSetObserver(options, nullptr, nullptr);
  run();
  EXPECT_TRUE(seen.empty());
}

TEST_F(RuntimeInterface, KeepsToItsLimits) {
  modelOptionsSetMemoryLimit(options, 64);
  loadAndRun(path);
  EXPECT_THAT(failure, HasSubstr("memory limit of 64"));
  modelOptionsSetThreads(options, 5000);
  run();
  EXPECT_THAT(failure, HasSubstr("at most 1024 threads"));
}

} // namespace
