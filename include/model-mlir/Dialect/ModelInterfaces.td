// What families of operators have in common, so that a pass can treat them alike.

#ifndef MODEL_INTERFACES_TD
#define MODEL_INTERFACES_TD

include "mlir/IR/OpBase.td"

class Model_Interface<string name, list<Interface> bases = []>
    : OpInterface<name # "OpInterface", bases> {
  let cppNamespace = "::mlir::model";
}

// These forward to the accessors that ODS gives each operator.
class Model_Getter<string type, string name> : InterfaceMethod<"", type, "get" # name>;
class Model_Field<string type, string name> {
  list<InterfaceMethod> methods = [Model_Getter<type, name>,
                                   InterfaceMethod<"", "void", "set" # name, (ins type:$value)>];
}
class Model_IntsField<string name> : Model_Field<"::llvm::ArrayRef<int64_t>", name>;
class Model_OperandField<string name, string slot = "::mlir::OpOperand &"> {
  list<InterfaceMethod> methods = [Model_Getter<"::mlir::Value", name>,
                                   Model_Getter<slot, name # "Mutable">];
}
class Model_OptionalField<string name> : Model_OperandField<name, "::mlir::MutableOperandRange">;

def Model_HasShapeRule : Model_Interface<"ShapeRule"> {
  let description = "It has a row in the operator table, whose shape rule verifies it.";
  let methods = [
    StaticInterfaceMethod<"Its row.", "const ::model_mlir::OpDef &", "getDef", (ins), [{}], [{
      static const OpDef &def = *findOp(ConcreteOp::getOperationName().split('.').second);
      return def;
    }]>,
    StaticInterfaceMethod<"The attributes of an operation that does not exist yet, with defaults.",
        "void", "collectAttrs", (ins "::mlir::OperationName":$name,
        "::mlir::OpaqueProperties":$given, "::mlir::NamedAttrList &":$attrs), [{}], [{
      if constexpr (ConcreteOp::hasProperties()) {
        using Own = typename ConcreteOp::Properties;
        Own properties = given ? *given.as<Own *>() : Own();
        ConcreteOp::populateDefaultProperties(name, properties);
        ConcreteOp::populateInherentAttrs(name.getContext(), properties, attrs);
      }
    }]>
  ];
  let verify = "return verifyShapeRule($_op);";
}

def Model_IsClamped : Model_Interface<"Clamped"> {
  let description = "It ends by clamping its result.";
  let methods = Model_Field<"float", "Min">.methods # Model_Field<"float", "Max">.methods;
}

def Model_IsLayer : Model_Interface<"Layer", [Model_IsClamped]> {
  let description = "It gives `clamp(activation(input x weight + bias + residual))`.";
  let methods = Model_OperandField<"Input">.methods # Model_OperandField<"Weight">.methods
      # Model_OptionalField<"Bias">.methods # Model_OptionalField<"Residual">.methods
      # Model_Field<"::model_mlir::Activation", "Activation">.methods;
}

def Model_HasWindow : Model_Interface<"Window"> {
  let description = "It slides a window over the spatial axes of its input.";
  let methods = Model_OperandField<"Input">.methods # Model_IntsField<"Strides">.methods
      # Model_IntsField<"Dilations">.methods # Model_IntsField<"Pads">.methods
      # Model_Field<"::model_mlir::Padding", "Padding">.methods
      # Model_Field<"::model_mlir::Layout", "Layout">.methods;
}

def Model_IsPool : Model_Interface<"Pool", [Model_HasWindow]> {
  let description = "It reduces each window.";
  let methods = Model_IntsField<"Kernel">.methods # Model_Field<"bool", "CeilMode">.methods
      # Model_Field<"bool", "CountPads">.methods;
}

def Model_HasAxis : Model_Interface<"Axis"> {
  let description = "It works along one axis.";
  let methods = Model_Field<"int64_t", "Axis">.methods;
}

def Model_HasAxes : Model_Interface<"Axes"> {
  let description = "It works along a list of axes of its input.";
  let methods = Model_OperandField<"Input">.methods # Model_IntsField<"Axes">.methods;
}

def Model_IsReduction : Model_Interface<"Reduce", [Model_HasAxes]> {
  let description = "It combines the elements along its axes.";
  let methods = Model_OptionalField<"Kept">.methods # Model_Field<"bool", "KeepDims">.methods;
}

def Model_IsNorm : Model_Interface<"Norm"> {
  let description = "It normalises the last axis, and then scales and shifts it.";
  let methods = Model_OptionalField<"Scale">.methods # Model_OptionalField<"Bias">.methods;
}

#endif
