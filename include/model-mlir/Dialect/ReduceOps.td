// Operators that combine, rank or search the elements along some axes.

include "model-mlir/Dialect/ModelBase.td"

class Model_ReduceOp<string mnemonic, string text, Type operand = Model_Numbers>
    : Model_Op<mnemonic, "reduce", [NoMemoryEffect, Model_IsReduction]> {
  let summary = text;
  let description = [{
    Reduces `axes`. Where the axes are known only at run time, `kept` gives the result's shape in
    their place, with 1 for each reduced axis.
  }];
  let arguments = (ins operand:$input, Optional<Model_Shape>:$kept, Model_Ints:$axes,
                       Model_Flag:$keep_dims);
  let attrStruct = "Reduce";
}

def Model_ReduceMaxOp : Model_ReduceOp<"reduce_max", "The greatest element", Model_Tensor>;
def Model_ReduceMeanOp : Model_ReduceOp<"reduce_mean", "The mean">;
def Model_ReduceMinOp : Model_ReduceOp<"reduce_min", "The least element", Model_Tensor>;
def Model_ReduceProdOp : Model_ReduceOp<"reduce_prod", "The product">;
def Model_ReduceSumOp : Model_ReduceOp<"reduce_sum", "The sum">;

class Model_ArgOp<string mnemonic, string text>
    : Model_Op<mnemonic, "argReduce",
               [NoMemoryEffect, Model_HasAxis]> {
  let summary = text;
  let arguments = (ins Model_Numbers:$input, Model_IntAttr:$axis, Model_Flag:$keep_dims,
                       Model_Flag:$last);
  let attrStruct = "ArgReduce";
}

def Model_ArgMaxOp : Model_ArgOp<"arg_max", "The first, or last, index of the greatest element">;
def Model_ArgMinOp : Model_ArgOp<"arg_min", "The first, or last, index of the least element">;

class Model_SoftmaxFamily<string mnemonic, string text>
    : Model_Op<mnemonic, "softmax",
               [NoMemoryEffect, Model_HasAxis]> {
  let summary = text;
  let arguments = (ins Model_Floats:$input, Model_IntAttr:$axis);
  let assemblyFormat = Model_UnaryFormat;
  let attrStruct = "Softmax";
}

def Model_SoftmaxOp : Model_SoftmaxFamily<"softmax", "exp(x) / sum(exp(x)) along an axis">;
def Model_LogSoftmaxOp : Model_SoftmaxFamily<"log_softmax", "The logarithm of softmax">;

def Model_ScanKind : Model_Choice<"ScanKind", ["sum", "product", "log_sum_exp"]>;

def Model_CumulateOp : Model_Op<"cumulate", "cumulate"> {
  let summary = "Running sums, products or log-sum-exps along the axis that `axis` holds";
  let arguments = (ins Model_Numbers:$input, Model_Shape:$axis, Model_OneOf<Model_ScanKind>:$kind,
                       Model_Flag:$exclusive, Model_Flag:$reverse);
}

def Model_TopKOp : Model_Op<"top_k", "topK", [NoMemoryEffect, Model_HasAxis]> {
  let summary = "The k greatest, or smallest, elements along an axis, in order, and their indices";
  let arguments = (ins Model_Numbers:$input, Model_Shape:$k, Model_IntAttr:$axis, Model_Flag:$smallest);
  let results = (outs Model_Tensor:$values, Model_Tensor:$indices);
}

def Model_NonZeroOp : Model_Op<"non_zero", "nonZero"> {
  let summary = "The coordinates of the elements that are not zero, as [rank, count]";
  let arguments = (ins Model_Tensor:$input);
  let flags = ["SizesResults"];
}

def Model_UniqueOp : Model_Op<"unique", "unique"> {
  let summary = "Finds the distinct rows of a matrix";
  let description = [{
    Gives the index of each distinct row's first occurrence, each row's place among the distinct
    ones, and their counts: by first occurrence, or in ascending order with `sorted`.
  }];
  let arguments = (ins Model_Tensor:$input, Model_Flag:$sorted);
  let results = (outs Model_Tensor:$first, Model_Tensor:$inverse, Model_Tensor:$counts);
  let flags = ["SizesResults"];
}

def Model_NonMaxSuppressionOp : Model_Op<"non_max_suppression", "nonMaxSuppression"> {
  let summary = "Selects boxes that overlap no better one, as rows of (batch, class, box)";
  let arguments = (ins Model_F32:$boxes, Model_F32:$scores, Model_I64:$max_boxes,
                       Model_F32:$iou_threshold, Model_F32:$score_threshold, Model_Flag:$centered);
  let flags = ["SizesResults"];
}
