#pragma once

#include <string>
#include <variant>
#include <vector>

#include "common/base/enums.h"
#include "common/base/time.h"

namespace tunefarm {

enum class Purpose { search, anchor, final };
constexpr auto enum_names(Purpose /*tag*/) { return names("search", "anchor", "final"); }

// Whether the device's cache is flushed before each timed run.
enum class TimingMode { cold, warm };
constexpr auto enum_names(TimingMode /*tag*/) { return names("cold", "warm"); }

// How far a config's output was checked. `exact` adds a pass on inputs whose sums have no rounding error. With
// `agreement` there was no reference, and the result that most configs gave stood in for one.
enum class Verification { none, reference, exact, agreement };
constexpr auto enum_names(Verification /*tag*/) { return names("none", "reference", "exact", "agreement"); }

// What is wrong with a config.
enum class Fault {
  compile_failed,
  compile_timed_out,
  bad_arguments,
  cannot_launch,
  launch_failed,
  crashed,
  timed_out,
  too_much_output,
  out_of_bounds,
  input_changed,
  wrong_output,
  impossible_time,
  raised,             // A Python exception, which leaves the executor sound.
  over_memory_limit,  // The limit is the worker's, so the config may still work on another.
};
constexpr auto enum_names(Fault /*tag*/) {
  return names("compile_failed", "compile_timed_out", "bad_arguments", "cannot_launch", "launch_failed", "crashed",
               "timed_out", "too_much_output", "out_of_bounds", "input_changed", "wrong_output", "impossible_time",
               "raised", "over_memory_limit");
}

// The one config of a job in which a library runs its own search, and of the trial that is stored if that search fails.
// It cannot clash with a real config, since those hold no colon.
inline constexpr std::string_view library_search = ":search";

inline constexpr std::size_t longest_log = 16384;
inline constexpr std::size_t most_samples = 1000;

struct Rejection {
  Fault fault = Fault::crashed;
  std::string log;
};

struct Timing {
  std::vector<Millis> samples;  // See time_of.
  Verification verification = Verification::none;
  double error = 0;                // The largest error of any element, as a share of what the tolerance allows it.
  std::optional<bool> repeatable;  // Whether several runs gave the same bits. Only finals look.
  std::vector<int> rounds;         // How many of the samples each round took, in order. Empty if there was just one.
  std::optional<std::int64_t> workspace_bytes;  // Of a library's solver, which must run to tell.
};

using Outcome = std::variant<Timing, Rejection>;

}  // namespace tunefarm
