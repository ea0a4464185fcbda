#ifndef MODEL_MLIR_TOOLS_MODEL_COMPILE_OPTIONFLAGS_H
#define MODEL_MLIR_TOOLS_MODEL_COMPILE_OPTIONFLAGS_H

#include "model-mlir/Partition/CompileOptions.h"

#include "llvm/Support/CommandLine.h"

namespace mlir::model {

/// A flag for each of the pipeline's options that takes a value.
class OptionFlags {
public:
  explicit OptionFlags(llvm::cl::OptionCategory &category) : category(category) {
    forEachOption(options, [&](auto &field, const OptionText &text) { declare(field, text); });
  }

  /// Call it after parsing.
  const CompileOptions &read() {
    for (const auto &reader : readers)
      reader();
    return options;
  }

private:
  template <typename Flag> std::shared_ptr<Flag> make(StringRef name, const OptionText &text) {
    return std::make_shared<Flag>(name, llvm::cl::desc(text.description),
                                  llvm::cl::value_desc(text.value), llvm::cl::cat(category));
  }
  template <typename T> void declare(T &field, const OptionText &text) {
    readers.emplace_back(
        [&field, flag = make<llvm::cl::opt<T>>(text.name, text)] { field = flag->getValue(); });
  }
  template <typename T> void declare(std::vector<T> &field, const OptionText &text) {
    auto flag = make<llvm::cl::list<T>>(text.itemFlag.empty() ? text.name : text.itemFlag, text);
    if (text.itemFlag.empty())
      flag->setMiscFlag(llvm::cl::CommaSeparated);
    readers.emplace_back([&field, flag] {
      if (!flag->empty())
        field.assign(flag->begin(), flag->end());
    });
  }

  llvm::cl::OptionCategory &category;
  CompileOptions options;
  std::vector<std::function<void()>> readers;
};

} // namespace mlir::model

#endif
