#pragma once

#include <algorithm>
#include <cmath>

#include "common/domain/plan.h"

// How far an element may be from the reference's. All bounds are 0 for integers.
namespace tunefarm::executor {

struct Bounds {
  double absolute = 0;
  double relative = 0;
  double summing = 0;       // For an element that is larger than most, `absolute` grows to this share of it.
  double conditioning = 0;  // The share of its sensitivity by which an element may be off as well.
  double scale = 0;         // The usual size of an element.

  // `sensitivity` is how far the element moves for a relative change of the inputs, and so the size of its terms.
  [[nodiscard]] double allowed(double expected, double sensitivity = 0) const {
    const double size = std::abs(expected);
    const double usual = std::max(absolute, summing * size) + relative * size;
    if (sensitivity == 0) return usual;
    // A variance in one pass, like all normal equations, loses digits with the square of the condition.
    constexpr double worst_condition = 256;
    return usual + conditioning * sensitivity * std::clamp(sensitivity / std::max(size, scale), 1.0, worst_condition);
  }
};

// On the plain inputs, where the expected values of `output` have the usual size `scale`. `largest_input` is in
// elements.
Bounds bounds_for(const Tolerance& tolerance, const Tensor& output, std::int64_t largest_input, double scale);

struct Scales {
  double plain = 0;
  double stronger = 0;
  double peak = 0;  // The largest element, if it is the inputs that made it so large.
};

// On stronger inputs. These are there to show gross errors, so the bounds allow for the worst rounding and not the
// likely one, and a stated tolerance grows with the values. `is_exact` is as in an InputRecipe.
Bounds stronger_bounds(const Tolerance& tolerance, const Tensor& output, std::int64_t largest_input, Scales scales,
                       bool is_exact);

// Whether the tolerance says that a kernel keeps values in fewer bits than `output` has.
bool admits_narrow_types(const Tolerance& tolerance, const Tensor& output, double scale);

// The bounds of the exact pass, where an element may be `slack` off before it is rounded to `type`.
Bounds exact_bounds(double slack, DataType type);

// Whether one term more or less fails those bounds in a sum of this size, or may vanish in its rounding. A term is
// taken to be worth 1, or four times the slack if there is any.
bool shows_one_term(double magnitude, double slack, DataType type);

}  // namespace tunefarm::executor
