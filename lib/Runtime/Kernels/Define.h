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

/// The same two, with a Sharing.
#define SHARING_KERNEL(Name, mnemonic, shares, ...)                                                \
  extern constinit const Kernel plain_##mnemonic = {                                               \
      .op = &ops::k##Name, .run = (__VA_ARGS__), .sharing = &(shares)}
#define SHARING_OPERATOR(Name, mnemonic, shares, ...)                                              \
  extern constinit const Kernel plain_##mnemonic = {                                               \
      .op = &ops::k##Name, .create = makeOperator<__VA_ARGS__>, .sharing = &(shares)}

#define NATIVE_OPERATOR(Name, mnemonic, shares, ...)                                               \
  extern constinit const Kernel native_##mnemonic = {.op = &ops::k##Name,                          \
                                                     .create = makeOperator<__VA_ARGS__>,          \
                                                     .backend = &kNativeSupport,                   \
                                                     .sharing = &(shares)}

#endif
