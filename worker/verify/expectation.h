#pragma once

#include <optional>
#include <vector>

#include "worker/verify/magnitudes.h"
#include "worker/verify/memory.h"

namespace tunefarm::executor {

// What one output must become on one set of inputs. The tensor and the pulse must outlive it.
class Expectation {
 public:
  // `values` are a file's, or what the reference left after a run on Poison::nan.
  Expectation(const Tensor& tensor, Memory values, const Pulse& pulse);

  // Whether some elements look like that poison. They may be answers or unwritten, and only another run can tell.
  [[nodiscard]] bool is_in_doubt() const;
  // Takes those of them for unwritten that are different `again`, after a run on another poison.
  void settle_doubt(std::span<const std::byte> again);
  // Call it once, before any of the members below. `ordinary` is as for a MagnitudeSurvey.
  void finish(double ordinary);

  [[nodiscard]] const Tensor& tensor() const { return *tensor_; }
  [[nodiscard]] std::span<const std::byte> values() const { return values_.bytes(); }
  // Null unless every element is compared, and with the one in its own place.
  [[nodiscard]] const Memory* plain_values() const {
    return unwritten_.empty() && tensor_->any_order <= 1 ? &values_ : nullptr;
  }
  [[nodiscard]] const Magnitudes& magnitudes() const { return magnitudes_; }
  // Such an element may hold anything.
  [[nodiscard]] bool is_unwritten(std::size_t index) const { return !unwritten_.empty() && unwritten_[index]; }
  // Why outputs cannot be compared with this, if so. `may_be_empty` lets a partial output have no element at all.
  [[nodiscard]] std::optional<std::string> flaw(bool may_be_empty) const;

  // Puts the elements of an output whose order is free in that of `values`. Leaves any other as it is.
  void arrange(std::span<std::byte> output) const;
  // Of the bits of the elements that are compared.
  [[nodiscard]] std::uint64_t digest(std::span<const std::byte> output) const;

  // Notes how far each element moves in `output`, which is arranged, and comes from inputs changed by this share.
  void add_sensitivity(std::span<const std::byte> output, double change);
  // By element: the most that it moved, over the share. Empty if none was added.
  [[nodiscard]] std::span<const float> sensitivity() const { return sensitivity_; }
  // Whether inputs changed by this share move most elements by much of their size, as in the sine of a million.
  // The sensitivity is then only a lower bound.
  [[nodiscard]] bool is_chaotic(double change) const;

 private:
  // Visits the positions of the elements of `output` that look like Poison::nan.
  void find_doubtful(std::span<const std::byte> output, const std::function<void(std::size_t)>& visit) const;

  const Tensor* tensor_;
  const Pulse* pulse_;
  Memory values_;
  std::vector<bool> unwritten_;
  Magnitudes magnitudes_;
  std::vector<float> sensitivity_;
};

}  // namespace tunefarm::executor
