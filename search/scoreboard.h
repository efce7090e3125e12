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

// One trial, as far as a search cares.
struct Observation {
  TrialId trial{};
  std::string config;
  Purpose purpose = Purpose::search;
  WorkerId worker{};
  DeviceId device{};
  std::optional<Estimate> estimate;  // Nothing for a rejection.
};

// What an anchor's time said about its device.
struct Pace {
  bool is_new = false;    // It is the device's first in this search, or differs from those before it.
  double drift = 1;       // Against the device's first, as a factor of 1 or more, if the last three all drifted so far.
  TrialId last_steady{};  // The device's last anchor before its pace changed.
};

// What one search knows. It scales each device's times by that device's anchors to those of the average device, so
// that a fast card's configs do not crowd out a slow card's. Its order only nominates.
class Scoreboard {
 public:
  explicit Scoreboard(std::optional<std::string> default_config) : anchor_{std::move(default_config)} {}

  // In the order in which they were stored. Returns the pace if the trial timed the anchor.
  std::optional<Pace> add(const Observation& observation);

  // The default, unless it was rejected before it ever passed; then the first config that passed.
  [[nodiscard]] const std::optional<std::string>& anchor() const { return anchor_; }
  // On the average device.
  [[nodiscard]] std::optional<Millis> best() const;
  // Sets the best time, the noise and the anchor.
  void brief(message::Shard& shard) const;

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
  // A span of time in which one device kept its pace.
  struct Stint {
    WorkerId worker{};
    Estimate anchor;
    Estimate best;
    TrialId last_anchor{};
  };
  struct Lane {
    std::size_t first_stint = 0;
    std::size_t stint = 0;
    TrialId last_steady{};
    std::vector<double> drifts;  // Of the last few anchors.
  };
  // Kept small: these are most of a busy coordinator's memory.
  struct Entry {
    Estimate estimate;
    std::uint32_t stint = 0;
    std::uint32_t position = 0;
    bool rejected = false;
  };

  Entry& entry_of(const std::string& config);
  void reject(const std::string& config);
  Pace add_anchor(Lane& lane, const Observation& observation);
  [[nodiscard]] std::optional<Millis> average_anchor() const;
  [[nodiscard]] Millis scaled(Millis time, const Stint& stint, std::optional<Millis> average) const;

  std::optional<std::string> anchor_;
  std::optional<std::string> first_passed_;
  std::unordered_map<std::string, Entry> entries_;
  std::map<std::pair<WorkerId, DeviceId>, Lane> lanes_;
  std::vector<Stint> stints_;
  NoiseMeter meter_;
};

}  // namespace tunefarm
