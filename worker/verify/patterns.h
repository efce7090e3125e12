#pragma once

#include <cstddef>
#include <span>

#include "common/base/random.h"
#include "common/domain/plan.h"

// The ways in which a tensor's elements can be spread over a range.
//
// No pattern makes neighbouring elements nearly equal. A row of such elements has a variance far below its mean, and
// sound kernels lose all their digits on it.
namespace tunefarm::executor {

enum class Pattern {
  plain,       // Uniform, as the inputs that configs are timed on.
  signs,       // +1 and -1 at random, whatever the range.
  uniform,     // With one seed, a wider range gives a scaled copy.
  rising,      // Two interleaved ramps that lead away from the middle of the range, to its ends.
  falling,     // The same, backwards.
  first_high,  // The first element is the highest and the last the lowest, both by far.
  last_high,   // The other way round.
  spikes,      // A few elements stand far out.
  wide,        // Every order of magnitude is as likely as any other.
  levels,      // Only the ends of the range, its quarters and its middle.
  balanced     // Only the ends, so evenly mixed that sums stay small, along any stride and of products too.
};

struct Draw {
  Pattern pattern = Pattern::plain;
  double low = -1;
  double high = 1;
  double density = 0;  // Of spikes.
};

// Fills a tensor, piece by piece and in order.
class Filler {
 public:
  // `number` is the tensor's position among the problem's.
  Filler(const Tensor& tensor, std::size_t number, const Draw& draw, std::uint64_t seed);

  void fill(std::span<std::byte> piece);

 private:
  double next();
  double between(double low, double high);
  double background();
  double ends(double first, double last);
  double spike();
  double any_magnitude();
  [[nodiscard]] bool is_upper() const;

  DataType type_;
  std::int64_t size_;
  Draw draw_;
  Random random_;
  std::uint64_t turn_;  // By which each element moves `phase_` on.
  std::uint64_t phase_;
  std::int64_t index_ = 0;
};

}  // namespace tunefarm::executor
