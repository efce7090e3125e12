#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace tunefarm::executor {

// What the values of an output are like.
struct Magnitudes {
  // The root mean square of the finite values, without those that are far above the rest, such as a mask's -1e9.
  double usual = 0;
  double least = 0;  // Of the finite values other than 0; 0 if there are none.
  double largest = 0;
  bool has_nan = false;
  bool has_infinity = false;
  bool has_negative_infinity = false;
};

class MagnitudeSurvey {
 public:
  void add(std::span<const double> values);

  // A value no larger than `ordinary`, the size of the inputs, is never taken to be far above the rest.
  [[nodiscard]] Magnitudes result(double ordinary) const;

 private:
  // The values with one exponent.
  struct Binade {
    std::int64_t count = 0;
    double squares = 0;  // Of their significands, since the square of a value may overflow.
  };

  std::vector<Binade> binades_ = std::vector<Binade>(2047);
  std::int64_t zeros_ = 0;
  std::int64_t others_ = 0;  // Of the finite values.
  Magnitudes found_;
};

}  // namespace tunefarm::executor
