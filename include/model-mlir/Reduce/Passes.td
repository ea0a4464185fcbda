include "model-mlir/Transforms/PassBase.td"

def ReduceModel : Model_Pass<"reduce-model"> {
  let summary = "In `model-reduce` alone: cuts operators out for as long as a test finds the IR interesting";
  let description = [{
    The test is a program that gets the path of some IR, and exits with 1 if the fault is still there. What
    a cut operator gave becomes an argument, and what only it used becomes a result. If the test wants a tanh:

    ```mlir
    %a = model.exp %x
    %b = model.tanh %a
    %y = model.sin %b
    // becomes
    %y = model.tanh %argument
    ```
  }];
  let options = [Option<"test", "test", "std::string", "", "The path of the test">];
}
