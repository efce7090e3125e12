#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "coordinator/store/jobs.h"

namespace tunefarm {

// What a report is checked against.
struct ReportContext {
  const store::Job& job;
  std::span<const std::string> devices;  // The uids of the worker's devices of the job's target.
  // Whether the solver itself accepts the perf config for the search's problem.
  std::function<bool(const store::Candidate&)> is_valid;
};

// Whether a run can have taken this long.
bool is_measurement(Millis time);

// Why the report cannot be stored; nothing if it can.
std::optional<std::string> find_flaw(const message::Report& report, const ReportContext& expected);

}  // namespace tunefarm
