#pragma once

#include <unordered_map>

#include "search/model/candidates.h"
#include "search/model/gaussian_process.h"
#include "search/model/model.h"

namespace tunefarm::surrogate {

// The features computed from a point's parameter values. Parameter names are never read, and an axis with one value has
// no feature.
class AxisFeatures {
 public:
  explicit AxisFeatures(const Space& space);

  // There is at least one.
  [[nodiscard]] const std::vector<Term>& terms() const { return terms_; }
  void append(Index index, Rows& rows) const;

  // How many of the point's larger sizes are not powers of two, which hardware tends to punish.
  [[nodiscard]] int awkward_sizes(Index index) const;

 private:
  struct Level {
    std::vector<float> features;
    std::optional<float> doublings;  // From the middle of its axis, if that is one of the sizes that are paired.
    bool is_awkward = false;
  };
  // A level for each value of an axis.
  using Table = std::vector<Level>;

  // These add to the latest table.
  void add_numbers(const std::vector<Value>& values);
  void add_roundness(const std::vector<Value>& values);
  // Adds a distance feature: each value's mark, scaled to [-0.5, 0.5]. Does nothing if all marks are equal.
  void add_scale(const std::vector<double>& marks, float weight);
  // Gives each value a feature that is 1 for it alone.
  void add_indicators(Term::Kind kind, float weight);
  // A trend in the latest feature.
  void add_slope();

  // Trends in the products and ratios of sizes, such as a block's threads or a thread's share of a tile.
  void add_pairs();

  std::size_t paired_sizes_ = 0;
  std::vector<Term> terms_;
  std::vector<Table> tables_;  // The last axis first.
};

// The logarithms of the quantities from Model::Describe. A compiler's resource figures cannot serve, since they are
// unknown for untried configs. The space must outlive it.
class DescribedFeatures {
 public:
  // `sample` sets each quantity's scale. One that is constant over it, or follows from an earlier one, is left out.
  DescribedFeatures(const Space& space, Model::Describe describe, std::span<const Index> sample);

  [[nodiscard]] std::vector<Term> terms() const;
  void append(Index index, Rows& rows);

 private:
  struct Scale {
    std::size_t quantity = 0;
    float least = 0;
    float range = 1;
  };

  const std::vector<float>& logs_at(Index index);

  const Space& space_;
  Model::Describe describe_;
  std::vector<Scale> scales_;
  std::unordered_map<Index, std::vector<float>> remembered_;
};

}  // namespace tunefarm::surrogate
