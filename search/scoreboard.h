#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "common/domain/ids.h"
#include "common/protocol/messages.h"
#include "search/model/model.h"

namespace tunefarm {

// The part of a trial that a search needs.
struct Observation {
  TrialId trial{};
  std::string config;
  Purpose purpose = Purpose::search;
  WorkerId worker{};
  DeviceId device{};
  std::optional<Estimate> estimate;  // Nothing for a rejection.
};

// What a new time for the anchor says about its device.
struct AnchorCheck {
  bool is_new = false;    // It is the device's first in this search, or differs from those before it.
  double drift = 1;       // The least factor, 1 or more, by which its last three anchors differ from its first.
  TrialId last_steady{};  // The device's last anchor before its speed changed.
};

// One search's results. Each device's times are scaled by its anchor times to those of the average device, so that
// configs measured on a slow card are not at a disadvantage. Its ranking only picks finalists.
class Scoreboard {
 public:
  explicit Scoreboard(std::optional<std::string> default_config) : anchor_{std::move(default_config)} {}

  // Call in the order in which trials were stored. Returns a check if the trial timed the anchor.
  std::optional<AnchorCheck> add(const Observation& observation);

  // The default, unless it was rejected before it ever passed; then the first config that passed.
  [[nodiscard]] const std::optional<std::string>& anchor() const { return anchor_; }
  // On the average device.
  [[nodiscard]] std::optional<Millis> best() const;
  // Sets the best time, the noise and the anchor.
  void fill_in(message::Shard& shard) const;

  // Whether any trial of the config was a rejection.
  [[nodiscard]] bool is_rejected(const std::string& config) const;

  struct Score {
    std::string config;
    Estimate estimate;  // On the average device.
    WorkerId worker{};
  };
  // Of the configs that were never rejected, fastest first.
  [[nodiscard]] std::vector<Score> scores() const;
  // Of every config, in the order of their trials.
  [[nodiscard]] std::vector<Finding> findings() const;
  [[nodiscard]] bool has_tried(const std::string& config) const { return entries_.contains(config); }
  [[nodiscard]] std::size_t tried() const { return entries_.size(); }
  [[nodiscard]] double noise() const { return meter_.noise(); }

 private:
  // A span of time in which one device kept its speed.
  struct SteadyPeriod {
    WorkerId worker{};
    Estimate anchor;
    Estimate best;
    TrialId last_anchor{};
  };
  struct DeviceHistory {
    std::size_t first_period = 0;
    std::size_t period = 0;
    TrialId last_steady{};
    std::vector<double> drifts;  // Of the last few anchors.
  };
  // Kept small: these are most of a busy coordinator's memory.
  struct Entry {
    Estimate estimate;
    std::uint32_t period = 0;
    std::uint32_t position = 0;
    bool rejected = false;
  };

  Entry& entry_of(const std::string& config);
  void reject(const std::string& config);
  AnchorCheck add_anchor(DeviceHistory& history, const Observation& observation);
  [[nodiscard]] std::optional<Millis> average_anchor() const;
  [[nodiscard]] Millis scaled(Millis time, const SteadyPeriod& period, std::optional<Millis> average) const;

  std::optional<std::string> anchor_;
  std::optional<std::string> first_passed_;
  std::unordered_map<std::string, Entry> entries_;
  std::map<std::pair<WorkerId, DeviceId>, DeviceHistory> devices_;
  std::vector<SteadyPeriod> periods_;
  NoiseMeter meter_;
};

}  // namespace tunefarm
