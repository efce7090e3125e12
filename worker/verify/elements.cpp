#include "worker/verify/elements.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <tuple>

#include "common/base/error.h"
#include "common/domain/float8.h"

namespace tunefarm::executor {
namespace {

// The two 16-bit types convert from finite values in their range only, to the nearest and ties to even.
struct Half {
  static constexpr double largest = 65504;
  std::uint16_t bits = 0;

  Half() = default;
  explicit Half(double value) {
    const float magnitude = std::abs(static_cast<float>(value));
    const auto wide = std::bit_cast<std::uint32_t>(magnitude);
    // Adding a half leaves a subnormal's bits at the end of the mantissa, rounded by the hardware.
    const std::uint32_t narrow = magnitude < 0x1p-14F ? std::bit_cast<std::uint32_t>(magnitude + 0.5F) & 0x7FF
                                                      : (wide - (112U << 23) + 0xFFF + ((wide >> 13) & 1)) >> 13;
    bits = static_cast<std::uint16_t>(narrow | (std::signbit(value) ? 0x8000 : 0));
  }
  explicit operator double() const {
    const std::uint64_t narrow = bits & 0x7FFFU;
    double magnitude = std::bit_cast<double>((narrow << 42) + (1008ULL << 52));
    if (narrow < 0x400) magnitude = static_cast<double>(narrow) * 0x1p-24;
    if (narrow >= 0x7C00) magnitude = narrow == 0x7C00 ? HUGE_VAL : std::numeric_limits<double>::quiet_NaN();
    return std::bit_cast<double>(std::bit_cast<std::uint64_t>(magnitude) | (std::uint64_t{bits} >> 15 << 63));
  }
};

struct BrainFloat {
  static constexpr double largest = 0x1.FEp127;
  std::uint16_t bits = 0;

  BrainFloat() = default;
  explicit BrainFloat(double value) {
    const auto wide = std::bit_cast<std::uint32_t>(static_cast<float>(value));
    bits = static_cast<std::uint16_t>((wide + 0x7FFF + ((wide >> 16) & 1)) >> 16);
  }
  explicit operator double() const { return std::bit_cast<float>(std::uint32_t{bits} << 16); }
};

template <DataType type>
struct Float8 {
  static inline const double largest = largest_float8(type);
  std::uint8_t bits = 0;

  Float8() = default;
  explicit Float8(double value) : bits{float8_bits(type, value)} {}
  explicit operator double() const { return float8_value(type, bits); }
};

// Calls `action` with a value of the C++ type that stands for `type`.
template <class Action>
auto with_type(DataType type, const Action& action) {
  switch (type) {
    case DataType::fp16: return action(Half{});
    case DataType::bf16: return action(BrainFloat{});
    case DataType::fp32: return action(float{});
    case DataType::fp64: return action(double{});
    case DataType::fp8_e4m3: return action(Float8<DataType::fp8_e4m3>{});
    case DataType::fp8_e5m2: return action(Float8<DataType::fp8_e5m2>{});
    case DataType::fp8_e4m3fnuz: return action(Float8<DataType::fp8_e4m3fnuz>{});
    case DataType::fp8_e5m2fnuz: return action(Float8<DataType::fp8_e5m2fnuz>{});
    case DataType::i8: return action(std::int8_t{});
    case DataType::u8: return action(std::uint8_t{});
    case DataType::i16: return action(std::int16_t{});
    case DataType::u16: return action(std::uint16_t{});
    case DataType::i32: return action(std::int32_t{});
    case DataType::u32: return action(std::uint32_t{});
    case DataType::i64: return action(std::int64_t{});
    case DataType::u64: break;
  }
  return action(std::uint64_t{});
}

template <class T>
T element_at(std::span<const std::byte> data, std::size_t index) {
  std::array<std::byte, sizeof(T)> bytes{};
  std::memcpy(bytes.data(), &data[index * sizeof(T)], sizeof(T));
  return std::bit_cast<T>(bytes);
}

template <class T, class Next>
void generate(std::span<std::byte> data, Next next) {
  for (std::size_t offset = 0; offset < data.size(); offset += sizeof(T)) {
    const T value = next();
    std::memcpy(&data[offset], &value, sizeof(T));
  }
}

template <class T>
T saturated(double value) {
  using Limits = std::numeric_limits<T>;
  if (value >= static_cast<double>(Limits::max())) return Limits::max();
  return value <= static_cast<double>(Limits::min()) ? Limits::min() : static_cast<T>(value);
}

template <class T>
void fill_integers(double low, double high, Random& random, std::span<std::byte> data) {
  const T lowest = saturated<T>(std::ceil(low));
  const T highest = std::max(lowest, saturated<T>(std::floor(high)));
  // Unsigned arithmetic wraps, so this holds for negative bounds too, and is 0 for the whole of 64 bits.
  const std::uint64_t count = static_cast<std::uint64_t>(highest - std::uint64_t{0}) - lowest + 1;
  generate<T>(data, [&] { return static_cast<T>(lowest + (count == 0 ? random.next() : random.below(count))); });
}

// The first value of `type` that is not below `value`.
double rounded_up(DataType type, double value) {
  if (value == 0) return 0;
  const double gap = std::max(std::ldexp(epsilon_of(type), std::ilogb(value)), smallest_subnormal(type));
  return std::ceil(value / gap) * gap;
}

// The part of [low, high] whose ends a floating type holds exactly, so that rounding cannot leave it.
std::pair<double, double> held_part(DataType type, double low, double high) {
  const double largest = range_of(type).second;
  low = std::clamp(low, -largest, largest);
  high = std::clamp(high, -largest, largest);
  const double first = rounded_up(type, low);
  const double last = -rounded_up(type, -high);
  return first <= last ? std::pair{first, last} : std::pair{low, high};
}

template <class T>
void encode_integers(double low, double high, std::span<const double> values, Random& random,
                     std::span<std::byte> data) {
  const T lowest = saturated<T>(std::ceil(low));
  const T highest = std::max(lowest, saturated<T>(std::floor(high)));
  generate<T>(data, [&, next = values.begin()]() mutable {
    const double value = *next++;
    T whole = saturated<T>(std::nearbyint(value));
    if (std::abs(value) > 0x1p53 && value > low && value < high) whole ^= static_cast<T>(random.below(1024));
    return std::clamp(whole, lowest, highest);
  });
}

template <class T>
void fill_floats(DataType type, double low, double high, Random& random, std::span<std::byte> data) {
  std::tie(low, high) = held_part(type, low, high);
  generate<T>(data, [&] {
    const double share = random.uniform();
    return static_cast<T>(std::min(std::max(low * (1 - share) + high * share, low), high));
  });
}

}  // namespace

void fill_uniform(DataType type, double low, double high, Random& random, std::span<std::byte> data) {
  // A copy stays in a register, where stores to `data` might alias the caller's.
  Random local = random;
  with_type(type, [&]<class T>(T /*tag*/) {
    if constexpr (std::is_integral_v<T>) {
      fill_integers<T>(low, high, local, data);
    } else {
      fill_floats<T>(type, low, high, local, data);
    }
  });
  random = local;
}

void fill_signs(DataType type, Random& random, std::span<std::byte> data) {
  with_type(type, [&]<class T>(T /*tag*/) {
    if constexpr (!std::is_integral_v<T>) {
      const std::array signs{static_cast<T>(1.0), static_cast<T>(-1.0)};
      generate<T>(data, [&] { return signs[random.next() >> 63]; });
    }
  });
}

void encode_within(DataType type, double low, double high, std::span<const double> values, Random& random,
                   std::span<std::byte> data) {
  with_type(type, [&]<class T>(T /*tag*/) {
    if constexpr (std::is_integral_v<T>) {
      encode_integers<T>(low, high, values, random, data);
    } else {
      const std::pair<double, double> held = held_part(type, low, high);
      generate<T>(data, [&, next = values.begin()]() mutable {
        return static_cast<T>(std::clamp(*next++, held.first, held.second));
      });
    }
  });
}

std::pair<double, double> range_of(DataType type) {
  return with_type(type, []<class T>(T /*tag*/) {
    if constexpr (std::is_class_v<T>) {
      return std::pair{-T::largest, T::largest};
    } else {
      using Limits = std::numeric_limits<T>;
      return std::pair{static_cast<double>(Limits::lowest()), static_cast<double>(Limits::max())};
    }
  });
}

void decode(DataType type, std::span<const std::byte> data, std::span<double> values) {
  with_type(type, [=]<class T>(T /*tag*/) {
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<double>(element_at<T>(data, i));
  });
}

double element_of(DataType type, std::span<const std::byte> data, std::size_t index) {
  if (index >= data.size() / size_of(type)) throw Error{"a tensor of {} bytes has no element {}", data.size(), index};
  return with_type(type, [&]<class T>(T /*tag*/) { return static_cast<double>(element_at<T>(data, index)); });
}

std::string format_element(DataType type, std::span<const std::byte> data) {
  return with_type(type, [&]<class T>(T /*tag*/) {
    if constexpr (std::is_class_v<T>) {
      return fmt::to_string(static_cast<float>(static_cast<double>(element_at<T>(data, 0))));
    } else {
      return fmt::to_string(+element_at<T>(data, 0));
    }
  });
}

double smallest_subnormal(DataType type) {
  constexpr std::array<double, 8> smallest{0x1p-24, 0x1p-133, 0x1p-149, 0x1p-1074, 0x1p-9, 0x1p-16, 0x1p-10, 0x1p-17};
  return is_floating(type) ? smallest.at(static_cast<std::size_t>(type)) : 0;
}

}  // namespace tunefarm::executor
