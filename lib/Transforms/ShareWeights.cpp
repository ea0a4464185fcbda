#include "model-mlir/Transforms/Passes.h"
#include "model-mlir/Transforms/Rewriting.h"

#include "mlir/IR/DialectResourceBlobManager.h"

namespace mlir::model {
#define GEN_PASS_DEF_SHAREWEIGHTS
#include "model-mlir/Transforms/Passes.h.inc"

namespace {

struct Matrix {
  ElementsAttr value;
  Bytes bytes;
  int64_t rows, columns, width;

  const std::byte *at(int64_t row, int64_t column) const {
    return bytes.data() + (row * columns + column) * width;
  }
};

/// The same for a matrix and its transpose.
size_t fingerprint(MLIRContext *context, const Matrix &m) {
  llvm::hash_code hash = llvm::hash_combine(m.value.getElementType(), std::min(m.rows, m.columns),
                                            std::max(m.rows, m.columns));
  const int64_t count = std::min<int64_t>({m.rows, m.columns, 8});
  for (int64_t i = 0; i < count; ++i)
    hash = llvm::hash_combine(hash, StringRef(reinterpret_cast<const char *>(m.at(i, i)), m.width));
  releasePages(context, m.bytes);
  return hash;
}

template <size_t Width>
bool isTranspose(MLIRContext *context, const Matrix &tall, const Matrix &wide) {
  constexpr int64_t kTile = 32, kRowsBetweenReleases = 8192;
  bool equal = true;
  for (int64_t top = 0; top < tall.rows && equal; top += kTile) {
    for (int64_t column = 0; column < tall.columns; ++column)
      for (int64_t row = top; row < std::min(top + kTile, tall.rows); ++row)
        equal &= std::memcmp(tall.at(row, column), wide.at(column, row), Width) == 0;
    if (!equal || top + kTile >= tall.rows || (top + kTile) % kRowsBetweenReleases == 0) {
      releasePages(context, tall.bytes);
      releasePages(context, wide.bytes);
    }
  }
  return equal;
}

bool isTranspose(MLIRContext *context, const Matrix &a, const Matrix &b) {
  if (a.rows != b.columns || a.columns != b.rows ||
      a.value.getElementType() != b.value.getElementType())
    return false;
  const Matrix &tall = a.rows > b.rows ? a : b, &wide = a.rows > b.rows ? b : a;
  return a.width == 4 ? isTranspose<4>(context, tall, wide) : isTranspose<2>(context, tall, wide);
}

bool isOnlyLinearWeight(ConstantOp constant) {
  return llvm::all_of(constant->getUses(), [](OpOperand &use) {
    return isa<LinearOp>(use.getOwner()) && !isa<DelegateOp>(use.getOwner()->getParentOp()) &&
           &use == &cast<LinearOp>(use.getOwner()).getWeightMutable();
  });
}

struct ShareWeights : impl::ShareWeightsBase<ShareWeights> {
  void mergeEqual(ArrayRef<ConstantOp> constants) {
    BytesIndex index(&getContext());
    DenseMap<std::pair<size_t, Type>, ElementsAttr> firsts;
    for (ConstantOp constant : constants)
      if (std::optional<ConstantData> data = ConstantData::of(constant))
        constant.setValueAttr(
            firsts.try_emplace({index.add(data->bytes()), constant.getType()}, constant.getValue())
                .first->second);
  }

  void mergeTransposed(ArrayRef<ConstantOp> all) {
    // Near misses, such as matrices that start with zeros, must not make the search quadratic.
    constexpr size_t kMostCandidates = 4;
    // Those that cannot change their layout come first, so that they are the ones kept.
    auto constants = llvm::filter_to_vector(all, std::not_fn(isOnlyLinearWeight));
    constants.append(llvm::filter_to_vector(all, isOnlyLinearWeight));
    std::unordered_map<size_t, SmallVector<Matrix>> kept;
    for (ConstantOp constant : constants) {
      std::optional<ConstantData> data = ConstantData::of(constant);
      if (!data || data->shape.size() != 2 || data->bytes().empty() ||
          !contains(kWeightTypes, data->type))
        continue;
      const Matrix matrix{constant.getValue(), data->bytes(), data->shape[0], data->shape[1],
                          int64_t(byteWidth(data->type))};
      SmallVector<Matrix> &candidates = kept[fingerprint(&getContext(), matrix)];
      const Matrix *twin = llvm::find_if(candidates, [&](const Matrix &other) {
        return other.value != matrix.value && isOnlyLinearWeight(constant) &&
               isTranspose(&getContext(), matrix, other);
      });
      if (twin == candidates.end()) {
        if (candidates.size() < kMostCandidates)
          candidates.push_back(matrix);
        continue;
      }
      constant.setValueAttr(twin->value);
      constant.getResult().setType(cast<RankedTensorType>(twin->value.getType()));
      for (Operation *user : constant->getUsers())
        cast<LinearOp>(user).setWeightLayout(transposed(cast<LinearOp>(user).getWeightLayout()));
    }
  }

  void runOnOperation() override {
    adoptAllConstants(getOperation());
    SmallVector<ConstantOp> constants;
    getOperation().walk([&](ConstantOp constant) {
      if (isa<DenseResourceElementsAttr>(constant.getValue()))
        constants.push_back(constant);
    });
    mergeEqual(constants);
    mergeTransposed(constants);
  }
};

} // namespace
} // namespace mlir::model
