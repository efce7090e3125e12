#include "worker/executor/device_tensor.h"

#include <cmath>
#include <cstring>

#include "worker/executor/elements.h"

namespace tunefarm::executor {
namespace {

bool consists_of(std::span<const std::byte> element, std::byte value) {
  return std::ranges::all_of(element, [=](std::byte part) { return part == value; });
}

}  // namespace

DeviceTensor::DeviceTensor(Device& device, Tensor tensor, Inputs inputs, std::uint64_t seed, std::size_t number,
                           Pulse pulse)
    : tensor_{std::move(tensor)},
      inputs_{inputs},
      pulse_{std::move(pulse)},
      buffer_{device, tensor_.bytes(), tensor_.type, number} {
  if (tensor_.expected) {
    expected_ = take(tensor_.expected);
    for_each_piece(tensor_.bytes(), pulse_, [&](std::size_t offset, std::size_t size) {
      if (is_floating(tensor_.type)) survey_floats(offset, {&expected_[offset], size});
    });
  }
  if (tensor_.role == Role::output) return;
  const bool is_given = tensor_.content.has_value();
  initial_ = is_given ? take(tensor_.content) : std::make_unique_for_overwrite<std::byte[]>(tensor_.bytes());
  const bool takes_signs =
      inputs == Inputs::signs && !is_given && is_floating(tensor_.type) && tensor_.low < tensor_.high;
  Random random{scramble(seed ^ scramble(number + 1))};
  for_each_piece(tensor_.bytes(), pulse_, [&](std::size_t offset, std::size_t size) {
    const std::span piece{&initial_[offset], size};
    if (takes_signs) {
      fill_signs(tensor_.type, random, piece);
    } else if (!is_given) {
      fill_uniform(tensor_.type, tensor_.low, tensor_.high, random, piece);
    }
    buffer_.write(offset, piece);
  });
}

void DeviceTensor::reset(Poison poison) {
  if (tensor_.role == Role::output) {
    buffer_.fill(byte_of(poison));
    pulse_();
  } else if (tensor_.role == Role::inout) {
    for_each_piece(tensor_.bytes(), pulse_,
                   [&](std::size_t offset, std::size_t size) { buffer_.write(offset, {&initial_[offset], size}); });
  }
}

std::optional<std::string> DeviceTensor::take_changes() {
  std::optional<std::string> change;
  read_pieces([&](std::size_t offset, std::span<const std::byte> piece) {
    const std::span<const std::byte> original{&initial_[offset], piece.size()};
    if (std::memcmp(piece.data(), original.data(), piece.size()) == 0) return;
    buffer_.write(offset, original);
    if (change) return;
    const std::size_t width = size_of(tensor_.type);
    const std::size_t at = (std::ranges::mismatch(piece, original).in1 - piece.begin()) / width * width;
    change = fmt::format("the input {}[{}] changed from {} to {}; a tensor that kernels may write needs the role inout",
                         tensor_.name, (offset + at) / width, format_element(tensor_.type, original.subspan(at)),
                         format_element(tensor_.type, piece.subspan(at)));
  });
  return change;
}

bool DeviceTensor::adopt_as_expected() {
  expected_ = std::make_unique_for_overwrite<std::byte[]>(tensor_.bytes());
  const std::size_t width = size_of(tensor_.type);
  for_each_piece(tensor_.bytes(), pulse_, [&](std::size_t offset, std::size_t size) {
    const std::span piece{&expected_[offset], size};
    buffer_.read(offset, piece);
    if (is_floating(tensor_.type)) {
      survey_floats(offset, piece);
    } else if (tensor_.role == Role::output) {
      for (std::size_t at = 0; at < size; at += width) {
        if (consists_of(piece.subspan(at, width), byte_of(Poison::first))) ignore((offset + at) / width);
      }
    }
  });
  return !is_floating(tensor_.type) && !ignored_.empty();
}

void DeviceTensor::confirm_unwritten() {
  if (is_floating(tensor_.type) || ignored_.empty()) return;
  const std::size_t width = size_of(tensor_.type);
  read_pieces([&](std::size_t offset, std::span<const std::byte> piece) {
    for (std::size_t at = 0; at < piece.size(); at += width) {
      if (consists_of(piece.subspan(at, width), byte_of(Poison::first))) ignored_[(offset + at) / width] = false;
    }
  });
}

std::optional<std::string> DeviceTensor::expectation_flaw() const {
  const std::int64_t missing = std::count(ignored_.begin(), ignored_.end(), true);
  if (missing == 0 || (tensor_.partial && missing < tensor_.size)) return std::nullopt;
  const auto first = std::find(ignored_.begin(), ignored_.end(), true) - ignored_.begin();
  return fmt::format("{} of {} elements of '{}' are unwritten or NaN, the first at index {}{}", missing, tensor_.size,
                     tensor_.name, first,
                     missing < tensor_.size ? "; if that is meant, give the tensor `partial = true`" : "");
}

Comparison DeviceTensor::compare(const Tolerance& tolerance, std::int64_t largest_input) const {
  const auto rms = static_cast<double>(std::sqrt(sum_of_squares_ / std::max<std::int64_t>(finite_, 1)));
  const Bounds bounds = inputs_ == Inputs::signs ? exact_bounds(tolerance.exact.value_or(0), tensor_.type)
                                                 : bounds_for(tolerance, tensor_, largest_input, rms);
  Comparison comparison{tensor_, expected(), ignored_, bounds};
  read_pieces([&](std::size_t offset, std::span<const std::byte> piece) { comparison.add(offset, piece); });
  return comparison;
}

std::uint64_t DeviceTensor::digest() const {
  const std::size_t width = size_of(tensor_.type);
  std::uint64_t digest = 0;
  read_pieces([&](std::size_t offset, std::span<const std::byte> piece) {
    std::string bytes{reinterpret_cast<const char*>(piece.data()), piece.size()};
    for (std::size_t at = 0; !ignored_.empty() && at < bytes.size(); at += width) {
      if (ignored_[(offset + at) / width]) bytes.replace(at, width, width, '\0');
    }
    digest = scramble(digest) ^ std::hash<std::string>{}(bytes);
  });
  return digest;
}

DeviceTensor::Memory DeviceTensor::take(std::optional<Bytes>& given) const {
  if (given->data.size() != tensor_.bytes()) {
    throw Error{"the data for '{}' has {} bytes, not {}", tensor_.name, given->data.size(), tensor_.bytes()};
  }
  Memory memory = std::make_unique_for_overwrite<std::byte[]>(tensor_.bytes());
  std::memcpy(memory.get(), given->data.data(), tensor_.bytes());
  given.reset();
  return memory;
}

void DeviceTensor::read_pieces(const std::function<void(std::size_t, std::span<const std::byte>)>& visit) const {
  Memory piece;
  for_each_piece(tensor_.bytes(), pulse_, [&](std::size_t offset, std::size_t size) {
    // The first piece is the largest.
    if (!piece) piece = std::make_unique_for_overwrite<std::byte[]>(size);
    buffer_.read(offset, {piece.get(), size});
    visit(offset, {piece.get(), size});
  });
}

void DeviceTensor::survey_floats(std::size_t offset, std::span<const std::byte> piece) {
  const std::size_t width = size_of(tensor_.type);
  std::vector<double> values(piece.size() / width);
  decode(tensor_.type, piece, values);
  // Wide enough for the square of any double, which would otherwise make the tolerance infinite.
  long double sum = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (std::isfinite(values[i])) {
      sum += static_cast<long double>(values[i]) * values[i];
      ++finite_;
      const double magnitude = std::abs(values[i]);
      if (magnitude > 0 && (least_magnitude_ == 0 || magnitude < least_magnitude_)) least_magnitude_ = magnitude;
    } else if (std::isnan(values[i])) {
      ignore(offset / width + i);
    }
  }
  sum_of_squares_ += sum;
}

void DeviceTensor::ignore(std::size_t index) {
  ignored_.resize(tensor_.size);
  ignored_[index] = true;
}

}  // namespace tunefarm::executor
