#include "Transfer.h"
#include "model-mlir/Ops/Scalars.h"

#include <cstring>

namespace model_mlir::vulkan {

/// Devices limit the number of allocations, so small constants share one of this size.
constexpr int64_t kChunkBytes = 8 << 20;

/// Calls `visit(index, slot)` with each element's places in the tensor and among the texels' lanes.
template <typename Visit>
static void forSlots(const Shape &shape, const Extents &extents, const Visit &visit) {
  const int64_t count = product(shape);
  const auto [width, height, channels, batch] = fourSizes(shape);
  const Storage storage = extents.storage;
  const int64_t run = storage == Storage::Buffer ? count : width;
  const int64_t step = storage == Storage::Height || storage == Storage::Channels ? 4 : 1;
  for (int64_t index = 0, row = 0; index < count; ++row) {
    int64_t y = row % height, z = row / height, lane = 0;
    if (storage == Storage::Height) {
      lane = y % 4;
      y /= 4;
    } else if (storage == Storage::Channels) {
      lane = z % channels % 4;
      z = z / channels * texelsFor(channels) + z % channels / 4;
    }
    const int64_t first = (z * extents.height + y) * extents.width * 4 + lane;
    for (int64_t x = 0; x < run; ++x)
      visit(index++, first + x * step);
  }
}

static bool isDense(const Tensor &tensor, const Extents &extents) {
  return tensor.type == DType::F32 && extents.storage == Storage::Buffer && tensor.size() > 0;
}

void pack(const Tensor &tensor, const Extents &extents, std::byte *texels) {
  if (isDense(tensor, extents)) {
    std::memcpy(texels, tensor.data, tensor.bytes());
    return;
  }
  std::memset(texels, 0, extents.bytes());
  auto convertAll = [&]<typename From, typename To>(const From *from, To *to) {
    forSlots(tensor.shape, extents,
             [&](int64_t index, int64_t slot) { to[slot] = convert<To>(from[index]); });
  };
  if (tensor.type == DType::I64)
    convertAll(tensor.as<int64_t>(), reinterpret_cast<int32_t *>(texels));
  else if (tensor.type == DType::Bool)
    convertAll(tensor.as<Boolean>(), reinterpret_cast<float *>(texels));
  else
    convertAll(tensor.as<int32_t>(), reinterpret_cast<int32_t *>(texels));
}

void unpack(const std::byte *texels, const Extents &extents, const Tensor &tensor) {
  const auto *from = reinterpret_cast<const float *>(texels);
  if (isDense(tensor, extents))
    std::memcpy(tensor.data, texels, tensor.bytes());
  else if (tensor.type == DType::Bool)
    forSlots(tensor.shape, extents,
             [&](int64_t index, int64_t slot) { tensor.as<uint8_t>()[index] = from[slot] != 0; });
  else
    forSlots(tensor.shape, extents,
             [&](int64_t index, int64_t slot) { tensor.as()[index] = from[slot]; });
}

static void packWeight(const Tensor &tensor, const PackedWeight &weight, const Extents &extents,
                       float *lanes) {
  std::memset(lanes, 0, extents.bytes());
  auto texelOf = [&](int64_t output, int64_t input, int64_t y, int64_t x) {
    if (weight.kind == PackedWeight::Pointwise)
      return input / 4 * extents.width + output / 4 * 4 + input % 4;
    if (weight.kind == PackedWeight::Depthwise)
      return output / 4 * extents.width + y * weight.kernelWidth + x;
    return (output / 4 * weight.kernelHeight + y) * extents.width +
           x * 4 * texelsFor(weight.inputs) + input;
  };
  int64_t index = 0;
  for (int64_t first = 0; first < tensor.shape[0]; ++first) {
    const int64_t group = first / weight.inputs, inGroup = first % weight.inputs;
    for (int64_t second = 0; second < tensor.shape[1]; ++second) {
      const int64_t output = weight.inputsFirst ? group * tensor.shape[1] + second : first,
                    input = weight.inputsFirst ? inGroup : second;
      for (int64_t y = 0; y < weight.kernelHeight; ++y)
        for (int64_t x = 0; x < weight.kernelWidth; ++x, ++index)
          lanes[texelOf(output, input, y, x) * 4 + output % 4] =
              tensor.type == DType::F32 ? tensor.as()[index] : loadElement<float>(tensor, index);
    }
  }
}

Status Constants::place(Resource &resource) {
  Chunk &chunk = chunks[resource.memoryType];
  VkDeviceSize offset = roundUp(int64_t(chunk.used), int64_t(resource.alignment));
  if (!chunk.memory || offset + resource.bytes > chunk.memory->size) {
    const bool isLarge = resource.bytes > kChunkBytes / 8;
    MODEL_ASSIGN(memory,
                 device.allocate(resource.memoryType, isLarge ? resource.bytes : kChunkBytes));
    if (isLarge)
      return device.bind(resource, memory, 0, cleanup);
    chunk.memory = memory;
    offset = 0;
  }
  chunk.used = offset + resource.bytes;
  return device.bind(resource, chunk.memory, offset, cleanup);
}

Result<std::byte *> Constants::stage(const Resource &resource) {
  const int64_t bytes = resource.extents.bytes();
  if (batch && batch->used + bytes > batch->staging.extents.bytes())
    MODEL_TRY(flush());
  if (!batch) {
    Cleanup &owner = batch.emplace().cleanup;
    MODEL_ASSIGN(staging,
                 device.createHostBuffer(std::max(bytes, kChunkBytes), HostUse::Staging, owner));
    MODEL_ASSIGN(memory, device.allocate(staging.memoryType, staging.bytes));
    MODEL_TRY(device.bind(staging, memory, 0, owner));
    batch->staging = staging;
  }
  batch->targets.push_back(&resource);
  return batch->staging.mapped + std::exchange(batch->used, batch->used + bytes);
}

Result<const Resource *> Constants::get(const Tensor &tensor, Storage storage,
                                        const PackedWeight &weight, const PackedWeights &source) {
  const bool isPacked = storage > Storage::Buffer;
  auto [entry, isNew] = resources.try_emplace({tensor.data,
                                               tensor.type,
                                               {tensor.shape.begin(), tensor.shape.end()},
                                               storage,
                                               isPacked ? weight : PackedWeight()});
  Resource &resource = entry->second;
  if (!isNew)
    return &resource;
  MODEL_ASSIGN(extents, isPacked ? weight.extents(storage) : extentsOf(storage, tensor.shape));
  MODEL_ASSIGN(created, device.createResource(extents, cleanup));
  MODEL_TRY(place(resource = created));
  MODEL_ASSIGN(texels, stage(resource));
  if (isPacked)
    packWeight(tensor, weight, extents, reinterpret_cast<float *>(texels));
  else
    pack(tensor, extents, texels);
  source.release({tensor.as<const std::byte>(), tensor.bytes()});
  return &resource;
}

Status Constants::flush() {
  if (!batch)
    return {};
  MODEL_ASSIGN(recorded, device.record(batch->cleanup, [&](VkCommandBuffer commands) {
    int64_t offset = 0;
    for (const Resource *target : batch->targets)
      device.copy(commands, *target, batch->staging,
                  std::exchange(offset, offset + target->extents.bytes()), true);
    return Status();
  }));
  MODEL_TRY(device.submit(recorded));
  batch.reset();
  return {};
}

} // namespace model_mlir::vulkan
