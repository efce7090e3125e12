#include "worker/measure/rounds.h"

#include <cmath>

namespace tunefarm::worker {
namespace {

using message::most_rounds;

// Every shard's best gets these, however clear its lead, because its time becomes a record's.
constexpr int fewest_rounds = 2;
constexpr int fewest_samples = 3;
constexpr int most_round_samples = 32;
constexpr int every_round_samples = 10;

// In standard errors: a candidate this far behind is beaten.
constexpr double beaten = 3;
// The share of a shard's field that may go on to each next round.
constexpr double survival = 0.7;
// No application would use a solver that is this many times slower than another, so its winner need not be sure.
constexpr double hopeless = 2;

// A launch this short is cheap to repeat, and a whole round of them fits into one slow spell of the device.
constexpr Millis quick{1};

// Whether more rounds could hardly undo the gain. Spells can make a quick config look twice as slow in two rounds, but
// not in seven.
bool is_sure(const Ratio& gain, Millis time) {
  const double spell = time < quick ? std::log(2) * std::max(0, 7 - gain.rounds) / 5 : 0;
  return std::log(gain.value) > gain.margin + spell;
}

class Rounds {
 public:
  Rounds(std::span<const message::Shard> shards, std::span<const Entrant> entrants)
      : shards_{shards}, entrants_{entrants}, outcomes_(entrants.size(), Timing{}), planned_(shards.size()) {}

  // False if no candidate needed it.
  bool hold(int round) {
    std::vector<int> samples = round == 0 ? std::vector(entrants_.size(), fewest_samples) : plan(round);
    std::vector<std::size_t> order;
    for (std::size_t i = 0; i < samples.size(); ++i) {
      if (shards_[entrants_[i].shard].every_round && std::holds_alternative<Timing>(outcomes_[i])) {
        samples[i] = every_round_samples;
      }
      if (samples[i] > 0) order.push_back(i);
    }
    // There and back again, so that a steady drift cancels.
    if (round % 2 == 1) std::ranges::reverse(order);
    for (const std::size_t i : order) {
      const auto scrutiny = round == 0 ? executor::Scrutiny::thorough : executor::Scrutiny::light;
      outcomes_[i] = add_round(std::move(outcomes_[i]), entrants_[i].measure({samples[i]}, scrutiny), round);
      planned_[entrants_[i].shard] += std::max(samples[i], fewest_samples);
    }
    return !order.empty();
  }

  std::vector<Outcome> take_outcomes() { return std::move(outcomes_); }

 private:
  struct Runner {
    std::size_t entrant = 0;
    Estimate estimate;
  };
  using Field = std::vector<Runner>;  // Of one shard, without the rejected, fastest first.

  // Only the standings count, so a candidate comes back if those ahead of it fade or are rejected.
  [[nodiscard]] std::vector<int> plan(int round) const {
    std::vector<Field> fields(shards_.size());
    std::vector<Estimate> bests;
    NoiseMeter meter;
    for (std::size_t i = 0; i < entrants_.size(); ++i) {
      if (const auto* timing = std::get_if<Timing>(&outcomes_[i])) {
        meter.add(fields[entrants_[i].shard].emplace_back(Runner{i, estimate(timing->samples)}).estimate);
      }
    }
    std::erase_if(fields, [](const Field& field) { return field.empty(); });
    for (Field& field : fields) {
      std::ranges::stable_sort(field, {}, [](const Runner& runner) { return runner.estimate.time; });
      bests.push_back(field[0].estimate);
    }
    std::ranges::sort(bests, {}, &Estimate::time);
    std::vector<int> samples(entrants_.size());
    for (const Field& field : fields) {
      const std::size_t shard = entrants_[field[0].entrant].shard;
      const std::vector<std::size_t> running = contenders(field, round, meter.noise());
      const int left = shards_[shard].launches - planned_[shard];
      const Estimate& best = field[0].estimate;
      const bool may_lead = bests.size() > 1 && std::max(lag(best, bests[0], meter.noise()),
                                                         lag(bests[1], bests[0], meter.noise())) < beaten;
      const bool is_usable = best.time <= hopeless * bests[0].time;
      const bool is_open = may_lead || (running.size() > 1 && is_usable);
      if (round < fewest_rounds || (is_usable && left >= 2 * fewest_samples)) pair_with_default(field, round, samples);
      const int count = static_cast<int>(running.size());
      if (round >= fewest_rounds && (!is_open || left < count * fewest_samples)) continue;
      const int share = is_open ? left / (count * (most_rounds - round)) : 0;
      for (const std::size_t i : running) samples[i] = std::clamp(share, fewest_samples, most_round_samples);
    }
    return samples;
  }

  // A speed-up is measured only in the rounds that both ran, so being beaten does not let the default leave.
  void pair_with_default(const Field& field, int round, std::vector<int>& samples) const {
    const Runner& leader = field[0];
    const std::vector<std::string>& incumbents = shards_[entrants_[leader.entrant].shard].incumbents;
    const auto standard = std::ranges::find_if(field, [&](const Runner& runner) {
      return !incumbents.empty() && entrants_[runner.entrant].config == incumbents.front();
    });
    if (standard == field.begin() || standard == field.end()) return;
    const auto samples_of = [&](const Runner& runner) {
      const auto& timing = std::get<Timing>(outcomes_[runner.entrant]);
      return by_round(timing.samples, timing.rounds);
    };
    const Ratio gain = paired_ratio(samples_of(*standard), samples_of(leader), field.size() - 1);
    if (round >= fewest_rounds && is_sure(gain, leader.estimate.time)) return;
    samples[leader.entrant] = samples[standard->entrant] = standard->estimate.time < quick ? fewest_samples : 1;
  }

  [[nodiscard]] std::vector<std::size_t> contenders(const Field& field, int round, double noise) const {
    const double places = std::max(3.0, static_cast<double>(field.size()) * std::pow(survival, round));
    std::vector<std::size_t> running;
    for (const Runner& runner : field) {
      const Entrant& entrant = entrants_[runner.entrant];
      const bool is_incumbent = std::ranges::count(shards_[entrant.shard].incumbents, entrant.config) > 0;
      const bool has_place = is_incumbent || static_cast<double>(running.size()) < places;
      if (has_place && lag(runner.estimate, field[0].estimate, noise) < beaten) running.push_back(runner.entrant);
    }
    return running;
  }

  std::span<const message::Shard> shards_;
  std::span<const Entrant> entrants_;
  std::vector<Outcome> outcomes_;
  std::vector<int> planned_;  // Launches so far, by shard. A turn costs at least the fewest samples.
};

}  // namespace

std::vector<Outcome> hold_finals(std::span<const message::Shard> shards, std::span<const Entrant> entrants,
                                 std::optional<Millis> allowance) {
  Rounds rounds{shards, entrants};
  const Clock::time_point start = Clock::now();
  for (int round = 0; round < most_rounds; ++round) {
    const Clock::time_point before = Clock::now();
    if (!rounds.hold(round)) break;
    const Millis next = Clock::now() - before;
    if (allowance && round + 1 >= fewest_rounds && Clock::now() - start + next > *allowance) break;
  }
  return rounds.take_outcomes();
}

Outcome add_round(Outcome so_far, const Outcome& round, int number) {
  auto* total = std::get_if<Timing>(&so_far);
  if (total == nullptr) return so_far;
  const auto* timing = std::get_if<Timing>(&round);
  if (timing == nullptr || total->samples.empty()) return round;
  if (total->rounds.empty()) total->rounds = {static_cast<int>(total->samples.size())};
  total->rounds.resize(static_cast<std::size_t>(number) + 1);
  total->rounds.back() += static_cast<int>(timing->samples.size());
  total->samples.insert(total->samples.end(), timing->samples.begin(), timing->samples.end());
  total->error = std::max(total->error, timing->error);
  return so_far;
}

}  // namespace tunefarm::worker
