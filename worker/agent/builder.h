#pragma once

#include <span>

#include "worker/agent/cache.h"
#include "worker/agent/executor_process.h"
#include "worker/agent/job.h"
#include "worker/agent/outbox.h"
#include "worker/agent/time_sheet.h"

namespace tunefarm::worker {

// What a worker's compile threads remember together.
struct BuildMemory {
  explicit BuildMemory(std::size_t object_bytes) : objects{object_bytes} {}

  Cache<Bytes> objects;
  Cache<Build> builds{32768};
  Cache<Solver> solvers{256};
  Cache<std::vector<Tensor>> tensors{std::size_t{256} << 20};  // Computing their content can take seconds.
};

// Finds code objects in the worker's memory, else in the store, else compiles and stores them. For one thread.
class Builder {
 public:
  Builder(BackendChoice backend, fs::path scratch, Toolchain toolchain, BuildMemory& memory, TimeSheet& sheet,
          Outbox& outbox);

  // Gives each program a build or a rejection. Throws Abandoned, or Error where the worker is at fault.
  void build(const HeldJob& held, std::span<Buildable* const> programs);

 private:
  struct Need {
    Hash key;
    Buildable* code;
  };
  using Needs = std::vector<Need>;

  void recall(const Needs& needs);
  void fetch(const HeldJob& held, const Needs& needs);
  std::shared_ptr<const Bytes> fetch_object(const Hash& hash);
  void compile_one(const HeldJob& held, const Need& need);
  ExecutorProcess& executor_for(const Buildable& code);
  void remember(const Buildable& code);

  BackendChoice backend_;
  fs::path scratch_;
  ExecutorProcess executor_;
  std::map<const SolverKind*, ExecutorProcess> own_executors_;  // Of the kinds that compile for themselves.
  Toolchain toolchain_;
  BuildMemory& memory_;
  TimeSheet& sheet_;
  Outbox& outbox_;
};

}  // namespace tunefarm::worker
