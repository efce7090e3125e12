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

 private:
  // For each value of an axis, its features.
  using Table = std::vector<std::vector<float>>;

  // These add to the latest table.
  void add_numbers(const std::vector<Value>& values);
  // Adds a distance feature: each value's mark, scaled to [-0.5, 0.5]. Does nothing if all marks are equal.
  void add_scale(const std::vector<std::size_t>& marks, float weight);
  // A trend in the latest feature.
  void add_slope();
  // Gives each value an additive effect, independent of the other axes.
  void add_own_effects();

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
