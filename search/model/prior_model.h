#pragma once

#include <unordered_map>

#include "search/model/features.h"
#include "search/model/scores.h"

namespace tunefarm::surrogate {

// Predicts each point's speed from the priors, relative to each prior's best. It has a lookup table for each prior that
// covers most of the space, and one regression for all the others. These are its components.
class PriorModel {
 public:
  // `sample` holds random valid points. `features` must outlive this object.
  PriorModel(const Space& space, const AxisFeatures& features, std::span<const Prior> priors,
             std::span<const Index> sample);

  // Whether no prior has a time for a point on the axes.
  [[nodiscard]] bool empty() const { return sources_ == 0; }
  [[nodiscard]] std::size_t sources() const { return sources_; }

  // The priors' best valid points: each prior's first, then each one's second, and so on.
  [[nodiscard]] const std::vector<Index>& best_points() const { return best_points_; }

  // For each component, the relative speed of each point.
  [[nodiscard]] std::vector<std::vector<float>> speeds(std::span<const Index> points) const;
  // Each component's initial weight. They add up to 1.
  [[nodiscard]] const std::vector<float>& shares() const { return shares_; }
  // Their weights by how well each has predicted these ranked observations. What they lack of 1 is the chance that
  // none is of any use.
  [[nodiscard]] std::vector<float> trust(std::span<const Observation> ranking) const;

 private:
  struct Source;
  struct Table {
    std::unordered_map<Index, float> speeds;
    float mean = 0;
  };

  void choose_best_points(const Space& space, std::span<const Source> sources);
  void pool(std::span<const Source> sources);

  const AxisFeatures& features_;
  std::size_t sources_ = 0;
  std::vector<Index> best_points_;
  std::vector<Table> tables_;
  std::vector<float> shares_;
  std::optional<GaussianProcess> pooled_;
  std::size_t pooled_sources_ = 0;
};

}  // namespace tunefarm::surrogate
