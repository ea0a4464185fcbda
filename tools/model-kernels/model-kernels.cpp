// Lists the kernels that programs need, in the form that a selective build of the runtime takes.

#include "model-mlir/Format/Container.h"
#include "model-mlir/Format/Program_generated.h"
#include "model-mlir/Ops/OpDef.h"
#include "model-mlir/Support/Files.h"
#include "model-mlir/Support/Paths.h"

#include <cstdio>
#include <set>

using namespace model_mlir;

static Status addKernels(const std::string &path, std::set<std::string> &kernels) {
  MODEL_ASSIGN(file, MappedFile::open(path));
  MODEL_ASSIGN(container, openContainer(file->bytes()));
  for (const fb::Operator *op : *container.program->operators()) {
    const std::string backend = op->backend()->str(), name = op->name()->str();
    if (!findOp(name))
      continue;
    if (backend != "vulkan") {
      kernels.insert(join({backend, backend.empty() ? "" : ":", name}));
      continue;
    }
    // The others are for a machine with no device.
    kernels.insert({"vulkan:delegate", name});
    if (name == "linear")
      kernels.insert("native:linear");
  }
  return {};
}

/// Turns "xnnpack:conv" or "add" into a line of a kernel list.
static Result<std::string> asMacro(const std::string &kernel) {
  size_t colon = kernel.find(':');
  std::string backend = colon == std::string::npos ? "plain" : kernel.substr(0, colon),
              op = kernel.substr(colon + 1);
  bool exists = false;
#define MODEL_MLIR_HAS_VULKAN
#define KERNEL(kernelBackend, kernelOp) exists |= backend == #kernelBackend && op == #kernelOp;
#include "AllKernels.inc"
  if (!exists)
    return makeError("'", kernel, "' is neither a .mprog file nor a built-in kernel");
  return join({"KERNEL(", backend, ", ", op, ")"});
}

static Status run(std::span<char *> arguments) {
  std::string header;
  if (arguments.size() >= 2 && arguments[0] == std::string_view("--header")) {
    header = arguments[1];
    arguments = arguments.subspan(2);
  }
  if (arguments.empty() || arguments[0][0] == '-')
    return makeError(
        "usage: model-kernels [--header FILE] (PROGRAM.mprog | [BACKEND:]OPERATOR)...");
  MODEL_TRY(
      checkDistinct({&header, 1}, std::vector<std::string>(arguments.begin(), arguments.end())));
  std::set<std::string> kernels;
  for (std::string argument : arguments) {
    if (hasSuffix(argument, ".mprog"))
      MODEL_TRY(addKernels(argument, kernels).within({argument}));
    else
      kernels.insert(argument);
  }
  AtomicFile output(header.empty() ? "-" : header);
  for (const std::string &kernel : kernels) {
    MODEL_ASSIGN(macro, asMacro(kernel));
    output.write((header.empty() ? kernel : macro) + "\n");
  }
  return output.commit();
}

int main(int argc, char **argv) {
  AtomicFile::handleSignals();
  Status status = run(toolArguments(argc, argv));
  if (!status.ok())
    std::fprintf(stderr, "model-kernels: %s\n", std::string(status.message()).c_str());
  return status.ok() ? 0 : 1;
}
