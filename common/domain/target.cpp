#include "common/domain/target.h"

#include "common/base/text.h"

namespace tunefarm {
namespace {

std::optional<Backend> gpu_backend_of(std::string_view processor) {
  if (!is_identifier(processor) || processor.size() < 5) return std::nullopt;
  if (processor.starts_with("gfx")) return Backend::hip;
  if (processor.starts_with("sm_")) return Backend::cuda;
  return std::nullopt;
}

}  // namespace

std::string Target::describe() const {
  std::string text = is_gpu(backend) ? processor() : fmt::format("{} {}", name_of(backend), arch);
  if (backend == Backend::miopen) text = "miopen:" + processor();
  if (has_gpus(backend) && compute_units > 0) text += fmt::format(":{}", compute_units);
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
  const bool known = parts[0] == "*" || backend_of(pattern);
  const auto is_detail = [&](std::string_view part) {
    if (parts[0] == name_of(Backend::miopen) && gpu_backend_of(part) == Backend::hip) return true;
    return parse_number<int>(part) > 0 || part.ends_with('+') || part.ends_with('-');
  };
  if (!known || !std::all_of(parts.begin() + 1, parts.end(), is_detail)) {
    throw InputError{"'{}' is not a target; write one such as gfx942, gfx90a:104, sm_90, miopen or host", pattern};
  }
}

Target named_target(std::string_view name) {
  check_target_pattern(name);
  const std::vector<std::string_view> parts = split(name, ':');
  const std::optional<Backend> backend = gpu_backend_of(parts[0]);
  if (!backend) throw InputError{"'{}' is not a GPU architecture; name one such as gfx90a or sm_90", name};
  Target target{.backend = *backend, .arch = std::string{parts[0]}};
  for (const std::string_view part : parts)
    target.compute_units = parse_number<int>(part).value_or(target.compute_units);
  if (*backend == Backend::cuda) target.limits = {.warp_size = 32, .shared_bytes = 49152};
  if (name.starts_with("gfx1")) target.limits.warp_size = 32;
  if (target.arch == "gfx950") target.limits.shared_bytes = 163840;
  return target;
}

Scope device_scope(const Target& target) {
  return {{"device.backend", name_of(target.backend)},
          {"device.arch", target.processor()},
          {"device.compute_units", std::max(1, target.compute_units)},
          {"device.warp_size", target.limits.warp_size},
          {"device.shared_bytes", target.limits.shared_bytes},
          {"device.max_threads", target.limits.max_threads}};
}

}  // namespace tunefarm
