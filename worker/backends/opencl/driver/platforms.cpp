#include "worker/backends/opencl/driver/platforms.h"

#include <fmt/ranges.h>

#include <climits>

#include "common/base/text.h"

namespace tunefarm::opencl {
namespace {

constexpr const char* choice_variable = "TUNEFARM_OPENCL_DEVICES";

// `list(capacity, handles, count)` is one of the calls that list things, and fails with `none` if there are none.
std::vector<Handle> handles_from(const std::function<void(unsigned, Handle*, unsigned*)>& list, Status none) {
  unsigned count = 0;
  try {
    list(0, nullptr, &count);
  } catch (const Failure& failure) {
    if (failure.status != none) throw;
  }
  std::vector<Handle> handles(count);
  if (count > 0) list(count, handles.data(), nullptr);
  return handles;
}

Found examine(Handle platform, Handle device, std::size_t number) {
  constexpr Flags cpu_type = 2;
  const Query<Handle>& info = api().device_info;
  const std::string extensions = info.text(device, Info::extensions);
  const bool is_cpu = (info.get<Flags>(device, Info::device_type) & cpu_type) != 0;
  Target target{.backend = Backend::opencl,
                .arch = is_cpu ? "cpu" : "gpu",
                .compute_units = info.get<int>(device, Info::compute_units),
                .product = std::string{trim(info.text(device, Info::device_name))},
                .limits = {.warp_size = 1,
                           .shared_bytes = info.get<std::int64_t>(device, Info::local_bytes),
                           .max_threads = static_cast<int>(info.get<size_t>(device, Info::largest_work_group))}};
  const bool is_nvidia = mentions(extensions, "cl_nv_device_attribute_query");
  if (is_nvidia || (!is_cpu && mentions(extensions, "cl_amd_device_attribute_query")))
    target.limits.warp_size = info.get<int>(device, is_nvidia ? Info::nvidia_warp_size : Info::amd_warp_size);

  // As the cuda and hip back ends name it where that can be known, so that one lock keeps all of them apart.
  std::string uid = is_cpu ? "opencl-cpu" : fmt::format("opencl-{}", number);
  if (is_nvidia && mentions(extensions, "cl_khr_device_uuid")) {
    uid = fmt::format("GPU-{:02x}", fmt::join(info.get<std::array<unsigned char, 16>>(device, Info::uuid), ""));
  } else if (mentions(extensions, "cl_khr_pci_bus_info")) {
    const auto [domain, bus, slot, function] = info.get<std::array<unsigned, 4>>(device, Info::pci_address);
    uid = fmt::format("{:04x}:{:02x}:{:02x}.{:x}", domain, bus, slot, function);
  }
  const std::string driver{trim(info.text(device, Info::driver_version))};
  std::string compiler = fmt::format("{} {}", trim(api().platform_info.text(platform, Info::platform_name)), driver);
  return {platform, device, {std::move(target), std::move(uid)}, {std::move(compiler), driver}};
}

std::vector<Found> all_devices() {
  constexpr Flags any_type = 0xFFFFFFFF;
  std::vector<Found> all;
  for (Handle platform : handles_from(api().platforms, Status::no_platform)) {
    for (Handle device : handles_from(std::bind_front(api().devices, platform, any_type), Status::device_not_found))
      all.push_back(examine(platform, device, all.size()));
  }
  return all;
}

std::vector<std::size_t> numbers_to_use(const std::vector<Found>& all) {
  std::vector<std::size_t> numbers;
  const auto is_taken = [&](std::size_t number) {
    return std::ranges::any_of(numbers, [&](std::size_t taken) { return all[taken].info.uid == all[number].info.uid; });
  };
  const std::string list = environment(choice_variable);
  if (list.empty()) {
    const Found& first = *std::ranges::max_element(all, {}, [](const Found& each) {
      return each.info.target.hardware() == Hardware::gpu ? INT_MAX : each.info.target.compute_units;
    });
    numbers.push_back(static_cast<std::size_t>(&first - all.data()));
    for (std::size_t number = 0; number < all.size(); ++number) {
      if (all[number].toolchain == first.toolchain && all[number].info.target.arch == first.info.target.arch &&
          !is_taken(number))
        numbers.push_back(number);
    }
    return numbers;
  }
  for (const std::string_view part : split(list, ',')) {
    const std::size_t number = parse_number<std::size_t>(trim(part)).value_or(all.size());
    if (number >= all.size() || is_taken(number))
      throw Error{"{} is '{}'; list different devices from 0 to {}, and at most one CPU", choice_variable, list,
                  all.size() - 1};
    if (!numbers.empty() && all[number].toolchain != all[numbers.front()].toolchain)
      throw Error{"{} lists devices of two drivers; start a worker for each", choice_variable};
    numbers.push_back(number);
  }
  return numbers;
}

}  // namespace

Owned Found::open_context() const {
  constexpr std::intptr_t platform_property = 0x1084;
  const std::array<std::intptr_t, 3> properties{platform_property, reinterpret_cast<std::intptr_t>(platform), 0};
  return api().context(properties.data(), 1, &device, nullptr, nullptr);
}

Machine find_devices() {
  const std::vector<Found> all = all_devices();
  if (all.empty()) throw Error{"OpenCL has no device; install the GPU's driver, or pocl-opencl-icd for the CPU"};
  const std::vector<std::size_t> numbers = numbers_to_use(all);
  Machine machine;
  for (const std::size_t number : numbers) machine.chosen.push_back(all[number]);
  for (std::size_t number = 0; number < all.size(); ++number) {
    if (std::ranges::count(numbers, number) > 0) continue;
    machine.passed_over.push_back(fmt::format("{}, of {}, is used only with {}={}", all[number].info.target.describe(),
                                              all[number].toolchain.compiler, choice_variable, number));
  }
  return machine;
}

}  // namespace tunefarm::opencl
