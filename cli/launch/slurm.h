#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/base/process.h"

// All that is known here of Slurm's commands.
namespace tunefarm::slurm {

using Words = std::vector<std::string>;

struct Batch {
  Words defaults;  // Arguments of sbatch.
  Words chosen;    // The user's, which override those.
  fs::path folder;
  Words command;
};

// Every word stays one word, and no text is expanded. Throws InputError for an argument of sbatch with a line break.
std::string script_of(const Batch& batch);

// Returns the job's id. Throws InputError with sbatch's words if it refuses.
std::string submit(const Batch& batch);

// Reads squeue's "[[DAYS-]HOURS:]MINUTES:SECONDS". Nothing for a job with no limit. Throws Error for anything else.
std::optional<Millis> parse_time_left(std::string_view text);

// The job, or the task of an array, that this process runs in.
class Job {
 public:
  // Throws InputError outside a job.
  Job();

  [[nodiscard]] const std::string& id() const { return id_; }
  [[nodiscard]] int nodes() const { return nodes_; }
  [[nodiscard]] int restarts() const { return restarts_; }
  [[nodiscard]] std::optional<Millis> time_left() const;

  // Runs `command` once on each node, with all that the job has there.
  [[nodiscard]] Command on_each_node(const Words& command) const;
  // Sends SIGTERM to those. Sent to srun, it would kill them.
  void terminate_steps() const;

  // Slurm then ends this process. False, with nothing done, if Slurm is ending the job already: a cancelled job must
  // not come back. Throws Error if Slurm refuses.
  [[nodiscard]] bool requeue() const;

 private:
  [[nodiscard]] std::string field(const std::string& format) const;

  std::string id_;
  int nodes_;
  int restarts_;
};

}  // namespace tunefarm::slurm
