include "mlir/Pass/PassBase.td"

class Model_Pass<string name> : Pass<name, "::mlir::ModuleOp"> {
  let dependentDialects = ["::mlir::model::ModelDialect"];
}

def SpecializeDims : Model_Pass<"specialize-dims"> {
  let summary = "Fixes or bounds the arguments' dynamic dimensions";
  let options = [ListOption<"dims", "dims", "std::string", "NAME=N or NAME=MIN:MAX">];
}

def FoldShapes : Model_Pass<"fold-shapes"> {
  let summary = "Folds shape arithmetic into constants and compute_shape";
  let description = [{
    Runs the symbolic shape analysis, all canonicalizations and constant folding until nothing
    changes. Types gain the sizes that are proven. Each small integer value becomes a constant, or a
    `compute_shape` over the earliest values that have its dimensions. Reshapes, expands, slices and
    pads that provably do nothing go. Equalities that were learned from the graph are recorded in
    `model.assume`, and the runtime checks them.
  }];
}

def FoldConstants : Model_Pass<"fold-constants"> {
  let summary = "Evaluates operators on constants with the runtime's kernels";
  let description = "An operator is left alone if its result is over 256 KiB and larger than its operands.";
}

def LegalizeTypes : Model_Pass<"legalize-types"> {
  let summary = "Computes in f32 what the model computes in f16 or bf16";
  let options = [Option<"keepWeights", "keep-weights", "bool", "false",
                        "Leave the weights of linears in 16 bits, for the native back end">];
}

def ShareWeights : Model_Pass<"share-weights"> {
  let summary = "Merges equal constants, and linear weights that are another constant's transpose";
}

def FuseTransformers : Model_Pass<"fuse-transformers"> {
  let summary = "Recognises norms, GELU, SiLU, gated layers, rotary embedding and attention";
}

def UpdateInPlace : Model_Pass<"update-in-place"> {
  let summary = "Lets operators name a state, in place of a snapshot of it";
  let description = [{
    A `put` into a snapshot that is then written back becomes `update`, and attention to snapshots
    becomes `cached_attention`. So a step of a language model copies none of its cache.
  }];
}

def FoldBatchNorm : Model_Pass<"fold-batch-norm"> {
  let summary = "Folds batch norm, other scales and shifts by channel, and zero padding into convolutions";
  let description = "It leaves the arithmetic on the weights to `--fold-constants`.";
}

def FuseActivations : Model_Pass<"fuse-activations"> {
  let summary = "Fuses clamps, ReLU among them, into convolutions, linears and adds";
  let options = [Option<"native", "native", "bool", "false",
                        "Also fuse residual adds and other activations, where the native back end takes the operator">];
}

def ChannelsFirst : Model_Pass<"channels-first"> {
  let summary = "Moves convolutions, pooling and the operators between them to channels-first";
}

def ChannelsLast : Model_Pass<"channels-last"> {
  let summary = "Moves convolutions, pooling and the operators between them to channels-last";
}

def ConvTransposeToConv : Model_Pass<"conv-transpose-to-conv"> {
  let summary = "Rewrites a transposed convolution over one axis as an ordinary one";
  let description = [{
    The convolution gives each of a stride's phases as channels of its own. With channels last those
    lie in the order of the result, so a reshape and a crop finish it.
  }];
}

def NarrowWeights : Model_Pass<"narrow-weights"> {
  let summary = "Stores in 16 bits the weights of linears and embeddings that lose nothing by it";
}

def SplitSharedBias : Model_Pass<"split-shared-bias"> {
  let summary = "Splits the bias into an add where the users of one weight differ in it";
  let description = "XNNPACK packs a bias with its weight, so each bias would cost a copy of the weight.";
}

def PartitionXnnpack : Model_Pass<"partition-xnnpack"> {
  let summary = "Outlines the operators that XNNPACK takes into model.delegate regions";
  let options = [
    Option<"dynamicLinear", "dynamic-linear", "bool", "false",
           "Leave the weights and biases of f32 linears outside the regions, unpacked">,
    Option<"sharedOnly", "shared-only", "bool", "false",
           "Limit dynamic-linear to weights that have several users">,
    Option<"prepare", "prepare", "bool", "true",
           "First fold, fuse and change the layout as the back end needs">,
    Option<"remarks", "remarks", "bool", "false", "Say in a remark why each operator was left out">];
}

def PartitionBackend : Model_Pass<"partition-backend"> {
  let summary = "Outlines the operators that a host's registered back end takes into model.delegate regions";
  let options = [
    Option<"backend", "backend", "std::string", "", "The name in the back end's support table">,
    Option<"remarks", "remarks", "bool", "false", "Say in a remark why each operator was left out">];
}

def PartitionNative : Model_Pass<"partition-native"> {
  let summary = "Outlines the operators that our own packed kernels take into model.delegate regions";
  let options = [
    Option<"dynamicLinear", "dynamic-linear", "bool", "false", "Leave linears to a back end that does not pack them">,
    Option<"sharedOnly", "shared-only", "bool", "false",
           "Limit dynamic-linear to weights that have several users">,
    Option<"prepare", "prepare", "bool", "true",
           "First fold, fuse and change the layout as the back end needs">,
    Option<"remarks", "remarks", "bool", "false", "Say in a remark why each operator was left out">];
}
