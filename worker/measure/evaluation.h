#pragma once

#include "worker/verify/prepared_problem.h"

namespace tunefarm::executor {

// Verifies and times one config: Measured or Rejected. Throws LaunchError, or Error where the machine is at fault.
Reply measure(PreparedProblem& problem, const Evaluate& request);

}  // namespace tunefarm::executor
