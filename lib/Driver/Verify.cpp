#include "Execution.h"
#include "model-mlir/Conversion/Passes.h"
#include "model-mlir/Ops/Scalars.h"
#include "model-mlir/Transforms/Rewriting.h"

#include "mlir/Pass/PassInstrumentation.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::model {
namespace {

/// A fresh import in a context of its own, whose diagnostics the user has seen before.
struct Import {
  explicit Import(const VerifyOptions &options) : module(options.import(&context)) {
    PassManager passes(&context);
    passes.addPass(createConvertTosaToModel());
    if (module && failed(passes.run(*module)))
      module = nullptr;
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  ScopedDiagnosticHandler silence{&context, [](Diagnostic &) {}};
  OwningOpRef<ModuleOp> module;
};

struct AfterEachPass : PassInstrumentation {
  explicit AfterEachPass(function_ref<void(Pass *)> callback) : callback(callback) {}
  void runAfterPass(Pass *pass, Operation *op) override {
    if (isa<ModuleOp>(op))
      callback(pass);
  }

  function_ref<void(Pass *)> callback;
};

double usualTolerance(ModuleOp compiled) {
  double tolerance = 1e-4;
  compiled.walk([&](Operation *op) {
    if (isa<QuantizeOp, DequantizeOp, DynamicQuantizeOp, FakeQuantizeOp, DequantizeWeightOp,
            QuantizedGatherOp, QuantizedLinearOp, QuantizedConvOp, QuantizedAddOp, QuantizedMulOp,
            QuantizedAvgPoolOp, QuantizedMaxPoolOp, QuantizedMeanOp>(op))
      tolerance = 0.2;
    else if (defOf(op) && llvm::any_of(op->getResultTypes(), [](Type type) {
               return encodingText(type).find(" f16") != std::string::npos ||
                      dtypeOf(type) == DType::F16 || dtypeOf(type) == DType::BF16;
             }))
      tolerance = std::max(tolerance, 3e-2);
  });
  return tolerance;
}

/// Made-up dynamic sizes: for the first axis of an input, and for the others.
using Sizes = std::pair<int64_t, int64_t>;

Result<InputSet> makeInputs(const Signature &signature, const VerifyOptions &options, Sizes sizes) {
  InputSources sources{.makeUp = true};
  for (const Port &port : signature.inputs)
    for (auto [axis, index] : llvm::enumerate(port.symbols.span()))
      if (index >= 0) {
        const Symbol &symbol = signature.symbols[index];
        sources.dims.emplace(symbol.name,
                             std::clamp(axis ? sizes.second : sizes.first, symbol.min, symbol.max));
      }
  for (const Port &port : signature.inputs)
    if (auto file = options.inputs.find(port.name);
        file != options.inputs.end() || port.defaultValue.data) {
      if (file != options.inputs.end())
        sources.files.insert(*file);
      for (int64_t index : port.symbols)
        if (index >= 0)
          sources.dims.erase(std::string(signature.symbols[index].name));
    }
  MODEL_ASSIGN(set, gatherInputs(signature, sources));
  // Zeros alone would mask everything. Nearly any model takes a 1 as an index or a mask too.
  for (auto [port, tensor] : llvm::zip(signature.inputs, set.tensors))
    if (!isFloat(port.type) && !sources.files.contains(port.name) && !port.defaultValue.data)
      for (int64_t i = 0; i < tensor.size(); ++i)
        storeElement(tensor, i, int64_t(i % 4 != 3));
  return std::move(set);
}

/// Makes a function return the tensors that are still needed after `last`. They mean the same under
/// any layout or fusion, so they can be compared.
void cutAfter(func::FuncOp function, Operation *last) {
  Block &body = function.front();
  SmallVector<Value> live;
  for (Operation &op : llvm::make_range(body.begin(), ++last->getIterator()))
    for (Value result : op.getResults())
      if (isa<RankedTensorType>(result.getType()) && !isConstant(result) &&
          llvm::any_of(result.getUsers(), [&](Operation *user) {
            return last->isBeforeInBlock(body.findAncestorOpInBlock(*user));
          }))
        live.push_back(result);
  body.getTerminator()->setOperands(live);
  function.removeResAttrsAttr();
  function.setType(FunctionType::get(function.getContext(), function.getArgumentTypes(),
                                     ValueRange(live).getTypes()));
  eraseDeadOps(function);
}

/// Finds where one method goes wrong.
struct Search {
  /// Nothing for IR that cannot run, as between a back end's passes.
  std::optional<bool> differs(ModuleOp module, const Tensors &expected) const {
    Result<Executable> executable = Executable::of(module, options);
    if (!executable.ok())
      return std::nullopt;
    Result<Tensors> outputs = executable->run(method, inputs);
    return !outputs.ok() || compare(*outputs, expected).share > tolerance;
  }

  void runPasses(Import &import, function_ref<void(Pass *)> afterEach) const {
    PassManager passes(&import.context);
    passes.addInstrumentation(std::make_unique<AfterEachPass>(afterEach));
    if (options.addPasses(passes).ok())
      (void)passes.run(*import.module);
  }

  /// Gives the pass's number and name.
  std::pair<int, std::string> firstPass(const Tensors &expected) const {
    Import import(options);
    int number = 0;
    std::string name;
    if (import.module)
      runPasses(import, [&](Pass *pass) {
        if (!name.empty())
          return;
        ++number;
        if (differs(*import.module, expected) == true)
          name = pass->getArgument().empty() ? pass->getName() : pass->getArgument();
      });
    return {number, name};
  }

  bool differsAfter(size_t index, int passNumber) const {
    Import import(options);
    if (!import.module)
      return false;
    auto function = import.module->lookupSymbol<func::FuncOp>(name);
    cutAfter(function, &*std::next(function.front().begin(), ptrdiff_t(index)));
    Result<Executable> reference = Executable::of(*import.module, options);
    Result<Tensors> expected =
        reference.ok() ? reference->run(method, inputs) : reference.takeError();
    bool found = false;
    if (expected.ok())
      runPasses(import, [&](Pass *) {
        if (--passNumber == 0)
          found = differs(*import.module, *expected) == true;
      });
    return found;
  }

  std::string explain(ModuleOp imported, const Tensors &expected) const {
    const auto [number, pass] = firstPass(expected);
    if (pass.empty())
      return "the difference did not recur when the passes ran again";
    const SmallVector<Operation *> ops(llvm::make_pointer_range(
        imported.lookupSymbol<func::FuncOp>(name).front().without_terminator()));
    const auto first = llvm::partition_point(
        llvm::seq(ops.size()), [&, number = number](size_t i) { return !differsAfter(i, number); });
    std::string text = join({"the first pass that differs is ", pass, " (number ", number, ")"});
    if (*first < ops.size())
      text += join({"\nthe first operator that differs is ",
                    ops[*first]->getName().getStringRef().str(), " at ",
                    sourceName(ops[*first]->getLoc())});
    return text;
  }

  const VerifyOptions &options;
  size_t method;
  StringRef name;
  const InputSet &inputs;
  double tolerance;
};

/// Inputs that the import takes, and its outputs.
Result<std::pair<InputSet, Tensors>> findExample(const Executable &reference, size_t method,
                                                 const Signature &signature,
                                                 const VerifyOptions &options) {
  std::string problem;
  for (Sizes sizes : {Sizes{2, 8}, Sizes{1, 1}, Sizes{1, 64}, Sizes{1, 224}}) {
    MODEL_ASSIGN(inputs, makeInputs(signature, options, sizes));
    Result<Tensors> outputs = reference.run(method, inputs);
    if (outputs.ok())
      return std::pair(std::move(inputs), std::move(*outputs));
    if (problem.empty())
      problem = outputs.message();
  }
  return makeError("the unoptimised model fails on these inputs, so give others: ", problem);
}

Status checkInputNames(const Program &program, const VerifyOptions &options) {
  for (const auto &input : options.inputs)
    if (llvm::none_of(llvm::seq(program.numMethods()), [&](size_t method) {
          return llvm::any_of(program.signature(method).inputs,
                              [&](const Port &port) { return port.name == input.first; });
        }))
      return makeError("there is no input '", input.first, "'");
  return {};
}

} // namespace

Result<double> verifyCompilation(ModuleOp compiled, const VerifyOptions &options) {
  const double tolerance = options.tolerance.value_or(usualTolerance(compiled));
  const Import import(options);
  if (!import.module)
    return makeError("the model could not be read again");
  MODEL_ASSIGN(reference, Executable::of(*import.module, options));
  MODEL_ASSIGN(actual, Executable::of(compiled, options));
  MODEL_TRY(checkInputNames(actual.program(), options));
  double most = 0;
  for (size_t method = 0; method < actual.program().numMethods(); ++method) {
    const Signature &signature = actual.program().signature(method);
    MODEL_ASSIGN(example, findExample(reference, method, signature, options));
    const auto &[inputs, expected] = example;
    Result<Tensors> outputs = actual.run(method, inputs);
    std::string problem;
    if (!outputs.ok()) {
      problem = join({signature.name, " fails once compiled: ", outputs.message()});
    } else if (const Difference found = compare(*outputs, expected); found.share > tolerance) {
      problem = join({"output '", signature.outputs[found.output % signature.outputs.size()].name,
                      "' of ", signature.name, " ", found.text, " and the tolerance ",
                      llvm::formatv("{0:e1}", tolerance).str()});
    } else {
      most = std::max(most, found.share);
      continue;
    }
    const Search search{options, method, signature.name, inputs, tolerance};
    return makeError(problem, "\n", search.explain(*import.module, expected));
  }
  return most;
}

} // namespace mlir::model
