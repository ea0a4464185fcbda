// What the code from --convert-delegates-to-calls calls. An app has no need of it, beyond linking
// ModelMLIR::RuntimeC. Like Runtime.h, it only grows.
//
// A call goes through these functions in their order. Any number of threads may be in calls at
// once.

#ifndef MODEL_MLIR_C_REGIONS_H
#define MODEL_MLIR_C_REGIONS_H

// NOLINTBEGIN(modernize-*): this is C.
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

typedef struct ModelCall ModelCall;

/// `*pool` starts as null, and then keeps the program and its idle instances for good. `program` is
/// a path if `size` is 0. It must be the one with this hash, since the caller's types rest on that.
ModelCall *modelCallBegin(void **pool, const void *program, size_t size, uint64_t hash,
                          size_t threads, size_t method);
void modelCallSetData(ModelCall *call, size_t input, const void *data);
/// For each dynamic axis.
void modelCallSetSize(ModelCall *call, size_t input, size_t axis, size_t size);
/// Gives 0, or 1 after it has written the cause to the standard error. The outputs are then empty.
size_t modelCallRun(ModelCall *call);
size_t modelCallGetSize(const ModelCall *call, size_t output, size_t axis);
/// Copies an output.
void modelCallGetData(const ModelCall *call, size_t output, void *data);
void modelCallEnd(ModelCall *call);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*)

#endif
