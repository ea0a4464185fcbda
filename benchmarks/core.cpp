// The least program that loads and runs a method, with no kernel. size.sh measures it.

#include "model-mlir/Runtime/Instance.h"

using namespace model_mlir;

int main(int argc, char **argv) {
  FixedKernelRegistry<1> registry;
  if (argc != 2 || !registry.add(std::span<const Kernel *const>()).ok())
    return 1;
  Program::Loaded program = Program::load(argv[1], registry);
  auto instance = program.ok() ? Instance::create(*program) : program.takeError();
  return instance.ok() && (*instance)->run({}).ok() ? 0 : 1;
}
