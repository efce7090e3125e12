#pragma once

#include <map>

#include "common/domain/ids.h"
#include "common/protocol/messages.h"
#include "coordinator/store/sql.h"

// Solvers, targets and workers. Each `put` returns the same id for the same thing.
namespace tunefarm::store {

SolverVersionId put_solver(sql::Transaction& tx, const Solver& solver);
std::optional<Bundle> find_bundle(sql::Transaction& tx, const Hash& hash);

TargetId put_target(sql::Transaction& tx, const Target& target);
Target get_target(sql::Transaction& tx, TargetId id);

struct Device {
  DeviceId id{};
  TargetId target_id{};
  DeviceInfo info;
};

struct Worker {
  WorkerId id{};
  std::string name;
  ToolchainId toolchain_id{};
  Toolchain toolchain;
  bool runs_commands = false;
  std::vector<Device> devices;
};

// A token names a worker only among those with the same key.
struct Caller {
  std::optional<KeyId> key;
  std::string token;
  auto operator<=>(const Caller&) const = default;
};

Worker put_worker(sql::Transaction& tx, const Caller& caller, const message::Hello& hello, Millis alive_for);
// The toolchain of the trials that the worker makes of the solver. See `toolchain_for`.
ToolchainId put_toolchain_for(sql::Transaction& tx, const Solver& solver, const Worker& worker);
void keep_worker_alive(sql::Transaction& tx, WorkerId worker, Millis alive_for);

// These two are stored only so that `status` can say why work is not done.
void set_faults(sql::Transaction& tx, WorkerId worker, int faults);
void mark_measures_only(sql::Transaction& tx, WorkerId worker);

// Target::describe, and the target itself, fetched once for each.
class TargetNames {
 public:
  explicit TargetNames(sql::Transaction& tx) : tx_{tx} {}
  std::string operator()(TargetId id) { return target(id).describe(); }
  const Target& target(TargetId id);

 private:
  sql::Transaction& tx_;
  std::map<TargetId, Target> targets_;
};

}  // namespace tunefarm::store
