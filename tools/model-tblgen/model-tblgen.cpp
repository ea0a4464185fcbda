// Writes the runtime's view of the operators that ODS defines: attribute structs, the operator
// table and the declarations of the shape rules.

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/TableGen/Error.h"
#include "llvm/TableGen/Main.h"
#include "llvm/TableGen/Record.h"

using namespace llvm;

namespace {

std::string camel(StringRef name, bool capital = true) {
  return convertToCamelFromSnakeCase(name, capital);
}

/// Looks through DefaultValuedAttr, Optional and Variadic.
const Record *unwrap(const Record *record, StringRef field) {
  while (record->getValue(field) && !record->isValueUnset(field))
    record = record->getValueAsDef(field);
  return record;
}

struct Argument {
  StringRef name;
  const Record *wrapper;
  const Record *base;
};

struct Operator {
  explicit Operator(const Record *record)
      : record(record), mnemonic(record->getValueAsString("opName")), name(camel(mnemonic)) {
    const DagInit *arguments = record->getValueAsDag("arguments");
    for (unsigned i = 0; i < arguments->getNumArgs(); ++i) {
      const Record *argument = cast<DefInit>(arguments->getArg(i))->getDef();
      bool isAttr = argument->isSubClassOf("Attr");
      (isAttr ? attrs : operands)
          .push_back({arguments->getArgNameStr(i), argument,
                      unwrap(argument, isAttr ? "baseAttr" : "baseType")});
    }
    StringRef family = record->getValueAsString("attrStruct");
    attrStruct = (family.empty() ? name : family.str()) + "Attrs";
  }

  const Record *record;
  StringRef mnemonic;
  std::string name, attrStruct;
  std::vector<Argument> operands, attrs;
};

struct AttrType {
  std::string cppType;
  StringRef kind;
};

AttrType attrType(const Record *attr) {
  if (attr->isSubClassOf("Model_Choice"))
    return {attr->getValueAsString("enumName").str(), "Choice"};
  const StringMap<AttrType> types = {{"Model_IntAttr", {"int64_t", "Int"}},
                                     {"BoolAttr", {"bool", "Bool"}},
                                     {"Model_UniformAttr", {"Uniform", "Int"}},
                                     {"Model_FloatAttr", {"float", "Float"}},
                                     {"StrAttr", {"std::string_view", "Text"}},
                                     {"DenseI64ArrayAttr", {"Ints", "Ints"}},
                                     {"Model_IntsAttr", {"Ints", "Ints"}},
                                     {"DenseF32ArrayAttr", {"std::span<const float>", "Floats"}}};
  auto found = types.find(attr->getName());
  if (found == types.end())
    PrintFatalError(attr->getLoc(), "the program format cannot hold this kind of attribute");
  return found->second;
}

void emitDeclarations(raw_ostream &os, const RecordKeeper &records, ArrayRef<Operator> ops) {
  for (const Record *choice : records.getAllDerivedDefinitions("Model_Choice")) {
    const StringRef name = choice->getValueAsString("enumName");
    const std::vector<StringRef> cases = choice->getValueAsListOfStrings("cases");
    os << "enum class " << name << " : uint8_t { ";
    interleaveComma(cases, os, [&](StringRef text) { os << camel(text); });
    os << " };\ninline constexpr std::string_view k" << name << "Cases[] = {\""
       << join(cases, "\", \"") << "\"};\nconstexpr Cases casesOf(" << name << ") { return k"
       << name << "Cases; }\n";
  }
  StringSet<> seen;
  for (const Operator &op : ops) {
    if (op.attrs.empty() || !seen.insert(op.attrStruct).second)
      continue;
    os << "\nstruct " << op.attrStruct << " {\n";
    for (const Argument &attr : op.attrs)
      os << "  " << attrType(attr.base).cppType << " " << camel(attr.name, false) << ";\n";
    os << "};\n";
  }
  os << "\nnamespace rules {\n";
  for (const Operator &op : ops)
    if (StringRef rule = op.record->getValueAsString("shapeRule"); seen.insert(rule).second)
      os << "void " << rule << "(ShapeContext &c);\n";
  os << "} // namespace rules\n\nnamespace ops {\n";
  for (const Operator &op : ops)
    os << "extern const OpDef k" << op.name << ";\n";
  os << "} // namespace ops\n";
}

void emitFields(raw_ostream &os, const Operator &op) {
  os << "static constexpr AttrField k" << op.attrStruct << "[] = {\n";
  for (const Argument &attr : op.attrs) {
    os << formatv("    {{\"{0}\", AttrKind::{1}, offsetof({2}, {3})", attr.name,
                  attrType(attr.base).kind, op.attrStruct, camel(attr.name, false));
    if (attr.base->isSubClassOf("Model_Choice"))
      os << ", k" << attrType(attr.base).cppType << "Cases";
    os << "},\n";
  }
  os << "};\nstatic_assert(sizeof(" << op.attrStruct << ") <= AttrStorage::kBytes);\n";
}

void emitDefinitions(raw_ostream &os, ArrayRef<Operator> ops) {
  StringSet<> seen;
  for (const Operator &op : ops) {
    os << "\n";
    if (!op.attrs.empty() && seen.insert(op.attrStruct).second)
      emitFields(os, op);
    os << "static constexpr OperandDef k" << op.name << "Operands[] = {";
    interleaveComma(op.operands, os, [&](const Argument &operand) {
      StringRef arity = operand.wrapper->isSubClassOf("Variadic")   ? "Variadic"
                        : operand.wrapper->isSubClassOf("Optional") ? "Optional"
                                                                    : "Required";
      bool isRead = operand.base->getName() == "Model_Shape" ||
                    is_contained(op.record->getValueAsListOfStrings("readsValues"), operand.name);
      os << formatv("{{{0}, Arity::{1}, {2}{3}}", operand.base->getValueAsString("kernelTypes"),
                    arity, isRead, operand.base->isSubClassOf("Model_StateOf") ? ", true" : "");
    });
    os << formatv(
        "};\nconstinit const OpDef k{0} = {{\"{1}\", {2}, rules::{3}, k{0}Operands, {4}, 0",
        op.name, op.mnemonic, op.record->getValueAsInt("version"),
        op.record->getValueAsString("shapeRule"), op.attrs.empty() ? "{}" : "k" + op.attrStruct);
    for (StringRef flag : op.record->getValueAsListOfStrings("flags"))
      os << " | OpFlags::" << flag;
    os << "};\n";
  }
}

bool emit(raw_ostream &os, const RecordKeeper &records) {
  std::vector<Operator> ops;
  for (const Record *record : records.getAllDerivedDefinitions("Model_TableOp"))
    ops.emplace_back(record);
  os << "// Written by model-tblgen from ModelOps.td. To refresh it, build update-op-table.\n\n"
     << "#ifdef GET_DECLARATIONS\n#undef GET_DECLARATIONS\n";
  emitDeclarations(os, records, ops);
  os << "#endif\n\n#ifdef GET_DEFINITIONS\n#undef GET_DEFINITIONS\n";
  emitDefinitions(os, ops);
  os << "#endif\n\n#ifdef MODEL_OP\n";
  for (const Operator &op : ops)
    os << "MODEL_OP(" << op.name << ", " << op.mnemonic << ")\n";
  os << "#undef MODEL_OP\n#endif\n";
  return false;
}

} // namespace

int main(int argc, char **argv) {
  InitLLVM init(argc, argv);
  cl::ParseCommandLineOptions(argc, argv);
  return TableGenMain(argv[0], emit);
}
