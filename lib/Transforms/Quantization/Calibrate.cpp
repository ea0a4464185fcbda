// Finds the ranges of activations, by running the float model on the user's inputs.

#include "Quantization.h"
#include "model-mlir/Runtime/Inputs.h"
#include "model-mlir/Target/Program.h"

#include "mlir/IR/IRMapping.h"

#include <filesystem>

namespace model_mlir::kernels {
#define MODEL_OP(Name, mnemonic) extern const Kernel plain_##mnemonic;
#include "model-mlir/Ops/OpTable.inc"
} // namespace model_mlir::kernels

namespace mlir::model {
namespace {

namespace fs = std::filesystem;

// Not the default registry, which a selective build narrows, and which brings every back end.
constexpr const Kernel *kPlainKernels[] = {
#define MODEL_OP(Name, mnemonic) &kernels::plain_##mnemonic,
#include "model-mlir/Ops/OpTable.inc"
};

constexpr StringLiteral kTapPrefix = "calibration tap ";

struct Sample {
  std::string path;
  InputSources sources;
};

Result<std::vector<fs::path>> listFolder(const fs::path &folder) {
  std::vector<fs::path> paths;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error))
    if (!entry->path().filename().string().starts_with('.'))
      paths.push_back(entry->path());
  if (error)
    return makeError(folder.string(), ": ", error.message());
  llvm::sort(paths);
  return paths;
}

/// A sample is a folder with a file for each input or, if there is one input, a file.
Result<std::vector<Sample>> findSamples(fs::path folder, const Signature &signature) {
  std::error_code ignored;
  if (!signature.name.empty() && fs::is_directory(folder / signature.name, ignored))
    folder /= signature.name;
  MODEL_ASSIGN(paths, listFolder(folder));
  std::vector<Sample> samples;
  for (const fs::path &path : paths) {
    Sample sample{path.string(), {}};
    if (fs::is_directory(path, ignored)) {
      for (const Port &port : signature.inputs) {
        const std::string stem = join({sample.path, "/", port.name});
        sample.sources.files.emplace(
            port.name, join({stem, fs::exists(stem + ".NPY", ignored) ? ".NPY" : ".npy"}));
      }
    } else if (!hasSuffix(sample.path, ".npy")) {
      continue;
    } else if (signature.inputs.size() == 1) {
      sample.sources.files.emplace(signature.inputs[0].name, sample.path);
    } else {
      return makeError(sample.path, ": the model has ", signature.inputs.size(),
                       " inputs, so each sample must be a folder with an INPUT.npy for each");
    }
    samples.push_back(std::move(sample));
  }
  if (samples.empty())
    return makeError(folder.string(), " has no .npy files, and no folders of them");
  return samples;
}

/// A program of the one function, with a view after each value for the observer to see.
Result<std::vector<std::byte>> compileWithTaps(func::FuncOp function, ArrayRef<Value> values) {
  OwningOpRef<ModuleOp> module = ModuleOp::create(function.getLoc());
  OpBuilder builder = OpBuilder::atBlockBegin(module->getBody());
  for (auto global : function->getParentOfType<ModuleOp>().getOps<GlobalOp>())
    builder.clone(*global);
  IRMapping copies;
  builder.clone(*function, copies);
  for (auto [index, value] : llvm::enumerate(values)) {
    Value copy = copies.lookup(value);
    builder.setInsertionPointAfterValue(copy);
    RefineOp::create(builder, NameLoc::get(builder.getStringAttr(kTapPrefix + Twine(index))),
                     copy.getType(), copy);
  }
  std::vector<std::byte> program;
  if (failed(emitProgram(*module, [&](Bytes piece) { llvm::append_range(program, piece); })))
    return makeError("the model cannot be run");
  return program;
}

struct Range {
  void add(const Tensor &tensor) {
    for (float value : std::span(tensor.as(), tensor.size())) {
      low = std::min(low, value);
      high = std::max(high, value);
      isFinite &= std::isfinite(value);
    }
  }

  Uniform spanned() const {
    const auto scale = float((double(high) - low) / 255);
    return std::isnormal(scale) ? Uniform{scale, int16_t(std::lround(-low / scale)), DType::U8}
                                : Uniform{1, 0, DType::U8};
  }

  float low = 0, high = 0;
  bool isFinite = true;
};

std::string describeValue(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  auto function = argument ? dyn_cast<func::FuncOp>(argument.getOwner()->getParentOp()) : nullptr;
  return function ? join({"input '", argumentName(function, argument.getArgNumber()), "'"})
                  : join({"the result of '", sourceName(value.getLoc()), "'"});
}

Status runSample(Instance &instance, const Signature &signature, const Sample &sample) {
  MODEL_ASSIGN(set, gatherInputs(signature, sample.sources));
  instance.reset();
  return instance.run(set.inputs).takeError();
}

Result<std::vector<Uniform>> observe(func::FuncOp function, ArrayRef<Value> values,
                                     const std::string &folder) {
  MODEL_ASSIGN(bytes, compileWithTaps(function, values));
  auto registry = std::make_unique<FixedKernelRegistry<std::size(kPlainKernels)>>();
  MODEL_TRY(registry->add(kPlainKernels));
  MODEL_ASSIGN(program, Program::load(Bytes(bytes), *registry));
  MODEL_ASSIGN(samples, findSamples(folder, program->signature()));
  std::vector<Range> ranges(values.size());
  InstanceOptions options;
  options.observer = [&](const OperatorEvent &event) {
    StringRef name = event.location;
    if (size_t index = 0; name.consume_front(kTapPrefix) && !name.getAsInteger(10, index) &&
                          index < ranges.size() && event.op == "refine" &&
                          event.outputs[0]->type == DType::F32)
      ranges[index].add(*event.outputs[0]);
  };
  MODEL_ASSIGN(instance, Instance::create(program, options));
  for (const Sample &sample : samples) {
    MODEL_TRY(runSample(*instance, program->signature(), sample).within({sample.path}));
    // The values are listed from the last to the first.
    for (auto [value, range] : llvm::reverse(llvm::zip(values, ranges)))
      if (!range.isFinite)
        return makeError(sample.path, ": there is a NaN or an infinity in ", describeValue(value));
  }
  std::vector<Uniform> types;
  llvm::transform(ranges, std::back_inserter(types), std::mem_fn(&Range::spanned));
  return types;
}

} // namespace

Result<std::vector<Uniform>> calibrate(func::FuncOp function, ArrayRef<Value> values,
                                       const std::string &folder) {
  Result<std::vector<Uniform>> types = observe(function, values, folder);
  MODEL_TRY(types.takeError().within({"cannot calibrate"}));
  return types;
}

} // namespace mlir::model
