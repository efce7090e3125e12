#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/base/time.h"
#include "spec/space/space.h"

namespace tunefarm {

// The result of trying a config.
struct Finding {
  std::string config;          // The perf config.
  std::optional<Millis> time;  // Nothing if it was rejected.
};

// Another search of the same solver: of a similar shape, on another target, or with an older toolchain or source. It
// may hold a handful of configs or a whole space, and configs that this space lacks. Only its relative times matter.
struct Prior {
  std::vector<Finding> findings;
  double closeness = 1;  // In (0, 1]: how alike the two searches are expected to be.
};

struct Advice {
  std::vector<std::string> configs;  // Valid, and neither tried nor pending. Fewer than asked for only near the end.
  bool exhausted = false;            // The space has no config beyond these.
  double expected_gain = 0;          // The share of the best time that one more config is expected to save.
  bool has_converged = false;        // More configs are unlikely to pay.
};

// The `model` strategy for one search: it fits a Gaussian process to the findings, and proposes the configs with the
// greatest expected improvement. It keeps nothing that its arguments do not give, so it can be rebuilt after a restart.
// The cost of a call is bounded. It may be moved to another thread, but not shared.
class Model {
 public:
  // Positive quantities that follow from a config and may explain its time, such as its threads in a block. There are
  // equally many for every config. It takes some tens of microseconds.
  using Describe = std::function<std::vector<double>(const Config&)>;

  // `describe` may be empty.
  Model(Space space, std::uint64_t seed, Describe describe = {});
  ~Model();

  // Replaces the priors, closest first.
  void set_priors(std::vector<Prior> priors);

  // `findings` are in the order of their trials. Between calls their times may be rescaled, and some may vanish.
  // `pending` are the configs that are out being measured.
  Advice advise(std::span<const Finding> findings, std::span<const std::string> pending, std::size_t count);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tunefarm
