#include "common/domain/target.h"

#include "common/base/text.h"

namespace tunefarm {
namespace {

bool is_processor_of(const BackendTraits& traits, std::string_view processor) {
  return !traits.processor_prefix.empty() && processor.starts_with(traits.processor_prefix) &&
         is_identifier(processor) && processor.size() >= 5;
}

std::optional<Backend> gpu_backend_of(std::string_view processor) {
  const std::vector<Backend> found = backends_where(
      [&](const BackendTraits& traits) { return traits.compiles_by_name() && is_processor_of(traits, processor); });
  return found.empty() ? std::nullopt : std::optional{found.front()};
}

}  // namespace

std::string Target::describe() const {
  std::string text = traits().compiles_by_name() ? processor()
                     : traits().is_library()     ? fmt::format("{}:{}", name_of(backend), processor())
                                                 : fmt::format("{} {}", name_of(backend), arch);
  if (traits().hardware == Hardware::gpu && compute_units > 0) text += fmt::format(":{}", compute_units);
  return product.empty() ? text : fmt::format("{} ({})", text, product);
}

bool matches(std::string_view pattern, const Target& target) {
  const std::vector<std::string_view> parts = split(pattern, ':');
  const std::vector<std::string_view> arch = split(target.arch, ':');
  if (parts[0] != "*" && parts[0] != name_of(target.backend) && parts[0] != arch[0]) return false;
  return std::all_of(parts.begin() + 1, parts.end(), [&](std::string_view part) {
    return parse_number<int>(part) == target.compute_units || std::ranges::find(arch, part) != arch.end();
  });
}

std::optional<Backend> backend_of(std::string_view pattern) {
  const std::string_view first = split(pattern, ':').front();
  return names_gpu(pattern) ? gpu_backend_of(first) : find_enum<Backend>(first);
}

bool names_gpu(std::string_view pattern) { return gpu_backend_of(split(pattern, ':').front()).has_value(); }

void check_target_pattern(std::string_view pattern) {
  const std::vector<std::string_view> parts = split(pattern, ':');
  const std::optional<Backend> backend = backend_of(pattern);
  const bool known = parts[0] == "*" || backend;
  const auto is_detail = [&](std::string_view part) {
    if (backend && traits_of(*backend).is_library() && is_processor_of(traits_of(*backend), part)) return true;
    return parse_number<int>(part) > 0 || part.ends_with('+') || part.ends_with('-');
  };
  if (!known || !std::all_of(parts.begin() + 1, parts.end(), is_detail)) {
    throw InputError{"'{}' is not a target; write one such as gfx942, gfx90a:104, sm_90, opencl, miopen or host",
                     pattern};
  }
}

Target named_target(std::string_view name) {
  check_target_pattern(name);
  const std::vector<std::string_view> parts = split(name, ':');
  const std::optional<Backend> backend = gpu_backend_of(parts[0]);
  if (!backend) throw InputError{"'{}' is not a GPU architecture; name one such as gfx90a or sm_90", name};
  Target target{.backend = *backend, .arch = std::string{parts[0]}, .limits = traits_of(*backend).limits_of(parts[0])};
  for (const std::string_view part : parts)
    target.compute_units = parse_number<int>(part).value_or(target.compute_units);
  return target;
}

std::string within_outer_list(std::string_view list, std::string_view outer) {
  if (list.empty() || list != outer) return std::string{list};
  std::string positions = "0";
  for (std::size_t at = 1; at < split(list, ',').size(); ++at) positions += fmt::format(",{}", at);
  return positions;
}

Scope device_scope(const Target& target) {
  return {
      {"device.backend", name_of(target.backend)},
      {"device.arch", target.processor()},
      {"device.compute_units", std::max(1, target.compute_units)},
      {"device.warp_size", target.limits.warp_size},
      {"device.shared_bytes", target.limits.shared_bytes},
      {"device.static_shared_bytes", std::min(target.limits.shared_bytes, target.traits().most_static_shared_bytes)},
      {"device.max_threads", target.limits.max_threads}};
}

}  // namespace tunefarm
