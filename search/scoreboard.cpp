#include "search/scoreboard.h"

#include <algorithm>
#include <cmath>

namespace tunefarm {
namespace {

constexpr std::size_t anchors_for_drift = 3;

// With a standard error added, so that one lucky sample does not look like the best.
Millis cautious(const Estimate& estimate, double noise) { return estimate.time * std::exp(estimate.error(noise)); }

}  // namespace

std::optional<Pace> Scoreboard::add(const Observation& observation) {
  if (!observation.estimate) reject(observation.config);
  if (!observation.estimate || observation.purpose == Purpose::final) return std::nullopt;
  const Estimate& estimate = *observation.estimate;
  const auto [found, is_new] = lanes_.try_emplace({observation.worker, observation.device});
  Lane& lane = found->second;
  if (is_new) {
    lane.first_stint = lane.stint = stints_.size();
    stints_.push_back({observation.worker});
  }
  if (!first_passed_ && observation.purpose == Purpose::search) first_passed_ = observation.config;
  if (!anchor_) anchor_ = first_passed_;
  std::optional<Pace> pace;
  if (observation.config == anchor_) pace = add_anchor(lane, observation);
  meter_.add(estimate);
  if (observation.purpose == Purpose::search) {
    Entry& entry = entry_of(observation.config);
    entry.estimate = estimate;
    entry.stint = static_cast<std::uint32_t>(lane.stint);
    Estimate& best = stints_[lane.stint].best;
    if (best.samples == 0 || cautious(estimate, noise()) < cautious(best, noise())) best = estimate;
  }
  return pace;
}

Scoreboard::Entry& Scoreboard::entry_of(const std::string& config) {
  return entries_.try_emplace(config, Entry{.position = static_cast<std::uint32_t>(entries_.size())}).first->second;
}

void Scoreboard::reject(const std::string& config) {
  entry_of(config).rejected = true;
  if (config != anchor_ || average_anchor()) return;
  anchor_ = first_passed_;
  if (!anchor_) return;
  const Entry& entry = entries_.at(*anchor_);
  stints_[entry.stint].anchor = entry.estimate;
}

Pace Scoreboard::add_anchor(Lane& lane, const Observation& observation) {
  const Estimate& estimate = *observation.estimate;
  const Stint& before = stints_[lane.stint];
  const bool is_first = before.anchor.samples == 0;
  const bool has_moved = !is_first && differ(estimate, before.anchor, noise());
  if (has_moved) {
    lane.last_steady = before.last_anchor;
    lane.stint = stints_.size();
    stints_.push_back({observation.worker});
  }
  Stint& stint = stints_[lane.stint];
  stint.anchor = pool(stint.anchor, estimate);
  stint.last_anchor = observation.trial;
  lane.drifts.push_back(std::exp(std::abs(std::log(estimate.time / stints_[lane.first_stint].anchor.time))));
  if (lane.drifts.size() > anchors_for_drift) lane.drifts.erase(lane.drifts.begin());
  return {is_first || has_moved, std::ranges::min(lane.drifts), lane.last_steady};
}

std::optional<Millis> Scoreboard::average_anchor() const {
  Estimate all;
  for (const Stint& stint : stints_) all = pool(all, stint.anchor);
  return all.samples > 0 ? std::optional{all.time} : std::nullopt;
}

Millis Scoreboard::scaled(Millis time, const Stint& stint, std::optional<Millis> average) const {
  return stint.anchor.samples > 0 ? time * (*average / stint.anchor.time) : time;
}

std::optional<Millis> Scoreboard::best() const {
  const std::optional<Millis> average = average_anchor();
  std::optional<Estimate> best;
  for (const Stint& stint : stints_) {
    if (stint.best.samples == 0) continue;
    const Estimate candidate{scaled(stint.best.time, stint, average), stint.best.samples};
    if (!best || cautious(candidate, noise()) < cautious(*best, noise())) best = candidate;
  }
  return best ? std::optional{best->time} : std::nullopt;
}

void Scoreboard::brief(message::Shard& shard) const {
  shard.best = best();
  shard.noise = noise();
  if (anchor_) shard.anchor = {*anchor_, average_anchor()};
}

bool Scoreboard::is_rejected(const std::string& config) const {
  const auto found = entries_.find(config);
  return found != entries_.end() && found->second.rejected;
}

std::vector<Finding> Scoreboard::findings() const {
  const std::optional<Millis> average = average_anchor();
  std::vector<Finding> findings(entries_.size());
  for (const auto& [config, entry] : entries_) {
    findings[entry.position].config = config;
    if (!entry.rejected) findings[entry.position].time = scaled(entry.estimate.time, stints_[entry.stint], average);
  }
  return findings;
}

std::vector<Scoreboard::Score> Scoreboard::scores() const {
  const std::optional<Millis> average = average_anchor();
  std::vector<Score> scores;
  for (const auto& [config, entry] : entries_) {
    if (entry.rejected) continue;
    const Stint& stint = stints_[entry.stint];
    scores.push_back({config, {scaled(entry.estimate.time, stint, average), entry.estimate.samples}, stint.worker});
  }
  std::ranges::sort(scores, {}, [](const Score& score) { return std::tie(score.estimate.time, score.config); });
  return scores;
}

}  // namespace tunefarm
