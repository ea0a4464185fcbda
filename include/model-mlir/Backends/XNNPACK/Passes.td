include "model-mlir/Transforms/PassBase.td"

def SplitSharedBias : Model_Pass<"split-shared-bias"> {
  let summary = "Splits the bias into an add where the users of one weight differ in it";
  let description = [{
    XNNPACK packs a bias with its weight, so each bias would cost a copy of the weight.

    ```mlir
    %y = model.linear %x, %w, %one
    %z = model.linear %y, %w, %other
    // becomes
    %a = model.linear %x, %w
    %y = model.add %a, %one
    %b = model.linear %y, %w
    %z = model.add %b, %other
    ```
  }];
}

def PartitionXnnpack : Model_Pass<"partition-xnnpack"> {
  let summary = "Outlines the operators that XNNPACK takes into model.delegate regions";
  let description = [{
    A region owns its constants, which XNNPACK packs. With `dynamic-linear`, a linear's weight arrives
    as an operand instead. It does the work of `--split-shared-bias` first.

    ```mlir
    %w = model.constant dense_resource<w>
    %y = model.linear %x, %w
    // becomes
    %y = model.delegate "xnnpack"(%x) {
    ^bb0(%a: tensor<1x8xf32>):
      %w = model.constant dense_resource<w>
      %0 = model.linear %a, %w
      model.yield %0
    }
    ```
  }];
  let options = Model_DynamicLinear # [Model_Prepare, Model_Remarks];
}
