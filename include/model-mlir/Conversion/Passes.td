include "model-mlir/Transforms/PassBase.td"

def ConvertTosaToModel : Model_Pass<"convert-tosa-to-model"> {
  let summary = "Converts TOSA's floating-point operators, and leaves the rest in place";
  let description = [{
    Windows come out with their channels first, as from the importers.

    ```mlir
    %y = tosa.maximum %a, %b
    // becomes
    %y = model.max %a, %b
    ```
  }];
}
