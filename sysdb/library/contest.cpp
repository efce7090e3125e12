#include "sysdb/library/contest.h"

#include <algorithm>

#include "common/base/statistics.h"

namespace tunefarm::library {
namespace {

// With fewer, the estimate of a time cannot tell a disturbed run from a usual one.
constexpr std::size_t samples_to_judge = 4;
// In standard errors. It is high because the question is asked again after every round.
constexpr double clear_lag = 4;

}  // namespace

std::vector<std::size_t> Contest::running() const {
  std::vector<std::size_t> found;
  for (std::size_t at = 0; at < entries_.size(); ++at) {
    if (entries_[at].standing == Standing::running) found.push_back(at);
  }
  return found;
}

bool Contest::wants_run(std::size_t candidate) const {
  return entries_[candidate].standing == Standing::running && entries_[candidate].runs < most_runs;
}

bool Contest::has_rivals() const {
  return std::ssize(entries_) - std::ranges::count(entries_, Standing::rejected, &Entry::standing) > 1;
}

Millis Contest::time_of(std::size_t candidate) const {
  const std::vector<Millis>& samples = entries_.at(candidate).samples;
  return samples.empty() ? Millis{} : estimate(samples).time;
}

std::optional<std::size_t> Contest::winner() const {
  const std::vector<std::size_t> left = running();
  if (left.empty() || (left.size() > 1 && std::ranges::any_of(left, [&](std::size_t at) { return wants_run(at); }))) {
    return std::nullopt;
  }
  return std::ranges::min(left, {}, [&](std::size_t at) { return time_of(at); });
}

std::optional<std::size_t> Contest::next_turn() {
  if (running().size() < 2) return std::nullopt;
  // In turn, so that a change in the device's speed meets them all alike.
  for (std::size_t tried = 0; tried < entries_.size(); ++tried) {
    if (const std::size_t candidate = turns_++ % entries_.size(); wants_run(candidate)) return candidate;
  }
  return std::nullopt;
}

void Contest::add(std::size_t candidate, Millis time) {
  if (!wants_run(candidate)) return;
  Entry& entry = entries_[candidate];
  if (entry.runs++ > 0) entry.samples.push_back(time);
  drop_losers();
}

void Contest::drop_losers() {
  NoiseMeter meter;
  std::vector<std::pair<Entry*, Estimate>> judged;
  for (Entry& entry : entries_) {
    if (entry.standing != Standing::running || entry.samples.size() < samples_to_judge) continue;
    meter.add(judged.emplace_back(&entry, estimate(entry.samples)).second);
  }
  if (judged.empty()) return;
  const Estimate best = std::ranges::min(judged, {}, [](const auto& each) { return each.second.time; }).second;
  for (const auto& [entry, its] : judged) {
    // Disturbances only add time, so one quick run shows what a candidate can do.
    const bool never_as_quick = std::ranges::min(entry->samples) > best.time;
    if (never_as_quick && lag(its, best, meter.noise()) > clear_lag) entry->standing = Standing::dropped;
  }
}

void Contest::reject(std::size_t candidate) {
  entries_.at(candidate).standing = Standing::rejected;
  // They may have lost only to this one.
  for (Entry& entry : entries_) {
    if (entry.standing == Standing::dropped) entry.standing = Standing::running;
  }
  drop_losers();
}

}  // namespace tunefarm::library
