#pragma once

#include <optional>
#include <span>
#include <vector>

#include "common/protocol/messages.h"
#include "spec/kinds/kind.h"
#include "spec/space/space.h"
#include "worker/agent/agent.h"

// The worker's decisions, as plain functions.
namespace tunefarm::worker {

// How many jobs a worker holds, and who works on them.
struct Capacity {
  message::Wish wish = message::Wish::measure;
  int jobs_for_each_device = 1;
  int shared_jobs = 0;  // On top of those, for any target.
  int compile_threads = 1;
};

// `devices` is empty for a worker that only compiles. Throws InputError for a number of compilers that cannot work.
Capacity plan_capacity(const WorkerOptions& options, std::span<const DeviceInfo> devices, int cores);

// A worker's devices of one target, and the jobs that it holds for them.
struct Load {
  int devices = 0;
  int jobs = 0;
};

// Whether to claim another job for `loads[target]`. No target's jobs can keep another's devices empty.
bool has_room(const Capacity& capacity, std::span<const Load> loads, std::size_t target);

// How long to wait after one more Idle, given the wait before it (0 for none).
Millis next_idle_wait(Millis previous);

// Why one of the program's launches cannot start. `kernels` is empty before it is compiled.
std::optional<Rejection> check_launches(const Program& program, std::span<const CompiledKernel> kernels,
                                        const Target& target);

Millis prepare_deadline(std::optional<Millis> run_timeout);
Millis run_deadline(const SolverKind& kind, std::optional<Millis> run_timeout, Millis reference_time,
                    std::optional<Millis> first_good_time);

// A few valid configs that stand for the space: all of a small one, else enough to show each value of each parameter,
// up to 48.
std::vector<Config> cross_section(const Space& space, std::size_t fewest = 8);

// The configs that vouch for each other, in the order in which they are heard. All of a small space.
std::vector<Config> choose_voters(const Space& space);

}  // namespace tunefarm::worker
