#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "common/domain/plan.h"
#include "common/domain/race.h"
#include "common/domain/trial.h"
#include "common/protocol/miopen.h"

// What a worker and an executor say to each other: one JSON line for each request on the executor's standard input,
// answered on its standard output by any number of Alive lines and then one reply. Whatever compilers and kernels
// print goes to its standard error. The program is `tunefarm-exec-BACKEND`, beside `tunefarm`; the replay executor
// takes the path of its recording as its one argument. It exits at the end of its input.
namespace tunefarm::executor {

// Starts a rejection's log if the source needs a feature that only GPUs have. The first line is then the whole reason.
inline constexpr std::string_view host_cannot_run = "the host back end cannot run";

// Of CPU time. The worker's deadline comes first; this ends a compiler that has lost its worker.
inline constexpr unsigned most_compiler_seconds = 600;

// The range of the times that a trial may hold.
inline constexpr Millis shortest_time{1e-9};
inline constexpr Millis longest_time = std::chrono::days{365};

// -> Description, or Trouble if the back end's compiler is missing.
struct Describe {
  static constexpr std::string_view tag = "describe";
};

// The Python that has a part in a problem.
struct PythonPlan {
  PythonCode code;
  Target target;
  std::map<std::string, std::string> fields;
  std::vector<std::string> environment;  // NAME=value, by which it sees only the executor's device.
  Millis compile_timeout{};              // How long one call may spend on importing and compiling.
};

// -> Compiled, or Rejected (compile_failed, bad_arguments). Each config is a translation unit of its own, so that none
// can bear on another's code. Needs no device. A compiler may crash on a target that it does not know.
struct Compile {
  static constexpr std::string_view tag = "compile";
  Target target;
  Source source;
  Variant variant;
  std::optional<PythonPlan> python;  // For the function executor, whose source is a config.
};

// A compiled program, ready to launch.
struct Runnable {
  Bytes object;
  std::vector<std::string> symbols;  // One for each launch.
  std::vector<Launch> launches;
  std::int64_t workspace_bytes = 0;
  std::vector<Macro> macros;  // The replay executor finds the config by these.
  std::vector<ConstantBinding> constants;
  std::optional<CommandPlan> command;  // All that the command executor reads; no other does.
};

// Configs of the solver, whose most common result stands in for a reference.
struct Agreement {
  // The others are heard only if so many do not all agree.
  static constexpr std::size_t unanimous_enough = 8;

  struct Voter {
    std::string config;
    Runnable program;
    std::optional<std::string> failure;  // Why it is not to be run.
  };
  std::vector<Voter> voters;
  Tolerance tolerance;
  Millis patience{};  // For one run.
};

// -> Prepared, Rejected if the reference or an expected output is at fault, or Trouble. Replaces the problem that was
// prepared before: allocates the tensors and runs the reference on each set of inputs. An executor keeps to one device
// for its life.
struct Prepare {
  static constexpr std::string_view tag = "prepare";
  int device = 0;  // Its position in the Description.
  std::vector<Tensor> tensors;
  std::optional<Runnable> reference;
  std::uint64_t seed = 0;
  Checks checks;  // These need a reference.
  // The sets of stronger inputs, by ReferenceRun::inputs, on which the reference ended an executor that had the same
  // request. They count as unfit, and are not run.
  std::vector<int> fatal_inputs;
  std::optional<PythonPlan> python;
  std::optional<Agreement> agreement;
};

// How much of an evaluation is spent on verifying. The last timed run is always checked.
enum class Scrutiny {
  light,    // Nothing more: the program has passed on these inputs before, and is called as verified as then.
  normal,   // Also the first run, all other inputs that were prepared, and on the host another order of threads.
  thorough  // The same, and several more runs, which are also compared with each other bit for bit.
};
constexpr auto enum_names(Scrutiny /*tag*/) { return names("light", "normal", "thorough"); }

// -> Measured, Rejected or Trouble. Loads, verifies, warms up, times and unloads. After Trouble, launch_failed or
// out_of_bounds the executor cannot be trusted, and the caller starts another.
struct Evaluate {
  static constexpr std::string_view tag = "evaluate";
  Runnable program;
  Tolerance tolerance;
  TimingMode timing_mode = TimingMode::cold;
  Race race;  // A verifying run of 20 ms or more that is far behind the race's best is the only sample.
  Scrutiny scrutiny = Scrutiny::normal;
};

using Request = std::variant<Describe, Compile, Prepare, Evaluate, AskMiopen>;

struct Description {
  static constexpr std::string_view tag = "description";
  Toolchain toolchain;
  std::vector<DeviceInfo> devices;
  std::string why_no_devices;            // With what to do about it; empty if there are some.
  std::string why_no_compiler;           // If not empty, only solvers that need none can run.
  std::string why_searched_whole;        // If not empty, a library's solvers cannot be run one config at a time.
  std::vector<std::string> passed_over;  // The back end's other devices, each with how to choose it.
};

struct Compiled {
  static constexpr std::string_view tag = "compiled";
  Bytes object;
  std::vector<CompiledKernel> kernels;  // One for each entry point.
};

struct Prepared {
  static constexpr std::string_view tag = "prepared";
  Millis reference_time{};  // Of its launches; 0 if there is none.
  Millis running{};         // As in Measured.
};

struct Measured {
  static constexpr std::string_view tag = "measured";
  Timing timing;
  std::optional<Millis> running;  // The part of the request's time that went on loading and running kernels, if known.
};

struct Rejected {
  static constexpr std::string_view tag = "rejected";
  Rejection rejection;
};

// The executor's own fault or its machine's, never the config's: no runtime, no memory, a lost device.
struct Trouble {
  static constexpr std::string_view tag = "trouble";
  std::string message;
};

// The reference is about to run on inputs other than the plain ones. If it ends the executor, or `prepare` is then
// rejected, the caller repeats the request to a new executor with these inputs among the fatal ones.
struct ReferenceRun {
  int inputs = 0;
  Millis patience{};  // In place of the caller's own, until the next Alive.
  // If set, this voter is about to run instead, and is the one to leave out. Its patience holds until the next
  // announcement, since it may compile first.
  std::optional<std::size_t> voter;
};

// A launch, or a piece of copying or checking, has finished; sent at most every 20 ms. The caller's deadline starts
// again, so a timeout bounds one run of the kernels, whatever the number of samples and the size of the tensors.
struct Alive {
  static constexpr std::string_view tag = "alive";
  std::optional<ReferenceRun> next;  // With this it is sent at once.
};

using Reply = std::variant<Description, Compiled, Prepared, Measured, Rejected, Trouble, Alive, MiopenAnswered>;

// One line, without its ending.
std::string encode(const Request& request);
std::string encode(const Reply& reply);

// These throw InputError.
Request decode_request(std::string_view line);
Reply decode_reply(std::string_view line);

}  // namespace tunefarm::executor
