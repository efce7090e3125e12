#include "worker/verify/comparison.h"

#include <cmath>
#include <cstring>

#include "worker/verify/elements.h"
#include "worker/verify/poison.h"

namespace tunefarm::executor {

// Elements decoded at a time, to stay in the nearest cache.
constexpr std::size_t compared_at_once = 1024;

void Comparison::add(std::size_t offset, std::span<const std::byte> got) {
  const std::size_t step = compared_at_once * size_of(tensor_.type);
  for (std::size_t at = 0; at < got.size(); at += step) {
    const std::span<const std::byte> part = got.subspan(at, std::min(step, got.size() - at));
    if (std::memcmp(part.data(), &expectation_.values()[offset + at], part.size()) != 0) add_batch(offset + at, part);
  }
}

void Comparison::add_batch(std::size_t offset, std::span<const std::byte> got) {
  const std::size_t width = size_of(tensor_.type);
  const std::size_t count = got.size() / width;
  const std::size_t first = offset / width;
  const std::span<const std::byte> expected = expectation_.values().subspan(offset);
  const std::span<const float> sensitivities = expectation_.sensitivity();
  std::array<double, compared_at_once> found;
  std::array<double, compared_at_once> wanted;
  decode(tensor_.type, got, std::span{found}.first(count));
  decode(tensor_.type, expected, std::span{wanted}.first(count));
  for (std::size_t i = 0; i < count; ++i) {
    if (expectation_.is_unwritten(first + i)) continue;
    const double sensitivity = sensitivities.empty() ? 0 : sensitivities[first + i];
    const double difference = std::abs(found[i] - wanted[i]);
    if (!is_floating(tensor_.type)) {
      const bool is_near = integers_round_ && difference == 1;
      if ((is_near && sensitivity > 0) || std::memcmp(&got[i * width], &expected[i * width], width) == 0) continue;
      note_wrong(first + i, got.subspan(i * width), 0, is_near);
      continue;
    }
    const double allowed = bounds_.allowed(wanted[i], sensitivity);
    if (difference <= allowed && std::isfinite(difference)) {
      if (difference > error_ * allowed) error_ = difference / allowed;
    } else if (found[i] != wanted[i] && !(std::isnan(found[i]) && std::isnan(wanted[i]))) {
      note_wrong(first + i, got.subspan(i * width), allowed, bounds_.conditioning > 0 && std::isfinite(difference));
    }
  }
}

void Comparison::note_wrong(std::size_t index, std::span<const std::byte> got, double allowed, bool may_be_rounding) {
  may_be_rounding_ &= may_be_rounding;
  if (wrong_++ > 0) return;
  const std::size_t width = size_of(tensor_.type);
  first_wrong_ = fmt::format("the first is {}[{}]{}: got {}, expected {}", tensor_.name, index,
                             tensor_.any_order > 1 ? " once sorted" : "", format_element(tensor_.type, got),
                             format_element(tensor_.type, expectation_.values().subspan(index * width)));
  if (!is_floating(tensor_.type)) return;
  if (std::isfinite(allowed)) first_wrong_ += fmt::format(" within {:.3g}", allowed);
  for (const Poison poison : poisons) {
    if (std::ranges::all_of(got.first(width), [&](std::byte part) { return part == byte_of(poison); })) {
      first_wrong_ += " (it was never written, or comes from memory that was not)";
    }
  }
}

std::optional<std::string> Comparison::failure() const {
  if (wrong_ == 0) return std::nullopt;
  return fmt::format("{} of {} elements of '{}' {} wrong; {}", wrong_, tensor_.size, tensor_.name,
                     wrong_ == 1 ? "is" : "are", first_wrong_);
}

}  // namespace tunefarm::executor
