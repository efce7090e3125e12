#pragma once

#include "miopen/provider/launcher.h"
#include "spec/kinds/miopen/kind.h"
#include "spec/problem/conv.h"

// What is asked of MIOpen's programs, each in one run or a few. They throw Failure unless they say otherwise.
namespace tunefarm::miopen {

// Completes an install that has only its folder and programs. Throws Error too.
void inspect(Install& install);

// Builds the runner and learns the solvers' numbers, or notes why it cannot.
void build_runner(Install& install);

// MIOpen's Find, through the runner or else the driver.
std::vector<MiopenOffer> survey_with_find(const Launcher& launcher, const MiopenSurvey& task);
std::optional<std::string> search_with_find(const Launcher& launcher, const MiopenSearch& task);

// Gives each offer its configs, where they can be listed. Nothing is compiled for it. Throws no Failure.
void list_configs(const Launcher& launcher, std::vector<MiopenOffer>& offers);

// Throws unless each Fin that was named lists some solvers, and times one on the launcher's GPU.
void check_fin(const Launcher& launcher);

// Fin can neither verify nor time a given config.
std::vector<MiopenOffer> survey_with_fin(const Launcher& launcher, const MiopenSurvey& task);
std::optional<std::string> search_with_fin(const Launcher& launcher, const MiopenSearch& task);

// These two serve where there is no runner. The first returns MIOpen's log, and the second one sample.
std::string compile_with_driver(const Launcher& launcher, const MiopenCall& call);
Timing run_with_driver(const Launcher& launcher, const MiopenCall& call, bool verify);

// The sample, if what the driver printed shows that the call's solver ran with its config, and passed if it was to be
// verified.
Timing read_run(const ProgramOutput& printed, const MiopenCall& call, bool verify);

// The driver's command for the launcher's problem.
Words driver_command(const Launcher& launcher, bool verify, int iterations);

// The setting that keeps Find to these. The driver's -S will not do: it runs some other solver for an unknown name.
std::string only_solvers(std::span<const std::string> solvers);

}  // namespace tunefarm::miopen
