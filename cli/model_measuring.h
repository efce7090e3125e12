#pragma once

#include "cli/options.h"
#include "client/modelling.h"

namespace tunefarm {

// For measuring on this machine, which happens if the store has no coordinator.
struct MeasuringOptions {
  BackendOptions backend;
  std::optional<std::int64_t> workers;
  bool verbose = false;
};

// Has the farm time what the subjects' plans still lack, in a campaign called `name`. False if it was interrupted, or
// the deadline came first.
bool measure_for_models(sql::Connection& connection, std::vector<ModelSubject>& subjects, const std::string& name,
                        const CampaignSettings& settings, const MeasuringOptions& options, Clock::time_point deadline);

}  // namespace tunefarm
