#pragma once

#include <tunefarm/tunefarm.hpp>

#include "spec/solver/instance.h"
#include "spec/solver/manifest.h"
#include "sysdb/native.h"
#include "tests/support/test.h"

namespace tunefarm::test {

inline const Target mi210{Backend::hip, "gfx90a:sramecc+:xnack-", 104, "AMD Instinct MI210"};

inline std::string gemm(int m, int n, int k) {
  return fmt::format("gemm batch=1 m={} n={} k={} trans_a=0 trans_b=0 alpha=1 beta=0 dtype=fp32", m, n, k);
}

// A real file with real solvers and build keys, whose times are made up and whose code objects are only text.
struct InventedDb {
  SystemDb db{.target = mi210};
  Toolchain toolchain{"invented compiler", "invented runtime"};

  static std::string code_of(std::string_view solver, std::string_view config) {
    return fmt::format("code of {} {}", solver, config);
  }

  void add(const std::shared_ptr<const Solver>& solver) {
    if (std::ranges::count(db.solvers, solver) == 0) db.solvers.push_back(solver);
  }

  Hash add_build(const Program& program, const std::string& code) {
    Build build{build_key(program, db.target, toolchain), hash_of(code)};
    while (build.kernels.size() < program.launches.size()) {
      build.kernels.push_back({fmt::format("kernel_{}", build.kernels.size())});
    }
    db.objects[build.object] = compress({code});
    return db.builds.emplace_back(build).key;
  }

  Record& add(const std::string& problem, const std::shared_ptr<const Solver>& solver, const std::string& config,
              double time_ms) {
    add(solver);
    const Instance instance{solver, Problem::from_key(problem), db.target};
    const Program program = instance.program(instance.parse_config(config).value());
    return db.records.emplace_back(Record{.problem = problem,
                                          .solver = solver->id,
                                          .config = config,
                                          .solver_bundle = solver->bundle.hash(),
                                          .time = Millis{time_ms},
                                          .workspace_bytes = program.workspace_bytes,
                                          .toolchain = toolchain,
                                          .measured_at = "2020-01-02T03:04:05Z",
                                          .build = add_build(program, code_of(solver->id, config))});
  }
  Record& add(const std::string& problem, const char* builtin, const std::string& config, double time_ms) {
    return add(problem, find_builtin_solver(builtin), config, time_ms);
  }

  // As if the config had passed on awkward shapes of every kind.
  void add_probe(const Solver& solver, const std::string& config) { db.probed.insert({solver.version(), config}); }

  // Returns the options that open it.
  [[nodiscard]] api::Options write(const fs::path& folder) const {
    const fs::path path = folder / native_file_name(db.target);
    write_native(db, path);
    return {.system_dbs = {path}};
  }
};

// GemmSplitK leads GemmTiled at gemm(128, 128, 512).
inline InventedDb two_gemm_records() {
  InventedDb invented;
  invented.add(gemm(128, 128, 512), "GemmTiled", "32,64,8,4,4", 2);
  invented.add(gemm(128, 128, 512), "GemmSplitK", "32,32,16,2,4,8", 1);
  return invented;
}

// "GemmTiled 32,64,8,4,4 system", or "none".
inline std::string told(const api::Answer* answer) {
  if (answer == nullptr) return "none";
  return fmt::format("{} {} {}", answer->solver, answer->config, tunefarm_origin_name(answer->origin));
}

template <class Action>
tunefarm_status status_of(const Action& action) {
  try {
    action();
    return TUNEFARM_OK;
  } catch (const api::Error& error) {
    return error.status();
  }
}

}  // namespace tunefarm::test
