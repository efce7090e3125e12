#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/domain/value.h"

// The tree behind Expression. Private to this folder.
namespace tunefarm::syntax {

enum class Op : std::uint8_t {
  constant,
  name,
  list,
  comprehension,  // Operands: the element, the list that the variable runs over, and perhaps a condition.
  conditional,    // Operands: the condition, the value if true, the value if false.
  logical_and,
  logical_or,
  logical_not,
  negate,
  add,
  subtract,
  multiply,
  divide,
  floor_divide,
  modulo,
  power,
  shift_left,
  shift_right,
  bit_and,
  bit_or,
  bit_xor,
  equal,
  not_equal,
  less,
  less_equal,
  greater,
  greater_equal,
  in,
  min,
  max,
  abs,
  ceil_div,
  round_up,
  gcd,
  ceil,
  floor,
  sqrt,
  log2,
  to_int,
  to_float,
  to_list,
  range,
};

struct Node {
  Op op = Op::constant;
  std::size_t slot = 0;  // Of a name, or of a comprehension's variable.
  Value constant;
  std::vector<Node> operands;
};

struct Tree {
  Node root;
  std::vector<std::string> names;  // The free names, in slots from 0.
  std::size_t slots = 0;           // The variables of comprehensions follow them.
};

// Throws InputError.
Tree parse(std::string_view text);

// Throws InputError.
Value evaluate(const Node& node, std::span<Value> frame);

// The same, several times faster, for the usual expression: plain arithmetic on integers that goes well. For any other
// it gives false.
bool evaluate_integers(const Node& node, std::span<const Value> frame, std::int64_t& result);

// Python's rules, except that an integer which leaves 64 bits is an ArithmeticError.
Value apply(Op op, const Value& operand);
Value apply(Op op, const Value& left, const Value& right);

// The fast path for one operator. False for a rare operator, an overflow or an awkward division: `apply` does those.
[[gnu::always_inline]] inline bool try_on_integers(Op op, std::int64_t a, std::int64_t b, std::int64_t& result) {
  const auto set = [&](std::int64_t value) {
    result = value;
    return true;
  };
  const bool divides_plainly = a >= 0 && b > 0;
  switch (op) {
    case Op::add: return !__builtin_add_overflow(a, b, &result) && result != INT64_MIN;
    case Op::subtract: return !__builtin_sub_overflow(a, b, &result) && result != INT64_MIN;
    case Op::multiply: return !__builtin_mul_overflow(a, b, &result) && result != INT64_MIN;
    case Op::floor_divide: return divides_plainly && set(a / b);
    case Op::modulo: return divides_plainly && set(a % b);
    case Op::ceil_div: return divides_plainly && set(a == 0 ? 0 : (a - 1) / b + 1);
    case Op::equal: return set(a == b);
    case Op::not_equal: return set(a != b);
    case Op::less: return set(a < b);
    case Op::less_equal: return set(a <= b);
    case Op::greater: return set(a > b);
    case Op::greater_equal: return set(a >= b);
    case Op::min: return set(std::min(a, b));
    case Op::max: return set(std::max(a, b));
    default: return false;
  }
}

}  // namespace tunefarm::syntax
