#pragma once

#include "miopen/files/tables.h"
#include "miopen/provider/launcher.h"
#include "spec/kinds/miopen/kind.h"

// The files in which MIOpen leaves its results. The readers throw Failure for a file that is damaged.
namespace tunefarm::miopen {

// Nothing if MIOpen wrote none.
std::optional<fs::path> user_find_db(const Launcher& launcher);

// What Find timed. Throws Failure if there is no record, or if it is of another problem than the request's.
std::vector<FindItem> found_items(const Launcher& launcher, const ProgramOutput& printed);

// What a search left in the user perf-db, of either format.
std::optional<std::string> tuned_config(const Launcher& launcher, const ProgramOutput& printed,
                                        const std::string& solver);

// Puts the config, and nothing else, in a user perf-db of each format, since a build of MIOpen reads only one.
void seed_config(const Launcher& launcher, const MiopenCall& call);

// Surveys the test problem, and returns the name of the db that MIOpen wrote, as in Gpu::user_db.
std::string user_db_after_test(const Launcher& launcher);

}  // namespace tunefarm::miopen
