#include "Driver.h"
#include "Shaders/Interface.h"

namespace model_mlir::vulkan {

namespace {

/// Puts a structure second in a chain of them.
template <typename Head, typename Link> void chain(Head &head, Link &link) {
  link.pNext = const_cast<void *>(std::exchange(head.pNext, &link));
}

/// The same structures ask for features and turn them on.
struct FeatureChain {
  FeatureChain(bool withDots, [[maybe_unused]] bool withMatrices) {
    if (withDots)
      chain(head, dots);
#ifdef MODEL_MLIR_HAS_MATRICES
    if (withMatrices) {
      chain(head, matrices);
      chain(head, halves);
      chain(head, memoryModel);
      chain(head, sizes);
    }
#endif
  }

  /// All that the shaders of cooperative matrices need.
  std::vector<VkBool32 *> forMatrices() {
    return {
#ifdef MODEL_MLIR_HAS_MATRICES
        &matrices.cooperativeMatrix,
#endif
        &halves.shaderFloat16, &memoryModel.vulkanMemoryModel, &sizes.subgroupSizeControl,
        &sizes.computeFullSubgroups};
  }

  VkPhysicalDeviceFeatures2 head = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  VkPhysicalDeviceShaderIntegerDotProductFeatures dots = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_INTEGER_DOT_PRODUCT_FEATURES};
  VkPhysicalDeviceShaderFloat16Int8Features halves = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_FLOAT16_INT8_FEATURES};
  VkPhysicalDeviceVulkanMemoryModelFeatures memoryModel = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_MEMORY_MODEL_FEATURES};
  VkPhysicalDeviceSubgroupSizeControlFeatures sizes = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES};
#ifdef MODEL_MLIR_HAS_MATRICES
  VkPhysicalDeviceCooperativeMatrixFeaturesKHR matrices = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR};
#endif
};

constexpr const char *kMatrixExtension = "VK_KHR_cooperative_matrix";

/// The largest side of 8 or 16 that the device has, or 0.
Result<int> findMatrixSide([[maybe_unused]] const Api &api,
                           [[maybe_unused]] VkPhysicalDevice device) {
  int side = 0;
#ifdef MODEL_MLIR_HAS_MATRICES
  MODEL_ASSIGN(kinds,
               enumerate<VkCooperativeMatrixPropertiesKHR>(
                   "list cooperative matrices",
                   [&](auto count, auto items) { return api.listMatrices(device, count, items); },
                   {.sType = VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR,
                    .scope = VK_SCOPE_DEVICE_KHR}));
  for (const VkCooperativeMatrixPropertiesKHR &kind : kinds)
    if (kind.scope == VK_SCOPE_SUBGROUP_KHR && (kind.MSize == 8 || kind.MSize == 16) &&
        kind.NSize == kind.MSize && kind.KSize == kind.MSize &&
        kind.AType == VK_COMPONENT_TYPE_FLOAT16_KHR && kind.BType == kind.AType &&
        kind.CType == VK_COMPONENT_TYPE_FLOAT32_KHR && kind.ResultType == kind.CType)
      side = std::max(side, int(kind.MSize));
#endif
  return side;
}

} // namespace

Status Features::read(const Api &api, VkPhysicalDevice device, uint32_t version) {
  MODEL_ASSIGN(offered,
               enumerate<VkExtensionProperties>("list extensions", [&](auto count, auto items) {
                 return api.vkEnumerateDeviceExtensionProperties(device, nullptr, count, items);
               }));
  auto take = [&](const char *name) {
    return hasExtension(offered, name) && extensions.emplace_back(name);
  };
  // A device that has it must be told that we know.
  take("VK_KHR_portability_subset");
  if (version < VK_API_VERSION_1_1)
    return {};

  VkPhysicalDeviceProperties2 all = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
  VkPhysicalDeviceSubgroupProperties subgroup = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES};
  VkPhysicalDeviceMaintenance3Properties memory = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES};
  VkPhysicalDeviceMaintenance4Properties buffers = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_PROPERTIES,
      .maxBufferSize = INT64_MAX};
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): 0 is no driver.
  VkPhysicalDeviceDriverProperties maker = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
  VkPhysicalDeviceFloatControlsProperties floats = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FLOAT_CONTROLS_PROPERTIES};
  VkPhysicalDeviceShaderIntegerDotProductProperties speeds = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_INTEGER_DOT_PRODUCT_PROPERTIES};
  VkPhysicalDeviceSubgroupSizeControlProperties sizes = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES};
  chain(all, subgroup);
  chain(all, memory);
  if (version >= VK_API_VERSION_1_2)
    chain(all, maker);
  if (version >= VK_API_VERSION_1_2 || take(VK_KHR_SHADER_FLOAT_CONTROLS_EXTENSION_NAME))
    chain(all, floats);
  const bool isRecent = version >= VK_API_VERSION_1_3,
             mayHaveDots = isRecent || take(VK_KHR_SHADER_INTEGER_DOT_PRODUCT_EXTENSION_NAME),
             mayHaveMatrices = isRecent && hasExtension(offered, kMatrixExtension);
  if (mayHaveDots)
    chain(all, speeds);
  if (isRecent) {
    chain(all, buffers);
    chain(all, sizes);
  }
  api.vkGetPhysicalDeviceProperties2(device, &all);
  FeatureChain has(mayHaveDots, mayHaveMatrices);
  api.vkGetPhysicalDeviceFeatures2(device, &has.head);

  largestAllocation = int64_t(std::min<VkDeviceSize>(
      {memory.maxMemoryAllocationSize, buffers.maxBufferSize, VkDeviceSize(1) << 40}));
  driver = maker.driverID;
  preservesSpecials = floats.shaderSignedZeroInfNanPreserveFloat32;
  subgroups = (subgroup.supportedStages & VK_SHADER_STAGE_COMPUTE_BIT) &&
              (subgroup.supportedOperations & VK_SUBGROUP_FEATURE_ARITHMETIC_BIT);
  dots = has.dots.shaderIntegerDotProduct;
  fastDots = dots && speeds.integerDotProduct4x8BitPackedSignedAccelerated;
  subgroupSize = int(subgroup.subgroupSize);
  if (std::ranges::all_of(has.forMatrices(), [](const VkBool32 *on) { return *on; }) &&
      (sizes.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT) &&
      int64_t(sizes.maxComputeWorkgroupSubgroups) * subgroupSize >= kGroupSize) {
    MODEL_ASSIGN(side, findMatrixSide(api, device));
    matrixSide = side;
  }
  if (matrixSide)
    take(kMatrixExtension);
  return {};
}

VkResult Features::createDevice(const Api &api, VkPhysicalDevice device, VkDeviceCreateInfo info,
                                VkDevice &created) const {
  FeatureChain wanted(dots, matrixSide != 0);
  wanted.dots.shaderIntegerDotProduct = VK_TRUE;
  for (VkBool32 *feature : wanted.forMatrices())
    *feature = VK_TRUE;
  info.pNext = wanted.head.pNext;
  info.enabledExtensionCount = uint32_t(extensions.size());
  info.ppEnabledExtensionNames = extensions.data();
  return api.vkCreateDevice(device, &info, nullptr, &created);
}

} // namespace model_mlir::vulkan
