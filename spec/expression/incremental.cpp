#include "spec/expression/incremental.h"

#include <algorithm>
#include <array>

#include "spec/expression/syntax.h"

namespace tunefarm {
namespace {

using syntax::Node;
using syntax::Op;

bool has_lists(Op op) {
  constexpr std::array ops{Op::list, Op::comprehension, Op::to_list, Op::range, Op::in, Op::min, Op::max};
  return std::ranges::find(ops, op) != ops.end();
}

bool is_lazy(Op op) { return op == Op::logical_and || op == Op::logical_or; }

// Constraints are mostly integer arithmetic, which is inlined here.
Value apply_quickly(Op op, const Value& left, const Value& right) {
  std::int64_t result = 0;
  const bool are_integers = left.is_integer() && right.is_integer();
  if (are_integers && syntax::try_on_integers(op, left.integer(), right.integer(), result)) return result;
  return syntax::apply(op, left, right);
}

}  // namespace

IncrementalExpression::IncrementalExpression(Expression expression, const Scope& fixed)
    : expression_{std::move(expression)}, frame_{expression_.bind(fixed)}, readers_(expression_.names().size()) {
  std::vector<Part> enclosing;
  add(expression_.tree_->root, enclosing);
}

IncrementalExpression::Part IncrementalExpression::add(const Node& node, std::vector<Part>& enclosing) {
  const auto part = static_cast<Part>(terms_.size());
  terms_.push_back({.node = &node,
                    .slot = node.slot,
                    .op = node.op,
                    .has_lists = has_lists(node.op),
                    .is_binary = node.operands.size() == 2 && !has_lists(node.op) && !is_lazy(node.op)});
  enclosing.push_back(part);
  if (node.op == Op::name) {
    // Parts are numbered from the outside in, so those up to the last reader are listed already.
    std::vector<Part>& readers = readers_[node.slot];
    const auto first = readers.empty() ? enclosing.begin() : std::ranges::upper_bound(enclosing, readers.back());
    readers.insert(readers.end(), first, enclosing.end());
  } else {
    add_operands(node, part, enclosing);
  }
  enclosing.pop_back();
  return part;
}

// Inside a part with lists only the free names become parts, since the rest may read a comprehension's variable.
void IncrementalExpression::add_operands(const Node& node, Part whole, std::vector<Part>& enclosing) {
  for (const Node& operand : node.operands) {
    if (terms_[whole].has_lists && (operand.op != Op::name || operand.slot >= readers_.size())) {
      add_operands(operand, whole, enclosing);
    } else {
      const Part added = add(operand, enclosing);
      terms_[whole].operands.push_back(added);
    }
  }
}

void IncrementalExpression::set(std::size_t slot, const Value& value) {
  frame_[slot] = value;
  for (const Part reader : readers_[slot]) terms_[reader].known = false;
}

[[gnu::always_inline]] inline const Value& IncrementalExpression::value(Part part) {
  Term& term = terms_[part];
  if (term.op == Op::name) return frame_[term.slot];
  if (!term.known) update(term);
  return term.value;
}

void IncrementalExpression::update(Term& term) {
  const std::vector<Part>& operands = term.operands;
  if (term.is_binary) [[likely]] {
    const Value& left = value(operands[0]);
    term.value = apply_quickly(term.op, left, value(operands[1]));
  } else if (term.has_lists || operands.empty()) {
    term.value = syntax::evaluate(*term.node, frame_);
  } else if (const Value& first = value(operands[0]); term.op == Op::conditional) {
    term.value = value(operands[first.truth() ? 1 : 2]);
  } else if (is_lazy(term.op)) {
    term.value = first.truth() == (term.op == Op::logical_or) ? first : value(operands[1]);
  } else {
    term.value = syntax::apply(term.op, first);
  }
  term.known = true;
}

bool IncrementalExpression::holds() {
  try {
    return value(0).truth();
  } catch (const ArithmeticError&) {
    return false;
  } catch (const InputError& error) {
    expression_.fail(error.what());
  }
}

std::optional<Value> IncrementalExpression::value_of(Part part) {
  try {
    return value(part);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

std::vector<IncrementalExpression::Part> IncrementalExpression::parts_without(std::span<const std::size_t> open) const {
  std::vector<bool> is_open(terms_.size());
  for (const std::size_t slot : open) {
    for (const Part reader : readers_[slot]) is_open[reader] = true;
  }
  std::vector<Part> parts;
  for (Part part = 0; part < terms_.size(); ++part) {
    if (!is_open[part]) continue;
    for (const Part operand : terms_[part].operands) {
      if (!is_open[operand] && terms_[operand].op != Op::constant) parts.push_back(operand);
    }
  }
  return parts;
}

}  // namespace tunefarm
