#include <cmath>
#include <limits>
#include <numeric>

#include "spec/expression/syntax.h"

namespace tunefarm::syntax {
namespace {

using Integer = std::int64_t;
__extension__ using Wide = __int128;

[[noreturn]] void overflow() { throw ArithmeticError{"the result does not fit in 64 bits"}; }

Integer narrow(Wide value) {
  if (value <= std::numeric_limits<Integer>::min() || value > std::numeric_limits<Integer>::max()) overflow();
  return static_cast<Integer>(value);
}

Integer narrow_real(double value) {
  if (!(std::abs(value) < 0x1p63)) overflow();
  return static_cast<Integer>(value);
}

template <class Number>
void check_divisor(Number divisor) {
  if (divisor == 0) throw ArithmeticError{"division by zero"};
}

Integer floor_divide(Integer a, Integer b) {
  check_divisor(b);
  if (b == -1) return narrow(-Wide{a});
  return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

Integer modulo(Integer a, Integer b) {
  check_divisor(b);
  const Integer rest = b == -1 ? 0 : a % b;
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

double modulo(double a, double b) {
  check_divisor(b);
  const double rest = std::fmod(a, b);
  if (rest == 0) return std::copysign(0.0, b);
  return (rest < 0) != (b < 0) ? rest + b : rest;
}

Integer ceil_divide(Integer a, Integer b) { return floor_divide(a, b) + (modulo(a, b) != 0 ? 1 : 0); }

Integer power(Integer base, Integer exponent) {
  Integer result = 1;
  for (; exponent > 0; exponent >>= 1) {
    if ((exponent & 1) != 0) result = narrow(Wide{result} * base);
    if (exponent > 1) base = narrow(Wide{base} * base);
  }
  return result;
}

double defined(double result) {
  if (!std::isfinite(result)) throw ArithmeticError{"the result is not a finite number"};
  return result;
}

Integer shift(Op op, Integer value, Integer count) {
  if (count < 0) throw ArithmeticError{"a shift count is negative"};
  count = std::min<Integer>(count, 63);
  return op == Op::shift_right ? value >> count : narrow(Wide{value} * (Wide{1} << count));
}

Value apply_real(Op op, double a, double b) {
  switch (op) {
    case Op::add: return defined(a + b);
    case Op::subtract: return defined(a - b);
    case Op::multiply: return defined(a * b);
    case Op::divide: check_divisor(b); return defined(a / b);
    case Op::floor_divide: return defined(std::round((a - modulo(a, b)) / b));
    case Op::modulo: return modulo(a, b);
    case Op::power: return defined(std::pow(a, b));
    case Op::less: return a < b;
    case Op::less_equal: return a <= b;
    case Op::greater: return a > b;
    case Op::greater_equal: return a >= b;
    default:
      throw InputError{"bit operators, ceil_div, round_up and gcd take integers; '/' gives a float, '//' does not"};
  }
}

Value apply_integer(Op op, Integer a, Integer b) {
  if (Integer result = 0; try_on_integers(op, a, b, result)) return result;
  switch (op) {
    case Op::add:
    case Op::subtract:
    case Op::multiply: overflow();
    case Op::floor_divide: return floor_divide(a, b);
    case Op::modulo: return modulo(a, b);
    case Op::shift_left:
    case Op::shift_right: return shift(op, a, b);
    case Op::bit_and: return a & b;
    case Op::bit_or: return a | b;
    case Op::bit_xor: return a ^ b;
    case Op::ceil_div: return ceil_divide(a, b);
    case Op::round_up: return narrow(Wide{ceil_divide(a, b)} * b);
    case Op::gcd: return std::gcd(narrow(a), narrow(b));
    default:
      if (op == Op::power && b >= 0) return power(a, b);
      return apply_real(op, static_cast<double>(a), static_cast<double>(b));
  }
}

}  // namespace

Value apply(Op op, const Value& operand) {
  const bool integer = operand.is_integer();
  switch (op) {
    case Op::logical_not: return !operand.truth();
    case Op::negate: return integer ? Value{narrow(-Wide{operand.integer()})} : Value{-operand.real()};
    case Op::abs: return operand.real() < 0 ? apply(Op::negate, operand) : operand;
    case Op::ceil: return integer ? operand : narrow_real(std::ceil(operand.real()));
    case Op::floor: return integer ? operand : narrow_real(std::floor(operand.real()));
    case Op::to_int: return integer ? operand : narrow_real(operand.real());
    case Op::sqrt: return defined(std::sqrt(operand.real()));
    case Op::log2: return defined(std::log2(operand.real()));
    default: return operand.real();
  }
}

Value apply(Op op, const Value& left, const Value& right) {
  if (op == Op::equal) return left == right;
  if (op == Op::not_equal) return !(left == right);
  if (left.is_integer() && right.is_integer()) return apply_integer(op, left.integer(), right.integer());
  if (op == Op::add && left.is_string() && right.is_string()) {
    constexpr std::size_t longest_string = 4096;
    if (left.string().size() + right.string().size() > longest_string) {
      throw InputError{"a string is longer than {} characters", longest_string};
    }
    return left.string() + right.string();
  }
  return apply_real(op, left.real(), right.real());
}

}  // namespace tunefarm::syntax
