#include "Spirv.h"

#include <algorithm>
#include <array>
#include <bit>

namespace model_mlir::vulkan {

namespace {

// The numbers are from the SPIR-V specification.
enum : uint16_t { OpExtension = 10, OpExecutionMode = 16, OpCapability = 17, OpTypeImage = 25 };
constexpr size_t kHeaderWords = 5;

constexpr uint32_t instruction(uint32_t opcode, size_t words) {
  return uint32_t(words) << 16 | opcode;
}

/// The first instruction that `matches`, which must exist.
template <typename Matches> auto find(std::vector<uint32_t> &code, const Matches &matches) {
  auto at = code.begin() + kHeaderWords;
  while (!matches(*at & 0xFFFF, &*at))
    at += *at >> 16;
  return at;
}

} // namespace

void preserveSpecials(std::vector<uint32_t> &code) {
  constexpr uint32_t kCapability = 4466, kMode = 4461;
  constexpr auto kName =
      std::bit_cast<std::array<uint32_t, 6>>(std::array<char, 24>{"SPV_KHR_float_controls"});
  auto mode = find(code, [](uint32_t opcode, auto) { return opcode == OpExecutionMode; });
  const uint32_t entryPoint = mode[1];
  code.insert(mode, {instruction(OpExecutionMode, 4), entryPoint, kMode, 32});
  auto after = find(code, [](uint32_t opcode, auto) { return opcode != OpCapability; });
  after = code.insert(after, kName.begin(), kName.end());
  code.insert(after, {instruction(OpCapability, 2), kCapability,
                      instruction(OpExtension, 1 + kName.size())});
}

void narrowResultImage(std::vector<uint32_t> &code) {
  constexpr uint32_t kFormatWord = 8, kRgba32f = 1, kRgba16f = 2;
  find(code, [](uint32_t opcode, const uint32_t *words) {
    return opcode == OpTypeImage && words[kFormatWord] == kRgba32f;
  })[kFormatWord] = kRgba16f;
}

} // namespace model_mlir::vulkan
