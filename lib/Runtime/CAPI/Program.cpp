#include "Handles.h"

using namespace model_mlir;
using namespace model_mlir::capi;

static_assert(ModelMaxRank == kMaxRank && ModelDynamic == kDynamic &&
              ModelBool == int(DType::Bool));

namespace {

/// The loader has checked that a program's texts end in a zero.
const char *toText(std::string_view text) { return text.empty() ? "" : text.data(); }

ModelError *adopt(Program::Loaded loaded, ModelProgram **program) {
  *program = loaded.ok() ? new ModelProgram{*loaded} : nullptr;
  return guarded([&] { return loaded.takeError(); });
}

Status describe(const Program &program, size_t method, bool isInput, size_t index, ModelPort &to) {
  MODEL_TRY(checkIndex("method", method, program.numMethods()));
  const Signature &signature = program.signature(method);
  const std::vector<Port> &ports = isInput ? signature.inputs : signature.outputs;
  MODEL_TRY(checkIndex(isInput ? "input" : "output", index, ports.size()));
  const Port &port = ports[index];
  to = {toText(port.name), toC({port.type, port.shape})};
  for (size_t axis = 0; axis < port.shape.size(); ++axis) {
    const int64_t size = port.shape[axis];
    const Symbol symbol = size != kDynamic ? Symbol{{}, size, size}
                          : isInput        ? signature.symbols[port.symbols[axis]]
                                           : Symbol{{}, 0, INT64_MAX};
    to.symbols[axis] = size == kDynamic && isInput ? toText(symbol.name) : nullptr;
    to.min[axis] = symbol.min;
    to.max[axis] = symbol.max;
  }
  return {};
}

const Signature *signatureOf(const ModelProgram *program, size_t method) {
  return method < program->program->numMethods() ? &program->program->signature(method) : nullptr;
}

} // namespace

const char *modelVersion() { return MODEL_MLIR_VERSION; }

size_t modelTypeSize(ModelType type) {
  return unsigned(type) < kNumDTypes ? byteWidth(DType(type)) : 0;
}

const char *modelErrorMessage(const ModelError *error) {
  return error ? error->message.c_str() : "";
}
void modelErrorFree(ModelError *error) { delete error; }

ModelError *modelProgramLoad(const char *path, ModelProgram **program) {
  return adopt(Program::load(path), program);
}
ModelError *modelProgramLoadMemory(const void *bytes, size_t size, ModelProgram **program) {
  return adopt(Program::load(Bytes(static_cast<const std::byte *>(bytes), size)), program);
}
ModelError *modelProgramLoadCopy(const void *bytes, size_t size, ModelProgram **program) {
  return adopt(Program::loadCopy(Bytes(static_cast<const std::byte *>(bytes), size)), program);
}
ModelError *modelProgramLoadPart(const char *path, uint64_t offset, uint64_t size,
                                 ModelProgram **program) {
  return adopt(Program::loadPart(path, offset, size), program);
}
void modelProgramFree(ModelProgram *program) { delete program; }

size_t modelProgramNumMethods(const ModelProgram *program) {
  return program->program->numMethods();
}
const char *modelProgramMethodName(const ModelProgram *program, size_t method) {
  return signatureOf(program, method) ? toText(signatureOf(program, method)->name) : nullptr;
}
size_t modelProgramNumInputs(const ModelProgram *program, size_t method) {
  return signatureOf(program, method) ? signatureOf(program, method)->inputs.size() : 0;
}
size_t modelProgramNumOutputs(const ModelProgram *program, size_t method) {
  return signatureOf(program, method) ? signatureOf(program, method)->outputs.size() : 0;
}

ModelError *modelProgramFindMethod(const ModelProgram *program, const char *name, size_t *method) {
  return guarded([&]() -> Status {
    MODEL_ASSIGN(found, program->program->findMethod(name));
    *method = found;
    return {};
  });
}

ModelError *modelProgramInput(const ModelProgram *program, size_t method, size_t index,
                              ModelPort *port) {
  return guarded([&] { return describe(*program->program, method, true, index, *port); });
}
int modelProgramInputHasDefault(const ModelProgram *program, size_t method, size_t index) {
  return index < modelProgramNumInputs(program, method) &&
         program->program->signature(method).inputs[index].defaultValue.data;
}
ModelError *modelProgramOutput(const ModelProgram *program, size_t method, size_t index,
                               ModelPort *port) {
  return guarded([&] { return describe(*program->program, method, false, index, *port); });
}

uint64_t modelProgramHash(const ModelProgram *program) { return program->program->contentHash(); }
size_t modelProgramConstantBytes(const ModelProgram *program) {
  return program->program->constantBytes();
}

size_t modelProgramNumBackends(const ModelProgram *program) {
  return program->program->backends().size();
}
const char *modelProgramBackendName(const ModelProgram *program, size_t index) {
  const auto names = program->program->backends();
  return index < names.size() ? toText(names[index]) : nullptr;
}

size_t modelProgramNumStates(const ModelProgram *program) {
  return program->program->globals().size();
}
ModelError *modelProgramState(const ModelProgram *program, size_t index, ModelPort *port) {
  return guarded([&]() -> Status {
    MODEL_TRY(checkIndex("state", index, modelProgramNumStates(program)));
    const auto &[name, initial] = program->program->globals()[index];
    *port = {toText(name), toC({initial.type, initial.shape})};
    std::ranges::copy(initial.shape, port->min);
    std::ranges::copy(initial.shape, port->max);
    return {};
  });
}
