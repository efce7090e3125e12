#include "spec/expression/syntax.h"

namespace tunefarm::syntax {
namespace {

const Value* leaf(const Node& node, const Value* frame) {
  if (node.op == Op::name) return &frame[node.slot];
  return node.op == Op::constant ? &node.constant : nullptr;
}

// These two return false where the general evaluator must take over.
bool compute(const Node& node, const Value* frame, std::int64_t& result);

[[gnu::always_inline]] inline bool get(const Node& node, const Value* frame, std::int64_t& result) {
  const Value* value = leaf(node, frame);
  if (value == nullptr) return compute(node, frame, result);
  if (!value->is_integer()) return false;
  result = value->integer();
  return true;
}

bool compute(const Node& node, const Value* frame, std::int64_t& result) {
  const Op op = node.op;
  const std::span<const Node> operands{node.operands};
  if (operands.empty()) return false;
  // Strings are mostly compared with a name on one side and a constant on the other.
  if ((op == Op::equal || op == Op::not_equal) && leaf(operands[0], frame) != nullptr &&
      leaf(operands[1], frame) != nullptr) {
    result = (*leaf(operands[0], frame) == *leaf(operands[1], frame)) == (op == Op::equal) ? 1 : 0;
    return true;
  }
  if (op == Op::comprehension || !get(operands[0], frame, result)) return false;
  if (op == Op::conditional) return get(operands[result != 0 ? 1 : 2], frame, result);
  if (op == Op::logical_and) return result == 0 || get(operands[1], frame, result);
  if (op == Op::logical_or) return result != 0 || get(operands[1], frame, result);
  if (op == Op::logical_not) return try_on_integers(Op::equal, result, 0, result);
  std::int64_t right = 0;
  return operands.size() == 2 && get(operands[1], frame, right) && try_on_integers(op, result, right, result);
}

}  // namespace

bool evaluate_integers(const Node& node, std::span<const Value> frame, std::int64_t& result) {
  return get(node, frame.data(), result);
}

}  // namespace tunefarm::syntax
