#include "worker/agent/command.h"

#include "common/base/text.h"
#include "worker/agent/policy.h"
#include "worker/agent/steps.h"
#include "worker/measure/impossible_time.h"

namespace tunefarm::worker {
namespace {

// What a runtime's list of visible devices calls the one at `position`. An empty list leaves them all.
std::string entry_at(std::string_view list, int position) {
  if (list.empty()) return std::to_string(position);
  std::vector<std::string_view> distinct;
  for (const std::string_view entry : split(list, ',')) {
    if (std::ranges::count(distinct, trim(entry)) == 0) distinct.push_back(trim(entry));
  }
  if (position >= std::ssize(distinct)) throw Error{"the visible devices '{}' have no device {}", list, position};
  return std::string{distinct[position]};
}

}  // namespace

std::vector<std::string> settings_for_device(Backend backend, int position) {
  const std::string cuda_list = environment("CUDA_VISIBLE_DEVICES");
  if (backend == Backend::cuda) return {"CUDA_VISIBLE_DEVICES=" + entry_at(cuda_list, position)};
  if (backend != Backend::hip) return {};
  // HIP falls back on CUDA's variable. Both count within ROCR_VISIBLE_DEVICES, which therefore stays as it is.
  const std::string hip_list = environment("HIP_VISIBLE_DEVICES");
  const std::string entry = entry_at(hip_list.empty() ? cuda_list : hip_list, position);
  return {"HIP_VISIBLE_DEVICES=" + entry, "CUDA_VISIBLE_DEVICES=" + entry};
}

Outcome run_command(const CommandPlan& plan, const HeldJob& held, int device_position) {
  const ScratchFolder scratch;
  Command command{.arguments = {program_folder() / "tunefarm-exec-command"},
                  .environment = settings_for_device(held.job.target.backend, device_position),
                  .orphan_signal = SIGTERM};
  command.environment.push_back("TMPDIR=" + scratch.path().string());
  ExecutorProcess executor{std::move(command)};
  // What a program writes is not known.
  return reject_impossible_time(
      evaluate(executor, {.program = {.command = plan}}, command_deadline(held.job.run_timeout), held.abandoned), 0);
}

}  // namespace tunefarm::worker
