#include "worker/verify/magnitudes.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace tunefarm::executor {
namespace {

constexpr int fraction_bits = 52;

int binade_of(double magnitude) { return static_cast<int>(std::bit_cast<std::uint64_t>(magnitude) >> fraction_bits); }

double significand_of(double magnitude) {
  constexpr std::uint64_t fraction = (std::uint64_t{1} << fraction_bits) - 1;
  return std::bit_cast<double>((std::bit_cast<std::uint64_t>(magnitude) & fraction) |
                               std::bit_cast<std::uint64_t>(1.0));
}

}  // namespace

void MagnitudeSurvey::add(std::span<const double> values) {
  for (const double value : values) {
    const double magnitude = std::abs(value);
    if (magnitude == 0) {
      ++zeros_;
    } else if (std::isfinite(magnitude)) {
      Binade& binade = binades_[binade_of(magnitude)];
      ++binade.count;
      binade.squares += significand_of(magnitude) * significand_of(magnitude);
      found_.least = others_++ == 0 ? magnitude : std::min(found_.least, magnitude);
      found_.largest = std::max(found_.largest, magnitude);
    } else {
      (std::isnan(value) ? found_.has_nan : value > 0 ? found_.has_infinity : found_.has_negative_infinity) = true;
    }
  }
}

Magnitudes MagnitudeSurvey::result(double ordinary) const {
  Magnitudes magnitudes = found_;
  if (others_ == 0) return magnitudes;
  // Far above is 2^8 times the value that a 32nd of them are below. Of sums of random terms, none is.
  int low = binade_of(found_.least);
  for (std::int64_t below = binades_[low].count; below * 32 < others_;) below += binades_[++low].count;
  int top = std::min(std::max(low + 8, binade_of(ordinary)), binade_of(found_.largest));
  while (binades_[top].count == 0) --top;
  double squares = 0;
  std::int64_t count = zeros_;
  for (int at = binade_of(found_.least); at <= top; ++at) {
    squares += std::ldexp(binades_[at].squares, 2 * (at - top));
    count += binades_[at].count;
  }
  magnitudes.usual = std::ldexp(std::sqrt(squares / static_cast<double>(count)), top - binade_of(1));
  // Zeros and one other value are a mask and nothing else.
  if (zeros_ > 0 && found_.least == found_.largest) magnitudes.usual = std::min(magnitudes.usual, ordinary);
  return magnitudes;
}

}  // namespace tunefarm::executor
