// Defines kernels under the names that DefaultRegistry.cpp refers to.

#ifndef MODEL_MLIR_RUNTIME_KERNELS_DEFINE_H
#define MODEL_MLIR_RUNTIME_KERNELS_DEFINE_H

#include "model-mlir/Runtime/Kernel.h"

/// A plain kernel, from its function.
#define PLAIN_KERNEL(Name, mnemonic, ...)                                                          \
  extern constinit const Kernel plain_##mnemonic = {.op = &ops::k##Name, .run = (__VA_ARGS__)}

/// A plain kernel that reads only some rows of one input.
#define SPARSE_KERNEL(Name, mnemonic, function, input)                                             \
  extern constinit const Kernel plain_##mnemonic = {                                               \
      .op = &ops::k##Name, .run = (function), .sparseInput = (input)}

/// A plain kernel, from its Operator class.
#define PLAIN_OPERATOR(Name, mnemonic, ...)                                                        \
  extern constinit const Kernel plain_##mnemonic = {.op = &ops::k##Name,                           \
                                                    .create = makeOperator<__VA_ARGS__>}

#define NATIVE_OPERATOR(Name, mnemonic, ...)                                                       \
  extern constinit const Kernel native_##mnemonic = {                                              \
      .op = &ops::k##Name, .create = makeOperator<__VA_ARGS__>, .backend = &kNativeSupport}

#endif
