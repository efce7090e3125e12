#pragma once

#include "miopen/provider/launcher.h"
#include "spec/problem/conv.h"

// The tasks as MIOpenDriver does them. Each throws Failure.
namespace tunefarm::miopen {

executor::MiopenSurveyed survey_with_driver(const Launcher& launcher, const executor::MiopenSurvey& task);
executor::MiopenFound search_with_driver(const Launcher& launcher, const executor::MiopenSearch& task);
executor::MiopenTimed run_with_driver(const Launcher& launcher, const executor::MiopenRun& task);

// The one sample of a run, if what the driver printed shows that the task's solver ran with the task's config, and
// passed if it was to be verified.
Timing read_run(const Printed& printed, Direction direction, const executor::MiopenRun& task);

}  // namespace tunefarm::miopen
