#include "worker/backends/host/device/warp.h"

#include <bit>
#include <optional>
#include <tuple>

namespace tunefarm::host {
namespace {

// The lanes that are in one call.
struct Group {
  int site = 0;
  std::uint64_t mask = 0;
  std::uint64_t lanes = 0;
  std::uint64_t needs = 0;
  std::uint64_t ballot = 0;
};

Group group_of(std::span<TunefarmExchange* const> calls, std::size_t first) {
  Group group{calls[first]->site, calls[first]->mask};
  for (std::size_t lane = first; lane < calls.size(); ++lane) {
    const TunefarmExchange* call = calls[lane];
    if (call == nullptr || call->site != group.site || call->mask != group.mask) continue;
    group.lanes |= 1ULL << lane;
    group.needs |= call->needs;
    group.ballot |= std::uint64_t{call->value != 0} << lane;
  }
  return group;
}

auto rank_of(const Group& group, std::uint64_t waiting) {
  const std::uint64_t absent = waiting & ~group.lanes;
  return std::tuple{group.mask == 0 || (group.mask & absent) != 0, (group.needs & absent) != 0, group.site};
}

}  // namespace

std::uint64_t complete_one_call(std::span<TunefarmExchange* const> calls) {
  std::uint64_t waiting = 0;
  for (std::size_t lane = 0; lane < calls.size(); ++lane) waiting |= std::uint64_t{calls[lane] != nullptr} << lane;
  std::optional<Group> chosen;
  for (std::uint64_t rest = waiting; rest != 0;) {
    const Group group = group_of(calls, std::countr_zero(rest));
    rest &= ~group.lanes;
    if (!chosen || rank_of(group, waiting) < rank_of(*chosen, waiting)) chosen = group;
  }
  if (!chosen) return 0;
  for (std::uint64_t rest = chosen->lanes; rest != 0; rest &= rest - 1) {
    TunefarmExchange& call = *calls[std::countr_zero(rest)];
    call.received = (chosen->lanes >> call.source & 1) != 0 ? calls[call.source]->value : call.value;
    call.active = chosen->lanes;
    call.ballot = chosen->ballot;
  }
  return chosen->lanes;
}

}  // namespace tunefarm::host
