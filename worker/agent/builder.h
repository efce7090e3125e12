#pragma once

#include <span>

#include "worker/agent/build_locks.h"
#include "worker/agent/cache.h"
#include "worker/agent/executor_process.h"
#include "worker/agent/job.h"
#include "worker/agent/outbox.h"
#include "worker/agent/time_sheet.h"

namespace tunefarm::worker {

// A compiler can fail by accident, so a failure stands for later compiles only once it has come twice.
struct CompileFailure {
  Rejection rejection;
  bool is_repeated = false;
};

// What a worker's compile threads remember together.
struct BuildMemory {
  explicit BuildMemory(std::size_t object_bytes) : objects{object_bytes} {}

  Cache<Bytes> objects;
  Cache<Build> builds{32768};
  Cache<CompileFailure> failures{1024};
  Cache<Solver> solvers{256};
  Cache<std::vector<Tensor>> tensors{std::size_t{256} << 20};  // Computing their content can take seconds.
};

// Finds code objects in the worker's memory, else in the store, else compiles and stores them. Programs that
// differ only in macros that their code never reads share one compile. For one thread.
class Builder {
 public:
  Builder(BackendChoice backend, fs::path scratch, Toolchain toolchain, BuildLocks locks, BuildMemory& memory,
          TimeSheet& sheet, Outbox& outbox);

  // Gives each program a build or a rejection. Throws Abandoned, or Error where the worker is at fault.
  void build(const HeldJob& held, std::span<Buildable* const> programs);

 private:
  struct Need {
    Hash key;
    Buildable* code;
  };
  using Needs = std::vector<Need>;

  // A need that the store cannot meet, and what is compiled for it.
  struct Missing {
    Need need;
    Variant variant;
    Hash compiled_key;
  };

  [[nodiscard]] Hash key_of(const HeldJob& held, const Buildable& code, const Program& program) const;
  [[nodiscard]] Missing plan_compile(const HeldJob& held, const Need& need) const;
  void recall(const Needs& needs);
  void fetch(const Needs& needs, bool with_objects);
  std::shared_ptr<const Bytes> fetch_object(const Hash& hash);
  void make_all(const HeldJob& held, std::deque<Missing> waiting);
  void make(const HeldJob& held, const Missing& missing);
  void compile_one(const HeldJob& held, const Missing& missing);
  ExecutorProcess& executor_for(const Buildable& code);
  void remember(const Buildable& code);

  BackendChoice backend_;
  fs::path scratch_;
  ExecutorProcess executor_;
  std::map<const SolverKind*, ExecutorProcess> own_executors_;  // Of the kinds that compile for themselves.
  Toolchain toolchain_;
  BuildLocks locks_;
  BuildMemory& memory_;
  TimeSheet& sheet_;
  Outbox& outbox_;
};

}  // namespace tunefarm::worker
