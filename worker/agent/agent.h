#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "common/target.h"
#include "worker/agent/probe.h"

namespace tunefarm::worker {

enum class Duty { both, compile_only, measure_only };

struct WorkerOptions {
  std::string endpoint;  // The coordinator's, as ZeroMQ writes it: "tcp://head:5555".
  std::string name;      // Shown in reports; the host's name if empty.
  BackendChoice backend;
  Duty duty = Duty::both;
  std::vector<Target> targets;   // For compile_only on a GPU back end; host and replay compile for their own.
  std::optional<int> compilers;  // Compile processes that run ahead of the devices.
  std::size_t cache_bytes = std::size_t{256} << 20;  // Of code objects held in memory.
  bool allow_commands = false;  // Whether to run the programs of command solvers, which can do all that this user can.
};

// Works for the coordinator until `stop_requested`, waiting for it whenever it is away. Then kills its executors,
// delivers the finished trials and hands its jobs back, giving up on that after two seconds. Its last log line says
// how busy each device was.
//
// Throws InputError for bad options, and Error if there is nothing to work with or the coordinator refuses it.
void run_worker(const WorkerOptions& options);

// The same, until `should_stop`, which is asked on the calling thread.
void run_worker(const WorkerOptions& options, const std::function<bool()>& should_stop);

}  // namespace tunefarm::worker
