#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "common/base/enums.h"

// A back end is a row of `backend_table` and a folder in worker/backends/. Other code asks the row, and names none.
namespace tunefarm {

struct DeviceLimits {
  int warp_size = 64;
  std::int64_t shared_bytes = 65536;  // For each block.
  int max_threads = 1024;             // For each block.
  bool operator==(const DeviceLimits&) const = default;
};

enum class Hardware {
  gpu,
  cpu,       // Other programs share its cores and caches.
  either,    // A target's arch is "gpu" or "cpu".
  recording  // Nothing runs: the answers come from a file.
};

// What its compiler reads. spec/unit/recipe.cpp says how a source is prepared for each.
enum class Language { none, hip, cuda, cpp, opencl };

constexpr DeviceLimits amd_limits(std::string_view processor) {
  return {.warp_size = processor.starts_with("gfx1") ? 32 : 64, .shared_bytes = processor == "gfx950" ? 163840 : 65536};
}
// "sm_90a" gives 90.
constexpr int nvidia_generation(std::string_view processor) {
  int number = 0;
  for (const char c : processor.substr(0, 8)) number = c >= '0' && c <= '9' ? 10 * number + (c - '0') : number;
  return number;
}
// With the most shared memory that a kernel can opt in to.
constexpr DeviceLimits nvidia_limits(std::string_view processor) {
  const int sm = nvidia_generation(processor);
  const std::int64_t kib = sm < 70                ? 48
                           : sm < 75              ? 96
                           : sm == 75             ? 64
                           : sm == 80 || sm == 87 ? 163
                           : sm >= 90 && sm < 120 ? 227
                                                  : 99;
  return {.warp_size = 32, .shared_bytes = kib << 10};
}
constexpr int nvidia_largest_cluster(std::string_view processor) { return nvidia_generation(processor) >= 90 ? 16 : 1; }
// HIP counts the threads on each axis in 32 bits.
constexpr std::int64_t amd_most_blocks(std::size_t /*axis*/, std::int64_t threads) { return UINT32_MAX / threads; }
constexpr std::int64_t nvidia_most_blocks(std::size_t axis, std::int64_t /*threads*/) {
  return axis == 0 ? INT32_MAX : 65535;
}

struct BackendTraits {
  std::string_view name;
  Hardware hardware{};
  Language language = Language::none;
  std::string_view library;             // If it runs a library's own solvers, and no others: "MIOpen".
  std::string_view code_suffix = "so";  // Of a code object's file.
  // The prefix of its processors' names, and a processor that every version of its compiler knows.
  std::string_view processor_prefix;
  std::string_view old_processor;
  // The variables that list the devices which a program may see. The first that is set counts.
  std::array<const char*, 2> visibility_variables{};
  const char* outer_visibility_variable = nullptr;  // The others count among the devices that this one leaves.
  DeviceLimits (*limits_of)(std::string_view processor) = amd_limits;
  // The most blocks on one axis of a grid, for blocks with so many threads on that axis.
  std::int64_t (*most_blocks)(std::size_t axis, std::int64_t threads) = amd_most_blocks;
  int (*largest_cluster)(std::string_view processor) = [](std::string_view /*processor*/) { return 1; };
  std::int64_t most_static_shared_bytes = INT64_MAX;  // Of the device's, what a kernel may declare.
  bool compiles_in_driver = false;                    // Its code is then for one product and one version of the driver.

  // Whether it compiles and launches kernels, which an application can then launch too.
  [[nodiscard]] constexpr bool runs_kernels() const { return language != Language::none; }
  // Whether one run takes all of a device, so that two workers cannot share it.
  [[nodiscard]] constexpr bool fills_device() const {
    return hardware == Hardware::gpu || hardware == Hardware::either;
  }
  [[nodiscard]] constexpr bool is_library() const { return !library.empty(); }
  // Whether a processor's name is enough to choose it, and to compile with no device.
  [[nodiscard]] constexpr bool compiles_by_name() const { return runs_kernels() && !processor_prefix.empty(); }
};

// In the table's order. With no back end given, the first that compiles by name and has a device is used.
enum class Backend { hip, cuda, opencl, host, replay, miopen };

// clang-format off
inline constexpr std::array backend_table{
    BackendTraits{.name = "hip", .hardware = Hardware::gpu, .language = Language::hip, .code_suffix = "hsaco",
                  .processor_prefix = "gfx", .old_processor = "gfx90a",
                  .visibility_variables = {"HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"},
                  .outer_visibility_variable = "ROCR_VISIBLE_DEVICES"},
    BackendTraits{.name = "cuda", .hardware = Hardware::gpu, .language = Language::cuda, .code_suffix = "cubin",
                  .processor_prefix = "sm_", .old_processor = "sm_80", .visibility_variables = {"CUDA_VISIBLE_DEVICES"},
                  .limits_of = nvidia_limits, .most_blocks = nvidia_most_blocks,
                  .largest_cluster = nvidia_largest_cluster, .most_static_shared_bytes = 48 << 10},
    BackendTraits{.name = "opencl", .hardware = Hardware::either, .language = Language::opencl, .code_suffix = "bin",
                  .compiles_in_driver = true},
    BackendTraits{.name = "host", .hardware = Hardware::cpu, .language = Language::cpp,
                  .largest_cluster = [](std::string_view /*processor*/) { return 16; }},
    BackendTraits{.name = "replay", .hardware = Hardware::recording},
    BackendTraits{.name = "miopen", .hardware = Hardware::gpu, .library = "MIOpen", .code_suffix = "kdb",
                  .processor_prefix = "gfx"}};
// clang-format on

// Every machine has it.
inline constexpr Backend fallback_backend = Backend::host;

constexpr const BackendTraits& traits_of(Backend backend) {
  return backend_table.at(static_cast<std::size_t>(backend));
}

constexpr auto enum_names(Backend /*tag*/) {
  std::array<std::string_view, backend_table.size()> all;
  std::ranges::transform(backend_table, all.begin(), &BackendTraits::name);
  return all;
}

// In the table's order.
template <class Predicate>
std::vector<Backend> backends_where(const Predicate& holds) {
  std::vector<Backend> found;
  for (std::size_t at = 0; at < backend_table.size(); ++at) {
    if (std::invoke(holds, backend_table.at(at))) found.push_back(static_cast<Backend>(at));
  }
  return found;
}

}  // namespace tunefarm
