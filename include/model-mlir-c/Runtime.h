// The runtime's C interface. It only grows: nothing here is removed or changes its meaning.
//
// A function that can fail gives null, or an error that the caller frees. Methods, inputs and
// outputs are numbered from 0. Texts live as long as the object that they came from.

#ifndef MODEL_MLIR_C_RUNTIME_H
#define MODEL_MLIR_C_RUNTIME_H

// NOLINTBEGIN(modernize-*, performance-enum-size): this is C.
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ModelError ModelError;
/// Immutable. Any number of threads may share it.
typedef struct ModelProgram ModelProgram;
/// Holds threads, memory and the state. It serves one thread at a time.
typedef struct ModelInstance ModelInstance;

typedef enum ModelType {
  ModelF32,
  ModelF64,
  ModelF16,
  ModelBF16,
  ModelI8,
  ModelI16,
  ModelI32,
  ModelI64,
  ModelU8,
  ModelU16,
  ModelU32,
  ModelU64,
  /// One byte, 0 or 1.
  ModelBool
} ModelType;

enum { ModelMaxRank = 8, ModelDynamic = -1 };

/// Dense and row-major.
typedef struct ModelTensor {
  ModelType type;
  size_t rank;
  int64_t sizes[ModelMaxRank];
  const void *data;
} ModelTensor;

/// An input or an output of a method.
typedef struct ModelPort {
  const char *name;
  /// With ModelDynamic for the sizes that are not static, and no data.
  ModelTensor tensor;
  /// The symbol of each dynamic axis of an input, and otherwise null.
  const char *symbols[ModelMaxRank];
  /// The least and the greatest size of each axis.
  int64_t min[ModelMaxRank], max[ModelMaxRank];
} ModelPort;

const char *modelErrorMessage(const ModelError *error);
void modelErrorFree(ModelError *error);

ModelError *modelProgramLoad(const char *path, ModelProgram **program);
/// The bytes must be aligned to 16, and outlive the program and its instances.
ModelError *modelProgramLoadMemory(const void *bytes, size_t size, ModelProgram **program);
/// Its instances stay usable.
void modelProgramFree(ModelProgram *program);

size_t modelProgramNumMethods(const ModelProgram *program);
/// These three give null or 0 for a method that does not exist.
const char *modelProgramMethodName(const ModelProgram *program, size_t method);
size_t modelProgramNumInputs(const ModelProgram *program, size_t method);
size_t modelProgramNumOutputs(const ModelProgram *program, size_t method);
ModelError *modelProgramFindMethod(const ModelProgram *program, const char *name, size_t *method);
ModelError *modelProgramInput(const ModelProgram *program, size_t method, size_t index,
                              ModelPort *port);
ModelError *modelProgramOutput(const ModelProgram *program, size_t method, size_t index,
                               ModelPort *port);

/// With 0 threads it takes one for each core. `memoryLimit` caps the bytes of activations,
/// workspace and state; 0 stands for the machine's memory.
ModelError *modelInstanceCreate(const ModelProgram *program, unsigned threads, size_t memoryLimit,
                                ModelInstance **instance);
void modelInstanceFree(ModelInstance *instance);

/// The data is borrowed, for every run until the input is set again.
ModelError *modelInstanceSetInput(ModelInstance *instance, size_t method, size_t index,
                                  const ModelTensor *tensor);
/// After an error, the state is as it was, and the instance can run again.
ModelError *modelInstanceRun(ModelInstance *instance, size_t method);
/// The data is valid until the method's next run.
ModelError *modelInstanceOutput(const ModelInstance *instance, size_t method, size_t index,
                                ModelTensor *tensor);
/// Gives every state its initial value.
void modelInstanceReset(ModelInstance *instance);
/// Makes the current run fail, if there is one. Any thread may call it.
void modelInstanceCancel(ModelInstance *instance);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*, performance-enum-size)

#endif
