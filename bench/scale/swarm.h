#pragma once

#include <memory>

#include "common/protocol/keys.h"
#include "common/protocol/messages.h"

namespace tunefarm::bench {

inline constexpr int trials_in_a_job = 16;

// Simulated workers on one thread. Each has its own CURVE connection and one request in flight, as a real one has, and
// reports a whole job at once, with invented times, as soon as it gets it.
class Swarm {
 public:
  // Returns once all are welcomed.
  Swarm(const std::string& endpoint, const WorkerKey& key, int workers);
  ~Swarm();

  // Works for this long, and then until no request is in flight. Returns the trials that were acknowledged.
  std::int64_t work_for(Millis duration);

  [[nodiscard]] std::int64_t jobs() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tunefarm::bench
