#include "worker/verify/patterns.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "worker/verify/elements.h"

namespace tunefarm::executor {
namespace {

// As a share of 2^64. Multiples of a quadratic irrational fill the unit interval as evenly as any sequence can, and
// those of different ones are independent.
std::uint64_t turn_for(std::size_t number) {
  constexpr std::array radicands{2, 7, 13, 19, 29, 31, 21, 43};
  const double root = std::sqrt(radicands.at(number % radicands.size()));
  return static_cast<std::uint64_t>((root - std::floor(root)) * 0x1p64);
}

}  // namespace

Filler::Filler(const Tensor& tensor, std::size_t number, const Draw& draw, std::uint64_t seed)
    : type_{tensor.type},
      size_{tensor.size},
      draw_{draw},
      random_{scramble(seed ^ scramble(number + 1))},
      turn_{turn_for(number)},
      phase_{scramble(seed + number)} {}

void Filler::fill(std::span<std::byte> piece) {
  if (draw_.pattern == Pattern::plain) {
    fill_uniform(type_, draw_.low, draw_.high, random_, piece);
  } else if (draw_.pattern == Pattern::signs) {
    fill_signs(type_, random_, piece);
  } else {
    std::vector<double> values(piece.size() / size_of(type_));
    for (double& value : values) {
      value = next();
      ++index_;
      phase_ += turn_;
    }
    encode_within(type_, draw_.low, draw_.high, values, random_, piece);
  }
}

double Filler::next() {
  const double middle = draw_.low / 2 + draw_.high / 2;
  const double half = draw_.high / 2 - draw_.low / 2;
  const auto ramp = [&](std::int64_t step) {
    const double share = 0.25 + 0.75 * static_cast<double>(step) / static_cast<double>(size_);
    return middle + (is_upper() ? half : -half) * share;
  };
  switch (draw_.pattern) {
    case Pattern::rising: return ramp(index_ + 1);
    case Pattern::falling: return ramp(size_ - index_);
    case Pattern::first_high: return ends(draw_.high, draw_.low);
    case Pattern::last_high: return ends(draw_.low, draw_.high);
    case Pattern::spikes: return random_.uniform() < draw_.density ? spike() : background();
    case Pattern::wide: return any_magnitude();
    case Pattern::levels: return middle + half * (static_cast<double>(random_.below(5)) / 2 - 1);
    case Pattern::balanced: return is_upper() ? draw_.high : draw_.low;
    default: return between(draw_.low, draw_.high);
  }
}

double Filler::between(double low, double high) {
  // Integers are rounded to the nearest, which would halve the chances of the two ends.
  const double margin = is_floating(type_) ? 0 : 0.5;
  const double share = random_.uniform();
  return (low - margin) * (1 - share) + (high + margin) * share;
}

// Near 0 if the range has it, so that one large term shows in a long sum of squares.
double Filler::background() {
  if (draw_.low <= 0 && draw_.high >= 0) return between(draw_.low / 256, draw_.high / 256);
  const double eighth = draw_.high / 8 - draw_.low / 8;
  return between(draw_.low + eighth, draw_.high - eighth);
}

double Filler::ends(double first, double last) {
  if (index_ > 0 && index_ + 1 < size_) return background();
  return index_ == 0 ? first : last;
}

double Filler::spike() {
  const bool has_zero = draw_.low <= 0 && draw_.high >= 0;
  const bool is_up = draw_.low == 0 || (draw_.high != 0 && random_.below(2) == 0);
  const double end = is_up ? draw_.high : draw_.low;
  const double other = is_up ? draw_.low : draw_.high;
  return end - random_.uniform() * (has_zero ? end / 2 : end / 16 - other / 16);
}

double Filler::any_magnitude() {
  const bool is_up = draw_.low >= 0 || (draw_.high > 0 && random_.below(2) == 0);
  const double largest = is_up ? draw_.high : -draw_.low;
  // FP16 holds ratios of values this far apart without loss.
  const double least = std::max(is_up ? draw_.low : -draw_.high, is_floating(type_) ? largest * 0x1p-16 : 0.5);
  const double magnitude = largest * std::pow(least / largest, random_.uniform());
  return is_up ? magnitude : -magnitude;
}

bool Filler::is_upper() const { return phase_ >> 63 == 0; }

}  // namespace tunefarm::executor
