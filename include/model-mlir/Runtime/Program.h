// A loaded program. It is immutable, and may be shared between threads.

#ifndef MODEL_MLIR_RUNTIME_PROGRAM_H
#define MODEL_MLIR_RUNTIME_PROGRAM_H

#include "model-mlir/Format/Container.h"
#include "model-mlir/Runtime/KernelRegistry.h"

namespace model_mlir {

struct Symbol {
  std::string_view name;
  int64_t min, max;
};

/// An input or an output of a method.
struct Port {
  std::string_view name;
  DType type;
  /// With kDynamic for the sizes that are not static.
  Shape shape;
  /// For each dynamic axis of an input, an index into Signature::symbols.
  Shape symbols;
  /// The last axis holds the real and the imaginary part of a complex number.
  bool isComplex = false;
  /// What an input is in a call that leaves it out. It has no data if the input is required.
  Tensor defaultValue = {};
};

struct Signature {
  std::string_view name;
  std::vector<Port> inputs, outputs;
  std::vector<Symbol> symbols;
};

/// A tensor that each instance keeps between runs.
struct Global {
  std::string_view name;
  /// Without data, it starts as zeros.
  Tensor initial;
};

class Program {
public:
  using Loaded = Result<std::shared_ptr<const Program>>;

  /// Maps and validates a file. Errors name it.
  static Loaded load(const std::string &path, const KernelRegistry &registry = defaultRegistry());
  /// The bytes must be aligned to 16, and outlive the program.
  static Loaded load(Bytes bytes, const KernelRegistry &registry = defaultRegistry());
  /// Takes bytes at any address, which need not outlive the call.
  static Loaded loadCopy(Bytes bytes, const KernelRegistry &registry = defaultRegistry());
  /// A program that lies uncompressed in a larger file, such as an app's archive. It is mapped if
  /// `offset` is a multiple of 16, and otherwise copied.
  static Loaded loadPart(const std::string &path, uint64_t offset, uint64_t size,
                         const KernelRegistry &registry = defaultRegistry());

  Program();
  ~Program();

  size_t numMethods() const;
  const Signature &signature(size_t method = 0) const;
  Result<size_t> findMethod(std::string_view name) const;
  /// The back ends whose regions the program has.
  std::span<const std::string_view> backends() const { return backendNames; }
  std::span<const Global> globals() const { return states; }
  size_t constantBytes() const { return container.data.size(); }
  /// The compiler's hash of the file, which tells programs apart.
  uint64_t contentHash() const { return container.contentHash; }
  /// A checked copy of what `model-compile --attach` stored under this name; empty if nothing.
  Result<std::string> attachment(std::string_view name) const;
  /// The weights that instances have packed so far.
  PackedWeights &packedWeights() const { return packed; }

private:
  friend class Instance;
  friend class Loader;

  std::shared_ptr<MappedFile> file;
  /// Copies of what bounds depend on, since a mapped file can change under a run: the FlatBuffer,
  /// and the constants that shape rules read.
  std::vector<Buffer> copies;
  Checksums checksums;
  std::vector<Method> methods;
  /// The same with the Vulkan regions inlined, if there are any and the runtime has the kernels.
  std::vector<Method> methodsOnCpu;
  /// The runtime has no Vulkan back end, so `methods` are like that too.
  bool lacksVulkan = false;
  std::vector<Global> states;
  std::vector<std::string_view> backendNames;
  Container container = {};
  mutable PackedWeights packed;
};

} // namespace model_mlir

#endif
