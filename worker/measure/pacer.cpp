#include "worker/measure/pacer.h"

#include "search/racing.h"
#include "worker/measure/rounds.h"

namespace tunefarm::worker {
namespace {

using executor::Scrutiny;

constexpr int anchor_samples = 5;
constexpr std::size_t remembered_anchors = 4096;

}  // namespace

void Pacer::start(const message::Shard& shard, Racing rule) {
  shard_ = &shard;
  race_ = {.best = shard.best, .rule = rule, .noise = shard.noise};
  if (anchors_.size() > remembered_anchors) anchors_.erase(anchors_.begin());
}

Outcome Pacer::time(const std::string& config, const Measure& measure) {
  const bool is_anchor = shard_->anchor && shard_->anchor->config == config;
  Outcome outcome = is_anchor ? time_anchor(measure) : measure(race_, Scrutiny::normal);
  if (const auto* timing = std::get_if<Timing>(&outcome)) {
    const Millis time = time_of(timing->samples, race_.rule);
    // A lucky probe that was never repeated must not set the pace.
    if (!race_.best || (time < *race_.best && (!is_anchor || timing->samples.size() > 1))) race_.best = time;
  }
  return outcome;
}

// Once the device's pace is known, one sample that agrees with it is enough.
Outcome Pacer::time_anchor(const Measure& measure) {
  const message::Anchor& anchor = *shard_->anchor;
  Estimate& known = anchors_[{shard_->search, anchor.config}];
  const bool is_config = std::ranges::count(shard_->configs, anchor.config) > 0;
  const bool is_known = known.samples > 0 && !is_config;
  Outcome outcome = measure({is_known ? 1 : anchor_samples}, is_known ? Scrutiny::light : Scrutiny::normal);
  const auto has_moved = [&] {
    const auto* timing = std::get_if<Timing>(&outcome);
    return timing != nullptr && known.samples > 0 && differ(estimate(timing->samples), known, race_.noise);
  };
  if (is_known && has_moved()) outcome = add_round(outcome, measure({anchor_samples - 1}, Scrutiny::light));
  if (const auto* timing = std::get_if<Timing>(&outcome)) {
    known = pool(has_moved() ? Estimate{} : known, estimate(timing->samples));
    if (race_.best && anchor.time) *race_.best *= known.time / *anchor.time;
  }
  return outcome;
}

}  // namespace tunefarm::worker
