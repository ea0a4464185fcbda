// Constants, regions and control flow. The runtime's core executes these itself.

include "model-mlir/Dialect/ModelBase.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"

class Model_StructureOp<string mnemonic, list<Trait> traits> : Op<Model_Dialect, mnemonic, traits>;

def Model_ConstantOp
    : Model_StructureOp<"constant", [Pure, ConstantLike, AllTypesMatch<["value", "result"]>]> {
  let summary = "A constant tensor; large ones are resources";
  let arguments = (ins ElementsAttr:$value);
  let results = (outs Model_Tensor:$result);
  let assemblyFormat = "attr-dict $value";
  let hasFolder = 1;
  let hasVerifier = 1;
}

def Model_ConstantShapeOp : Model_StructureOp<"constant_shape", [Pure, ConstantLike]> {
  let summary = "A constant shape";
  let arguments = (ins DenseI64ArrayAttr:$value);
  let results = (outs Model_Shape:$result);
  let assemblyFormat = "$value attr-dict `:` qualified(type($result))";
  let hasFolder = 1;
  let hasVerifier = 1;
}

def Model_YieldOp : Model_StructureOp<"yield",
    [Pure, Terminator, ParentOneOf<["DelegateOp", "IfOp", "LoopOp"]>,
     DeclareOpInterfaceMethods<RegionBranchTerminatorOpInterface>]> {
  let summary = "Ends a region";
  let arguments = (ins Variadic<Model_Value>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

def Model_DelegateOp : Model_StructureOp<"delegate",
    [IsolatedFromAbove, RecursiveMemoryEffects, RecursivelySpeculatable]> {
  let summary = "Operators that a back end runs";
  let description = [{
    A constant inside the region is owned by the back end, which may pack it. One that arrives as an
    operand is not. A shape may arrive as a tensor of i64. No canonicalization pattern applies inside,
    since the back end might not take its result.
  }];
  let arguments = (ins StrAttr:$backend, Variadic<Model_Value>:$inputs);
  let results = (outs Variadic<Model_Value>:$outputs);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = [{
    $backend `(` $inputs `)` attr-dict `:` functional-type($inputs, $outputs) $body
  }];
  let hasRegionVerifier = 1;
}

def Model_IfOp : Model_StructureOp<"if", [RecursiveMemoryEffects, NoRegionArguments,
    DeclareOpInterfaceMethods<RegionBranchOpInterface,
                              ["areTypesCompatible", "getRegionInvocationBounds"]>]> {
  let summary = "Runs one of two regions, which may use values from above";
  let arguments = (ins Model_Bools:$condition);
  let results = (outs Variadic<Model_Tensor>:$outputs);
  let regions = (region SizedRegion<1>:$then_region, SizedRegion<1>:$else_region);
  let assemblyFormat = [{
    $condition attr-dict `:` functional-type($condition, $outputs) $then_region `else` $else_region
  }];
  let hasRegionVerifier = 1;
}

def Model_LoopOp : Model_StructureOp<"loop", [RecursiveMemoryEffects,
    DeclareOpInterfaceMethods<RegionBranchOpInterface,
                              ["areTypesCompatible", "getEntrySuccessorOperands"]>]> {
  let summary = "Runs a region while a condition holds, at most `trips` times";
  let description = [{
    The region takes the iteration's number and the carried values. It yields the next condition,
    the next carried values, and then any values to stack. The results are the last carried values,
    then the stacks, whose first dimension counts the iterations.
  }];
  let arguments = (ins Model_I64:$trips, Model_Bools:$condition, Variadic<Model_Tensor>:$carried);
  let results = (outs Variadic<Model_Tensor>:$outputs);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, results) $body";
  let hasRegionVerifier = 1;
}

def Model_CustomOp : Model_StructureOp<"custom", [NoMemoryEffect]> {
  let summary = "An operator whose kernel the application registers";
  let arguments = (ins StrAttr:$kernel, Variadic<Model_Tensor>:$inputs, DictionaryAttr:$options);
  let results = (outs Variadic<Model_Tensor>:$outputs);
  let assemblyFormat = [{
    $kernel `(` $inputs `)` $options attr-dict `:` functional-type($inputs, $outputs)
  }];
}
