#include "common/domain/plan.h"

#include <algorithm>
#include <numeric>

namespace tunefarm {

Hash build_key(const Program& program, const Target& target, const Toolchain& toolchain) {
  Hasher hasher;
  hasher.add(name_of(target.backend)).add(target.processor()).add(toolchain.compiler).add(program.source.text.data);
  hasher.add(std::to_string(program.source.warp_size.value_or(0)));
  if (target.traits().compiles_in_driver) hasher.add(target.product);
  for (const std::string& option : program.source.options) hasher.add("option").add(option);
  for (const Macro& macro : program.variant.macros) hasher.add("macro").add(macro.name).add(macro.value);
  for (const EntryPoint& entry : program.variant.entries) {
    hasher.add(entry.needs_struct_lists ? "entry with lists" : "entry").add(entry.name);
    // The compile checks these against the kernel's own.
    for (const Parameter& parameter : entry.parameters) {
      hasher
          .add(parameter.is_zero    ? "0"
               : parameter.is_local ? "local"
               : parameter.scalar   ? name_of(*parameter.scalar)
                                    : "*")
          .add(name_of(parameter.place));
    }
  }
  for (const std::string& symbol : program.variant.constants) hasher.add("constant").add(symbol);
  for (const std::string& name : program.variant.borrowed) hasher.add("borrowed").add(name);
  return hasher.finish();
}

bool Build::uses_scratch() const {
  return std::ranges::any_of(kernels, [](const CompiledKernel& kernel) { return kernel.resources.scratch_bytes > 0; });
}

std::optional<std::string> launch_obstacle(const Launch& launch, const Resources& resources, const Target& target) {
  const DeviceLimits& limits = target.limits;
  if (std::ranges::max(launch.block) > limits.max_threads || launch.threads() > limits.max_threads) {
    return fmt::format("a block of {}x{}x{} threads is over the target's limit of {}", launch.block[0], launch.block[1],
                       launch.block[2], limits.max_threads);
  }
  if (resources.max_threads > 0 && launch.threads() > resources.max_threads) {
    return fmt::format("a block of {} threads is over the {} that the kernel's launch bounds and registers allow",
                       launch.threads(), resources.max_threads);
  }
  if (launch.shared_bytes > limits.shared_bytes - resources.shared_bytes) {
    return fmt::format("{} static and {} dynamic bytes of shared memory are over the target's limit of {}",
                       resources.shared_bytes, launch.shared_bytes, limits.shared_bytes);
  }
  const double in_cluster = std::accumulate(launch.cluster.begin(), launch.cluster.end(), 1.0, std::multiplies{});
  if (const int limit = target.traits().largest_cluster(target.processor()); in_cluster > limit) {
    return fmt::format("a cluster of {} blocks is over the target's limit of {}", in_cluster, limit);
  }
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (launch.grid.at(axis) % launch.cluster.at(axis) != 0) {
      return fmt::format("clusters of {} blocks do not divide the {} on axis {}", launch.cluster.at(axis),
                         launch.grid.at(axis), "xyz"[axis]);
    }
    const std::int64_t limit = target.traits().most_blocks(axis, launch.block.at(axis));
    if (launch.grid.at(axis) > limit) {
      return fmt::format("{} blocks on axis {} are over the target's limit of {}", launch.grid.at(axis), "xyz"[axis],
                         limit);
    }
  }
  return std::nullopt;
}

}  // namespace tunefarm
