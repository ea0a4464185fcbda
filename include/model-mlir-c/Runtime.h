// The runtime's C interface. It only grows: nothing here is removed or changes its meaning.
//
// A function that can fail gives null, or an error that the caller frees. Methods, inputs and
// outputs are numbered from 0. Texts and paths are UTF-8, and texts live as long as the object that
// they came from. It needs C99 or C++11.

#ifndef MODEL_MLIR_C_RUNTIME_H
#define MODEL_MLIR_C_RUNTIME_H

// NOLINTBEGIN(modernize-*, performance-enum-size): this is C.
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

/// The version of this header.
#define MODEL_MLIR_VERSION_MAJOR 0
#define MODEL_MLIR_VERSION_MINOR 2
#define MODEL_MLIR_VERSION_PATCH 0

typedef struct ModelError ModelError;
/// Immutable. Any number of threads may share it.
typedef struct ModelProgram ModelProgram;
/// Holds threads, memory and the state. It serves one thread at a time.
typedef struct ModelInstance ModelInstance;

/// The settings for creating instances.
typedef struct ModelOptions ModelOptions;
/// A list of Vulkan devices.
typedef struct ModelDevices ModelDevices;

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

/// An operator that has just run. All of it is valid only during the observer's call. Later
/// versions may add members at its end.
typedef struct ModelEvent {
  /// The back end is empty for a plain kernel. The location is the operator's in the model.
  const char *op, *backend, *location;
  /// On a steady clock.
  int64_t startNanoseconds, nanoseconds;
  /// None for an operator that ran on a GPU. These come before the event of their region.
  size_t numOutputs;
  const ModelTensor *outputs;
  /// In a Vulkan region there is an event for each shader that the operator runs. Otherwise empty.
  const char *shader;
} ModelEvent;

typedef void (*ModelObserver)(const ModelEvent *event, void *context);

/// The version of the library, as in "0.2.0".
const char *modelVersion(void);

/// The bytes of one element, or 0 for a type that does not exist.
size_t modelTypeSize(ModelType type);

const char *modelErrorMessage(const ModelError *error);
void modelErrorFree(ModelError *error);

ModelError *modelProgramLoad(const char *path, ModelProgram **program);
/// The bytes must be aligned to 16, and outlive the program and its instances.
ModelError *modelProgramLoadMemory(const void *bytes, size_t size, ModelProgram **program);
/// Takes bytes at any address, which need not outlive the call.
ModelError *modelProgramLoadCopy(const void *bytes, size_t size, ModelProgram **program);
/// A program that lies uncompressed in a larger file, such as an app's archive. It is mapped if
/// `offset` is a multiple of 16, and otherwise copied.
ModelError *modelProgramLoadPart(const char *path, uint64_t offset, uint64_t size,
                                 ModelProgram **program);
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
/// Such an input need not be set. Setting it to null gives it its default again.
int modelProgramInputHasDefault(const ModelProgram *program, size_t method, size_t index);
ModelError *modelProgramOutput(const ModelProgram *program, size_t method, size_t index,
                               ModelPort *port);

/// The compiler's hash of the file, which tells programs apart.
uint64_t modelProgramHash(const ModelProgram *program);
size_t modelProgramConstantBytes(const ModelProgram *program);
/// The back ends whose regions the program has. The name is null past the last.
size_t modelProgramNumBackends(const ModelProgram *program);
const char *modelProgramBackendName(const ModelProgram *program, size_t index);
/// The tensors that each instance keeps between runs.
size_t modelProgramNumStates(const ModelProgram *program);
ModelError *modelProgramState(const ModelProgram *program, size_t index, ModelPort *port);

/// The devices that can compute, best first. It is an error if there are none.
ModelError *modelDevicesList(ModelDevices **devices);
void modelDevicesFree(ModelDevices *devices);
size_t modelDevicesCount(const ModelDevices *devices);
/// These two give null past the last. A kind is "discrete", "integrated", "virtual", "cpu" or
/// "other".
const char *modelDevicesName(const ModelDevices *devices, size_t index);
const char *modelDevicesKind(const ModelDevices *devices, size_t index);

/// The setters copy their texts, and null or 0 brings the default back.
ModelOptions *modelOptionsCreate(void);
void modelOptionsFree(ModelOptions *options);
/// By default, one for each core.
void modelOptionsSetThreads(ModelOptions *options, unsigned threads);
/// Caps the bytes of activations, workspace and state; by default at the machine's memory.
void modelOptionsSetMemoryLimit(ModelOptions *options, size_t bytes);
/// Starts the generator of the random operators.
void modelOptionsSetSeed(ModelOptions *options, uint64_t seed);
/// Keeps the packed weights in this file, so that later loads map them. A cache that is damaged, or
/// was made for another program, CPU or version, is written anew. Keep it where only the app can
/// write.
void modelOptionsSetPackedCache(ModelOptions *options, const char *path);
/// The device for Vulkan regions: its number in the list, as in "1", or a part of its name.
void modelOptionsSetDevice(ModelOptions *options, const char *device);
/// Any setting of a back end, such as "vulkan-validate".
void modelOptionsSetBackendOption(ModelOptions *options, const char *name, const char *value);
/// Profiles each run. The observer is called on the thread that runs the instance.
void modelOptionsSetObserver(ModelOptions *options, ModelObserver observer, void *context);

/// Null options stand for the defaults. They need not outlive the call.
ModelError *modelInstanceCreateWithOptions(const ModelProgram *program, const ModelOptions *options,
                                           ModelInstance **instance);
/// With 0 threads it takes one for each core. `memoryLimit` caps the bytes of activations,
/// workspace and state; 0 stands for the machine's memory.
ModelError *modelInstanceCreate(const ModelProgram *program, unsigned threads, size_t memoryLimit,
                                ModelInstance **instance);
void modelInstanceFree(ModelInstance *instance);

/// The data is borrowed, for every run until the input is set again.
ModelError *modelInstanceSetInput(ModelInstance *instance, size_t method, size_t index,
                                  const ModelTensor *tensor);
/// The same, where 64 more bytes may be read after the data. No kernel then needs a copy of it.
ModelError *modelInstanceSetPaddedInput(ModelInstance *instance, size_t method, size_t index,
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
/// Why the program's Vulkan regions run on the CPU, or null if they do not.
const char *modelInstanceFallbackReason(const ModelInstance *instance);
/// The bytes held for activations, workspace and state.
size_t modelInstanceMemoryUsed(const ModelInstance *instance);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*, performance-enum-size)

#endif
