#include "RoughShaders.h"

#include <bit>
#include <set>

namespace {

// The numbers are from the specifications of SPIR-V and of GLSL.std.450.
enum : uint8_t {
  OpExtInst = 12,
  OpTypeFloat = 22,
  OpTypeVector = 23,
  OpConstant = 43,
  OpFunction = 54,
  OpBitcast = 124,
  OpFMul = 133,
  OpFDiv = 136,
  OpVectorTimesScalar = 142,
  OpCopyObject = 83,
};
enum : uint8_t { Sin = 13, Cos = 14, Sqrt = 31 };

bool isInfinite(uint32_t bits) { return bits << 1 == 0xFF000000; }

} // namespace

std::vector<uint32_t> roughened(std::span<const uint32_t> code) {
  constexpr size_t kHeaderWords = 5, kBound = 3;
  std::vector<uint32_t> out(code.begin(), code.begin() + kHeaderWords);
  const uint32_t twoUlpLow = out[kBound]++, rough = out[kBound]++, zero = out[kBound]++;
  uint32_t f32 = 0;
  bool hasFactors = false;
  std::set<uint32_t> vectors, infinities;
  auto emit = [&](uint32_t opcode, std::initializer_list<uint32_t> words) {
    out.push_back(uint32_t(words.size() + 1) << 16 | opcode);
    out.insert(out.end(), words);
  };
  for (size_t at = kHeaderWords; at < code.size(); at += code[at] >> 16) {
    std::vector<uint32_t> words(code.begin() + ptrdiff_t(at),
                                code.begin() + ptrdiff_t(at + (code[at] >> 16)));
    const uint32_t opcode = words[0] & 0xFFFF;
    uint32_t factor = 0;
    if (opcode == OpTypeFloat && words[2] == 32) {
      f32 = words[1];
    } else if (opcode == OpTypeVector && words[2] == f32) {
      vectors.insert(words[1]);
    } else if (opcode == OpConstant && isInfinite(words[3])) {
      infinities.insert(words[2]);
      words[3] = words[1] == f32 ? 0 : words[3];
    } else if (opcode == OpFunction && !hasFactors) {
      hasFactors = true;
      emit(OpConstant, {f32, twoUlpLow, std::bit_cast<uint32_t>(1 - 0x1p-23F)});
      emit(OpConstant, {f32, rough, std::bit_cast<uint32_t>(1 - 0x1p-12F)});
      emit(OpConstant, {f32, zero, 0});
    } else if (opcode == OpBitcast && words[1] == f32 && infinities.contains(words[3])) {
      emit(OpCopyObject, {f32, words[2], zero});
      continue;
    } else if (opcode == OpFDiv || (opcode == OpExtInst && words[4] == Sqrt)) {
      factor = twoUlpLow;
    } else if (opcode == OpExtInst && (words[4] == Sin || words[4] == Cos)) {
      factor = rough;
    }
    const uint32_t result = factor ? words[2] : 0;
    if (factor)
      words[2] = out[kBound]++;
    out.insert(out.end(), words.begin(), words.end());
    if (factor)
      emit(vectors.contains(words[1]) ? OpVectorTimesScalar : OpFMul,
           {words[1], result, words[2], factor});
  }
  return out;
}
