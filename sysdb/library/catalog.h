#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <set>

#include "search/prediction/predictor.h"
#include "spec/solver/bound_solver.h"
#include "sysdb/library/devices.h"
#include "sysdb/versions.h"

namespace tunefarm::library {

// A build whose code object is in `file`.
struct StoredBuild {
  const NativeFile* file = nullptr;
  Build build;
};

// A version of a solver that answers may use.
struct KnownSolver {
  KnownSolver(std::shared_ptr<const Solver> loaded, const std::deque<KnownSolver>& earlier);

  BoundSolver bound;
  const Solver& solver;
  const KnownSolver* primitive_from;  // The first of its list with the same primitive.
  const KnownSolver* newest;          // The newest with its id. A guess must meet that one's constraints too.
  bool code_serves_other_shapes;
  bool code_serves_siblings;

  // Catalog::load_models sets these.
  std::optional<Predictor> predictor;
  std::vector<std::optional<Config>> portfolio;  // The predictor's configs, where they are still in the space.

  // By BoundInstance::code_identity, because a build's key is a hash of the whole source.
  mutable std::mutex builds_mutex;
  mutable std::unordered_map<std::string, std::optional<StoredBuild>> builds;
};

// The system DBs that serve a device, and their solvers. Safe to call from any thread.
// The version of a solver that counts is the application's own manifest, or else the newest in the first DB that has
// the solver. The same rule picks a primitive's definition.
class Catalog {
 public:
  struct Winner {
    const KnownSolver* solver;
    Config config;
  };

  // Throws FileError, or InputError for a faulty manifest or device.
  Catalog(std::span<const std::string> system_dbs, const Device& device, std::span<const std::string> manifests);

  [[nodiscard]] const Target& target() const { return target_; }
  [[nodiscard]] const Scope& device() const { return device_; }
  // The target's own, then its siblings'.
  [[nodiscard]] const std::vector<std::unique_ptr<NativeFile>>& files() const { return files_; }

  [[nodiscard]] const std::deque<KnownSolver>& solvers() const { return solvers_; }
  // Call it before reading a predictor. An application with a record for each of its problems never does.
  void load_models() const;
  // Whether the farm saw it crash or compute wrongly, for any problem.
  [[nodiscard]] bool is_rejected(const KnownSolver& known, const Config& config) const;
  // Whether another DB for the target knows the record to be wrong.
  [[nodiscard]] bool refutes(const KnownSolver& known, const Record& record) const;
  // What came of the config on awkward shapes of the problem's kind: a failure if there was one. Null if it met none.
  [[nodiscard]] const ProbedConfig* probe_of(const KnownSolver& known, const Config& config,
                                             const Problem& problem) const;
  // Why the config may not be guessed for the problem; nothing if it has passed on awkward shapes of that kind.
  [[nodiscard]] std::optional<std::string> why_not_guessable(const KnownSolver& known, const Config& config,
                                                             const Problem& problem) const;
  [[nodiscard]] std::vector<Config> probed_configs(const KnownSolver& known) const;
  // The built-in solvers whose ids are not taken. They are read at the first call.
  [[nodiscard]] const std::deque<KnownSolver>& fallback_solvers() const;
  // The configs of the records, the commonest first. The first call reads every record.
  [[nodiscard]] const std::vector<Winner>& winners() const;

  // Null if that version does not count, or has no kernels.
  [[nodiscard]] const KnownSolver* solver_of_bundle(const Hash& bundle) const;
  // Why that version does not count, if it does not.
  [[nodiscard]] std::optional<std::string> why_passed_over(const Hash& bundle) const;
  [[nodiscard]] const KnownSolver* solver_of_content(std::string_view id, const Hash& content) const;

  // Reads a key, with its fields in any order, and with defaults for a built-in primitive's. Throws InputError.
  [[nodiscard]] Problem read_problem(std::string_view text) const;

  [[nodiscard]] bool can_load_code_of(const Toolchain& toolchain) const {
    return !target_.traits().compiles_in_driver || toolchain.runtime == driver_;
  }
  // `program` must be the last result of `instance.launches(config)`.
  [[nodiscard]] std::optional<StoredBuild> find_build(const KnownSolver& solver, const Problem& problem,
                                                      BoundInstance& instance, const Config& config,
                                                      const Program& program) const;
  // Kept until the catalog ends.
  [[nodiscard]] const Bytes& code_of(const StoredBuild& stored) const;

 private:
  void add_manifests(std::span<const std::string> manifests);
  void add_solvers(const NativeFile& file);
  void add_models(const NativeFile& file) const;

  std::string driver_;
  Target target_;
  Scope device_;
  std::vector<std::unique_ptr<NativeFile>> files_;
  std::deque<KnownSolver> solvers_;
  CurrentSolvers current_;  // With the solvers that have no kernels.
  std::map<Hash, KnownSolver*> by_bundle_;
  std::map<Hash, std::string> passed_over_;

  mutable std::mutex mutex_;  // Guards the lazy loading of the members below.
  mutable std::atomic<bool> has_loaded_models_ = false;
  mutable std::set<std::string> compilers_;  // Of the records and models whose code can be loaded.
  mutable std::set<RejectedConfig> rejected_;
  mutable std::set<ProbedConfig> probed_;
  mutable std::optional<std::deque<KnownSolver>> fallback_solvers_;
  mutable std::optional<std::vector<Winner>> winners_;
  mutable std::map<Hash, Bytes> objects_;
};

}  // namespace tunefarm::library
