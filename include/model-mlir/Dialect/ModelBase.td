// The dialect, its types and attributes, and the classes that every operator is built from.

#ifndef MODEL_BASE_TD
#define MODEL_BASE_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"
include "mlir/IR/TensorEncoding.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "model-mlir/Dialect/ModelInterfaces.td"

def Model_Dialect : Dialect {
  let name = "model";
  let summary = "Inference graphs on ranked tensors";
  let cppNamespace = "::mlir::model";
  let dependentDialects = ["::mlir::func::FuncDialect", "::mlir::quant::QuantDialect"];
  let useDefaultTypePrinterParser = 1;
  let useDefaultAttributePrinterParser = 1;
  let hasCanonicalizer = 1;
  let hasConstantMaterializer = 1;
  let hasOperationAttrVerify = 1;
  let hasRegionArgAttrVerify = 1;
  let extraClassDeclaration = [{
    /// Operators are registered a family at a time, so that each family compiles on its own.
    template <typename... Ops> void addFamily() { addOperations<Ops...>(); }

    /// The files that constants borrow. They stay mapped as long as the context.
    std::vector<std::shared_ptr<::model_mlir::MappedFile>> mappedFiles;
    /// How often each name has been asked for a resource.
    ::llvm::StringMap<size_t> resourceNames;
  }];
}

//===----------------------------------------------------------------------===//
// Types
//===----------------------------------------------------------------------===//

def Model_ShapeType : TypeDef<Model_Dialect, "Shape"> {
  let mnemonic = "shape";
  let summary = "a list of 64-bit integers that sizes tensors";
  let parameters = (ins "unsigned":$length);
  let assemblyFormat = "`<` $length `>`";
  string example = "!model.shape<4>";
}

def Model_StateType : TypeDef<Model_Dialect, "State"> {
  let mnemonic = "state";
  let summary = "names a tensor that an instance keeps between runs";
  let parameters = (ins "::mlir::RankedTensorType":$tensor);
  let assemblyFormat = "`<` $tensor `>`";
  string example = "!model.state<tensor<8x4xf32>>";
}

// `kernelTypes` names the runtime's set of element types for an operand. Where it is narrower than
// what the dialect accepts, --legalize-types converts around the operator.
class Model_Operand<Pred predicate, string summary, string types,
                    string cppType = "::mlir::RankedTensorType">
    : Type<predicate, summary, cppType> {
  string kernelTypes = types;
}

class Model_TensorOf<string accepted, string summary, string kernel = accepted>
    : Model_Operand<CPred<"::mlir::model::isTensorOf($_self, ::model_mlir::" # accepted # ")">,
                    "ranked tensor of " # summary, kernel>;

def Model_Tensor : Model_TensorOf<"kAnyType", "numbers or booleans">;
def Model_Numbers : Model_TensorOf<"kNumberTypes", "numbers">;
def Model_Floats : Model_TensorOf<"kFloatTypes", "floats">;
def Model_F32 : Model_TensorOf<"kFloatTypes", "floats", "kF32Type">;
def Model_Integers : Model_TensorOf<"kIntegerTypes", "integers">;
def Model_Bits : Model_TensorOf<"kBitTypes", "integers or booleans">;
def Model_Indices : Model_TensorOf<"kIndexTypes", "i32 or i64">;
def Model_I64 : Model_TensorOf<"kI64Type", "i64">;
def Model_Bools : Model_TensorOf<"kBoolType", "booleans">;
def Model_Mask : Model_TensorOf<"kFloatOrBoolTypes", "floats or booleans", "kF32OrBoolTypes">;
// A weight may be stored in 16 bits beside f32 activations; the kernel widens it.
def Model_Weight : Model_TensorOf<"kFloatTypes", "floats", "kWeightTypes">;
def Model_Shape : Model_Operand<Model_ShapeType.predicate, "shape", "kI64Type",
                                "::mlir::model::ShapeType">;
class Model_StateOf<string types, string summary>
    : Model_Operand<CPred<"::mlir::model::isStateOf($_self, ::model_mlir::" # types # ")">,
                    "state of " # summary, types, "::mlir::model::StateType">;
def Model_State : Model_StateOf<"kAnyType", "numbers or booleans">;
def Model_Cache : Model_StateOf<"kCacheTypes", "f32 or f16">;
def Model_Value : Model_Operand<Or<[Model_Tensor.predicate, Model_Shape.predicate]>,
                                "tensor or shape", "kAnyType", "::mlir::Type">;

//===----------------------------------------------------------------------===//
// Attributes
//===----------------------------------------------------------------------===//

def Model_DimAttr : AttrDef<Model_Dialect, "Dim"> {
  let mnemonic = "dim";
  let summary = "the symbol and bounds of a dynamic dimension of an argument";
  let parameters = (ins "::mlir::StringAttr":$symbol,
                        DefaultValuedParameter<"int64_t", "0">:$min,
                        DefaultValuedParameter<"int64_t", "INT64_MAX">:$max);
  let assemblyFormat = "`<` $symbol (`min` $min^)? (`max` $max^)? `>`";
  let genVerifyDecl = 1;
  string example = [{#model.dim<"tokens" min 1 max 512>}];
}

def Model_AssumeAttr : AttrDef<Model_Dialect, "Assume"> {
  let mnemonic = "assume";
  let summary = "a condition on a function's symbols that the runtime checks on every call";
  let parameters = (ins "::mlir::ArrayAttr":$symbols, "::mlir::DenseI64ArrayAttr":$condition);
  let hasCustomAssemblyFormat = 1;
  string example = [{#model.assume<d0 + d1 ne 0 of ["past", "tokens"]>}];
}

def Model_VulkanAttr
    : AttrDef<Model_Dialect, "Vulkan", [DeclareAttrInterfaceMethods<VerifiableTensorEncoding>]> {
  let mnemonic = "vulkan";
  let summary = "a tensor's storage in a Vulkan region, whether it may be rounded to f16 or computed by its readers, and the bounds of a dynamic one";
  let parameters = (ins "::model_mlir::vulkan::Storage":$storage, "bool":$half, "bool":$fused,
                        ArrayRefParameter<"int64_t">:$bounds);
  let hasCustomAssemblyFormat = 1;
  string example = "#model.vulkan<texture_width f16 fused up to 8x128x64>";
}

def Model_OperandAttr : AttrDef<Model_Dialect, "Operand"> {
  let mnemonic = "operand";
  let summary = "stands for an operand, among the options of a `model.custom`";
  let parameters = (ins "unsigned":$number);
  let assemblyFormat = "`<` $number `>`";
  string example = "#model.operand<0>";
}

// These three have the C++ types that the runtime's attribute structs have. They also take what is
// quickest to write by hand: `0.5` for `0.5 : f32`, and `[1, 0]` for `array<i64: 1, 0>`.
def Model_IntAttr : SignlessIntegerAttrBase<I64, "64-bit signless integer attribute"> {
  let returnType = "int64_t";
  let convertFromStorage = "$_self.getInt()";
}
def Model_FloatAttr : FloatAttrBase<F32, "32-bit float attribute"> {
  let predicate = Or<[F32Attr.predicate, F64Attr.predicate]>;
  let returnType = "float";
  let convertFromStorage = "float($_self.getValueAsDouble())";
}
def Model_IntsAttr : Attr<CPred<"::mlir::model::toInts($_self).has_value()">, "list of i64"> {
  let storageType = "::mlir::Attribute";
  let returnType = "::llvm::ArrayRef<int64_t>";
  let convertFromStorage = "*::mlir::model::toInts($_self)";
  let constBuilderCall = "$_builder.getDenseI64ArrayAttr($0)";
}

// An enum, which model-tblgen declares for the compiler and the runtime alike. The IR and the
// program spell a case as its name in quotes.
class Model_Choice<string name, list<string> values>
    : Attr<CPred<"::mlir::model::toChoice<::model_mlir::" # name # ">($_self).has_value()">,
           "one of " # !interleave(values, ", ")> {
  string enumName = name;
  list<string> cases = values;
  let storageType = "::mlir::StringAttr";
  let returnType = "::model_mlir::" # name;
  let convertFromStorage = "*::mlir::model::toChoice<" # returnType # ">($_self)";
  let constBuilderCall = "$_builder.getStringAttr(::model_mlir::spell($0))";
}

// The default is the first case.
class Model_OneOf<Model_Choice choice> : DefaultValuedAttr<choice, choice.returnType # "()">;
class Model_Int<int value> : DefaultValuedAttr<Model_IntAttr, !cast<string>(value)>;
class Model_Float<string value> : DefaultValuedAttr<Model_FloatAttr, value>;
def Model_Flag : DefaultValuedAttr<BoolAttr, "false">;
def Model_Ints : DefaultValuedAttr<Model_IntsAttr, "{}">;
def Model_FloatList : DefaultValuedAttr<DenseF32ArrayAttr, "{}">;

def Model_Layout : Model_Choice<"Layout", ["channels_first", "channels_last"]>;
def Model_Activation : Model_Choice<"Activation",
    ["none", "gelu", "gelu_tanh", "hard_swish", "sigmoid", "silu", "tanh"]>;

// Its first two cases are spelled false and true.
def Model_ZeroRows : Model_Choice<"ZeroRows", ["no", "masked", "nan"]> {
  let predicate = CPred<"::mlir::model::toZeroRows($_self).has_value()">;
  let summary = "a boolean, or the text nan";
  let storageType = "::mlir::Attribute";
  let convertFromStorage = "*::mlir::model::toZeroRows($_self)";
  let constBuilderCall = "::mlir::model::toAttribute($_builder.getContext(), $0)";
}

defvar Model_Clamp = (ins Model_Float<"-INFINITY">:$min, Model_Float<"INFINITY">:$max);
// result = clamp(activation(value + bias + residual), min, max)
defvar Model_Epilogue = !con((ins Model_OneOf<Model_Activation>:$activation), Model_Clamp);

// Lets a kernel round a product's operands to 16 bits.
defvar Model_Relaxed = (ins Model_Flag:$relaxed);

def Model_Padding : Model_Choice<"Padding", ["explicit", "same_upper", "same_lower"]>;

// `pads` holds the amount before each spatial axis, then the amount after each.
defvar Model_Window = (ins Model_IntsAttr:$strides, Model_IntsAttr:$dilations,
                           Model_IntsAttr:$pads, Model_OneOf<Model_Padding>:$padding,
                           Model_OneOf<Model_Layout>:$layout);

//===----------------------------------------------------------------------===//
// Operators
//===----------------------------------------------------------------------===//

defvar Model_ByRule = [{
  ::llvm::LogicalResult $cppClass::reifyResultShapes(OpBuilder &builder,
                                                     ReifiedRankedShapedTypeDims &shapes) {
    return reifyByShapeRule(*this, builder, shapes);
  }
  Speculation::Speculatability $cppClass::getSpeculatability() {
    return canFail(*this) ? Speculation::NotSpeculatable : Speculation::Speculatable;
  }
}];

// Where all the types are equal, one may be written for them.
defvar Model_UnaryFormat = "$input attr-dict `:` custom<Types>(type($input), type($result))";
defvar Model_BinaryFormat =
    "$lhs `,` $rhs attr-dict `:` custom<Types>(type($lhs), type($rhs), type($result))";

// As functional-type. The directive also fills in the attributes whose defaults ODS cannot state.
class Model_Ending<string kind> {
  string format = " attr-dict `:` `(` type(operands) `)` `->` custom<" # kind
      # "Result>(ref(attr-dict), type($result))";
}

// An operator that the runtime executes. model-tblgen writes its row of the operator table.
class Model_TableOp<string mnemonic, string rule, list<Trait> traits = [NoMemoryEffect]>
    : Op<Model_Dialect, mnemonic, traits # [Model_HasShapeRule,
         DeclareOpInterfaceMethods<ConditionallySpeculatable>,
         DeclareOpInterfaceMethods<ReifyRankedShapedTypeOpInterface, ["reifyResultShapes"]>]> {
  // The function of lib/Ops that checks the operands and gives the results' types.
  string shapeRule = rule;
  // Rises when the operator comes to take more, so that an older runtime refuses it by name.
  int version = 1;
  // The name of the attribute struct, which a family shares.
  string attrStruct = "";
  // Operands whose elements the shape rule reads, besides those of shape type.
  list<string> readsValues = [];
  // Names from OpFlags.
  list<string> flags = [];

  let results = (outs Model_Tensor:$result);
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, results)";
  let extraClassDefinition = Model_ByRule;
}

// One whose results' types follow from its operands and attributes, as nearly all do.
class Model_Op<string mnemonic, string rule, list<Trait> traits = [NoMemoryEffect]>
    : Model_TableOp<mnemonic, rule, traits # [DeclareOpInterfaceMethods<InferTypeOpInterface>]> {
  let extraClassDeclaration = "static bool isCompatibleReturnTypes(TypeRange a, TypeRange b);";
  let extraClassDefinition = Model_ByRule # [{
    ::llvm::LogicalResult $cppClass::inferReturnTypes(
        MLIRContext *context, std::optional<Location> location, ValueRange operands,
        DictionaryAttr attributes, OpaqueProperties properties, RegionRange,
        SmallVectorImpl<Type> &types) {
      return inferByShapeRule(*RegisteredOperationName::lookup(TypeID::get<$cppClass>(), context),
                              location, operands, attributes, properties, types);
    }
    bool $cppClass::isCompatibleReturnTypes(TypeRange a, TypeRange b) {
      return areAllCompatible(a, b);
    }
  }];
}

#endif
