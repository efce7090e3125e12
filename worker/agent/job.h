#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <vector>

#include "common/protocol/executor.h"
#include "common/protocol/messages.h"
#include "spec/solver/solver.h"

// A job on its way through the worker: claimed, then built by a compile thread, then measured on a device.
namespace tunefarm::worker {

// No worker could do the job.
class Impossible : public Error {
 public:
  using Error::Error;
};

struct HeldJob {
  HeldJob(message::Job claimed, std::size_t claimed_for) : job{std::move(claimed)}, lane{claimed_for} {}

  const message::Job job;
  const std::size_t lane;              // Which of the worker's targets it was claimed for.
  std::atomic<bool> abandoned{false};  // Its lease is lost or the worker is stopping.
};

// A program, and what came of building it.
struct Buildable {
  Program program;
  std::optional<Rejection> rejection;
  std::optional<Build> build;           // If it compiled, even when it cannot launch. Not every kind has one.
  std::shared_ptr<const Bytes> object;  // With the build; a compile job may leave it in the store.
  Millis spent{};
  std::optional<Hash> pinned;  // The key of the stored build to run. It is never compiled.
  // If the kind's own executor compiles it: the kind, and what that executor is told.
  const SolverKind* compiled_by = nullptr;
  std::shared_ptr<const executor::PythonPlan> python;
};

// A config whose result counts towards the agreement that stands in for a reference.
struct Voter {
  std::string config;
  Buildable code;
};

// What configs of one shard are run on and checked against.
struct Setup {
  Hash identity;  // Of the problem, the primitive, the kind, the seed and the values that the reference depends on.
  std::shared_ptr<const std::vector<Tensor>> tensors;  // Null in a compile job.
  std::optional<Buildable> reference;
  Tolerance tolerance;
  Checks checks;
  std::shared_ptr<const Solver> solver;
  std::vector<Voter> voters;
};

struct Candidate {
  std::size_t shard = 0;
  std::size_t setup = 0;
  std::string config;
  Buildable code;
  bool anchor = false;  // It is the shard's anchor, and not one of its configs.
};

struct BuiltJob {
  std::shared_ptr<HeldJob> held;
  Problem problem;
  std::vector<Setup> setups;
  std::vector<Candidate> candidates;  // Those still to be measured, with those that share a reference together.
  message::Report closing;            // What goes with `done`.
  std::vector<BuiltJob> awkward;      // One for each shape that the closing report's probes are to run on.
};

// `device` is empty for a candidate that reached none.
inline message::Trial make_trial(const message::Job& job, const Candidate& candidate, Outcome outcome,
                                 std::string device) {
  return {.search = job.shards[candidate.shard].search,
          .config = candidate.config,
          .outcome = std::move(outcome),
          .build = candidate.code.build ? std::optional{candidate.code.build->key} : std::nullopt,
          .device = std::move(device),
          .spent = candidate.code.spent,
          .anchor = candidate.anchor};
}

}  // namespace tunefarm::worker
