#include "spec/expression/syntax.h"

namespace tunefarm::syntax {
namespace {

// Each function returns false where the general evaluator must take over.
class IntegerEvaluation {
 public:
  explicit IntegerEvaluation(std::span<const Value> frame) : frame_{frame} {}

  [[gnu::always_inline]] bool get(const Node& node, std::int64_t& result) const {
    const Value* value = leaf(node);
    if (value == nullptr) return compute(node, result);
    if (!value->is_integer()) return false;
    result = value->integer();
    return true;
  }

 private:
  [[nodiscard]] const Value* leaf(const Node& node) const {
    if (node.op == Op::name) return &frame_[node.slot];
    return node.op == Op::constant ? &node.constant : nullptr;
  }

  bool compute(const Node& node, std::int64_t& result) const {
    const Op op = node.op;
    const std::span<const Node> operands{node.operands};
    if (operands.empty()) return false;
    // Strings are mostly compared with a name on one side and a constant on the other.
    if ((op == Op::equal || op == Op::not_equal) && leaf(operands[0]) != nullptr && leaf(operands[1]) != nullptr) {
      result = (*leaf(operands[0]) == *leaf(operands[1])) == (op == Op::equal) ? 1 : 0;
      return true;
    }
    if (op == Op::comprehension || !get(operands[0], result)) return false;
    if (op == Op::conditional) return get(operands[result != 0 ? 1 : 2], result);
    if (op == Op::logical_and) return result == 0 || get(operands[1], result);
    if (op == Op::logical_or) return result != 0 || get(operands[1], result);
    if (op == Op::logical_not) return try_on_integers(Op::equal, result, 0, result);
    std::int64_t right = 0;
    return operands.size() == 2 && get(operands[1], right) && try_on_integers(op, result, right, result);
  }

  std::span<const Value> frame_;
};

}  // namespace

bool evaluate_integers(const Node& node, std::span<const Value> frame, std::int64_t& result) {
  return IntegerEvaluation{frame}.get(node, result);
}

}  // namespace tunefarm::syntax
