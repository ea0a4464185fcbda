#include "Tuning.h"
#include "Driver.h"

#include <bit>

namespace model_mlir::vulkan {

namespace {

// `./dev bench vulkan --search` prints better rows. The first was searched on an H100; the second
// is an estimate.
// clang-format off
//                              busy          large    small    depth   split         rows            submits
constexpr Tuning kDiscrete =   {65536, 1024,  32, 64,  32, 32,  32, 64, 64, 16, 128,  4, 64, 32, 1,   50000, 2000};
constexpr Tuning kIntegrated = {8192,  32,    32, 64,  32, 32,  32, 32, 64, 4,  256,  2, 16, 16, 4,   500,   0};
constexpr Tuning kCpu =        {128,   1,     0,  0,   0,  0,   32, 32, 64, 1,  256,  1, 1,  32, 4,   100,   0};
// clang-format on

struct Field {
  std::string_view name;
  int Tuning::*member;
  int least, most;
  /// It is a power of two. A size may be 0, which turns its shader off.
  enum : uint8_t { Number, Power, Size } kind = Number;
};

constexpr Field kFields[] = {{"invocations", &Tuning::invocations, 1, 1 << 24},
                             {"groups", &Tuning::groups, 1, 4096},
                             {"large-rows", &Tuning::largeRows, 32, 128, Field::Size},
                             {"large-columns", &Tuning::largeColumns, 32, 128, Field::Size},
                             {"small-rows", &Tuning::smallRows, 16, 128, Field::Size},
                             {"small-columns", &Tuning::smallColumns, 32, 128, Field::Size},
                             {"depth", &Tuning::depth, 16, 64, Field::Power},
                             {"narrow-depth", &Tuning::narrowDepth, 32, 128, Field::Power},
                             {"least-inputs", &Tuning::leastInputs, 0, 1 << 24},
                             {"most-parts", &Tuning::mostParts, 1, 64},
                             {"part-inputs", &Tuning::partInputs, 1, 1 << 24},
                             {"few-rows", &Tuning::fewRows, 0, 64},
                             {"row-team", &Tuning::rowTeam, 1, 128, Field::Power},
                             {"queries", &Tuning::queries, 16, 64, Field::Size},
                             {"depthwise-pixels", &Tuning::depthwisePixels, 1, 8},
                             {"submit-work", &Tuning::submitWork, 1, 1 << 24},
                             {"spin", &Tuning::spin, 0, 100000},
                             {"subgroups", &Tuning::subgroups, 0, 1},
                             {"dots", &Tuning::dots, 0, 1},
                             {"matrices", &Tuning::matrices, 0, 1}};

Status setField(Tuning &tuning, std::string_view entry) {
  const std::string_view name = entry.substr(0, entry.find('='));
  const Field *field = std::ranges::find(kFields, name, &Field::name);
  if (field == std::end(kFields))
    return makeError("there is no '", name, "'; the device has ", tuning.text());
  int value = -1;
  const char *end = entry.data() + entry.size();
  const bool isNumber =
      name != entry && std::from_chars(entry.data() + name.size() + 1, end, value).ptr == end;
  const bool fits = value >= field->least && value <= field->most &&
                    (field->kind == Field::Number || std::has_single_bit(unsigned(value)));
  if (!isNumber || !(fits || (value == 0 && field->kind == Field::Size)))
    return makeError(name, " must be ", field->kind == Field::Size ? "0 or " : "",
                     field->kind == Field::Number ? "a number" : "a power of two", " from ",
                     field->least, " to ", field->most, ", but got '", entry, "'");
  tuning.*field->member = value;
  return {};
}

} // namespace

Tuning Tuning::of(const PhysicalDevice &device) {
  const VkPhysicalDeviceType kind = device.properties.deviceType;
  Tuning tuning = kind == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU ? kDiscrete
                  : kind == VK_PHYSICAL_DEVICE_TYPE_CPU        ? kCpu
                                                               : kIntegrated;
  tuning.dots = device.features.fastDots;
  // Other drivers offer matrices on hardware that has none.
  tuning.matrices = device.features.driver == VK_DRIVER_ID_NVIDIA_PROPRIETARY ||
                    device.features.driver == VK_DRIVER_ID_MESA_RADV;
  tuning.holdTo(device);
  return tuning;
}

void Tuning::holdTo(const PhysicalDevice &device) {
  // Mesa's lavapipe silently ends a shader's loops after this many iterations in all.
  constexpr int64_t kLavapipeIterations = 65535;
  constexpr uint32_t kMostBuffers = 7;
  const VkPhysicalDeviceLimits &limits = device.properties.limits;
  if (device.properties.vendorID == VK_VENDOR_ID_MESA)
    iterations = kLavapipeIterations;
  sharedBytes = limits.maxComputeSharedMemorySize;
  matrixSide = device.features.matrixSide;
  subgroupSize = device.features.subgroupSize;
  hasFewBuffers = limits.maxPerStageDescriptorStorageBuffers < kMostBuffers;
  if (hasFewBuffers) {
    largeRows = smallRows = fewRows = queries = 0;
    mostParts = 1;
  }
  subgroups &= int(device.features.subgroups);
  dots &= int(device.features.dots);
  matrices &= int(matrixSide != 0);
}

Status Tuning::set(std::string_view text, const PhysicalDevice &device) {
  while (!text.empty()) {
    const std::string_view entry = text.substr(0, text.find(','));
    MODEL_TRY(setField(*this, entry).within({"the tuning"}));
    text.remove_prefix(std::min(text.size(), entry.size() + 1));
  }
  holdTo(device);
  return {};
}

std::string Tuning::text() const {
  std::string text;
  for (const Field &field : kFields)
    text += join({text.empty() ? "" : ",", field.name, "=", this->*field.member});
  return text;
}

} // namespace model_mlir::vulkan
