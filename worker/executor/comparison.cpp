#include "worker/executor/comparison.h"

#include <cmath>
#include <cstring>

#include "worker/executor/elements.h"

namespace tunefarm::executor {
namespace {

constexpr std::size_t batch = 1024;  // Elements decoded at a time, to stay in the nearest cache.

}  // namespace

Bounds bounds_for(const Tolerance& tolerance, const Tensor& output, std::int64_t largest_input, double rms) {
  if (!is_floating(output.type)) return {};
  const double accumulator = epsilon_of(output.type == DataType::fp64 ? DataType::fp64 : DataType::fp32);
  const auto inputs = static_cast<double>(largest_input);
  const auto outputs = static_cast<double>(std::max<std::int64_t>(output.size, 1));
  const double length = tolerance.reduction_length ? static_cast<double>(*tolerance.reduction_length)
                                                   : std::max(inputs / outputs, std::sqrt(inputs));
  // Rounding errors of a sum grow like a random walk, and with the size of its terms, not of a result that cancels.
  const double absolute = accumulator * (16 + 8 * std::sqrt(length)) * rms + smallest_subnormal(output.type);
  const double relative = 2 * epsilon_of(output.type) + 16 * accumulator;
  return {tolerance.absolute.value_or(absolute), tolerance.relative.value_or(relative)};
}

Bounds exact_bounds(double slack, DataType type) {
  if (slack == 0 || !is_floating(type)) return {};
  // The least difference can tip the rounding to the next value.
  return {slack + smallest_subnormal(type), epsilon_of(type)};
}

bool shows_one_term(double magnitude, double slack, DataType type) {
  return epsilon_of(type) * magnitude < (slack == 0 ? 2 : 1.5 * slack);
}

void Comparison::add(std::size_t offset, std::span<const std::byte> got) {
  const std::size_t width = size_of(tensor_.type);
  for (std::size_t at = 0; at < got.size(); at += batch * width) {
    const std::span<const std::byte> part = got.subspan(at, std::min(batch * width, got.size() - at));
    const std::size_t start = offset + at;
    if (std::memcmp(part.data(), &expected_[start], part.size()) == 0) continue;
    if (is_floating(tensor_.type)) {
      add_floats(start, part);
      continue;
    }
    for (std::size_t i = 0; i < part.size(); i += width) {
      if (std::memcmp(&part[i], &expected_[start + i], width) != 0) note_wrong((start + i) / width, part.subspan(i), 0);
    }
  }
}

void Comparison::add_floats(std::size_t offset, std::span<const std::byte> got) {
  const std::size_t width = size_of(tensor_.type);
  const std::size_t count = got.size() / width;
  std::array<double, batch> found;
  std::array<double, batch> wanted;
  decode(tensor_.type, got, std::span{found}.first(count));
  decode(tensor_.type, expected_.subspan(offset), std::span{wanted}.first(count));
  for (std::size_t i = 0; i < count; ++i) {
    const double allowed = bounds_.absolute + bounds_.relative * std::abs(wanted[i]);
    const double difference = std::abs(found[i] - wanted[i]);
    if (difference <= allowed && std::isfinite(difference)) {
      if (difference > error_ * allowed) error_ = difference / allowed;
    } else if (found[i] != wanted[i]) {
      note_wrong(offset / width + i, got.subspan(i * width), allowed);
    }
  }
}

void Comparison::note_wrong(std::size_t index, std::span<const std::byte> got, double allowed) {
  if (!ignored_.empty() && ignored_[index]) return;
  if (wrong_++ > 0) return;
  const std::size_t width = size_of(tensor_.type);
  first_wrong_ =
      fmt::format("the first is {}[{}]: got {}, expected {}", tensor_.name, index, format_element(tensor_.type, got),
                  format_element(tensor_.type, expected_.subspan(index * width)));
  if (!is_floating(tensor_.type)) return;
  first_wrong_ += fmt::format(" within {:.3g}", allowed);
  if (std::ranges::all_of(got.first(width), [](std::byte part) { return part == std::byte{0xFF}; })) {
    first_wrong_ += " (it was never written, or comes from memory that was not)";
  }
}

std::optional<std::string> Comparison::failure() const {
  if (wrong_ == 0) return std::nullopt;
  return fmt::format("{} of {} elements of '{}' {} wrong; {}", wrong_, tensor_.size, tensor_.name,
                     wrong_ == 1 ? "is" : "are", first_wrong_);
}

}  // namespace tunefarm::executor
