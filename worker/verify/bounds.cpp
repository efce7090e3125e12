#include "worker/verify/bounds.h"

#include "worker/verify/elements.h"
#include "worker/verify/stronger_inputs.h"

namespace tunefarm::executor {
namespace {

double accumulator_epsilon(DataType output) {
  return epsilon_of(output == DataType::fp64 ? DataType::fp64 : DataType::fp32);
}

double reduction_length(const Tolerance& tolerance, const Tensor& output, std::int64_t largest_input) {
  return tolerance.reduction_length ? static_cast<double>(*tolerance.reduction_length)
                                    : likely_reduction_length(output, largest_input);
}

// Rounding errors of a sum grow like a random walk, and with the size of its terms, not of a result that cancels.
double likely_error(DataType output, double length) {
  return accumulator_epsilon(output) * (16 + 8 * std::sqrt(length));
}

// The stated bounds, as a share of an element of the usual size.
double stated_share(const Tolerance& tolerance, const Tensor& output, double scale) {
  if (!tolerance.absolute) return std::max(output.rounding, tolerance.relative.value_or(0));
  return std::max(scale > 0 ? *tolerance.absolute / scale : 0, tolerance.relative.value_or(0));
}

}  // namespace

Bounds bounds_for(const Tolerance& tolerance, const Tensor& output, std::int64_t largest_input, double scale) {
  if (!is_floating(output.type)) return {};
  const double error =
      std::max(output.rounding, likely_error(output.type, reduction_length(tolerance, output, largest_input)));
  const double relative =
      tolerance.relative.value_or(2 * epsilon_of(output.type) + 16 * accumulator_epsilon(output.type));
  if (tolerance.absolute) return {*tolerance.absolute, relative};
  return {error * scale + smallest_subnormal(output.type), relative, error, error, scale};
}

Bounds stronger_bounds(const Tolerance& tolerance, const Tensor& output, std::int64_t largest_input, Scales scales,
                       bool is_exact) {
  if (!is_floating(output.type)) return {};
  const double length = reduction_length(tolerance, output, largest_input);
  // Terms that are equal, or far below the sum so far, all round the same way. A guessed length may be far too short.
  const double longest =
      tolerance.reduction_length ? length : std::min(64 * length, static_cast<double>(largest_input));
  const double stated = stated_share(tolerance, output, scales.plain);
  const double worst = likely_error(output.type, length) + accumulator_epsilon(output.type) * longest / 4 + stated;
  // Where sums are exact, their length must not hide a term.
  const double likely = is_exact ? 64 * accumulator_epsilon(output.type) : likely_error(output.type, length);
  // A transform such as Winograd's spreads the rounding of one large element over its neighbours.
  const double spread = (16 * accumulator_epsilon(output.type) + stated) * scales.peak;
  const double absolute =
      std::max({worst * scales.stronger, likely * scales.plain, spread, tolerance.absolute.value_or(0)});
  return {.absolute = absolute + smallest_subnormal(output.type),
          .relative = bounds_for(tolerance, output, largest_input, scales.plain).relative,
          .summing = worst,
          .conditioning = is_exact ? likely : likely + stated,
          .scale = std::max(scales.plain, scales.stronger)};
}

bool admits_narrow_types(const Tolerance& tolerance, const Tensor& output, double scale) {
  return is_floating(output.type) &&
         stated_share(tolerance, output, scale) > std::max(0x1p-12, 4 * epsilon_of(output.type));
}

Bounds exact_bounds(double slack, DataType type) {
  if (slack == 0 || !is_floating(type)) return {};
  // The least difference can tip the rounding to the next value.
  return {slack + smallest_subnormal(type), epsilon_of(type)};
}

bool shows_one_term(double magnitude, double slack, DataType type) {
  return epsilon_of(type) * magnitude < (slack == 0 ? 2 : 1.5 * slack);
}

}  // namespace tunefarm::executor
