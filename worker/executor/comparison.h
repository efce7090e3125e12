#pragma once

#include <optional>
#include <span>
#include <vector>

#include "common/plan.h"

namespace tunefarm::executor {

// An element passes if |got - expected| <= absolute + relative * |expected|.
struct Bounds {
  double absolute = 0;
  double relative = 0;
};

// What `tolerance` comes to for `output`, whose expected values have the root mean square `rms`. `largest_input` is in
// elements. Both bounds are 0 for integers.
Bounds bounds_for(const Tolerance& tolerance, const Tensor& output, std::int64_t largest_input, double rms);

// The bounds of the exact pass, where an element may be `slack` off before it is rounded to `type`.
Bounds exact_bounds(double slack, DataType type);

// Whether one term more or less fails those bounds in a sum of this size, or may vanish in its rounding. A term is
// taken to be worth 1, or four times the slack if there is any.
bool shows_one_term(double magnitude, double slack, DataType type);

// Compares a tensor with the reference's, piece by piece and in order. NaN never passes; an infinity and an integer
// pass only if they are equal.
class Comparison {
 public:
  // `ignored` is empty, or marks the elements that may hold anything; the others are not NaN in `expected`.
  Comparison(const Tensor& tensor, std::span<const std::byte> expected, const std::vector<bool>& ignored, Bounds bounds)
      : tensor_{tensor}, expected_{expected}, ignored_{ignored}, bounds_{bounds} {}

  void add(std::size_t offset, std::span<const std::byte> got);

  // How many elements are wrong, and the first of them; nothing if all pass.
  [[nodiscard]] std::optional<std::string> failure() const;
  // The largest error of an element that passes, as a share of what it is allowed.
  [[nodiscard]] double error() const { return error_; }

 private:
  void add_floats(std::size_t offset, std::span<const std::byte> got);
  void note_wrong(std::size_t index, std::span<const std::byte> got, double allowed);

  const Tensor& tensor_;
  std::span<const std::byte> expected_;
  const std::vector<bool>& ignored_;
  Bounds bounds_;
  double error_ = 0;
  std::int64_t wrong_ = 0;
  std::string first_wrong_;
};

}  // namespace tunefarm::executor
