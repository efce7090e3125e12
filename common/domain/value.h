#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/error.h"

namespace tunefarm {

// Division by zero or overflow: the expression is sound, but has no value for these inputs.
class ArithmeticError : public InputError {
 public:
  using InputError::InputError;
};

// An integer, a float or a string. Truth values are the integers 0 and 1. Trivially copyable, because a space
// evaluates its constraints millions of times.
class Value {
 public:
  enum class Kind : std::uint8_t { integer, real, string };

  Value() : integer_{0} {}
  template <std::integral Integer>
  Value(Integer value) : integer_{static_cast<std::int64_t>(value)} {}
  Value(double value) : kind_{Kind::real}, real_{value} {}
  // Each distinct string is kept for the life of the process.
  Value(std::string_view value);
  Value(const char* value) : Value{std::string_view{value}} {}
  Value(const std::string& value) : Value{std::string_view{value}} {}

  // A number if `text` spells one, else a string.
  static Value parse(std::string_view text);

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] bool is_integer() const { return kind_ == Kind::integer; }
  [[nodiscard]] bool is_string() const { return kind_ == Kind::string; }
  [[nodiscard]] bool truth() const {
    return is_integer() ? integer_ != 0 : is_string() ? !string_->empty() : real_ != 0;
  }

  // These throw InputError for a value of another kind. A float with no fraction counts as an integer.
  [[nodiscard]] std::int64_t integer() const { return is_integer() ? integer_ : whole_real(); }
  [[nodiscard]] double real() const;
  [[nodiscard]] const std::string& string() const;

  // As Python's str() prints it. This is the spelling in perf configs, keys and macros.
  [[nodiscard]] std::string text() const;

  bool operator==(const Value& other) const;

 private:
  [[nodiscard]] std::int64_t whole_real() const;

  Kind kind_ = Kind::integer;
  union {
    std::int64_t integer_;
    double real_;
    const std::string* string_;
  };
};

// The values of the names that an expression may use.
using Scope = std::map<std::string, Value, std::less<>>;

// One value for each parameter, in the solver's order.
using Config = std::vector<Value>;

// The perf config: the values joined by commas. A solver with no parameters has the one config "".
std::string serialize(const Config& config);

// A parameter's name with its value in one config.
struct NamedValue {
  std::string name;
  Value value;
  bool is_boolean = false;
};

}  // namespace tunefarm
