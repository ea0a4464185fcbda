include "model-mlir/Transforms/PassBase.td"

def FuseActivations : Model_Pass<"fuse-activations"> {
  let summary = "Fuses clamps, activations and residual adds into the operators before them";
  let description = [{
    An activation or a residual is fused only where the back end's support table takes the result. Every
    plain kernel has a clamp, so one is fused unless that would keep the operator from the back end.
    ReLU is a clamp.

    ```mlir
    %c = model.conv %x, %w
    %y = model.clamp %c {min = 0.0 : f32}
    // becomes
    %y = model.conv %x, %w {min = 0.0 : f32}
    ```
  }];
  let options = [
    Option<"backend", "backend", "std::string", "", "The back end to ask">,
    Model_Switch<"clamps", "clamps", "It takes clamps", "true">,
    Model_Switch<"activations", "activations", "It takes GELU, SiLU, hard swish, sigmoid and tanh">,
    Model_Switch<"residuals", "residuals", "It takes residual adds">,
    Model_Switch<"native", "native", "Fuse all that the native back end takes">];
  // It is given its back ends when it is registered.
  let constructor = "createFuseActivations({})";
}

def PartitionBackend : Model_Pass<"partition-backend"> {
  let summary = "Outlines the operators that a host's back end takes into model.delegate regions";
  let description = [{
    The back end must be in the registry that the passes were registered with. With `backend=acme`:

    ```mlir
    %y = model.mul %x, %x
    // becomes
    %y = model.delegate "acme"(%x) {
    ^bb0(%a: tensor<4xf32>):
      %0 = model.mul %a, %a
      model.yield %0
    }
    ```
  }];
  let options = [
    Option<"backend", "backend", "std::string", "", "The name in the back end's support table">,
    Model_Prepare, Model_Remarks];
  // It is given its back ends when it is registered.
  let constructor = "createPartitionBackend({})";
}
