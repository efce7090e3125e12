#pragma once

#include "common/base/files.h"
#include "common/base/time.h"
#include "common/domain/target.h"
#include "common/protocol/executor.h"

// Questions about this machine's back ends. Each is put to an executor in a child process, so a runtime or compiler
// that crashes cannot take the caller with it.
namespace tunefarm {
struct Solver;
}

namespace tunefarm::worker {

struct BackendChoice {
  Backend backend = fallback_backend;
  fs::path recording;  // For replay alone.
  executor::MiopenPrograms miopen;
  std::shared_ptr<const ScratchFolder> folder;  // For a library's executors to share.
};

// Throws Error, with the executor's advice, if the back end cannot be used.
executor::Description describe(const BackendChoice& choice, bool needs_compiler = true);

// The first for HIP and CUDA kernels that has devices.
Backend best_backend(bool needs_compiler = true);

// Compiles an empty kernel. Throws InputError if the installed compiler does not know the target.
void check_compiles_for(const BackendChoice& choice, const Target& target);

// The same for a solver that compiles itself, in the Python that `environment` leads to. That must also have the
// solver's packages.
void check_compiles_for(const BackendChoice& choice, const Target& target, const Solver& solver,
                        const std::vector<std::string>& environment);

// Compiles, verifies and times one tiny kernel on the device at this position of the description. Throws Error with
// the reason if a step fails.
Millis self_test(const BackendChoice& choice, int device);

}  // namespace tunefarm::worker
