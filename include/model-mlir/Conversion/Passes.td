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

def ConvertLinalgToModel : Model_Pass<"convert-linalg-to-model"> {
  let summary = "Converts Linalg's products, windows, reductions and elementwise operations on floats";
  let description = [{
    Named and generic operations are read alike, by their maps and their bodies. Pads, reshapes, slices
    and concatenations convert where they touch a converted operation. The rest stays as it is.

    ```mlir
    %zeros = linalg.fill ins(%zero) outs(%empty)
    %y = linalg.matmul ins(%a, %b) outs(%zeros)
    // becomes
    %y = model.matmul %a, %b
    ```
  }];
}
