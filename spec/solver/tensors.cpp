#include "spec/solver/tensors.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "common/domain/float8.h"

namespace tunefarm {
namespace {

// The least and the greatest value of an integer type.
std::pair<double, double> limits_of(DataType type) {
  const auto count = 2 * static_cast<double>(std::uint64_t{1} << (8 * size_of(type) - 1));
  return name_of(type).starts_with('u') ? std::pair{0.0, count - 1} : std::pair{-count / 2, count / 2 - 1};
}

// The nearest 16-bit float with so many bits after the point, ties to even. Nothing if it would be infinite.
std::optional<std::uint64_t> short_float_bits(double value, int fraction_bits) {
  const int bias = (1 << (14 - fraction_bits)) - 1;
  const int exponent = std::max(std::ilogb(value), 1 - bias);
  // The leading 1 of a normal number, and any carry from rounding, add to the exponent.
  const auto digits = static_cast<int>(std::nearbyint(std::ldexp(std::abs(value), fraction_bits - exponent)));
  const int magnitude = ((exponent + bias - 1) << fraction_bits) + digits;
  if (magnitude >= (2 * bias + 1) << fraction_bits) return std::nullopt;
  return magnitude | (std::signbit(value) ? 0x8000 : 0);
}

// Nothing if `type` cannot hold the value. Floats are rounded.
std::optional<std::uint64_t> bits_of(const Value& value, DataType type) {
  if (value.is_string() || !std::isfinite(value.real())) return std::nullopt;
  const double real = value.real();
  switch (type) {
    case DataType::fp16: return short_float_bits(real, 10);
    case DataType::bf16: return short_float_bits(real, 7);
    case DataType::fp32:
      if (std::abs(real) > std::numeric_limits<float>::max()) return std::nullopt;
      return std::bit_cast<std::uint32_t>(static_cast<float>(real));
    case DataType::fp64: return std::bit_cast<std::uint64_t>(real);
    default: break;
  }
  if (is_floating(type))
    return std::abs(real) <= largest_float8(type) ? std::optional{float8_bits(type, real)} : std::nullopt;
  const auto [least, most] = limits_of(type);
  const bool whole = value.is_integer() || (real == std::floor(real) && std::abs(real) <= 0x1p53);
  if (!whole || real < least || real > most) return std::nullopt;
  return value.is_integer() ? value.integer() : static_cast<std::int64_t>(real);
}

void append(std::uint64_t bits, DataType type, Bytes& bytes) {
  static_assert(std::endian::native == std::endian::little);
  bytes.data.append(std::bit_cast<std::array<char, sizeof bits>>(bits).data(), size_of(type));
}

std::string does_not_fit(const Value& value, DataType type) {
  return fmt::format("{} does not fit in {}", value.text(), name_of(type));
}

void apply_range(const Expression& range, const Scope& scope, Tensor& tensor) {
  const std::vector<Value> bounds = range.evaluate_list(scope);
  if (bounds[0].is_string() || bounds[1].is_string()) range.fail("the bounds must be numbers");
  tensor.low = bounds[0].real();
  tensor.high = bounds[1].real();
  if (tensor.low > tensor.high) range.fail("the first bound is above the second; swap them");
  if (is_floating(tensor.type)) return;
  const auto [least, most] = limits_of(tensor.type);
  if (tensor.low < least || tensor.high > most) {
    range.fail(fmt::format("this does not fit in {}", name_of(tensor.type)));
  }
}

void apply_any_order(const Expression& length, const Scope& scope, Tensor& tensor) {
  // For a tensor that is left to `inputs`, the longest run stands for the whole of it.
  const bool is_whole = tensor.size == 0 && length.text() == "0";
  tensor.any_order = is_whole ? INT64_MAX : length.integer(scope, 1);
  if (tensor.size % tensor.any_order == 0) return;
  length.fail(fmt::format("runs of {} elements do not divide the tensor's {}", tensor.any_order, tensor.size));
}

// Where the element's index stands in the frame of `fill`; nothing if all elements are alike.
std::optional<std::size_t> index_slot(const Expression& fill) {
  const auto found = std::ranges::find(fill.names(), index_name);
  if (found == fill.names().end()) return std::nullopt;
  return found - fill.names().begin();
}

void apply_fill(const Expression& fill, const Scope& scope, Tensor& tensor) {
  constexpr std::int64_t most_elements = 1 << 24;
  if (index_slot(fill)) {
    if (tensor.size <= most_elements) return;
    fill.fail(fmt::format("the tensor has {} elements, and at most 2^24 can be computed; use 'range'", tensor.size));
  }
  const Value value = fill.evaluate(scope);
  if (!bits_of(value, tensor.type)) fill.fail(does_not_fit(value, tensor.type));
  tensor.low = tensor.high = value.real();
  // The bounds are doubles.
  if (!is_floating(tensor.type) && std::abs(tensor.low) >= 0x1p53) fill.fail("a constant must be within +-2^53");
}

Bytes compute_elements(const Expression& fill, std::size_t slot, const Scope& scope, const Tensor& tensor) {
  std::vector<Value> frame = fill.bind(scope);
  Bytes elements;
  elements.data.reserve(tensor.bytes());
  for (std::int64_t index = 0; index < tensor.size; ++index) {
    frame[slot] = index;
    const Value value = fill.evaluate(frame);
    const std::optional<std::uint64_t> bits = bits_of(value, tensor.type);
    if (!bits) fill.fail(fmt::format("at {} = {}, {}", index_name, index, does_not_fit(value, tensor.type)));
    append(*bits, tensor.type, elements);
  }
  return elements;
}

void check_file(const DataFile& file, const Tensor& tensor) {
  check_type(file, tensor.type);
  if (file.elements.data.size() == tensor.bytes()) return;
  throw InputError{"{}: it has {} elements, but the tensor has {} for this problem; make them agree", file.origin,
                   file.elements.data.size() / size_of(file.type), tensor.size};
}

}  // namespace

Bytes encode_scalar(const Expression& expression, Value value, DataType type) {
  value = is_floating(type) ? Value{expression.as_real(value)} : Value{expression.as_integer(value)};
  const std::optional<std::uint64_t> bits = bits_of(value, type);
  if (!bits) expression.fail(does_not_fit(value, type));
  Bytes bytes;
  append(*bits, type, bytes);
  return bytes;
}

void check_type(const DataFile& file, DataType type) {
  if (file.type == type) return;
  throw InputError{"{}: it holds {}, but the tensor's type is {}; convert it with astype", file.origin,
                   name_of(file.type), name_of(type)};
}

Tensor evaluate_tensor(const TensorSpec& spec, const Scope& scope) {
  constexpr std::int64_t most_elements = std::int64_t{1} << 56;
  Tensor tensor{.name = spec.name,
                .type = evaluate_choice<DataType>(spec.type, scope),
                .size = spec.size.integer(scope, spec.is_left_to_inputs ? 0 : 1),
                .role = evaluate_choice<Role>(spec.role, scope),
                .partial = spec.partial,
                .any_value = !spec.range && !spec.fill && !spec.file};
  if (tensor.size > most_elements) spec.size.fail("the tensor has more than 2^56 elements");
  if (!is_floating(tensor.type)) tensor.low = std::max(tensor.low, limits_of(tensor.type).first);
  if (spec.range) apply_range(*spec.range, scope, tensor);
  if (spec.fill && tensor.role != Role::output) apply_fill(*spec.fill, scope, tensor);
  if (spec.any_order && tensor.role != Role::input) apply_any_order(*spec.any_order, scope, tensor);
  if (spec.file && tensor.role != Role::output) check_file(*spec.file, tensor);
  if (spec.expected && tensor.role != Role::input) check_file(*spec.expected, tensor);
  return tensor;
}

void add_data(const TensorSpec& spec, const Scope& scope, Tensor& tensor) {
  if (spec.expected && tensor.role != Role::input) tensor.expected = spec.expected->elements;
  if (tensor.role == Role::output) return;
  if (spec.file) tensor.content = spec.file->elements;
  if (!spec.fill) return;
  if (const auto slot = index_slot(*spec.fill)) tensor.content = compute_elements(*spec.fill, *slot, scope, tensor);
}

}  // namespace tunefarm
