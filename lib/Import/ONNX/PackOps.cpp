// Pack and Unpack regroup digits: codes into groups, groups into bits, and bits into words.

#include "Node.h"

namespace mlir::model::onnx {
namespace {

/// A number as `count` digits in a base, the least significant first.
struct Digits {
  int64_t base, count;

  Value powers(Node &n) const { return n.op<PowOp>(n.ints(base), n.indices(count)); }

  /// Along the last axis, which is first padded to whole numbers.
  Value join(Node &n, Value digits) const {
    DimList sizes = n.dims(digits);
    const Dim numbers = ceilDiv(sizes.back(), count);
    const Dim missing = numbers * count - sizes.pop_back_val();
    digits = n.padAxis(digits, rankOf(digits) - 1, 0, missing);
    sizes.append({numbers, count});
    return n.reduce<ReduceSumOp>(n.mul(n.view(digits, sizes), powers(n)), {rankOf(digits)}, false);
  }

  Value split(Node &n, Value numbers) const {
    const int64_t rank = rankOf(numbers);
    return n.flattenFrom(n.op<ModOp>(n.div(n.unsqueeze(numbers, {rank}), powers(n)), n.ints(base)),
                         rank - 1);
  }
};

/// The codes of a group, and its bits.
std::pair<Digits, Digits> groupOf(Node &n) {
  const Digits codes = n.has("bits")
                           ? Digits{int64_t(1) << std::clamp<int64_t>(n.integer("bits"), 0, 9), 1}
                           : Digits{n.integer("radix"), n.integer("group_size")};
  const double values = std::pow(double(codes.base), double(codes.count));
  if (codes.base < 2 || codes.base > 256 || codes.count < 1 || values > 0x1p53)
    fail("a code must fit 8 bits, and a group 53");
  return {codes, {2, llvm::Log2_64_Ceil(uint64_t(values))}};
}

Digits wordOf(DType type) { return {2, int64_t(8 * std::min<size_t>(byteWidth(type), 4))}; }

void pack(Node &n) {
  const auto [codes, bits] = groupOf(n);
  const int64_t axis = n.axis(n.input(0), -1);
  const DType type = n.type("output_type", DType::U8);
  Value groups = codes.join(n, n.cast(n.moveAxis(n.input(0), axis, -1), DType::I64));
  n.output(n.moveAxis(n.cast(wordOf(type).join(n, bits.split(n, groups)), type), -1, axis));
}

void unpack(Node &n) {
  const auto [codes, bits] = groupOf(n);
  const int64_t axis = n.axis(n.input(0), -1);
  Value stream =
      wordOf(dtypeOf(n.input(0))).split(n, n.cast(n.moveAxis(n.input(0), axis, -1), DType::I64));
  Value all = codes.split(n, bits.join(n, stream));
  n.output(n.moveAxis(
      n.cast(n.gather(all, n.indices(n.elements(n.reshape(n.input(1), 1))[0]), rankOf(all) - 1),
             DType::U8),
      -1, axis));
}

} // namespace

void addPackOps(Handlers &ops) {
  ops["Pack"] = pack;
  ops["Unpack"] = unpack;
}

} // namespace mlir::model::onnx
