#pragma once

#include "worker/agent/builder.h"

namespace tunefarm::worker {

// All of a job that needs no device: plans its programs, builds them and rejects what cannot run. For one thread.
class JobCompiler {
 public:
  JobCompiler(Command executor, Toolchain toolchain, BuildMemory& memory, Outbox& outbox);

  // What is left to measure; nothing if the job is already reported as done. Throws Impossible, Abandoned, or Error
  // where the worker is at fault.
  std::optional<BuiltJob> run(const std::shared_ptr<HeldJob>& held);

 private:
  std::shared_ptr<const Solver> fetch_solver(const Hash& hash);
  void plan(BuiltJob& built);
  void build(BuiltJob& built);
  void settle(BuiltJob& built);

  Builder builder_;
  BuildMemory& memory_;
  Outbox& outbox_;
};

}  // namespace tunefarm::worker
