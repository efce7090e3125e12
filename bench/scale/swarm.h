#pragma once

#include <memory>

#include "common/protocol/keys.h"
#include "common/protocol/messages.h"

namespace tunefarm::bench {

inline constexpr int trials_in_a_job = 16;

// Simulated workers on one thread. Each has its own CURVE connection and one request in flight, as a real one has, and
// holds one job at a time. Its times are invented.
class Swarm {
 public:
  // Returns once all are welcomed. With a `config_time`, a config takes from half to one and a half times that, and is
  // reported as it ends. With none, a whole job is reported as soon as it comes.
  Swarm(const std::string& endpoint, const WorkerKey& key, int workers, std::optional<Millis> config_time = {});
  ~Swarm();

  // Works for this long, and then until no request is in flight. Returns the trials that were acknowledged.
  std::int64_t work_for(Millis duration);

  [[nodiscard]] std::int64_t jobs() const;

  // Only with a `config_time`.
  struct Summary {
    Millis busy{};             // All workers' time on configs.
    Millis refused{};          // Their time in pauses after they got no job.
    std::int64_t repeats = 0;  // Configs that a search handed out again.
    double differing = 0;      // The mean number of parameters in which two configs of one job differ.
    double best = 0;           // The optimum over a search's best time, as a mean over the searches that began.
  };
  [[nodiscard]] Summary summary() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tunefarm::bench
