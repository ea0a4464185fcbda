#include "model-mlir/Ops/OpDef.h"

#include <cstring>

namespace model_mlir {

Status AttrStorage::decode(std::span<const AttrField> fields, std::span<const AttrValue> values) {
  for (const AttrValue &value : values)
    if (std::ranges::find(fields, value.name, &AttrField::name) == fields.end())
      return makeError("unknown attribute '", value.name, "'");
  for (const AttrField &field : fields) {
    auto value = std::ranges::find(values, field.name, &AttrValue::name);
    AttrKind stored = field.kind == AttrKind::Bool     ? AttrKind::Int
                      : field.kind == AttrKind::Choice ? AttrKind::Text
                                                       : field.kind;
    // A flag may have grown into a choice, whose first two cases are then false and true.
    const bool isFlag =
        field.kind == AttrKind::Choice && value != values.end() && value->kind == AttrKind::Int;
    // An operator may have gained a flag since the program was written.
    if (value == values.end() && field.kind == AttrKind::Bool) {
      bytes[field.offset] = {};
      continue;
    }
    if (value == values.end() || (value->kind != stored && !isFlag))
      return makeError("attribute '", field.name, "' is missing or of the wrong kind");
    auto put = [&](const auto &item) { std::memcpy(bytes + field.offset, &item, sizeof item); };
    switch (field.kind) {
    case AttrKind::Int: put(value->integer); break;
    case AttrKind::Bool: put(value->integer != 0); break;
    case AttrKind::Float: put(value->real); break;
    case AttrKind::Text: put(value->text); break;
    case AttrKind::Ints: put(value->integers); break;
    case AttrKind::Floats: put(value->reals); break;
    case AttrKind::Choice: {
      auto choice = isFlag ? field.cases.begin() + (value->integer != 0)
                           : std::ranges::find(field.cases, value->text);
      if (choice == field.cases.end())
        return makeError("attribute '", field.name, "' cannot be '", value->text, "'");
      put(uint8_t(choice - field.cases.begin()));
    }
    }
  }
  return {};
}

} // namespace model_mlir
