#ifndef MODEL_MLIR_TEST_MOCK_ROUGHSHADERS_H
#define MODEL_MLIR_TEST_MOCK_ROUGHSHADERS_H

#include <cstdint>
#include <span>
#include <vector>

/// Gives SPIR-V that takes the liberties which Vulkan allows a driver: quotients and square roots
/// are a little low, sines and cosines are rough, and an infinite constant is 0.
std::vector<uint32_t> roughened(std::span<const uint32_t> code);

#endif
