#pragma once

#include "miopen/provider/launcher.h"
#include "spec/problem/conv.h"

// The tasks of the miopen executor, done by MIOpenDriver or by Fin. Each throws Failure unless it says otherwise.
namespace tunefarm::miopen {

executor::MiopenSurveyed survey_with_driver(const Launcher& launcher, const executor::MiopenSurvey& task);
executor::MiopenFound search_with_driver(const Launcher& launcher, const executor::MiopenSearch& task);
executor::MiopenTimed run_with_driver(const Launcher& launcher, const executor::MiopenRun& task);

// The one sample of a run, if what the driver printed shows that the task's solver ran with the task's config, and
// passed if it was to be verified.
Timing read_run(const ProgramOutput& printed, Direction direction, const executor::MiopenRun& task);

// Throws unless each Fin that was named lists some solvers.
void check_fin(const Launcher& launcher);

// Fin can neither verify nor time a given config, so runs are always left to the driver.
executor::MiopenSurveyed survey_with_fin(const Launcher& launcher, const executor::MiopenSurvey& task);
executor::MiopenFound search_with_fin(const Launcher& launcher, const executor::MiopenSearch& task);

// Runs one tiny convolution on each kind of GPU. Throws Error, with advice, if MIOpen cannot be used.
executor::Description inspect(executor::DriveMiopen request, const executor::Pulse& pulse);

}  // namespace tunefarm::miopen
