#pragma once

#include "spec/solver/instance.h"
#include "worker/agent/builder.h"

namespace tunefarm::worker {

// All of a job that needs no device: plans its programs, builds them and rejects what cannot run. For one thread.
class JobCompiler {
 public:
  // `why_no_kernels` is the site's.
  JobCompiler(Builder& builder, std::string why_no_kernels, bool allow_commands, BuildMemory& memory, Outbox& outbox);

  // What is left to measure; nothing if the job is already reported as done. Throws Impossible, Abandoned, or Error
  // where the worker is at fault.
  std::optional<BuiltJob> run(const std::shared_ptr<HeldJob>& held);

 private:
  std::shared_ptr<const Solver> fetch_solver(const Hash& hash);
  Instance instance_for(const BuiltJob& built, std::size_t shard);
  std::shared_ptr<const std::vector<Tensor>> tensors_for(const BuiltJob& built, const Instance& instance);
  void plan_shard(BuiltJob& built, std::size_t shard, std::span<const std::string> configs);
  void build_probes(BuiltJob& built);
  void build(const HeldJob& held, std::span<Buildable* const> programs);
  void refuse_gpu_only_solver(const BuiltJob& built);
  void settle(BuiltJob& built);

  Builder& builder_;
  std::string why_no_kernels_;
  bool allow_commands_;
  BuildMemory& memory_;
  Outbox& outbox_;
};

}  // namespace tunefarm::worker
