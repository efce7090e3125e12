#pragma once

#include <unordered_map>

#include "search/model/features.h"

namespace tunefarm::surrogate {

// What the priors say about the points of a space, as speeds relative to each prior's best.
class Guide {
 public:
  // `sample` holds random valid points. `features` must outlive the guide.
  Guide(const Space& space, const AxisFeatures& features, std::span<const Prior> priors, std::span<const Index> sample);

  // Whether no prior has a time for a point on the axes.
  [[nodiscard]] bool empty() const { return sources_ == 0; }
  [[nodiscard]] std::size_t sources() const { return sources_; }

  // The priors' best valid points: each prior's first, then each one's second, and so on.
  [[nodiscard]] const std::vector<Index>& favourites() const { return favourites_; }

  // For each opinion, the relative speed of each point.
  [[nodiscard]] std::vector<std::vector<float>> speeds(std::span<const Index> points) const;
  // How much each opinion counts before any evidence. They add up to 1.
  [[nodiscard]] const std::vector<float>& shares() const { return shares_; }

 private:
  struct Source;
  struct Table {
    std::unordered_map<Index, float> speeds;
    float mean = 0;
  };

  void choose_favourites(const Space& space, std::span<const Source> sources);
  void pool(std::span<const Source> sources);

  const AxisFeatures& features_;
  std::size_t sources_ = 0;
  std::vector<Index> favourites_;
  std::vector<Table> tables_;
  std::vector<float> shares_;
  std::optional<GaussianProcess> pooled_;
  std::size_t pooled_sources_ = 0;
};

}  // namespace tunefarm::surrogate
