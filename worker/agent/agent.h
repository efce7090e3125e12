#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "common/base/time.h"
#include "common/domain/target.h"
#include "common/protocol/keys.h"
#include "worker/agent/probe.h"

namespace tunefarm::worker {

enum class Duty { both, compile_only, measure_only };

struct WorkerOptions {
  std::vector<std::string> endpoints;  // The coordinator's and its standbys', such as "tcp://head:5555".
  std::optional<WorkerKey> key;
  std::string name;  // Shown in reports; the host's name if empty.
  BackendChoice backend;
  Duty duty = Duty::both;
  std::vector<Target> targets;   // For compile_only on a GPU back end; host and replay compile for their own.
  std::optional<int> compilers;  // Compile processes that run ahead of the devices.
  std::size_t cache_bytes = std::size_t{256} << 20;  // Of code objects held in memory.
  bool allow_commands = false;  // Whether to run the programs of command solvers, which can do all that this user can.
  std::optional<fs::path> spool;  // With none, unacknowledged results are only in memory.
  std::optional<fs::path> probe_file;
  std::optional<fs::path> time_sheet;        // Where it appends its TimeUse as it leaves.
  std::optional<Clock::time_point> ends_at;  // It has left by then.
  std::optional<Millis> idle_exit;
};

// Works for the coordinator until `stop_requested`, `ends_at` or `idle_exit`, waiting for it whenever it is away. Then
// kills its executors, delivers the finished trials and hands its jobs back, giving up on that after two seconds. Its
// last log line says how busy each device was.
//
// Throws InputError for bad options or if the coordinator refuses it, and Error if there is nothing to work with.
void run_worker(const WorkerOptions& options);

// The same, until `should_stop`, which is asked on the calling thread.
void run_worker(const WorkerOptions& options, const std::function<bool()>& should_stop);

}  // namespace tunefarm::worker
