#include "worker/verify/spot_check.h"

#include <cmath>
#include <set>

#include "worker/verify/definitions.h"
#include "worker/verify/elements.h"

namespace tunefarm::executor {
namespace {

constexpr std::size_t random_spots = 32;
// For each output. Long sums get fewer spots, but at least the first element, the last and one between.
constexpr std::int64_t most_reads = 1 << 21;
constexpr std::size_t fewest_spots = 3;

// Corners and random elements in turn, so that any start of the list has both.
std::vector<Point> spots_in(const Point& extents, Random& random) {
  std::vector<Point> spots;
  std::set<Point> seen;
  for (std::size_t i = 0; i < random_spots; ++i) {
    const std::size_t sides = i % 2 == 0 ? i / 2 : ~(i / 2);
    Point corner{};
    Point anywhere{};
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
      corner[axis] = (sides >> axis & 1) != 0 ? extents[axis] - 1 : 0;
      anywhere[axis] = static_cast<std::int64_t>(random.below(extents[axis]));
    }
    for (const Point& spot : {corner, anywhere}) {
      if (seen.insert(spot).second) spots.push_back(spot);
    }
  }
  return spots;
}

// A reference computes in double precision too, and rounds only its result.
bool is_rounding_of(double got, double defined, DataType type) {
  constexpr double cancellation = 1e-9;
  if (std::isinf(got)) return got * defined > 0 && std::abs(defined) > (type == DataType::fp16 ? 65504 : 3.38e38);
  return std::abs(got - defined) <= epsilon_of(type) * std::abs(defined) + smallest_subnormal(type) + cancellation;
}

std::optional<Rejection> check_formula(const Formula& formula, const InputSet& set, Operands& operands,
                                       Random& random) {
  const Expectation& output = set.outputs[operands.position_of(formula.output)].value();
  const DataType type = output.tensor().type;
  const std::int64_t reads_before = operands.reads();
  for (std::size_t done = 0; const Point& spot : spots_in(formula.shape.extents, random)) {
    if (done++ >= fewest_spots && operands.reads() - reads_before > most_reads) break;
    const std::int64_t index = formula.shape.offset(spot);
    const double got = element_of(type, output.values(), index);
    const double defined = formula.element(spot);
    if (is_rounding_of(got, defined, type)) continue;
    return Rejection{Fault::wrong_output,
                     fmt::format("it gives {}[{}] = {}, but the definition, in double precision on the CPU, gives {}; "
                                 "suspect the device or its compiler",
                                 formula.output, index, got, defined)};
  }
  return std::nullopt;
}

}  // namespace

std::optional<Rejection> spot_check(const Checks& checks, std::span<const Tensor> tensors, const InputSet& set,
                                    std::uint64_t seed, const Pulse& pulse) {
  if (checks.builtin.empty()) return std::nullopt;
  Operands operands{checks.fields, tensors, set.inputs, pulse};
  Random random{seed};
  for (const Formula& formula : define(checks.builtin, operands)) {
    if (auto rejection = check_formula(formula, set, operands, random)) return rejection;
  }
  return std::nullopt;
}

}  // namespace tunefarm::executor
