#pragma once

#include <optional>
#include <span>

#include "worker/verify/bounds.h"
#include "worker/verify/expectation.h"

namespace tunefarm::executor {

// Compares a tensor with what is expected of it, piece by piece and in order. NaN passes only for NaN, and an infinity
// only for the same. An integer must be equal, or with `integers_round` one off where it is sensitive to the inputs.
class Comparison {
 public:
  Comparison(const Expectation& expectation, Bounds bounds, bool integers_round = false)
      : expectation_{expectation}, tensor_{expectation.tensor()}, bounds_{bounds}, integers_round_{integers_round} {}

  // `got` is arranged.
  void add(std::size_t offset, std::span<const std::byte> got);

  // How many elements are wrong, and the first of them; nothing if all pass.
  [[nodiscard]] std::optional<std::string> failure() const;
  // Whether all the wrong elements could pass, were they known to be sensitive to the inputs.
  [[nodiscard]] bool may_be_rounding() const { return may_be_rounding_; }
  // The largest error of an element that passes, as a share of what it is allowed.
  [[nodiscard]] double error() const { return error_; }

 private:
  void add_batch(std::size_t offset, std::span<const std::byte> got);
  void note_wrong(std::size_t index, std::span<const std::byte> got, double allowed, bool may_be_rounding);

  const Expectation& expectation_;
  const Tensor& tensor_;
  Bounds bounds_;
  bool integers_round_;
  double error_ = 0;
  std::int64_t wrong_ = 0;
  bool may_be_rounding_ = true;
  std::string first_wrong_;
};

}  // namespace tunefarm::executor
