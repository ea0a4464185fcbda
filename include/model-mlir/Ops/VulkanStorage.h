// How the Vulkan back end stores a tensor, and how large that is. The partitioner checks these
// extents, and the runtime allocates them.

#ifndef MODEL_MLIR_OPS_VULKANSTORAGE_H
#define MODEL_MLIR_OPS_VULKANSTORAGE_H

#include "model-mlir/Ops/Types.h"
#include "model-mlir/Support/Status.h"

#include <charconv>

namespace model_mlir::vulkan {

enum class Storage : uint8_t {
  /// 3D images whose texels hold four elements of the last, second last or third last dimension.
  Width,
  Height,
  Channels,
  /// Dense and row-major.
  Buffer,
  /// A weight in its operator's own order, as a 2D image or as that image's rows in a buffer.
  PackedTexture,
  PackedBuffer,
  /// Not on the device: a shape, or a constant that is read while recording.
  Host,
};

constexpr std::string_view kStorageNames[] = {"texture_width", "texture_height", "texture_channels",
                                              "buffer",        "packed_texture", "packed_buffer"};

using StorageSet = unsigned;
constexpr StorageSet setOf(Storage storage) { return 1U << unsigned(storage); }
constexpr Storage kTensorStorages[] = {Storage::Width, Storage::Height, Storage::Channels,
                                       Storage::Buffer};
constexpr StorageSet kTextures =
    setOf(Storage::Width) | setOf(Storage::Height) | setOf(Storage::Channels);
constexpr StorageSet kAnyStorage = kTextures | setOf(Storage::Buffer);

constexpr bool isImage(Storage storage) {
  return storage < Storage::Buffer || storage == Storage::PackedTexture;
}

/// A type's encoding, as in "buffer fused" or "texture_width f16 up to 8x128x64".
struct Encoding {
  Storage storage = Storage::Host;
  /// The elements may be rounded to 16 bits, where they are stored and where they are read.
  bool half = false;
  /// The operators that read the value may compute it themselves; see `canFuse`.
  bool fused = false;
  /// The greatest sizes of a dynamic tensor, if every dimension has a bound.
  Shape bounds;

  std::string text() const {
    std::string text =
        join({kStorageNames[size_t(storage)], half ? " f16" : "", fused ? " fused" : ""});
    for (size_t axis = 0; axis < bounds.size(); ++axis)
      text += join({axis ? "x" : " up to ", bounds[axis]});
    return text;
  }

  /// No text stands for the host.
  static Result<Encoding> parse(std::string_view text) {
    Encoding encoding;
    if (text.empty())
      return encoding;
    const auto *name = std::ranges::find(kStorageNames, text.substr(0, text.find(' ')));
    encoding.storage = Storage(name - kStorageNames);
    encoding.half = text.find(" f16") < text.size();
    encoding.fused = text.find(" fused") < text.size();
    for (size_t at = text.find(" up to "); at < text.size() && encoding.bounds.size() < kMaxRank;
         at = text.find('x', at + 1)) {
      int64_t bound = 0;
      std::from_chars(text.data() + at + (text[at] == 'x' ? 1 : 7), text.data() + text.size(),
                      bound);
      encoding.bounds.push_back(bound);
    }
    if (encoding.storage == Storage::Host || encoding.text() != text)
      return makeError("'", text, "' is not an encoding of the Vulkan back end");
    return encoding;
  }
};

constexpr int64_t kTexelBytes = 16;
constexpr int64_t texelsFor(int64_t elements) { return elements / 4 + (elements % 4 != 0); }

/// Width, height, channels and batch: the last three dimensions, and the product of the others.
inline std::array<int64_t, 4> fourSizes(const Shape &shape) {
  std::array<int64_t, 4> sizes = {1, 1, 1, 1};
  for (size_t axis = 0; axis < shape.size(); ++axis)
    sizes[std::min<size_t>(axis, 3)] *= shape[shape.size() - 1 - axis];
  return sizes;
}

/// What is allocated for a tensor. A buffer holds as many texels as an image of these extents.
struct Extents {
  Storage storage = Storage::Buffer;
  int64_t width = 1, height = 1, depth = 1;
  /// A texel holds four f16.
  bool half = false;

  int64_t bytes() const { return width * height * depth * (half ? kTexelBytes / 2 : kTexelBytes); }
};

/// Every element takes 32 bits. An empty tensor takes one texel, so that it can be bound.
inline Result<Extents> extentsOf(Storage storage, const Shape &shape) {
  if (byteSize(DType::U8, shape.span()).value_or(INT64_MAX) > INT32_MAX - 4 ||
      std::ranges::any_of(shape, [](int64_t size) { return size > INT32_MAX - 4; }))
    return makeError("it has more elements than a shader can count");
  if (storage != Storage::Buffer && shape.size() > 4)
    return makeError("a texture has at most four dimensions");
  if (storage == Storage::Buffer || product(shape) == 0)
    return Extents{storage, std::max<int64_t>(texelsFor(product(shape)), 1)};
  std::array<int64_t, 4> sizes = fourSizes(shape);
  sizes[size_t(storage)] = texelsFor(sizes[size_t(storage)]);
  return Extents{storage, sizes[0], sizes[1], sizes[2] * sizes[3]};
}

/// A weight that its operator packs. Each texel holds four outputs' weights for one input.
///
/// If it is quantized, each of the four is a word of several inputs, as unsigned integers. With 8
/// bits those are four. With 4 they are eight, of which the first four are in the low halves of the
/// bytes. A row of scales follows for each group of inputs, and then one of zero points.
struct PackedWeight {
  enum Kind : uint8_t { Pointwise, Depthwise, General };

  Kind kind = Pointwise;
  /// `inputs` counts those of one group.
  int64_t outputs = 0, inputs = 0, kernelHeight = 1, kernelWidth = 1;
  /// The constant is `[in, out / groups, ...]`, and not `[out, in / groups, ...]`.
  bool inputsFirst = false;
  int64_t bits = 32;
  /// The inputs that share a scale; 0 for all.
  int64_t groupSize = 0;
  /// The scales are bf16, and not f32.
  bool narrowScales = false, hasZeros = false;

  bool isQuantized() const { return bits <= 8; }
  int64_t columns() const { return texelsFor(outputs); }
  int64_t groups() const { return groupSize ? divideUp(inputs, groupSize) : 1; }
  /// In texels.
  int64_t firstScale() const { return divideUp(inputs, 8) * bits / 4 * columns(); }
  int64_t firstZero() const {
    return firstScale() + divideUp(groups() * columns(), narrowScales ? 2 : 1);
  }

  Extents extents(Storage storage) const {
    const bool half = bits == 16;
    if (isQuantized())
      return {storage, firstZero() + (hasZeros ? groups() * columns() : 0)};
    if (kind == Pointwise)
      return {storage, 4 * columns(), texelsFor(inputs), 1, half};
    if (kind == Depthwise)
      return {storage, kernelHeight * kernelWidth, columns(), 1, half};
    return {storage, 4 * texelsFor(inputs) * kernelWidth, columns() * kernelHeight, 1, half};
  }
  auto operator<=>(const PackedWeight &) const = default;
};

struct Limits {
  /// Of a 2D image.
  int64_t width = 16384, height = 16384;
  /// Of each axis of a 3D image.
  int64_t side = 2048;
  /// The default is the least that Vulkan allows a device.
  int64_t bufferBytes = int64_t(1) << 27;

  /// From X, Y and Z, and a number of bytes. An empty list and 0 keep the present limits.
  Status set(Ints textures, int64_t buffer) {
    if (!textures.empty() && (textures.size() != 3 || std::ranges::min(textures) < 1))
      return makeError("the texture limits must be three positive numbers, but are ", textures);
    if (buffer < 0)
      return makeError("the buffer limit must be positive, but is ", buffer);
    if (!textures.empty())
      *this = {textures[0], textures[1], std::ranges::min(textures), bufferBytes};
    bufferBytes = buffer ? buffer : bufferBytes;
    return {};
  }

  /// An error names the limit as Vulkan does.
  Status check(const Extents &extents) const {
    if (!isImage(extents.storage))
      return extents.bytes() <= bufferBytes
                 ? Status()
                 : makeError("it needs a buffer of ", extents.bytes(),
                             " bytes, but maxStorageBufferRange is ", bufferBytes);
    if (extents.storage == Storage::PackedTexture)
      return extents.width <= width && extents.height <= height
                 ? Status()
                 : makeError("it needs an image of ", extents.width, "x", extents.height,
                             ", but maxImageDimension2D is ",
                             extents.width > width ? width : height);
    return std::max({extents.width, extents.height, extents.depth}) <= side
               ? Status()
               : makeError("it needs an image of ", extents.width, "x", extents.height, "x",
                           extents.depth, ", but maxImageDimension3D is ", side);
  }
  Status check(Storage storage, const Shape &shape) const {
    MODEL_ASSIGN(extents, extentsOf(storage, shape));
    return check(extents);
  }
};

} // namespace model_mlir::vulkan

#endif
