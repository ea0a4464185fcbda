// What every pass of the project is declared with. docs/passes.md is written from these records.

#ifndef MODEL_PASSBASE_TD
#define MODEL_PASSBASE_TD

include "mlir/Pass/PassBase.td"

class Model_Pass<string name> : Pass<name, "::mlir::ModuleOp"> {
  let dependentDialects = ["::mlir::model::ModelDialect"];
}

class Model_Switch<string name, string flag, string text, string default = "false">
    : Option<name, flag, "bool", default, text>;

// The options that the partition passes share.
def Model_Remarks : Model_Switch<"remarks", "remarks", "Say in a remark why each operator was left out">;
def Model_Prepare : Model_Switch<"prepare", "prepare",
    "First fold, fuse and change the layout as the back end needs", "true">;
defvar Model_DynamicLinear = [
  Model_Switch<"dynamicLinear", "dynamic-linear", "Leave the weights and biases of f32 linears unpacked">,
  Model_Switch<"sharedOnly", "shared-only", "Do so only for the weights that have several users">];

#endif
