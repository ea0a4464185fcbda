#include "Driver.h"
#include "Tuning.h"
#include "model-mlir/Support/SharedLibrary.h"

#include <cstdio>

namespace model_mlir::vulkan {

Status check(VkResult result, const char *action) {
  auto because = [&](const std::string &cause) {
    return makeError("Vulkan cannot ", action, ": ", cause);
  };
  switch (result) {
  case VK_SUCCESS: return {};
  case VK_ERROR_OUT_OF_HOST_MEMORY: return because("the host is out of memory");
  case VK_ERROR_OUT_OF_DEVICE_MEMORY: return because("the device is out of memory");
  case VK_ERROR_DEVICE_LOST: return because("the device was lost");
  case VK_ERROR_LAYER_NOT_PRESENT: return because("the validation layer is not installed");
  case VK_ERROR_INCOMPATIBLE_DRIVER: return because("no driver is installed");
  case VK_ERROR_INITIALIZATION_FAILED: return because("no driver could start a device");
  default: return because(join({"the result is ", int(result)}));
  }
}

bool hasExtension(std::span<const VkExtensionProperties> extensions, std::string_view name) {
  return std::ranges::any_of(extensions, [&](const VkExtensionProperties &extension) {
    return extension.extensionName == name;
  });
}

void Cleanup::clear() {
  // A forked child has none of the driver's threads to wait for.
  for (; !actions.empty() && process == forkCount(); actions.pop_back())
    actions.back()();
}

void Cleanup::add(std::function<void()> action) { actions.push_back(std::move(action)); }

/// Best first.
constexpr std::pair<VkPhysicalDeviceType, std::string_view> kKinds[] = {
    {VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU, "discrete"},
    {VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU, "integrated"},
    {VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU, "virtual"},
    {VK_PHYSICAL_DEVICE_TYPE_CPU, "cpu"},
    {VK_PHYSICAL_DEVICE_TYPE_OTHER, "other"}};

static size_t rankOf(const PhysicalDevice &device) {
  size_t rank = 0;
  while (rank + 1 < std::size(kKinds) && kKinds[rank].first != device.properties.deviceType)
    ++rank;
  return rank;
}

DeviceInfo PhysicalDevice::info() const {
  const VkPhysicalDeviceLimits &limits = properties.limits;
  return {properties.deviceName,
          kKinds[rankOf(*this)].second,
          {limits.maxImageDimension2D, limits.maxImageDimension2D, limits.maxImageDimension3D,
           std::min<int64_t>(limits.maxStorageBufferRange, features.largestAllocation)},
          Tuning::of(*this).text()};
}

static VKAPI_ATTR VkBool32 VKAPI_CALL onMessage(VkDebugUtilsMessageSeverityFlagBitsEXT,
                                                VkDebugUtilsMessageTypeFlagsEXT,
                                                const VkDebugUtilsMessengerCallbackDataEXT *data,
                                                void *count) {
  std::fprintf(stderr, "Vulkan validation: %s\n", data->pMessage);
  ++*static_cast<std::atomic<int> *>(count);
  return VK_FALSE;
}

Status Driver::open(bool validate) {
  Result<void *> entry = findInSystemLibrary("vulkan", 1, "vkGetInstanceProcAddr");
  MODEL_TRY(entry.takeError().within({"the Vulkan loader cannot be opened"}));
  auto find = reinterpret_cast<PFN_vkGetInstanceProcAddr>(*entry);

  const VkDebugUtilsMessengerCreateInfoEXT listener = {
      .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
      .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                         VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
      .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT |
                     VK_DEBUG_UTILS_MESSAGE_TYPE_PERFORMANCE_BIT_EXT,
      .pfnUserCallback = onMessage,
      .pUserData = &messages};
  const auto synchronization = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
  const VkValidationFeaturesEXT features = {.sType = VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT,
                                            .pNext = &listener,
                                            .enabledValidationFeatureCount = 1,
                                            .pEnabledValidationFeatures = &synchronization};
  const char *const layer = "VK_LAYER_KHRONOS_validation";
  std::vector<const char *> extensions;
  if (validate)
    extensions = {VK_EXT_DEBUG_UTILS_EXTENSION_NAME, VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME};
  auto listExtensions = reinterpret_cast<PFN_vkEnumerateInstanceExtensionProperties>(
      find(nullptr, "vkEnumerateInstanceExtensionProperties"));
  MODEL_ASSIGN(offered, enumerate<VkExtensionProperties>("start", [&](auto count, auto items) {
                 return listExtensions(nullptr, count, items);
               }));
  // Without this, the loader hides drivers that do not conform in full, such as MoltenVK.
  const bool takesPortable = hasExtension(offered, VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME);
  if (takesPortable)
    extensions.push_back(VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME);
  // A loader of 1.0 lacks the function, and refuses any other version.
  uint32_t version = VK_API_VERSION_1_0;
  if (auto ask = reinterpret_cast<PFN_vkEnumerateInstanceVersion>(
          find(nullptr, "vkEnumerateInstanceVersion")))
    MODEL_TRY(check(ask(&version), "start"));
  const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                         .pEngineName = "model-mlir",
                                         .apiVersion = std::min(version, VK_API_VERSION_1_3)};
  const VkInstanceCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
      .pNext = validate ? &features : nullptr,
      .flags = takesPortable ? VkFlags(VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR) : 0,
      .pApplicationInfo = &application,
      .enabledLayerCount = validate ? 1U : 0,
      .ppEnabledLayerNames = &layer,
      .enabledExtensionCount = uint32_t(extensions.size()),
      .ppEnabledExtensionNames = extensions.data()};
  VkInstance instance = VK_NULL_HANDLE;
  auto create = reinterpret_cast<PFN_vkCreateInstance>(find(nullptr, "vkCreateInstance"));
  MODEL_TRY(check(create(&info, nullptr, &instance), "start"));
#define MODEL_MLIR_LOAD(name)                                                                      \
  api.vk##name = reinterpret_cast<PFN_vk##name>(find(instance, "vk" #name));
  MODEL_MLIR_VULKAN_FUNCTIONS(MODEL_MLIR_LOAD)
#undef MODEL_MLIR_LOAD
#ifdef MODEL_MLIR_HAS_MATRICES
  api.listMatrices = reinterpret_cast<decltype(api.listMatrices)>(
      find(instance, "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR"));
#endif
  cleanup.add([this, instance] { api.vkDestroyInstance(instance, nullptr); });
  if (validate) {
    VkDebugUtilsMessengerEXT messenger = VK_NULL_HANDLE;
    MODEL_TRY(check(api.vkCreateDebugUtilsMessengerEXT(instance, &listener, nullptr, &messenger),
                    "listen to the validation layer"));
    cleanup.add([=, this] { api.vkDestroyDebugUtilsMessengerEXT(instance, messenger, nullptr); });
  }
  return findDevices(instance, application.apiVersion);
}

Status Driver::findDevices(VkInstance instance, uint32_t version) {
  MODEL_ASSIGN(handles, enumerate<VkPhysicalDevice>("list devices", [&](auto count, auto items) {
                 return api.vkEnumeratePhysicalDevices(instance, count, items);
               }));
  for (VkPhysicalDevice handle : handles) {
    uint32_t count = 0;
    api.vkGetPhysicalDeviceQueueFamilyProperties(handle, &count, nullptr);
    std::vector<VkQueueFamilyProperties> families(count);
    api.vkGetPhysicalDeviceQueueFamilyProperties(handle, &count, families.data());
    auto family = std::ranges::find_if(families, [](const VkQueueFamilyProperties &queues) {
      return (queues.queueFlags & VK_QUEUE_COMPUTE_BIT) != 0;
    });
    if (family == families.end())
      continue;
    PhysicalDevice device{
        handle, {}, uint32_t(family - families.begin()), family->timestampValidBits};
    api.vkGetPhysicalDeviceProperties(handle, &device.properties);
    MODEL_TRY(device.features.read(api, handle, std::min(version, device.properties.apiVersion)));
    devices.insert(std::ranges::upper_bound(devices, rankOf(device), {}, rankOf), device);
  }
  return devices.empty() ? makeError("there is no Vulkan device that can compute") : Status();
}

Status Driver::checkValidation() {
  const int count = messages.exchange(0);
  return count ? makeError("Vulkan's validation layer gave ", count, " messages") : Status();
}

std::vector<DeviceInfo> Driver::describeDevices() const {
  std::vector<DeviceInfo> infos(devices.size());
  std::ranges::transform(devices, infos.begin(), &PhysicalDevice::info);
  return infos;
}

Result<std::vector<DeviceInfo>> listDevices() {
  Driver driver;
  MODEL_TRY(driver.open(false));
  return driver.describeDevices();
}

Result<size_t> findDevice(std::span<const DeviceInfo> devices, std::string_view choice) {
  // A number is also a part of many names.
  const bool isPlace = choice.size() == 1 && choice[0] >= '0' && choice[0] <= '9';
  std::string known;
  for (size_t i = 0; i < devices.size(); ++i) {
    if (choice == join({i}) || (!isPlace && devices[i].name.find(choice) != std::string::npos))
      return i;
    known += join({i ? ", " : "", i, " (", devices[i].name, ")"});
  }
  return makeError("there is no Vulkan device '", choice, "'; the devices are ", known);
}

} // namespace model_mlir::vulkan
