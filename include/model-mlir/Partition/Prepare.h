// The passes that come before a partition. The pipeline shares them between its back ends, and a
// partition pass that is used alone runs them itself.

#ifndef MODEL_MLIR_PARTITION_PREPARE_H
#define MODEL_MLIR_PARTITION_PREPARE_H

#include "model-mlir/Partition/Backend.h"

namespace mlir::model {

/// Folds shapes, and recomposes and fuses what every back end wants whole. With `keepWeights`,
/// weights of 16 bits stay so; with `inPlace`, operators name a state in place of its snapshot.
void addRecomposingPasses(OpPassManager &passes, bool keepWeights, bool inPlace = true);
/// Changes the layout, if one is given, and folds what that leaves on the weights.
void addLayoutPasses(OpPassManager &passes, std::optional<Layout> layout);

/// Adds what each of several back ends needs, in their order, and nothing twice.
class Preparation {
public:
  /// Starts with the recomposing passes.
  Preparation(OpPassManager &passes, ArrayRef<const Backend *> backends,
              const CompileOptions &options);

  /// Its partition comes next.
  Status prepareFor(const Backend &backend);
  /// For what no back end took.
  Status prepareForPlainKernels();

private:
  void changeLayout(Layout wanted);
  Status quantizeOnce();

  OpPassManager &passes;
  const CompileOptions &options;
  std::optional<Layout> layout;
  bool isQuantized = false, areWeightsQuantized = false;
};

/// All that a back end needs when it is the only one. The options must not quantize.
OpPassManager preparationFor(const Backend &backend, const CompileOptions &options = {});

} // namespace mlir::model

#endif
