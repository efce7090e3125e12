#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "common/base/bytes.h"
#include "common/domain/miopen.h"
#include "common/domain/trial.h"

// The part of the executors' protocol that only `tunefarm-exec-miopen` speaks.
namespace tunefarm::executor {

// From the worker's command line, never from a campaign. Paths are as the prefix sees them.
struct MiopenPrograms {
  std::string prefix;  // For quoted_words.
  std::string driver = "MIOpenDriver";
  std::string fin;           // If given, it searches in the driver's place.
  std::string fin_compiler;  // A Fin built for no GPU, which then tests applicability and compiles for the other.
  std::vector<std::string> variables;  // NAME or NAME=value, on top of the allow-list.
};

struct MiopenDevice {
  std::string visible_as;  // In HIP_VISIBLE_DEVICES.
  std::string arch;
  int compute_units = 0;
  std::string user_db;  // How MIOpen's user dbs are named, up to their endings: "gfx90a68.HIP.3_3_0_2d1fd997".
};

struct MiopenInstall {
  MiopenPrograms programs;
  std::vector<std::string> environment;  // NAME=value: all that the programs get, but for what each run adds.
  std::vector<MiopenDevice> devices;     // In the Description's order.
};

// -> Description, with the install. Reads only the install's programs.
struct MiopenInspect {
  static constexpr std::string_view tag = "inspect";
};

// -> MiopenSurveyed or Rejected.
struct MiopenSurvey {
  static constexpr std::string_view tag = "survey";
  std::vector<std::string> solvers;  // None for all.
  bool dynamic_only = false;
};

// -> MiopenFound or Rejected.
struct MiopenSearch {
  static constexpr std::string_view tag = "search";
  std::string solver;
  MiopenLimits limits;
};

// -> MiopenTimed or Rejected. One run of the driver, which gives one sample.
struct MiopenRun {
  static constexpr std::string_view tag = "run";
  std::string solver;
  std::string config;
  bool verify = true;  // If not, the reply has the kernels that are in the cache: verifying would add its own.
};

// After a reply, processes may be left in the executor's group, for the caller to kill.
struct DriveMiopen {
  static constexpr std::string_view tag = "drive_miopen";
  MiopenInstall install;
  int device = 0;
  std::string problem;  // Its find key.
  Millis patience{};    // For how long a program may print nothing.
  std::string cache;    // The folder of the user kernel db, which the caller may keep between runs.
  std::variant<MiopenInspect, MiopenSurvey, MiopenSearch, MiopenRun> task;
};

struct MiopenSurveyed {
  static constexpr std::string_view tag = "miopen_surveyed";
  std::vector<MiopenOffer> offers;
};

struct MiopenFound {
  static constexpr std::string_view tag = "miopen_found";
  std::optional<std::string> config;  // Nothing if the solver is not tunable.
};

struct MiopenKernels {
  Bytes db;  // A kernel db file.
  std::vector<std::string> names;
};

struct MiopenTimed {
  static constexpr std::string_view tag = "miopen_timed";
  Timing timing;
  std::int64_t workspace_bytes = 0;
  std::optional<MiopenKernels> kernels;
};

// What shows that a device works: the plainest solver on a tiny problem.
inline constexpr std::string_view miopen_test_problem = "4-8-8-3x3-4-6-6-1-0x0-1x1-1x1-0-NCHW-FP32-F";
inline constexpr std::string_view miopen_test_solver = "ConvDirectNaiveConvFwd";

}  // namespace tunefarm::executor
