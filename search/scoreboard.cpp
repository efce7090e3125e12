#include "search/scoreboard.h"

#include <algorithm>
#include <cmath>

namespace tunefarm {
namespace {

constexpr std::size_t anchors_for_drift = 3;

// With a standard error added, so that one lucky sample does not look like the best.
Millis pessimistic_time(const Estimate& estimate, double noise) {
  return estimate.time * std::exp(estimate.error(noise));
}

}  // namespace

std::optional<AnchorCheck> Scoreboard::add(const Observation& observation) {
  if (!observation.estimate) reject(observation.config);
  if (!observation.estimate || observation.purpose == Purpose::final) return std::nullopt;
  const Estimate& estimate = *observation.estimate;
  const auto [found, is_new] = devices_.try_emplace({observation.worker, observation.device});
  DeviceHistory& history = found->second;
  if (is_new) {
    history.first_period = history.period = periods_.size();
    periods_.push_back({observation.worker});
  }
  if (!first_passed_ && observation.purpose == Purpose::search) first_passed_ = observation.config;
  if (!anchor_) anchor_ = first_passed_;
  std::optional<AnchorCheck> check;
  if (observation.config == anchor_) check = add_anchor(history, observation);
  meter_.add(estimate);
  if (observation.purpose == Purpose::search) {
    Entry& entry = entry_of(observation.config);
    entry.estimate = estimate;
    entry.period = static_cast<std::uint32_t>(history.period);
    Estimate& best = periods_[history.period].best;
    if (best.samples == 0 || pessimistic_time(estimate, noise()) < pessimistic_time(best, noise())) best = estimate;
  }
  return check;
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
  periods_[entry.period].anchor = entry.estimate;
}

AnchorCheck Scoreboard::add_anchor(DeviceHistory& history, const Observation& observation) {
  const Estimate& estimate = *observation.estimate;
  const SteadyPeriod& before = periods_[history.period];
  const bool is_first = before.anchor.samples == 0;
  const bool has_moved = !is_first && differ(estimate, before.anchor, noise());
  if (has_moved) {
    history.last_steady = before.last_anchor;
    history.period = periods_.size();
    periods_.push_back({observation.worker});
  }
  SteadyPeriod& period = periods_[history.period];
  period.anchor = pool(period.anchor, estimate);
  period.last_anchor = observation.trial;
  history.drifts.push_back(std::exp(std::abs(std::log(estimate.time / periods_[history.first_period].anchor.time))));
  if (history.drifts.size() > anchors_for_drift) history.drifts.erase(history.drifts.begin());
  return {is_first || has_moved, std::ranges::min(history.drifts), history.last_steady};
}

std::optional<Millis> Scoreboard::average_anchor() const {
  Estimate all;
  for (const SteadyPeriod& period : periods_) all = pool(all, period.anchor);
  return all.samples > 0 ? std::optional{all.time} : std::nullopt;
}

Millis Scoreboard::scaled(Millis time, const SteadyPeriod& period, std::optional<Millis> average) const {
  return period.anchor.samples > 0 ? time * (*average / period.anchor.time) : time;
}

std::optional<Millis> Scoreboard::best() const {
  const std::optional<Millis> average = average_anchor();
  std::optional<Estimate> best;
  for (const SteadyPeriod& period : periods_) {
    if (period.best.samples == 0) continue;
    const Estimate candidate{scaled(period.best.time, period, average), period.best.samples};
    if (!best || pessimistic_time(candidate, noise()) < pessimistic_time(*best, noise())) best = candidate;
  }
  return best ? std::optional{best->time} : std::nullopt;
}

void Scoreboard::fill_in(message::Shard& shard) const {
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
    if (!entry.rejected) findings[entry.position].time = scaled(entry.estimate.time, periods_[entry.period], average);
  }
  return findings;
}

std::vector<Scoreboard::Score> Scoreboard::scores() const {
  const std::optional<Millis> average = average_anchor();
  std::vector<Score> scores;
  for (const auto& [config, entry] : entries_) {
    if (entry.rejected) continue;
    const SteadyPeriod& period = periods_[entry.period];
    scores.push_back({config, {scaled(entry.estimate.time, period, average), entry.estimate.samples}, period.worker});
  }
  std::ranges::sort(scores, {}, [](const Score& score) { return std::tie(score.estimate.time, score.config); });
  return scores;
}

}  // namespace tunefarm
