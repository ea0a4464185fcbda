// A Vulkan loader that passes calls on to the real one, and makes its device a worse one.
//
// MOCK_LOADER is the real loader's path. MOCK_LOG names a file that gets a line for each call that
// tests count. These variables each impose something, and breaking a limit aborts:
//
//   MOCK_OLD          Vulkan 1.0, with no extensions
//   MOCK_PORTABLE     a driver that does not conform in full, such as MoltenVK
//   MOCK_PHONE        an integrated GPU, with 16 kB of shared memory
//   MOCK_ROUGH        shaders as in RoughShaders.h, and no way to ask for NaN and infinities
//   MOCK_BUFFERS      maxPerStageDescriptorStorageBuffers
//   MOCK_ALLOCATIONS  maxMemoryAllocationCount
//   MOCK_LARGEST      maxMemoryAllocationSize
//   MOCK_HEAP         the bytes that the device's own heap gives; the host has another
//   MOCK_LOSE         the device is lost at the submit with this number
//   MOCK_HANG         from the submit with this number on, no fence of that device is signalled
//   MOCK_DELAY        each submit takes so many milliseconds more
//
// The last three are read on each call, so that a test can set them as it goes.

#include "RoughShaders.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <map>
#include <string>
#include <thread>
#include <vulkan/vulkan_core.h>

namespace {

constexpr std::string_view kSubset = "VK_KHR_portability_subset";

VkInstance instance = VK_NULL_HANDLE;
bool seesPortable = false, isLost = false, isHung = false;
int64_t submits = 0, allocations = 0, ownBytes = 0;

int64_t setting(const char *name) {
  const char *text = std::getenv(name);
  return text ? std::stoll(text) : 0;
}

void require(bool condition, const char *rule) {
  if (condition)
    return;
  std::fprintf(stderr, "mock Vulkan: %s\n", rule);
  std::abort();
}

void note(const char *event, uint64_t number = 1) {
  static const char *const path = std::getenv("MOCK_LOG");
  static std::FILE *const file = path ? std::fopen(path, "a") : nullptr;
  if (file) {
    std::fprintf(file, "%s %llu\n", event, static_cast<unsigned long long>(number));
    std::fflush(file);
  }
}

PFN_vkVoidFunction findReal(VkInstance owner, const char *name) {
  static const auto find = reinterpret_cast<PFN_vkGetInstanceProcAddr>(
      dlsym(dlopen(std::getenv("MOCK_LOADER"), RTLD_NOW), "vkGetInstanceProcAddr"));
  return find(owner, name);
}

#define REAL(name) reinterpret_cast<PFN_vk##name>(findReal(instance, "vk" #name))

VkResult EnumerateInstanceExtensionProperties(const char *, uint32_t *count,
                                              VkExtensionProperties *items) {
  *count = setting("MOCK_PORTABLE") ? 1 : 0;
  if (items && *count)
    *items = {VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME, 1};
  return VK_SUCCESS;
}

VkResult CreateInstance(const VkInstanceCreateInfo *info, const VkAllocationCallbacks *,
                        VkInstance *made) {
  if (setting("MOCK_OLD") && info->pApplicationInfo->apiVersion != VK_API_VERSION_1_0)
    return VK_ERROR_INCOMPATIBLE_DRIVER;
  seesPortable = (info->flags & VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR) != 0;
  instance = VK_NULL_HANDLE;
  const VkResult result = REAL(CreateInstance)(info, nullptr, made);
  instance = *made;
  return result;
}

VkResult EnumeratePhysicalDevices(VkInstance owner, uint32_t *count, VkPhysicalDevice *items) {
  if (!setting("MOCK_PORTABLE") || seesPortable)
    return REAL(EnumeratePhysicalDevices)(owner, count, items);
  *count = 0;
  return VK_SUCCESS;
}

VkResult EnumerateDeviceExtensionProperties(VkPhysicalDevice device, const char *layer,
                                            uint32_t *count, VkExtensionProperties *items) {
  if (!setting("MOCK_OLD") && !setting("MOCK_PORTABLE"))
    return REAL(EnumerateDeviceExtensionProperties)(device, layer, count, items);
  *count = setting("MOCK_PORTABLE") ? 1 : 0;
  if (items && *count)
    kSubset.copy((*items = {}).extensionName, kSubset.size());
  return VK_SUCCESS;
}

void GetPhysicalDeviceProperties(VkPhysicalDevice device, VkPhysicalDeviceProperties *properties) {
  REAL(GetPhysicalDeviceProperties)(device, properties);
  VkPhysicalDeviceLimits &limits = properties->limits;
  if (setting("MOCK_OLD"))
    properties->apiVersion = VK_API_VERSION_1_0;
  if (setting("MOCK_PHONE")) {
    properties->deviceType = VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU;
    limits.maxComputeSharedMemorySize = 16384;
  }
  if (const int64_t buffers = setting("MOCK_BUFFERS"))
    limits.maxPerStageDescriptorStorageBuffers = buffers;
  if (const int64_t count = setting("MOCK_ALLOCATIONS"))
    limits.maxMemoryAllocationCount = count;
}

void GetPhysicalDeviceProperties2(VkPhysicalDevice device,
                                  VkPhysicalDeviceProperties2 *properties) {
  require(!setting("MOCK_OLD"), "Vulkan 1.0 has no vkGetPhysicalDeviceProperties2");
  REAL(GetPhysicalDeviceProperties2)(device, properties);
  for (auto *link = static_cast<VkBaseOutStructure *>(properties->pNext); link;
       link = link->pNext) {
    if (link->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES &&
        setting("MOCK_LARGEST"))
      reinterpret_cast<VkPhysicalDeviceMaintenance3Properties *>(link)->maxMemoryAllocationSize =
          setting("MOCK_LARGEST");
    if (link->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FLOAT_CONTROLS_PROPERTIES &&
        setting("MOCK_ROUGH"))
      reinterpret_cast<VkPhysicalDeviceFloatControlsProperties *>(link)
          ->shaderSignedZeroInfNanPreserveFloat32 = VK_FALSE;
  }
}

/// Both kinds are lavapipe's one.
void GetPhysicalDeviceMemoryProperties(VkPhysicalDevice device,
                                       VkPhysicalDeviceMemoryProperties *kinds) {
  REAL(GetPhysicalDeviceMemoryProperties)(device, kinds);
  kinds->memoryTypeCount = kinds->memoryHeapCount = 2;
  kinds->memoryHeaps[1] = {kinds->memoryHeaps[0].size, 0};
  kinds->memoryTypes[0] = {VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, 0};
  kinds->memoryTypes[1] = {
      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT, 1};
}

void GetBufferMemoryRequirements(VkDevice device, VkBuffer buffer, VkMemoryRequirements *needs) {
  REAL(GetBufferMemoryRequirements)(device, buffer, needs);
  needs->memoryTypeBits = 3;
}

void GetImageMemoryRequirements(VkDevice device, VkImage image, VkMemoryRequirements *needs) {
  note("image");
  REAL(GetImageMemoryRequirements)(device, image, needs);
  needs->memoryTypeBits = 3;
}

VkResult CreateDevice(VkPhysicalDevice device, const VkDeviceCreateInfo *given,
                      const VkAllocationCallbacks *, VkDevice *made) {
  note("device");
  isLost = isHung = false;
  std::vector<const char *> names(given->ppEnabledExtensionNames,
                                  given->ppEnabledExtensionNames + given->enabledExtensionCount);
  require(std::erase(names, kSubset) == size_t(setting("MOCK_PORTABLE")),
          "a portability subset must be enabled");
  require(!setting("MOCK_OLD") || (names.empty() && !given->pNext),
          "the device has no such feature");
  VkDeviceCreateInfo info = *given;
  info.enabledExtensionCount = names.size();
  info.ppEnabledExtensionNames = names.data();
  return REAL(CreateDevice)(device, &info, nullptr, made);
}

VkResult AllocateMemory(VkDevice device, const VkMemoryAllocateInfo *given,
                        const VkAllocationCallbacks *, VkDeviceMemory *made) {
  VkMemoryAllocateInfo info = *given;
  const auto bytes = int64_t(info.allocationSize);
  require(!setting("MOCK_LARGEST") || bytes <= setting("MOCK_LARGEST"),
          "an allocation is too large");
  if (info.memoryTypeIndex == 0 && setting("MOCK_HEAP") && ownBytes + bytes > setting("MOCK_HEAP"))
    return VK_ERROR_OUT_OF_DEVICE_MEMORY;
  require(++allocations <= setting("MOCK_ALLOCATIONS") || !setting("MOCK_ALLOCATIONS"),
          "there are too many allocations");
  ownBytes += info.memoryTypeIndex == 0 ? bytes : 0;
  note(info.memoryTypeIndex == 0 ? "device-memory" : "host-memory", info.allocationSize);
  info.memoryTypeIndex = 0;
  return REAL(AllocateMemory)(device, &info, nullptr, made);
}

void FreeMemory(VkDevice device, VkDeviceMemory memory, const VkAllocationCallbacks *) {
  require(!isHung, "memory is freed while commands may use it");
  --allocations;
  REAL(FreeMemory)(device, memory, nullptr);
}

VkResult CreateDescriptorSetLayout(VkDevice device, const VkDescriptorSetLayoutCreateInfo *info,
                                   const VkAllocationCallbacks *, VkDescriptorSetLayout *made) {
  const int64_t buffers = std::ranges::count(std::span(info->pBindings, info->bindingCount),
                                             VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                             &VkDescriptorSetLayoutBinding::descriptorType);
  require(!setting("MOCK_BUFFERS") || buffers <= setting("MOCK_BUFFERS"),
          "there are too many storage buffers");
  return REAL(CreateDescriptorSetLayout)(device, info, nullptr, made);
}

VkResult AllocateDescriptorSets(VkDevice device, const VkDescriptorSetAllocateInfo *info,
                                VkDescriptorSet *made) {
  note("descriptors");
  return REAL(AllocateDescriptorSets)(device, info, made);
}

VkResult CreateShaderModule(VkDevice device, const VkShaderModuleCreateInfo *given,
                            const VkAllocationCallbacks *, VkShaderModule *made) {
  constexpr uint32_t kFirstVersion = 0x10000, kPreservesSpecials = 4466;
  VkShaderModuleCreateInfo info = *given;
  std::vector<uint32_t> code(info.codeSize / sizeof(uint32_t));
  std::copy_n(info.pCode, code.size(), code.begin());
  require(!setting("MOCK_OLD") || code[1] == kFirstVersion, "Vulkan 1.0 takes only SPIR-V 1.0");
  const std::array capability = {2U << 16 | 17U, kPreservesSpecials};
  note(std::ranges::search(code, capability).empty() ? "careless-shader" : "careful-shader");
  if (setting("MOCK_ROUGH"))
    code = roughened(code);
  info.codeSize = code.size() * sizeof(uint32_t);
  info.pCode = code.data();
  return REAL(CreateShaderModule)(device, &info, nullptr, made);
}

VkResult CreatePipelineCache(VkDevice device, const VkPipelineCacheCreateInfo *info,
                             const VkAllocationCallbacks *, VkPipelineCache *made) {
  note("cached-bytes", info->initialDataSize);
  return REAL(CreatePipelineCache)(device, info, nullptr, made);
}

VkResult CreateComputePipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                                const VkComputePipelineCreateInfo *infos,
                                const VkAllocationCallbacks *, VkPipeline *made) {
  note("pipeline", count);
  return REAL(CreateComputePipelines)(device, cache, count, infos, nullptr, made);
}

void CmdDispatch(VkCommandBuffer commands, uint32_t x, uint32_t y, uint32_t z) {
  note("dispatch");
  REAL(CmdDispatch)(commands, x, y, z);
}

void CmdCopyBuffer(VkCommandBuffer commands, VkBuffer from, VkBuffer to, uint32_t count,
                   const VkBufferCopy *ranges) {
  note("copied", ranges->size);
  REAL(CmdCopyBuffer)(commands, from, to, count, ranges);
}

void CmdPipelineBarrier(VkCommandBuffer commands, VkPipelineStageFlags from,
                        VkPipelineStageFlags to, VkDependencyFlags flags, uint32_t count,
                        const VkMemoryBarrier *memory, uint32_t bufferCount,
                        const VkBufferMemoryBarrier *buffers, uint32_t imageCount,
                        const VkImageMemoryBarrier *images) {
  note(from == VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT ? "shader-barrier" : "barrier");
  REAL(CmdPipelineBarrier)(commands, from, to, flags, count, memory, bufferCount, buffers,
                           imageCount, images);
}

VkResult QueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo *infos, VkFence fence) {
  note("submit");
  ++submits;
  isHung |= submits == setting("MOCK_HANG");
  isLost |= submits == setting("MOCK_LOSE");
  std::this_thread::sleep_for(std::chrono::milliseconds(setting("MOCK_DELAY")));
  return isLost ? VK_ERROR_DEVICE_LOST : REAL(QueueSubmit)(queue, count, infos, fence);
}

VkResult WaitForFences(VkDevice device, uint32_t count, const VkFence *fences, VkBool32 all,
                       uint64_t timeout) {
  require(timeout < 1'000'000'000, "a wait is too long to be cancelled");
  if (isHung)
    std::this_thread::sleep_for(std::chrono::nanoseconds(timeout));
  return isHung ? VK_TIMEOUT : REAL(WaitForFences)(device, count, fences, all, timeout);
}

} // namespace

extern "C" PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance owner, const char *name) {
#define MOCKED(name)                                                                               \
  {                                                                                                \
    "vk" #name, reinterpret_cast<PFN_vkVoidFunction>(PFN_vk##name(name))                           \
  }
  static const std::map<std::string, PFN_vkVoidFunction> kMocked = {
      MOCKED(AllocateDescriptorSets),
      MOCKED(AllocateMemory),
      MOCKED(CmdCopyBuffer),
      MOCKED(CmdDispatch),
      MOCKED(CmdPipelineBarrier),
      MOCKED(CreateComputePipelines),
      MOCKED(CreateDescriptorSetLayout),
      MOCKED(CreateDevice),
      MOCKED(CreateInstance),
      MOCKED(CreatePipelineCache),
      MOCKED(CreateShaderModule),
      MOCKED(EnumerateDeviceExtensionProperties),
      MOCKED(EnumerateInstanceExtensionProperties),
      MOCKED(EnumeratePhysicalDevices),
      MOCKED(FreeMemory),
      MOCKED(GetBufferMemoryRequirements),
      MOCKED(GetImageMemoryRequirements),
      MOCKED(GetPhysicalDeviceMemoryProperties),
      MOCKED(GetPhysicalDeviceProperties),
      MOCKED(GetPhysicalDeviceProperties2),
      MOCKED(QueueSubmit),
      MOCKED(WaitForFences)};
  if (setting("MOCK_OLD") && std::string_view(name) == "vkEnumerateInstanceVersion")
    return nullptr;
  const auto found = kMocked.find(name);
  return found == kMocked.end() ? findReal(owner, name) : found->second;
}
