#include "search/prediction/place.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace tunefarm {
namespace {

// Another data type is as far away as a size that is four times as large.
constexpr int kind_gap = 32 * 32;

// A user's primitive may have a built-in one's name, and other fields.
class FieldReader {
 public:
  explicit FieldReader(const Problem& problem) : fields_{problem.fields} {}

  Value value(std::string_view name) {
    const auto found = fields_.find(name);
    complete_ = complete_ && found != fields_.end();
    return found == fields_.end() ? Value{} : found->second;
  }
  double size(std::string_view name) {
    const Value found = value(name);
    return found.is_string() ? 1 : std::max(1.0, found.real());
  }
  [[nodiscard]] bool complete() const { return complete_; }

 private:
  const Scope& fields_;
  bool complete_ = true;
};

ProblemPlace place_of_gemm(FieldReader& field) {
  const double batch = field.size("batch");
  const double m = field.size("m");
  const double n = field.size("n");
  const double k = field.size("k");
  return {{field.value("dtype"), field.value("trans_a"), field.value("trans_b")},
          {log_size(batch, 0.5), log_size(m), log_size(n), log_size(k)},
          batch * m * n * k};
}

// Kernels tile the pixels of all images together, so their number counts for more than the batch or the width.
ProblemPlace place_of_conv(FieldReader& field) {
  const double n = field.size("n");
  const double groups = field.size("groups");
  const double group_c = field.size("c") / groups;
  const double group_k = field.size("k") / groups;
  const double width = field.size("out_w");
  const double depth = field.size("out_d");
  const double pixels = n * depth * field.size("out_h") * width;
  const double taps = field.size("fil_d") * field.size("fil_h") * field.size("fil_w");
  return {
      {field.value("direction"), field.value("x_type"), field.value("x_layout")},
      {log_size(pixels, 0.75), log_size(n, 0.5), log_size(width, 0.5), log_size(depth, 0.5), log_size(group_c),
       log_size(group_k), log_size(groups), log_size(taps), log_size(field.size("stride_h") * field.size("stride_w")),
       log_size(field.size("dilation_h") * field.size("dilation_w"))},
      pixels * groups * group_c * group_k * taps};
}

ProblemPlace place_of_any(const Problem& problem) {
  const bool has_window = problem.primitive == "pool";
  ProblemPlace place;
  for (std::size_t at = 0; const auto& [name, value] : problem.fields) {
    if (value.is_string()) {
      place.kind.insert(name == "direction" ? place.kind.begin() : place.kind.end(), value);
      continue;
    }
    if (at < place.sizes.size()) place.sizes.at(at++) = log_size(std::abs(value.real()));
    if (!value.is_integer() || value.integer() < 1 || (has_window && name.starts_with("pad_"))) continue;
    place.work *= has_window && name.starts_with("stride_") ? 1 / value.real() : value.real();
  }
  return place;
}

}  // namespace

std::int16_t log_size(double size, double weight) {
  return static_cast<std::int16_t>(std::min<double>(16 * weight * std::log2(std::max(1.0, size)) + 0.5, farthest_size));
}

ProblemPlace place_of(const Problem& problem) {
  FieldReader field{problem};
  ProblemPlace place = problem.primitive == "conv"   ? place_of_conv(field)
                       : problem.primitive == "gemm" ? place_of_gemm(field)
                                                     : place_of_any(problem);
  if (!field.complete()) place = place_of_any(problem);
  place.work = std::clamp(place.work, 1.0, most_work);
  for (std::size_t at = 0; const auto& [name, value] : problem.fields) {
    if (value.is_integer() && at < place.alignments.size())
      place.alignments.at(at++) =
          static_cast<std::int16_t>(16 * std::countr_zero(static_cast<std::uint64_t>(value.integer()) | 16));
  }
  return place;
}

int distance(const ProblemKind& one, const ProblemKind& other) {
  int sum = 0;
  for (std::size_t at = 0; at < std::max(one.size(), other.size()); ++at) {
    // The first is the direction, where there is one, and that makes another kernel altogether.
    if (at >= one.size() || at >= other.size() || one[at] != other[at]) sum += at == 0 ? 4 * kind_gap : kind_gap;
  }
  return sum;
}

}  // namespace tunefarm
