#pragma once

#include "coordinator/scheduling/sharding.h"

namespace tunefarm {

// Where the solvers of a target, and their configs, come from: the campaign's manifests, or a library.
struct Provider {
  // Whether it has anything to run for the campaign.
  bool (*takes)(const Context& context, CampaignId campaign);
  // Adds the finals of each of the batch's problems, with their searches.
  void (*plan)(const Context& context, const store::Unplanned& batch);
  // Makes work from an open search. A job that it returns is not in the store yet, and the caller must put it there.
  std::variant<store::Job, Sharding> (*make_job)(const Context& context, Member& member, const Opening& opening);
  // Adds what else a worker needs to know of a job.
  void (*brief)(const Context& context, message::Job& job);
};

const Provider& provider_of(const Target& target);

}  // namespace tunefarm
