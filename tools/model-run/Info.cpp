#include "Info.h"
#include "Printable.h"
#include "model-mlir/Runtime/Inputs.h"
#include "model-mlir/Runtime/Vulkan.h"

#include <cstdio>

namespace model_mlir::runner {

static void printLine(std::initializer_list<Piece> pieces) {
  std::puts(printable(join(pieces)).c_str());
}

static size_t stateBytes(const Program &program) {
  size_t bytes = 0;
  for (const Global &global : program.globals())
    bytes += global.initial.bytes();
  return bytes;
}

void printProgram(const Program &program) {
  for (size_t method = 0; method < program.numMethods(); ++method) {
    const Signature &signature = program.signature(method);
    printLine({"method ", signature.name});
    for (const Port &port : signature.inputs)
      printLine({"  input  ", port.name, ": ", describe(port, signature),
                 port.defaultValue.data ? ", with a default" : ""});
    for (const Port &port : signature.outputs)
      printLine({"  output ", port.name, ": ", describe(port, signature)});
    for (const Symbol &symbol : signature.symbols)
      printLine({"  symbol ", symbol.name, ": ", symbol.min,
                 symbol.max == INT64_MAX ? " or more" : join({" to ", symbol.max})});
  }
  for (const Global &global : program.globals())
    printLine({"state ", global.name, ": ", global.initial.describe()});
  std::string backends;
  for (std::string_view backend : program.backends())
    backends += join({backends.empty() ? "" : ", ", backend});
  printLine({"back ends: ", backends.empty() ? "none" : backends});
  printLine({"constants: ", program.constantBytes(), " bytes"});
  if (!program.globals().empty())
    printLine({"state: ", stateBytes(program), " bytes"});
  std::fflush(stdout);
}

void printMemory(const Program &program, Instance &instance, size_t method,
                 std::span<const Input> inputs) {
  printLine({"packed weights: ", program.packedWeights().bytes(), " bytes"});
  const Signature &signature = program.signature(method);
  std::string conditions = program.numMethods() > 1 ? join({"method ", signature.name}) : "";
  std::vector<bool> isShown(signature.symbols.size());
  for (auto input = inputs.begin(); const Port &port : signature.inputs) {
    for (size_t axis = 0; axis < std::min(port.symbols.size(), input->rank()); ++axis) {
      if (const int64_t symbol = port.symbols[axis]; symbol >= 0 && !isShown[symbol]) {
        isShown[symbol] = true;
        conditions += join({conditions.empty() ? "" : ", ", signature.symbols[symbol].name, " = ",
                            input->shape[axis]});
      }
    }
    ++input;
  }
  const std::string suffix = conditions.empty() ? "" : join({" (", conditions, ")"});
  const size_t before = instance.memoryUsed();
  if (Result<std::span<const Tensor>> outputs = instance.run(inputs, method); outputs.ok())
    printLine({"activations and workspace: ",
               instance.memoryUsed() - std::min(before, stateBytes(program)), " bytes", suffix});
  else
    printLine({"activations and workspace: unknown", suffix, ", since ", outputs.message()});
}

Status printDevices([[maybe_unused]] std::span<const DelegateOption> options,
                    [[maybe_unused]] bool withTuning) {
#ifdef MODEL_MLIR_HAS_VULKAN
  MODEL_ASSIGN(devices, vulkan::listDevices());
  auto choice = std::ranges::find(options, vulkan::kDeviceOption, &DelegateOption::first);
  MODEL_ASSIGN(chosen, vulkan::findDevice(devices, choice == options.end() ? "" : choice->second));
  for (size_t i = 0; i < devices.size(); ++i) {
    const vulkan::Limits &limits = devices[i].limits;
    printLine({i == chosen ? "* " : "  ", i, ": ", devices[i].name, "; ", devices[i].kind,
               "; --texture-limits=", limits.width, ",", limits.height, ",", limits.side,
               " --buffer-limit=", limits.bufferBytes});
    if (withTuning)
      printLine({"     --tuning=", devices[i].tuning});
  }
  return {};
#else
  return makeError("this runtime was built without Vulkan");
#endif
}

} // namespace model_mlir::runner
