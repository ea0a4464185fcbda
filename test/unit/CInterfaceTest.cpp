// From text to outputs, through the two C interfaces alone.

#include "model-mlir-c/Compiler.h"
#include "model-mlir-c/Runtime.h"

#include "mlir-c/Diagnostics.h"
#include "mlir-c/Pass.h"

#include <gmock/gmock.h>

using testing::HasSubstr;

namespace {

void append(MlirStringRef piece, void *text) {
  static_cast<std::string *>(text)->append(piece.data, piece.length);
}

std::string messageOf(ModelError *error) {
  const std::string message = error ? modelErrorMessage(error) : "";
  modelErrorFree(error);
  return message;
}

class CInterface : public testing::Test {
protected:
  void SetUp() override {
    mlirDialectHandleLoadDialect(mlirGetDialectHandle__model__(), context);
    mlirModelRegisterPasses();
  }
  void TearDown() override { mlirContextDestroy(context); }

  std::string compile(const char *source) const {
    std::string bytes, problem;
    MlirModule module = mlirModuleCreateParse(context, mlirStringRefCreateFromCString(source));
    MlirPassManager passes = mlirPassManagerCreate(context);
    EXPECT_TRUE(mlirLogicalResultIsSuccess(mlirOpPassManagerAddPipeline(
        mlirPassManagerGetAsOpPassManager(passes),
        mlirStringRefCreateFromCString("model-pipeline{backends=xnnpack}"), append, &problem)));
    EXPECT_TRUE(
        mlirLogicalResultIsSuccess(mlirPassManagerRunOnOp(passes, mlirModuleGetOperation(module))));
    EXPECT_TRUE(mlirLogicalResultIsSuccess(mlirModelEmitProgram(module, append, &bytes)));
    mlirPassManagerDestroy(passes);
    mlirModuleDestroy(module);
    return bytes;
  }

  MlirContext context = mlirContextCreateWithThreading(false);
};

TEST_F(CInterface, CompilesDescribesAndRuns) {
  const std::string bytes = compile(R"(
    !x = tensor<?xf32>
    func.func @twice(%x: !x {model.name = "x", model.dims = [#model.dim<"n" max 3>]}) -> !x {
      %0 = model.add %x, %x : (!x, !x) -> !x
      return %0 : !x
    })");
  ModelProgram *program = nullptr;
  EXPECT_NE(messageOf(modelProgramLoadMemory(bytes.data(), 40, &program)), "");
  EXPECT_THAT(messageOf(modelProgramLoad("absent.mprog", &program)), HasSubstr("absent.mprog"));
  ASSERT_EQ(messageOf(modelProgramLoadMemory(bytes.data(), bytes.size(), &program)), "");
  EXPECT_STREQ(modelProgramMethodName(program, 0), "twice");
  ModelPort port;
  EXPECT_NE(messageOf(modelProgramInput(program, 0, 1, &port)), "");
  ASSERT_EQ(messageOf(modelProgramInput(program, 0, 0, &port)), "");
  EXPECT_STREQ(port.symbols[0], "n");
  EXPECT_EQ(port.max[0], 3);

  ModelInstance *instance = nullptr;
  ASSERT_EQ(messageOf(modelInstanceCreate(program, 1, 0, &instance)), "");
  modelProgramFree(program);
  const float x[] = {1, 2, 3, 4};
  ModelTensor input = {ModelF32, 1, {4}, x}, output;
  EXPECT_THAT(messageOf(modelInstanceRun(instance, 0)), HasSubstr("'x'"));
  ASSERT_EQ(messageOf(modelInstanceSetInput(instance, 0, 0, &input)), "");
  EXPECT_THAT(messageOf(modelInstanceRun(instance, 0)), HasSubstr("'x'"));
  EXPECT_NE(messageOf(modelInstanceOutput(instance, 0, 0, &output)), "");
  input.sizes[0] = 3;
  ASSERT_EQ(messageOf(modelInstanceSetInput(instance, 0, 0, &input)), "");
  ASSERT_EQ(messageOf(modelInstanceRun(instance, 0)), "");
  ASSERT_EQ(messageOf(modelInstanceOutput(instance, 0, 0, &output)), "");
  const auto *y = static_cast<const float *>(output.data);
  EXPECT_THAT(std::vector(y, y + output.sizes[0]), testing::ElementsAre(2, 4, 6));
  modelInstanceFree(instance);
}

TEST_F(CInterface, AFailedImportIsADiagnostic) {
  std::string messages;
  mlirContextAttachDiagnosticHandler(
      context,
      [](MlirDiagnostic diagnostic, void *text) {
        mlirDiagnosticPrint(diagnostic, append, text);
        return mlirLogicalResultSuccess();
      },
      &messages, nullptr);
  EXPECT_TRUE(mlirModuleIsNull(mlirModelImportOnnx(context, mlirStringRefCreateFromCString("a"))));
  EXPECT_TRUE(mlirModuleIsNull(mlirModelImportTorch(context, mlirStringRefCreateFromCString("b"))));
  EXPECT_THAT(messages, testing::ContainsRegex("a: .*b: "));
  EXPECT_EQ(mlirModelShapeTypeGetLength(mlirModelShapeTypeGet(context, 3)), 3);
}

} // namespace
