#include "coordinator/roster.h"

#include <algorithm>

namespace tunefarm {
namespace {

std::size_t count_devices(const Member& member, TargetId target) {
  return member.barred ? 0 : std::ranges::count(member.worker.devices, target, &store::Device::target_id);
}

}  // namespace

Member& Roster::join(const store::Caller& caller, store::Worker worker, Clock::time_point now) {
  return members_[caller] = {.worker = std::move(worker), .last_heard = now};
}

void Roster::expel(KeyId key) {
  std::erase_if(members_, [&](const auto& entry) { return entry.first.key == key; });
}

Member* Roster::hear_from(const store::Caller& caller, Clock::time_point now) {
  const auto found = members_.find(caller);
  if (found == members_.end()) return nullptr;
  found->second.last_heard = now;
  return &found->second;
}

void Roster::forget_silent(Clock::time_point since) {
  std::erase_if(members_, [&](const auto& entry) { return entry.second.last_heard < since; });
}

void Roster::bar(const std::vector<WorkerId>& workers) {
  for (auto& [token, member] : members_) {
    member.barred = std::ranges::count(workers, member.worker.id) > 0;
    if (!member.barred) continue;
    member.compiles_for.clear();
    member.last_search.reset();
  }
}

bool Roster::all_are_barred() const {
  return !members_.empty() && std::ranges::all_of(members_, [](const auto& entry) { return entry.second.barred; });
}

std::vector<Target> Roster::offers(bool to_compile) const {
  std::vector<Target> targets;
  for (const auto& [token, member] : members_) {
    if (to_compile) {
      targets.insert(targets.end(), member.compiles_for.begin(), member.compiles_for.end());
    } else {
      for (const store::Device& device : member.worker.devices) targets.push_back(device.info.target);
    }
  }
  return targets;
}

std::size_t Roster::devices_of(TargetId target) const {
  std::size_t devices = 0;
  for (const auto& [token, member] : members_) devices += count_devices(member, target);
  return devices;
}

std::size_t Roster::compilers() const {
  return std::ranges::count_if(members_, [](const auto& entry) { return !entry.second.compiles_for.empty(); });
}

std::size_t Roster::working_on(SearchId search) const {
  return std::ranges::count_if(members_, [&](const auto& entry) { return entry.second.last_search == search; });
}

std::map<SearchId, std::size_t> Roster::crowds() const {
  std::map<SearchId, std::size_t> counts;
  for (const auto& [token, member] : members_) {
    if (member.last_search) ++counts[*member.last_search];
  }
  return counts;
}

std::vector<WorkerId> Roster::peers(TargetId target, bool to_compile) const {
  std::vector<WorkerId> ids;
  for (const auto& [token, member] : members_) {
    if (to_compile ? !member.compiles_for.empty() : count_devices(member, target) > 0) ids.push_back(member.worker.id);
  }
  return ids;
}

const store::Worker* Roster::measurer_for(TargetId target, const std::string& compiler) const {
  for (const auto& [token, member] : members_) {
    if (member.worker.toolchain.compiler == compiler && count_devices(member, target) > 0) return &member.worker;
  }
  return nullptr;
}

}  // namespace tunefarm
