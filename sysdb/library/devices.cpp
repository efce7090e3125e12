#include "sysdb/library/devices.h"

#include "common/base/text.h"

namespace tunefarm::library {
namespace {

#ifdef __x86_64__
constexpr std::string_view any_cpu = "x86-64";
#else
constexpr std::string_view any_cpu = "aarch64";
#endif

bool has_processor(const Device& device, const Target& target) {
  const std::string_view processor = split(device.arch, ':').front();
  return processor.empty() || processor == target.processor() ||
         (!target.traits().compiles_by_name() && processor == name_of(target.backend));
}

bool is_described_by(const Device& device, const Target& target) {
  const std::vector<std::string_view> features = split(device.arch, ':');
  const std::vector<std::string_view> own = split(target.arch, ':');
  const auto is_own = [&](std::string_view feature) { return std::ranges::count(own, feature) > 0; };
  return has_processor(device, target) && std::all_of(features.begin() + 1, features.end(), is_own) &&
         (device.product.empty() || device.product == target.product) &&
         (device.compute_units == 0 || device.compute_units == target.compute_units);
}

Target target_without_db(const Device& device, std::span<const Target> targets) {
  const auto sibling = std::ranges::find_if(targets, [&](const Target& each) { return has_processor(device, each); });
  Target target{.backend = fallback_backend, .arch = std::string{any_cpu}, .compute_units = 1};
  if (device.arch == name_of(Backend::opencl) && (sibling == targets.end() || sibling->product != device.product)) {
    target = {.backend = Backend::opencl, .arch = "gpu", .compute_units = 1};
  } else if (sibling != targets.end()) {
    target = *sibling;
  } else if (names_gpu(device.arch)) {
    target = named_target(split(device.arch, ':').front());
  } else if (!device.arch.empty() && device.arch != name_of(fallback_backend) && !device.arch.starts_with(any_cpu)) {
    throw InputError{"'{}' is not an architecture; write one such as gfx942, sm_90, opencl or host",
                     shorten(device.arch, 80)};
  }
  if (!device.arch.empty() && device.arch != name_of(target.backend)) target.arch = device.arch;
  if (device.compute_units > 0) target.compute_units = device.compute_units;
  target.product = device.product;
  return target;
}

// As in a target's pattern, a number after the processor is the compute units: "gfx90a:104".
Device with_units_apart(Device device) {
  std::vector<std::string> kept;
  for (const std::string_view part : split(device.arch, ':')) {
    if (const auto units = parse_number<int>(part); units > 0 && !kept.empty()) {
      device.compute_units = *units;
    } else {
      kept.emplace_back(part);
    }
  }
  device.arch = join(kept, ":");
  return device;
}

void add_system_dbs(const fs::path& folder, std::vector<std::unique_ptr<NativeFile>>& files) {
  std::vector<fs::path> paths;
  std::error_code failure;
  for (const fs::directory_entry& entry : fs::directory_iterator{folder, failure}) {
    const fs::path& path = entry.path();
    if (path.extension() == ".tfdb" && !path.filename().string().starts_with('.')) paths.push_back(path);
  }
  if (failure) throw FileError{"{}: cannot read it: {}", folder.string(), failure.message()};
  if (paths.empty()) throw FileError{"{}: it has no .tfdb file; `tunefarm export` writes them", folder.string()};
  std::ranges::sort(paths);
  for (const fs::path& path : paths) {
    auto file = std::make_unique<NativeFile>(path);
    if (traits_of(file->target().backend).runs_kernels()) files.push_back(std::move(file));
  }
}

}  // namespace

DeviceMatch match_device(const Device& described, std::span<const Target> targets) {
  const Device device = with_units_apart(described);
  const Target* own = nullptr;
  for (const Target& target : targets) {
    if (!is_described_by(device, target)) continue;
    if (own != nullptr && target != *own) {
      throw InputError{"there are system DBs for {} and for {}; give the device's arch, compute units and product",
                       own->describe(), target.describe()};
    }
    own = &target;
  }
  DeviceMatch match{.target = own != nullptr ? *own : target_without_db(device, targets)};
  const Target& ours = match.target;
  for (std::size_t at = 0; at < targets.size(); ++at) {
    const Target& theirs = targets[at];
    if (theirs.backend != ours.backend || theirs.processor() != ours.processor() ||
        theirs.limits.warp_size != ours.limits.warp_size ||
        (ours.traits().compiles_in_driver && theirs.product != ours.product))
      continue;
    match.order.push_back(at);
  }
  std::ranges::stable_sort(match.order, {}, [&](std::size_t at) {
    const Target& theirs = targets[at];
    return std::tuple{theirs != ours, std::abs(theirs.compute_units - ours.compute_units),
                      theirs.product != ours.product};
  });
  return match;
}

std::vector<std::unique_ptr<NativeFile>> open_system_dbs(std::span<const std::string> paths) {
  std::vector<std::unique_ptr<NativeFile>> files;
  for (const std::string& path : paths) {
    if (std::error_code absent; fs::is_directory(path, absent)) {
      add_system_dbs(path, files);
      continue;
    }
    const Backend backend = files.emplace_back(std::make_unique<NativeFile>(path))->target().backend;
    if (!traits_of(backend).runs_kernels()) {
      throw FileError{"{}: its records are of the {} back end, and have no kernels for an application to launch", path,
                      name_of(backend)};
    }
  }
  return files;
}

}  // namespace tunefarm::library
