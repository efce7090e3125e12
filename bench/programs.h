#pragma once

#include "common/base/error.h"
#include "common/base/process.h"
#include "common/base/text.h"

// Running tunefarm's programs from a benchmark.
namespace tunefarm {

// Returns all that it printed. Throws that, if it fails.
inline std::string run_tunefarm(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), program_folder() / "tunefarm");
  const Finished finished = run_to_end({.arguments = arguments});
  if (!finished.status.ok()) throw Error{"{}", finished.output};
  return finished.output;
}

inline double peak_megabytes(pid_t process) {
  const std::string status = read_file(fmt::format("/proc/{}/status", process), 1 << 20);
  const std::string_view kibibytes = words(std::string_view{status}.substr(status.find("VmHWM:"))).at(1);
  return parse_number<double>(kibibytes).value() * 1024 / 1e6;
}

}  // namespace tunefarm
