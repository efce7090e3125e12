#include "cli/launch/node_workers.h"

#include <thread>

#include "cli/commands.h"
#include "common/base/log.h"

namespace tunefarm {

NodeWorkers::NodeWorkers(const slurm::Job& job, const LaunchOptions& options, slurm::Words arguments, bool may_idle)
    : job_{job}, length_{job.time_left()}, idle_limit_{parse_duration(options.idle_exit)} {
  arguments.insert(arguments.begin(), {program_folder() / "tunefarm", "worker"});
  if (length_) {
    *length_ = std::max(*length_ - std::min(parse_duration(options.margin), *length_ / 2), Millis{2000});
    idle_limit_ = std::min(idle_limit_, *length_ / 2);
    arguments.push_back(fmt::format("--time-left={:.0f}ms", length_->count()));
    log::info("job {} has {} for work", job.id(), format_duration(*length_));
  }
  if (!may_idle) arguments.push_back(fmt::format("--idle-exit={:.0f}ms", idle_limit_.count()));
  workers_.emplace(job.on_each_node(arguments));
}

bool NodeWorkers::is_nearly_over() const {
  return length_ && age() > *length_ - std::min(*length_ / 4, Millis{120'000});
}

bool NodeWorkers::keep_working() {
  return !workers_->wait_for(Millis{0}) && !stop_requested() && (!length_ || age() < *length_);
}

bool NodeWorkers::drain(const std::function<void()>& pause) {
  if (const auto status = workers_->wait_for(Millis{0})) {
    if (!status->ok()) log::warn("srun, which runs the workers, {}", status->describe());
    return status->ok();
  }
  // Again and again, because a step that is still starting misses it.
  for (int attempt = 0; attempt < 3; ++attempt) {
    try {
      job_.terminate_steps();
    } catch (const Error& error) {
      log::warn("{}", error.what());
    }
    for (const auto end = after(std::chrono::seconds{10}); Clock::now() < end; pause()) {
      if (workers_->wait_for(Millis{0})) return true;
    }
  }
  log::warn("the workers did not drain, and are killed");
  workers_->signal(SIGTERM);
  workers_->wait_for(std::chrono::seconds{5});
  return true;
}

int work_for_coordinator(const LaunchOptions& options) {
  const slurm::Job job;
  slurm::Words arguments = options.worker_arguments(options.input.targets);
  for (const std::string& endpoint : options.connect) arguments.push_back("--connect=" + endpoint);
  if (options.key) arguments.push_back("--key=" + *options.key);
  if (options.insecure) arguments.emplace_back("--insecure");
  NodeWorkers workers{job, options, arguments, /*may_idle=*/false};
  const auto pause = [] { std::this_thread::sleep_for(Millis{200}); };
  while (workers.keep_working()) pause();
  const bool nearly_over = workers.is_nearly_over();
  if (!workers.drain(pause)) return exit_faults;
  if (stop_requested()) return exit_interrupted;
  // A worker that has had work may be idle only because no search of MIOpen's fits into the time that it has left.
  const bool may_lack_time = options.backend.asks_for_miopen() && workers.age() > 2 * workers.idle_limit();
  if (!nearly_over && !may_lack_time) return exit_done;
  return job.requeue() ? exit_done : exit_interrupted;
}

}  // namespace tunefarm
