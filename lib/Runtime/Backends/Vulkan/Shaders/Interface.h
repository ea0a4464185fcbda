// What the host tells a shader. This file is both C++ and GLSL.

#ifndef MODEL_MLIR_RUNTIME_VULKAN_SHADERS_INTERFACE_H
#define MODEL_MLIR_RUNTIME_VULKAN_SHADERS_INTERFACE_H

#ifdef __cplusplus
#include <array>

namespace model_mlir::vulkan {
using ivec2 = std::array<int, 2>;
using ivec4 = std::array<int, 4>;
#endif

/// The most that every device allows.
const int kGroupSize = 128;

/// The widest members come first, so that std140 adds no padding.
struct Parameters {
  /// Width, height, channels and batch of the result, and then of each operand.
  ivec4 sizes[6];
  /// From the fastest axis on: its size, and then a stride for each operand.
  ivec4 axes[8];
  /// How many items of work lie along each of four axes.
  ivec4 grid;
  /// The part of the result to write. In a buffer it is runs of extent.x elements, extent.y apart.
  ivec4 origin, extent;
  /// A window's geometry, as width and height.
  ivec2 kernel, stride, dilation, before, after;
  int items;
  /// The length of the loop that a team shares.
  int steps;
  /// Bit n says that operand n, counted from 1, was given.
  int present;
  /// The rows of a product. Those of a convolution are its pixels.
  int rows;
  /// The clamp of an epilogue.
  float low, high;
  /// The factor on attention's scores, or on a reduction's sum.
  float scale;

  // Each of the rest belongs to one or two shaders.

  /// copy: where it starts reading, and the value for padding.
  int base;
  float fill;
  /// conv: the result's texels that share one group of inputs.
  int texelsPerGroup;
  /// reduce: the number of partial results.
  int parts;
  /// attention: the keys in the past, the query heads that share a key head, and the weight in a
  /// row that sees nothing.
  int pastKeys, headsPerKey;
  float emptyWeight;
  /// batch_norm and gather: the size of their axis, and the elements after it.
  int axisSize, innerElements;
  /// gather: the number of indices.
  int indexCount;
  /// rotary
  int headWidth;
  /// elementwise: for ELU and leaky ReLU.
  float alpha;
  /// batch_norm and rows
  float epsilon;
};

/// The kinds of elementwise.comp. The first seven are the members of Activation.
const int kIdentity = 0, kGelu = 1, kGeluTanh = 2, kHardSwish = 3, kSigmoid = 4, kSilu = 5,
          kTanh = 6, kAbs = 7, kCeil = 8, kCos = 9, kElu = 10, kErf = 11, kExp = 12, kFloor = 13,
          kLeakyRelu = 14, kLog = 15, kNeg = 16, kNonZero = 17, kNot = 18, kRound = 19, kRsqrt = 20,
          kSign = 21, kSin = 22, kSoftplus = 23, kSqrt = 24, kAdd = 25, kDiv = 26, kEqual = 27,
          kLess = 28, kLessEqual = 29, kMax = 30, kMin = 31, kMul = 32, kPow = 33, kSub = 34,
          kWhere = 35, kXor = 36;
/// The kinds of copy.comp: the members of PadMode, and a copy that never leaves its source.
const int kFill = 0, kReflect = 1, kEdge = 2, kWrap = 3, kInside = 4;
/// The kinds of conv.comp: the members of PackedWeight::Kind.
const int kPointwise = 0, kDepthwise = 1, kGeneral = 2;
/// The kinds of rows.comp.
const int kSoftmax = 0, kLogSoftmax = 1, kLayerNorm = 2, kRmsNorm = 3;

#ifdef __cplusplus
} // namespace model_mlir::vulkan
#endif

#endif
