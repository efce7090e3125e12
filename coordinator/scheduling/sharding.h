#pragma once

#include "coordinator/scheduling/context.h"
#include "coordinator/store/jobs.h"

// Which search gets the next job, and with which configs.
namespace tunefarm {

// One kind of work that a claim can be served from.
struct Opening {
  store::Eligibility eligible;
  message::JobKind kind{};
  bool may_shard = false;
  std::optional<ToolchainId> toolchain;  // Of the trials that the work will lead to.
  std::size_t consumers = 0;
};

enum class Sharding {
  advanced,  // That does not promise a queued job, since every config may have been reused.
  thinking,  // A model will have configs in a moment.
  nothing
};

// A job is not in the store yet, and the caller must put it there.
std::variant<store::Job, Sharding> cut_shard(const Context& context, Member& member, const Opening& opening);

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
