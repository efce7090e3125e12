#include "common/domain/value.h"

#include <cmath>
#include <mutex>
#include <set>

#include "common/base/text.h"

namespace tunefarm {
namespace {

const std::string* intern(std::string_view text) {
  static std::mutex mutex;
  static std::set<std::string, std::less<>> pool;
  const std::scoped_lock lock{mutex};
  const auto found = pool.find(text);
  return &*(found != pool.end() ? found : pool.emplace(text).first);
}

}  // namespace

Value::Value(std::string_view value) : kind_{Kind::string}, string_{intern(value)} {}

Value Value::parse(std::string_view text) {
  if (const auto integer = parse_number<std::int64_t>(text)) return *integer;
  if (const auto real = parse_number<double>(text); real && std::isfinite(*real)) return *real;
  return text;
}

std::int64_t Value::whole_real() const {
  const double value = real();
  if (value != std::floor(value) || std::abs(value) >= 0x1p63) throw InputError{"{} is not an integer", text()};
  return static_cast<std::int64_t>(value);
}

double Value::real() const {
  if (is_string()) throw InputError{"'{}' is a string, not a number", *string_};
  return is_integer() ? static_cast<double>(integer_) : real_;
}

const std::string& Value::string() const {
  if (!is_string()) throw InputError{"{} is a number, not a string", text()};
  return *string_;
}

std::string Value::text() const {
  if (is_string()) return *string_;
  if (is_integer()) return std::to_string(integer_);
  const std::string shortest = fmt::format("{}", real_);
  return shortest.find_first_of(".en") == std::string::npos ? shortest + ".0" : shortest;
}

bool Value::operator==(const Value& other) const {
  if (is_integer() && other.is_integer()) return integer_ == other.integer_;
  if (is_string() || other.is_string()) return kind_ == other.kind_ && string_ == other.string_;
  return real() == other.real();
}

std::string serialize(const Config& config) { return join(strings_of(config, &Value::text), ","); }

}  // namespace tunefarm
