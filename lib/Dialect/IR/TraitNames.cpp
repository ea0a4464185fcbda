// MLIR identifies a trait by the C++ compiler's spelling of a type. Clang writes `Trait<Empty>` and
// GCC writes `Trait<mlir::TypeID::get<Trait>()::Empty>`, so code from one and an MLIR from the
// other would not see each other's traits. The linker's --wrap sends each name through here.

#include "mlir/Support/TypeID.h"

#include <cstring>

namespace mlir::model {

TypeID registerName(StringRef name) asm("__real_" MODEL_MLIR_REGISTER_NAME);
TypeID registerAsMlirDoes(StringRef name) asm("__wrap_" MODEL_MLIR_REGISTER_NAME);

TypeID registerAsMlirDoes(StringRef name) {
  constexpr bool kMlirIsFromClang = MODEL_MLIR_FROM_CLANG;
  if (!name.ends_with(kMlirIsFromClang ? ">()::Empty>" : "<Empty>"))
    return registerName(name);
  const std::string trait =
      name.split(kMlirIsFromClang ? "<mlir::TypeID::get<" : "<Empty>").first.str();
  const std::string respelled =
      trait + (kMlirIsFromClang ? "<Empty>" : "<mlir::TypeID::get<" + trait + ">()::Empty>");
  // MLIR keeps the name without copying it, for the life of the process.
  return registerName(strdup(respelled.c_str()));
}

} // namespace mlir::model
