#include "worker/verify/wrapping.h"

#include <cmath>

#include "worker/verify/elements.h"

namespace tunefarm::executor {
namespace {

// Whether each element of `scaled` is that of `small` times the factor, or as near to it as its type allows. `slack` is
// a share of the largest.
bool is_multiple(const Expectation& scaled, const Expectation& small, double factor, double slack, const Pulse& pulse) {
  const DataType type = scaled.tensor().type;
  const std::pair<double, double> range = range_of(type);
  const double allowed = factor * (slack * small.magnitudes().largest + (is_floating(type) ? 0 : 1));
  bool holds = true;
  for_each_piece(scaled.values().size(), pulse, [&](std::size_t offset, std::size_t size) {
    for (std::size_t at = offset / size_of(type); holds && at < (offset + size) / size_of(type); ++at) {
      const double foreseen = factor * element_of(type, small.values(), at);
      const double found = element_of(type, scaled.values(), at);
      holds = scaled.is_unwritten(at) || std::abs(found - foreseen) <= allowed ||
              found == std::clamp(foreseen, range.first, range.second);
    }
  });
  return holds;
}

}  // namespace

std::optional<Inputs> shrink_integers(std::span<const Tensor> tensors, const InputSet& set, int bits,
                                      const Pulse& pulse) {
  Inputs inputs = set.inputs;
  Random random{0};
  std::vector<double> values;
  for (std::size_t at = 0; at < tensors.size(); ++at) {
    const DataType type = tensors[at].type;
    const std::optional<Draw>& draw = set.recipe.draws[at];
    if (!draw || !is_wide_integer(tensors[at], *draw)) continue;
    auto memory = std::make_shared<Memory>(tensors[at].bytes());
    for_each_piece(tensors[at].bytes(), pulse, [&](std::size_t offset, std::size_t size) {
      values.resize(size / size_of(type));
      decode(type, set.inputs[at]->bytes().subspan(offset), values);
      for (double& value : values) value = std::ldexp(value, -bits);
      encode_within(type, range_of(type).first, range_of(type).second, values, random,
                    memory->bytes().subspan(offset, size));
    });
    inputs[at] = std::move(memory);
  }
  return inputs == set.inputs ? std::nullopt : std::optional{inputs};
}

bool shows_wrapping(const Expectation& full, const Expectation& small, const Expectation& smaller, const Pulse& pulse) {
  const DataType type = full.tensor().type;
  // Unsigned and narrow results wrap by design, and alike in every kernel. Values near 0 are mostly rounding.
  const bool wraps_by_design = !is_floating(type) && (range_of(type).first == 0 || size_of(type) < 4);
  if (wraps_by_design || smaller.magnitudes().largest < 16) return false;
  for (int degree = 1; degree <= 3; ++degree) {
    if (!is_multiple(small, smaller, std::ldexp(1, degree * (shrinking_bits[1] - shrinking_bits[0])), 0.1, pulse))
      continue;
    return !is_multiple(full, small, std::ldexp(1, degree * shrinking_bits[0]), 0.25, pulse);
  }
  return false;
}

}  // namespace tunefarm::executor
