#pragma once

#include <unordered_map>

#include "search/model/candidates.h"
#include "search/model/gaussian_process.h"
#include "search/model/model.h"

namespace tunefarm::surrogate {

// The features that follow from a point's values alone, be it valid or not. An axis with one value has none.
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
  // A distance feature from each value's mark, unless all are the same.
  void add_scale(const std::vector<std::size_t>& marks, float weight);
  // A trend in the latest feature.
  void add_slope();
  // Lets each value be better or worse whatever the other axes have.
  void add_own_effects();

  std::vector<Term> terms_;
  std::vector<Table> tables_;  // The last axis first.
};

// The logarithms of the quantities that describe a valid point. The space must outlive it.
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
