#pragma once

#include "cli/launch/options.h"

namespace tunefarm {

// The workers of one start of a job: one on each node, until the margin before the time limit.
class NodeWorkers {
 public:
  // `arguments` are the workers'. With `may_idle`, they stay however long they have no job.
  NodeWorkers(const slurm::Job& job, const LaunchOptions& options, slurm::Words arguments, bool may_idle);

  // Short enough that a job with no work at all ends as idle, and not at its time limit.
  [[nodiscard]] Millis idle_limit() const { return idle_limit_; }
  [[nodiscard]] Millis age() const { return Clock::now() - start_; }
  // Workers end by themselves a little before their time is up.
  [[nodiscard]] bool is_nearly_over() const;

  // False once the workers have ended, the time is up or this process is asked to stop.
  bool keep_working();
  // Has the workers deliver their trials and hand their jobs back. False if one of them had failed.
  // `pause` passes a moment, and serves them if that is this process's part.
  bool drain(const std::function<void()>& pause);

 private:
  const slurm::Job& job_;
  Clock::time_point start_ = Clock::now();
  std::optional<Millis> length_;
  Millis idle_limit_;
  std::optional<Process> workers_;
};

// What a job does. Each returns the exit status.
int work_for_coordinator(const LaunchOptions& options);
int run_campaign_in_job(const LaunchOptions& options);

}  // namespace tunefarm
