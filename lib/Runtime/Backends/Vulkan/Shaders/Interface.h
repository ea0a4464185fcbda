// What the host tells a shader. This file is both C++ and GLSL.

#ifndef MODEL_MLIR_RUNTIME_VULKAN_SHADERS_INTERFACE_H
#define MODEL_MLIR_RUNTIME_VULKAN_SHADERS_INTERFACE_H

#ifdef __cplusplus
#include <array>

namespace model_mlir::vulkan {
using ivec2 = std::array<int, 2>;
using ivec4 = std::array<int, 4>;
using vec4 = std::array<float, 4>;
#endif

/// The most that every device allows.
const int kGroupSize = 128;
/// The operators that one elementwise dispatch can apply.
const int kChainSteps = 6;
/// The keys that attention_tiled takes at a time, and its invocations along the queries.
const int kKeysPerTile = 32, kQueryLanes = 16;

/// What a dispatch is told through a uniform buffer. The widest members come first, so that std140
/// adds no padding.
struct Geometry {
  /// Width, height, channels and batch of the result, and then of each operand.
  ivec4 sizes[6];
  /// How many items of work lie along each of four axes.
  ivec4 grid;
  /// The part of the result to write. In a buffer it is runs of extent.x elements, extent.y apart.
  ivec4 origin, extent;
  /// From the fastest axis on: its size, and then a stride for each operand.
  ivec4 axes[8];
  /// elementwise: each step's clamp, its alpha, and its constant operand.
  vec4 numbers[kChainSteps];
  /// A window's geometry, as width and height.
  ivec2 kernel, stride, dilation, before, after;
};

/// What comes with the command itself, and so needs no read of memory. It may take 128 bytes.
struct Scalars {
  /// A long dispatch is cut into ranges of work groups.
  int firstGroup;
  /// update: puts back what it has replaced.
  int undoes;
  int items;
  /// The length of the loop that a team shares.
  int steps;
  /// Bit n says that operand n, counted from 1, was given.
  int present;
  /// The members of Specialization with these names, for an operator whose sizes are not static.
  int team, rank, sized;
  /// The number of partial results, of a reduction, a product or attention.
  int parts;
  /// A product's rows, which for a convolution are its pixels, and the texels of one row.
  int rows, columns;
  /// The clamp of an epilogue.
  float low, high;
  /// The factor on attention's scores, or on a reduction's sum.
  float scale;

  // Each of the rest belongs to one or two shaders.

  /// Products: the reciprocals of `steps`, of kernel.x and of the texels that share a scale.
  float perStep, perKernelWidth, perScale;
  /// Where a quantized weight's scales and zero points start, in texels.
  int firstScale, firstZero;
  /// copy and update: where it starts reading.
  int base;
  /// The value for padding, or for a reduction of nothing.
  float fill;
  /// attention: the keys in the past, the query heads that share a key head, and the weight in a
  /// row that sees nothing.
  int pastKeys, headsPerKey;
  float emptyWeight;
  /// batch_norm, gather and update: the size of their axis, and the elements after it.
  int axisSize, innerElements;
  /// gather and update: the number of indices.
  int indexCount;
  /// rotary and update
  int headWidth;
  /// The norms
  float epsilon;
};

/// The functions of elementwise.comp. The first seven are the members of Activation.
const int kIdentity = 0, kGelu = 1, kGeluTanh = 2, kHardSwish = 3, kSigmoid = 4, kSilu = 5,
          kTanh = 6, kAbs = 7, kCeil = 8, kCos = 9, kElu = 10, kErf = 11, kExp = 12, kFloor = 13,
          kLeakyRelu = 14, kLog = 15, kNeg = 16, kNonZero = 17, kNot = 18, kRound = 19, kRsqrt = 20,
          kSign = 21, kSin = 22, kSoftplus = 23, kSqrt = 24, kAdd = 25, kDiv = 26, kEqual = 27,
          kLess = 28, kLessEqual = 29, kMax = 30, kMin = 31, kMul = 32, kPow = 33, kSub = 34,
          kWhere = 35, kXor = 36;
/// Where the fields of a chain's step start. Its three operands each take four bits, and name an
/// operand of the dispatch, the result of an earlier step, or the step's own constant.
const int kFunctionBit = 0, kActivationBit = 8, kClampsBit = 12, kOperandsBit = 16;
const int kFirstStep = 3, kOwnConstant = kFirstStep + kChainSteps;
/// The bits of Specialization::clamps.
const int kClampsBelow = 1, kClampsAbove = 2;
/// The kinds of copy.comp: the members of PadMode, and a copy that never leaves its source.
const int kFill = 0, kReflect = 1, kEdge = 2, kWrap = 3, kInside = 4;
/// The kinds of a convolution: the members of PackedWeight::Kind.
const int kPointwise = 0, kDepthwise = 1, kGeneral = 2;
/// The kinds of update.comp: its source as it is, or after a rotary embedding of either form.
const int kUnturned = 0, kTurnsHalves = 1, kTurnsPairs = 2;
/// The kinds of rows.comp.
const int kSoftmax = 0, kLogSoftmax = 1, kLayerNorm = 2, kRmsNorm = 3;
/// The kinds of linear_row: what it does to its input as it reads it.
const int kAsItIs = 0, kNormalized = 1, kGated = 2;
/// The bits of attention's kind.
const int kBooleanMask = 1, kCausal = 2, kSelectingMask = 4, kZeroesNan = 8, kHeadsFirst = 16,
          kHasReach = 32;
/// Specialization::weights has the bits of a weight, and these flags.
const int kWeightBits = 63, kNarrowScales = 64, kHasZeros = 128;

#ifdef __cplusplus
struct Parameters : Geometry, Scalars {};
static_assert(sizeof(Scalars) <= 128);
} // namespace model_mlir::vulkan
#endif

#endif
