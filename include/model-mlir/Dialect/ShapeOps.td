// Shape values, and the operators that rearrange or select elements.

include "model-mlir/Dialect/ModelBase.td"

def Model_ComputeShapeOp : Model_TableOp<"compute_shape", "computeShape"> {
  let summary = "Evaluates expressions over dimensions";
  let description = [{
    `dN` is a dimension of operand N or, where that operand is a shape, one of its elements (`axes`
    holds element i as -1 - i). No tensor's data is read. The result is a shape, or an integer or boolean tensor with
    one element for each expression.
  }];
  let arguments = (ins Variadic<Model_Value>:$inputs, DenseI64ArrayAttr:$axes,
                       DenseI64ArrayAttr:$code);
  let results = (outs Model_Value:$result);
  let flags = ["ComputesShape"];
  let assemblyFormat = ?;
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
}

class Model_ViewOp<string mnemonic, string rule> : Model_Op<mnemonic, rule> {
  let flags = ["View"];
}

def Model_ToShapeOp : Model_ViewOp<"to_shape", "toList"> {
  let summary = "Reads a tensor's elements as a shape";
  let arguments = (ins Model_I64:$input);
  let results = (outs Model_Shape:$result);
  let hasFolder = 1;
}

def Model_ToTensorOp : Model_ViewOp<"to_tensor", "toList"> {
  let summary = "Reads a shape as a tensor of rank 1";
  let arguments = (ins Model_Shape:$input);
}

def Model_RefineOp : Model_ViewOp<"refine", "unary"> {
  let summary = "The same tensor, with a type that has more or fewer static sizes";
  let arguments = (ins Model_Tensor:$input);
  let hasFolder = 1;
}

def Model_RelayoutOp : Model_Op<"relayout", "unary"> {
  let summary = "The same tensor under another encoding, inside a back end's region";
  let arguments = (ins Model_Tensor:$input);
}

def Model_ReshapeOp : Model_ViewOp<"reshape", "reshape"> {
  let summary = "Gives the same elements another shape";
  let description = [{
    One entry may be -1, and is inferred. With `zero_copies`, as in ONNX, an entry of 0 stands for
    the input's dimension at that position.
  }];
  let arguments = (ins Model_Tensor:$input, Model_Shape:$shape, Model_Flag:$zero_copies);
}

def Model_SqueezeOp : Model_ViewOp<"squeeze", "squeeze"> {
  let summary = "Drops dimensions of size 1";
  let arguments = (ins Model_Tensor:$input, Model_IntsAttr:$axes);
}

def Model_UnsqueezeOp : Model_ViewOp<"unsqueeze", "unsqueeze"> {
  let summary = "Inserts dimensions of size 1, at these axes of the result";
  let arguments = (ins Model_Tensor:$input, Model_IntsAttr:$axes);
}

def Model_PermuteOp : Model_Op<"permute", "permute"> {
  let summary = "Reorders dimensions: result dimension i is input dimension perm[i]";
  let arguments = (ins Model_Tensor:$input, Model_IntsAttr:$perm);
  let hasFolder = 1;
}

def Model_ExpandOp : Model_Op<"expand", "expand"> {
  let summary = "Broadcasts the input against a shape";
  let arguments = (ins Model_Tensor:$input, Model_Shape:$shape);
}

def Model_TileOp : Model_Op<"tile", "tile"> {
  let summary = "Repeats the input along each axis";
  let arguments = (ins Model_Tensor:$input, Model_Shape:$repeats);
}

def Model_SliceOp : Model_Op<"slice", "slice", [NoMemoryEffect, Model_HasAxes]> {
  let summary = "Takes a strided range of some axes";
  let description = "Negative starts and ends count from the end, and both are clamped.";
  let arguments = (ins Model_Tensor:$input, Model_Shape:$starts, Model_Shape:$ends,
                       Model_Shape:$steps, Model_IntsAttr:$axes);
}

def Model_ConcatOp : Model_Op<"concat", "concat", [NoMemoryEffect, Model_HasAxis]> {
  let summary = "Joins tensors along an axis";
  let arguments = (ins Variadic<Model_Tensor>:$inputs, Model_IntAttr:$axis);
  let hasFolder = 1;
}

def Model_PadMode : Model_Choice<"PadMode", ["constant", "reflect", "edge", "wrap"]>;

def Model_PadOp : Model_Op<"pad", "pad", [NoMemoryEffect, Model_HasAxes]> {
  let summary = "Pads some axes";
  let description = [{
    `pads` holds the amount before each of `axes`, then the amount after each. A negative amount
    crops. `value` has one element and defaults to zero.
  }];
  let arguments = (ins Model_Tensor:$input, Model_Shape:$pads, Optional<Model_Tensor>:$value,
                       Model_IntsAttr:$axes, Model_OneOf<Model_PadMode>:$mode);
}

def Model_RangeOp : Model_Op<"range", "range"> {
  let summary = "start, start + step, and so on, short of limit";
  let arguments = (ins Model_Numbers:$start, Model_Numbers:$limit, Model_Numbers:$step);
  let readsValues = ["start", "limit", "step"];
}

def Model_GatherOp : Model_Op<"gather", "gather", [NoMemoryEffect, Model_HasAxis]> {
  let summary = "Selects slices along an axis; negative indices count from the end";
  let arguments = (ins Model_Tensor:$input, Model_Indices:$indices, Model_IntAttr:$axis);
}

def Model_GatherElementsOp
    : Model_Op<"gather_elements", "gatherElements",
               [NoMemoryEffect, Model_HasAxis]> {
  let summary = "Selects one element along an axis for each index";
  let arguments = (ins Model_Tensor:$input, Model_Indices:$indices, Model_IntAttr:$axis);
}

def Model_GatherNdOp : Model_Op<"gather_nd", "gatherNd"> {
  let summary = "Selects slices by tuples of indices";
  let arguments = (ins Model_Tensor:$input, Model_Indices:$indices, Model_Int<0>:$batch_dims);
}

def Model_Reduction : Model_Choice<"Reduction", ["none", "add", "mul", "min", "max"]>;

def Model_ScatterElementsOp
    : Model_Op<"scatter_elements", "scatterElements",
               [NoMemoryEffect, Model_HasAxis]> {
  let summary = "Copies the input, and writes one element along an axis for each index";
  let arguments = (ins Model_Tensor:$input, Model_Indices:$indices, Model_Tensor:$updates,
                       Model_IntAttr:$axis, Model_OneOf<Model_Reduction>:$reduction);
  let flags = ["Overwrites"];
}

def Model_ScatterNdOp : Model_Op<"scatter_nd", "scatterNd"> {
  let summary = "Copies the input, and writes slices at tuples of indices";
  let arguments = (ins Model_Tensor:$input, Model_Indices:$indices, Model_Tensor:$updates,
                       Model_OneOf<Model_Reduction>:$reduction);
  let flags = ["Overwrites"];
}
