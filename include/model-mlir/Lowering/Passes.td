include "model-mlir/Transforms/PassBase.td"

def ConvertModelToLinalg : Model_Pass<"convert-model-to-linalg"> {
  let summary = "Lowers our operators to linalg, tensor, arith, math and scf";
  let description = [{
    It folds shapes first, and keeps every function's type. What the runtime would check becomes
    `cf.assert`. A `model.delegate` stays as it is. One error lists the operators that have no such form.

    ```mlir
    %y = model.linear %x, %w, %bias {weight_layout = "in_out"}
    // becomes
    %init = linalg.broadcast ins(%bias) outs(%empty) dimensions = [0]
    %y = linalg.matmul ins(%x, %w) outs(%init)
    ```
  }];
  let dependentDialects = ["::mlir::model::ModelDialect", "::mlir::arith::ArithDialect",
      "::mlir::cf::ControlFlowDialect", "::mlir::linalg::LinalgDialect", "::mlir::math::MathDialect",
      "::mlir::scf::SCFDialect", "::mlir::tensor::TensorDialect"];
}

def ConvertDelegatesToCalls : Model_Pass<"convert-delegates-to-calls"> {
  let summary = "Compiles the regions into one program, and calls the runtime in their place";
  let description = [{
    Each region becomes a method of the program, and a private function on memrefs that calls
    [Regions.h](../include/model-mlir-c/Regions.h). The program is a constant of the module, unless
    `program` names a file. A region that uses state is an error.

    ```mlir
    %y = model.delegate "xnnpack"(%x) { ... }
    // becomes
    %in = bufferization.to_buffer %x read_only
    %out = func.call @model_region(%in)
    %y = bufferization.to_tensor %out restrict writable
    ```
  }];
  let options = [
    Option<"program", "program", "std::string", "", "Write the program here, and load it from that path">,
    Option<"threads", "threads", "unsigned", "0", "The threads that run a region; 0 is one for each core">];
  let dependentDialects = ["::mlir::model::ModelDialect", "::mlir::arith::ArithDialect",
      "::mlir::bufferization::BufferizationDialect", "::mlir::cf::ControlFlowDialect",
      "::mlir::memref::MemRefDialect"];
}
