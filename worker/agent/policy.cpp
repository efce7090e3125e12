#include "worker/agent/policy.h"

#include <algorithm>
#include <set>

#include "common/base/random.h"

namespace tunefarm::worker {

using namespace std::chrono_literals;

Capacity plan_capacity(const WorkerOptions& options, std::span<const DeviceInfo> devices, int cores) {
  const auto count = static_cast<int>(devices.size());
  constexpr int most_compilers = 1024;
  const int fewest = options.duty == Duty::compile_only ? 1 : 0;
  if (options.compilers && (*options.compilers < fewest || *options.compilers > most_compilers)) {
    throw InputError{"this worker cannot have {} compilers; choose from {} to {}", *options.compilers, fewest,
                     most_compilers};
  }
  if (options.duty == Duty::measure_only) {
    return {.wish = message::Wish::measure_compiled, .jobs_for_each_device = 3, .compile_threads = count};
  }
  // On a CPU, a compile would disturb the timings that share its cores.
  const bool measures_on_cores =
      std::ranges::any_of(devices, [](const DeviceInfo& each) { return each.target.hardware() == Hardware::cpu; });
  // A library's compiler or a driver's holds a GPU's context, and too many of those make the driver take turns.
  const BackendTraits& traits = traits_of(options.backend.backend);
  const int most_by_default = traits.is_library() || traits.compiles_in_driver ? 6 : most_compilers;
  const int compilers =
      options.compilers.value_or(measures_on_cores ? 0 : std::clamp(cores - count, 1, most_by_default));
  return {.wish = options.duty == Duty::both ? message::Wish::measure : message::Wish::compile,
          .shared_jobs = compilers,
          .compile_threads = std::max(1, compilers)};
}

bool has_room(const Capacity& capacity, std::span<const Load> loads, std::size_t target) {
  const auto excess = [&](const Load& load) { return load.jobs - load.devices * capacity.jobs_for_each_device; };
  int shared = 0;
  for (const Load& load : loads) shared += std::max(0, excess(load));
  return excess(loads[target]) < 0 || shared < capacity.shared_jobs;
}

// The first wait is short, since the model often has the next configs within milliseconds.
Millis next_idle_wait(Millis previous) { return std::clamp<Millis>(2 * previous, 2ms, 250ms); }

std::optional<Rejection> check_launches(const Program& program, std::span<const CompiledKernel> kernels,
                                        const Target& target) {
  for (std::size_t i = 0; i < program.launches.size(); ++i) {
    const Resources resources = kernels.empty() ? Resources{} : kernels[i].resources;
    if (const auto obstacle = launch_obstacle(program.launches[i], resources, target)) {
      return Rejection{Fault::cannot_launch, fmt::format("{}: {}", program.variant.entries[i].name, *obstacle)};
    }
  }
  return std::nullopt;
}

// A reference is written to be plain, and may be far slower than any config.
Millis prepare_deadline(std::optional<Millis> run_timeout) {
  return run_timeout ? std::max<Millis>(60s, 100 * *run_timeout) : Millis{10min};
}

Millis run_deadline(const SolverKind& kind, std::optional<Millis> run_timeout, Millis reference_time,
                    std::optional<Millis> first_good_time) {
  return run_timeout.value_or(
      kind.run_timeout.value_or(std::max<Millis>({5s, 20 * reference_time, 20 * first_good_time.value_or(0ms)})));
}

std::vector<Config> cross_section(const Space& space, std::size_t fewest) {
  constexpr std::size_t most = 48;
  constexpr Space::Index most_points = 1 << 17;
  if (space.size() == 0) return {};
  const Permutation order{space.size(), 0};
  std::set<std::pair<std::size_t, std::string>> shown;
  std::vector<Config> configs;
  for (Space::Index i = 0; i < std::min(space.size(), most_points) && configs.size() < most; ++i) {
    if (!space.is_valid(order(i))) continue;
    Config config = space.at(order(i));
    const std::size_t known = shown.size();
    for (std::size_t axis = 0; axis < config.size(); ++axis) shown.emplace(axis, serialize({config[axis]}));
    if (configs.size() < fewest || shown.size() > known) configs.push_back(std::move(config));
  }
  return configs;
}

std::vector<Config> choose_voters(const Space& space) {
  constexpr std::size_t fewest = 32;
  // The first few often decide alone, so they are those that show every value.
  std::vector<Config> voters = cross_section(space, 1);
  for (Config& config : cross_section(space, fewest)) {
    if (voters.size() < fewest && std::ranges::count(voters, config) == 0) voters.push_back(std::move(config));
  }
  return voters;
}

}  // namespace tunefarm::worker
