// Assertions, and state: tensors of a static shape that an instance keeps between runs, and its
// methods share.

include "model-mlir/Dialect/ModelBase.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/IR/SymbolInterfaces.td"

def Model_GlobalOp : Op<Model_Dialect, "global", [Symbol]> {
  let summary = "Declares a state, which starts as `initial` or as zeros";
  let arguments = (ins SymbolNameAttr:$sym_name, TypeAttrOf<Model_Tensor>:$type,
                       OptionalAttr<ElementsAttr>:$initial);
  let assemblyFormat = "$sym_name `:` $type (`=` $initial^)? attr-dict";
  let hasVerifier = 1;
}

def Model_GetGlobalOp
    : Op<Model_Dialect, "get_global", [Pure, DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Names a state, for the operators that read and write it";
  let arguments = (ins FlatSymbolRefAttr:$global);
  let results = (outs Model_State:$result);
  let assemblyFormat = "$global attr-dict `:` qualified(type($result))";
}

def Model_ReadOp : Model_Op<"read", "unary", [MemoryEffects<[MemRead]>]> {
  let summary = "A snapshot of a state";
  let arguments = (ins Model_State:$state);
}

class Model_EffectOp<string mnemonic, string rule = mnemonic>
    : Model_TableOp<mnemonic, rule, [MemoryEffects<[MemRead, MemWrite]>]> {
  let results = (outs);
  let flags = ["HasEffect"];
  let assemblyFormat = "operands attr-dict `:` type(operands)";
}

def Model_AssertOp : Model_EffectOp<"assert", "noResult"> {
  let summary = "Fails the run with `message`, unless every element of the condition is true";
  let arguments = (ins Model_Bools:$condition, StrAttr:$message);
}

def Model_WriteOp : Model_EffectOp<"write"> {
  let summary = "Replaces the elements of a state";
  let arguments = (ins Model_State:$state, Model_Tensor:$value);
}

def Model_PutOp : Model_Op<"put", "put", [NoMemoryEffect, Model_HasAxis]> {
  let summary = "Copies the input, and replaces the slices at a list of indices along an axis";
  let description = "Negative indices count from the end. Of equal indices, the last one counts.";
  let arguments = (ins Model_Tensor:$input, Model_Indices:$indices, Model_Tensor:$updates,
                       Model_IntAttr:$axis);
  let attrStruct = "Put";
  let flags = ["Overwrites"];
}

def Model_UpdateOp : Model_EffectOp<"update"> {
  let summary = "`model.put` on a state, in place";
  let arguments = (ins Model_State:$state, Model_Indices:$indices, Model_Tensor:$updates,
                       Model_IntAttr:$axis);
  let attrStruct = "Put";
}

def Model_CachedAttentionOp
    : Model_Op<"cached_attention", "cachedAttention", [MemoryEffects<[MemRead]>]> {
  let summary = "`model.attention` to keys and values that are state";
  let description = [{
    The keys and the values are `[batch, kv_heads, capacity, width]`. The valid part of the cache
    ends with the last key that the mask lets a query see, and the rest is not read. A float mask
    hides a key with -1e30 or less. The state must start finite; once a NaN or an infinity has been
    written to any state, all is read.
  }];
  let arguments = (ins Model_F32:$query, Model_Cache:$keys, Model_Cache:$values,
                       Optional<Model_Mask>:$mask, Model_IntAttr:$heads, Model_IntAttr:$kv_heads,
                       Model_FloatAttr:$scale, Model_Flag:$causal, Model_OneOf<Model_ZeroRows>:$zero_masked_rows,
                       Model_Flag:$relaxed);
  let version = 3;
  let attrStruct = "Attention";
}
