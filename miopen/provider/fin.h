#pragma once

#include "miopen/provider/launcher.h"

// The tasks as Fin does them. It can neither verify nor time a given config, so runs are left to the driver. Each
// throws Failure.
namespace tunefarm::miopen {

// Throws unless each Fin that was named lists some solvers.
void check_fin(const Launcher& launcher);

executor::MiopenSurveyed survey_with_fin(const Launcher& launcher, const executor::MiopenSurvey& task);
executor::MiopenFound search_with_fin(const Launcher& launcher, const executor::MiopenSearch& task);

}  // namespace tunefarm::miopen
