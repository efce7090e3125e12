#pragma once

#include "worker/measure/pacer.h"

// How finals are timed: in rounds that take turns, so that a device's drift favours no candidate.
namespace tunefarm::worker {

struct Entrant {
  std::size_t shard = 0;
  std::string config;
  Measure measure;
};

// One outcome for each entrant. The first round verifies all of them thoroughly. The later ones spend each shard's
// launches on ever fewer of those that could still win it, or win over the other shards. A shard's default, which is
// the first of its incumbents, takes turns with its leader until the gap between them is sure. `allowance` is as in a
// Job.
std::vector<Outcome> hold_finals(std::span<const message::Shard> shards, std::span<const Entrant> entrants,
                                 std::optional<Millis> allowance = {});

// A candidate's outcome after one more round, whose `number` counts from 0 and is no lower than the last. One rejection
// rejects it.
Outcome add_round(Outcome so_far, const Outcome& round, int number = 0);

}  // namespace tunefarm::worker
