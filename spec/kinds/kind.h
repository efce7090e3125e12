#pragma once

#include <optional>
#include <string_view>

#include "common/base/time.h"
#include "common/domain/plan.h"
#include "common/domain/trial.h"

namespace tunefarm {

struct Problem;
struct Solver;
class Toml;
namespace manifest {
struct ManifestFile;
}

// How the configs of a solver are listed, built and run. A kind is a folder beside this file, and an entry in kind.cpp.
// Other code asks `Solver::kind`, and names none.
struct SolverKind {
  // The manifest's key that chooses this kind.
  std::string_view key;
  // Fills in all of the solver but its id, algorithm, kind, home and bundle. Throws InputError.
  void (*read)(const Toml& document, const manifest::ManifestFile& place, Solver& solver) = nullptr;

  // Listing. The farm lists the configs from the solver's parameters, unless the solver is this library's own. Then it
  // runs only on that library's back end, which lists them for each problem. They are text, and have no named values.
  std::string_view library;
  // For a library's solver: whether the text could be a config.
  bool (*accepts)(std::string_view perf_config) = nullptr;

  // Building. What runs for the problem and the config whose values are in the scope. A library's solver
  // finds the problem's key and the config's text there, under `problem_key_name` and `perf_config_name`.
  Program (*program)(const Solver& solver, const Scope& scope) = nullptr;
  // Whether the back end compiles the program into a code object, which the store keeps.
  bool is_compiled = false;
  // Whether its own executor compiles the program for a GPU, which needs no device and none of the back end's compiler.
  bool compiles_itself = false;

  // Running. The program `tunefarm-exec-NAME` that runs the configs, if not the back end's own. It sees one device.
  std::string_view executor;
  // Whether the farm allocates the tensors, checks the outputs and takes the times. If not, the solver reports on
  // itself, and its times depend on more than the farm can see.
  bool is_checked = false;
  // If set, the only problems on which it is checked in that way.
  bool (*can_check)(const Problem& problem) = nullptr;
  // If set, it is timed so, whatever the campaign asks.
  std::optional<TimingMode> timing_mode;
  // Whether its problems cannot be resized, so that no config is probed on awkward shapes.
  bool has_fixed_shapes = false;
  // Whether each run gets a new executor, and so all of the device's memory.
  bool runs_alone = false;
  // Whether it is a program of the user's, which runs only where that is allowed, and may use what no hash covers.
  bool needs_trust = false;
  // For one run, if the campaign gives none. Otherwise that is scaled from the reference's time.
  std::optional<Millis> run_timeout;

  [[nodiscard]] bool is_library() const { return !library.empty(); }
};

inline constexpr std::string_view problem_key_name = "problem.key";
inline constexpr std::string_view perf_config_name = "config.text";

// By the manifest's keys.
const SolverKind& kind_of(const Toml& document);

}  // namespace tunefarm
