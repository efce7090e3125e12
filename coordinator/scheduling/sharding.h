#pragma once

#include "coordinator/scheduling/context.h"
#include "coordinator/store/jobs.h"

// Which search gets the next job, and with which configs.
namespace tunefarm {

// The work of one demand that a claim may be given.
struct WorkSource {
  store::Eligibility eligible;
  message::JobKind kind{};
  bool may_make_jobs = false;
  const store::Worker* measurer = nullptr;  // It has the toolchain of the trials that the work will lead to, if any.
  std::size_t consumers = 0;
  bool takes_survey = false;
};

enum class ShardOutcome {
  advanced,       // A search moved on, though it may have queued no job if every config was reused.
  model_pending,  // A model will have configs in a moment.
  nothing
};

// The caller must store a job that this returns.
std::variant<store::Job, ShardOutcome> cut_shard(const Context& context, Member& member, const WorkSource& source);

// Where the solvers of a target, and their configs, come from: the campaign's manifests, or a library.
struct Provider {
  // Whether it has anything to run for the campaign.
  bool (*takes)(const Context& context, CampaignId campaign);
  // Adds the finals of each of the batch's problems, with their searches.
  void (*plan)(const Context& context, const store::Unplanned& batch);
  // Adds what else a worker needs to know of a job.
  void (*complete_job)(const Context& context, message::Job& job);
};

const Provider& provider_of(const Target& target);

}  // namespace tunefarm
