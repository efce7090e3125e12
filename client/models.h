#pragma once

#include "client/follow.h"
#include "client/modelling.h"

namespace tunefarm::client {

struct Models {
  struct Fitted {
    std::string solver;
    Target target;
    std::int64_t shapes = 0;  // Each of which was held out in turn.
    TrainedModel trained;
  };
  store::RecordScope scope;  // Of the records that they were made from.
  std::vector<Fitted> fitted;
  bool is_complete = false;  // Otherwise a warning has said what is missing.
};

// Makes and stores a model for each solver and target of the campaign's records, or with `all` of every campaign's.
// What the store lacks is timed first: by its coordinator's workers, or with none on this machine. Nothing if that was
// cancelled.
std::optional<Models> make_models(sql::Connection& connection, CampaignId campaign, bool all, const ModelLimits& limits,
                                  const MachineOptions& machine, Observer& observer);

}  // namespace tunefarm::client
