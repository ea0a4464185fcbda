// MLIR identifies a trait by the C++ compiler's spelling of a type. Clang writes `Trait<Empty>` and
// GCC writes `Trait<mlir::TypeID::get<Trait>()::Empty>`, so code from GCC and an MLIR from Clang
// would not see each other's traits. The linker's --wrap sends each name through here.

#include "mlir/Support/TypeID.h"

#include <cstring>

namespace mlir::model {

TypeID registerName(StringRef name) asm("__real_" MODEL_MLIR_REGISTER_NAME);
TypeID registerClangName(StringRef name) asm("__wrap_" MODEL_MLIR_REGISTER_NAME);

TypeID registerClangName(StringRef name) {
  if (!name.ends_with(">()::Empty>"))
    return registerName(name);
  // MLIR keeps the name without copying it, for the life of the process.
  std::string respelled = name.split("<mlir::TypeID::get<").first.str() + "<Empty>";
  return registerName(strdup(respelled.c_str()));
}

} // namespace mlir::model
