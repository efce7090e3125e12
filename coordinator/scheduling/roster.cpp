#include "coordinator/scheduling/roster.h"

#include <algorithm>

namespace tunefarm {
namespace {

std::size_t count_devices(const Member& member, TargetId target) {
  return member.barred ? 0 : std::ranges::count(member.worker.devices, target, &store::Device::target_id);
}

bool is_peer(const Member& member, TargetId target, bool to_compile) {
  return to_compile ? !member.compiles_for.empty() : count_devices(member, target) > 0;
}

}  // namespace

Member& Roster::join(const store::Caller& caller, store::Worker worker, Clock::time_point now) {
  tally_.reset();
  has_new_offers_ = true;
  return members_[caller] = {.worker = std::move(worker), .last_heard = now};
}

void Roster::leave(const store::Caller& caller) {
  tally_.reset();
  members_.erase(caller);
}

void Roster::remove_with_key(KeyId key) {
  tally_.reset();
  std::erase_if(members_, [&](const auto& entry) { return entry.first.key == key; });
}

Member* Roster::find_and_touch(const store::Caller& caller, Clock::time_point now) {
  const auto found = members_.find(caller);
  if (found == members_.end()) return nullptr;
  found->second.last_heard = now;
  undo_.insert(*found);
  return &found->second;
}

void Roster::forget_silent(Clock::time_point since) {
  if (std::erase_if(members_, [&](const auto& entry) { return entry.second.last_heard < since; }) > 0) tally_.reset();
}

void Roster::roll_back() {
  tally_.reset();
  for (auto& [caller, member] : std::exchange(undo_, {})) members_.insert_or_assign(caller, std::move(member));
}

void Roster::note_compiler(Member& member, const Target& target) {
  if (std::ranges::count(member.compiles_for, target) > 0) return;
  member.compiles_for.push_back(target);
  has_new_offers_ = true;
  tally_.reset();
}

void Roster::assign(Member& member, SearchId search) {
  std::map<SearchId, std::size_t>& workers_by_search = tally().workers_by_search;
  if (member.last_search && --workers_by_search.at(*member.last_search) == 0)
    workers_by_search.erase(*member.last_search);
  member.last_search = search;
  ++workers_by_search[search];
}

void Roster::bar(const std::vector<WorkerId>& workers) {
  for (auto& [token, member] : members_) {
    const bool was_barred = std::exchange(member.barred, std::ranges::count(workers, member.worker.id) > 0);
    if (member.barred || was_barred) tally_.reset();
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

Roster::Tally& Roster::tally() const {
  if (tally_) return *tally_;
  Tally& counts = tally_.emplace(Tally{});
  for (const auto& [token, member] : members_) {
    if (member.last_search) ++counts.workers_by_search[*member.last_search];
    if (!member.compiles_for.empty()) ++counts.compilers;
    if (member.barred) continue;
    for (const store::Device& device : member.worker.devices) ++counts.devices[device.target_id];
  }
  return counts;
}

std::size_t Roster::devices_of(TargetId target) const { return tally().devices[target]; }

std::size_t Roster::compilers() const { return tally().compilers; }

std::size_t Roster::working_on(SearchId search) const {
  const auto found = tally().workers_by_search.find(search);
  return found == tally_->workers_by_search.end() ? 0 : found->second;
}

std::vector<WorkerId> Roster::peers(TargetId target, bool to_compile) const {
  std::vector<WorkerId> ids;
  for (const auto& [token, member] : members_) {
    if (is_peer(member, target, to_compile)) ids.push_back(member.worker.id);
  }
  return ids;
}

bool Roster::has_healthy_peer(TargetId target, bool to_compile) const {
  return std::ranges::any_of(members_, [&](const auto& entry) {
    return entry.second.faults == 0 && is_peer(entry.second, target, to_compile);
  });
}

const store::Worker* Roster::measurer_for(TargetId target, const std::optional<std::string>& compiler) const {
  for (const auto& [token, member] : members_) {
    const bool has_compiler = !compiler || member.worker.toolchain.compiler == *compiler;
    if (has_compiler && count_devices(member, target) > 0) return &member.worker;
  }
  return nullptr;
}

}  // namespace tunefarm
