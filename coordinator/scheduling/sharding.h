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

}  // namespace tunefarm
