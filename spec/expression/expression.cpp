#include "spec/expression/expression.h"

#include <algorithm>
#include <optional>

#include "common/base/text.h"
#include "spec/expression/syntax.h"

namespace tunefarm {
namespace {

using syntax::Node;
using syntax::Op;

class Evaluation {
 public:
  explicit Evaluation(std::span<Value> frame) : frame_{frame} {}

  // Most nodes are leaves, and are read without a call.
  Value value(const Node& node) {
    if (node.op == Op::name) return frame_[node.slot];
    return node.op == Op::constant ? node.constant : compute(node);
  }

  std::vector<Value> list(const Node& node) {
    std::vector<Value> items;
    append(node, items);
    return items;
  }

 private:
  static constexpr int most_elements = 100000;

  Value compute(const Node& node) {
    const std::vector<Node>& operands = node.operands;
    switch (node.op) {
      case Op::conditional: return value(operands[value(operands[0]).truth() ? 1 : 2]);
      case Op::logical_and:
      case Op::logical_or: {
        const Value left = value(operands[0]);
        return left.truth() == (node.op == Op::logical_or) ? left : value(operands[1]);
      }
      case Op::in: return contains(node);
      case Op::min:
      case Op::max: return extreme(node);
      case Op::list:
      case Op::comprehension:
      case Op::to_list:
      case Op::range: throw InputError{"a list stands where one value is needed"};
      default: {
        const Value first = value(operands[0]);
        return operands.size() == 1 ? syntax::apply(node.op, first) : syntax::apply(node.op, first, value(operands[1]));
      }
    }
  }

  bool contains(const Node& node) {
    const Value wanted = value(node.operands[0]);
    const Node& among = node.operands[1];
    if (among.op != Op::list) return std::ranges::count(list(among), wanted) > 0;
    return std::ranges::count_if(among.operands, [&](const Node& item) { return value(item) == wanted; }) > 0;
  }

  Value extreme(const Node& node) {
    std::optional<Value> best;
    const auto consider = [&](const Value& item) {
      if (!best || syntax::apply(node.op == Op::min ? Op::less : Op::greater, item, *best).truth()) best = item;
    };
    // A name holds one value, so its largest is itself. T1 files rely on this, as in max(tile_size).
    if (node.operands.size() == 1 && node.operands[0].op != Op::name) {
      for (const Value& item : list(node.operands[0])) consider(item);
    } else {
      for (const Node& operand : node.operands) consider(value(operand));
    }
    if (!best) throw ArithmeticError{"an empty list has no least or largest element"};
    return *best;
  }

  void push(std::vector<Value>& items, const Value& item) {
    if (++elements_ > most_elements) throw InputError{"its lists have more than {} elements", most_elements};
    items.push_back(item);
  }

  void append(const Node& node, std::vector<Value>& items) {
    const std::vector<Node>& operands = node.operands;
    switch (node.op) {
      case Op::list:
        for (const Node& operand : operands) push(items, value(operand));
        return;
      case Op::add:
      case Op::to_list:
        for (const Node& operand : operands) append(operand, items);
        return;
      case Op::conditional: return append(operands[value(operands[0]).truth() ? 1 : 2], items);
      case Op::range: return append_range(operands, items);
      case Op::comprehension:
        for (const Value& item : list(operands[1])) {
          frame_[node.slot] = item;
          if (operands.size() == 2 || value(operands[2]).truth()) push(items, value(operands[0]));
        }
        return;
      default: throw InputError{"one value stands where a list is needed"};
    }
  }

  void append_range(const std::vector<Node>& bounds, std::vector<Value>& items) {
    const std::int64_t start = bounds.size() > 1 ? value(bounds[0]).integer() : 0;
    const std::int64_t stop = value(bounds[bounds.size() > 1 ? 1 : 0]).integer();
    const std::int64_t step = bounds.size() > 2 ? value(bounds[2]).integer() : 1;
    if (step == 0) throw ArithmeticError{"the step of a range is 0"};
    for (std::int64_t i = start; step > 0 ? i < stop : i > stop;) {
      push(items, i);
      if (__builtin_add_overflow(i, step, &i)) return;
    }
  }

  std::span<Value> frame_;
  int elements_ = 0;
};

// `kept` gets the names that are still free. Slots are renumbered to match, which leaves variables where they are.
void put_lists(Node& node, const syntax::Tree& original, const std::map<std::string, std::vector<Value>>& lists,
               std::vector<std::string>& kept) {
  for (Node& operand : node.operands) put_lists(operand, original, lists, kept);
  if (node.op != Op::name || node.slot >= original.names.size()) return;
  const std::string& name = original.names[node.slot];
  if (const auto found = lists.find(name); found != lists.end()) {
    node = {.op = Op::list};
    for (const Value& item : found->second) node.operands.push_back({.constant = item});
  } else {
    node.slot = static_cast<std::size_t>(std::ranges::find(kept, name) - kept.begin());
    if (node.slot == kept.size()) kept.push_back(name);
  }
}

}  // namespace

Value syntax::evaluate(const Node& node, std::span<Value> frame) { return Evaluation{frame}.value(node); }

template <class Compute>
auto Expression::with_origin(const Compute& compute) const {
  try {
    return compute();
  } catch (const ArithmeticError& error) {
    throw ArithmeticError{"{}: in \"{}\": {}", origin_, shorten(text_, 200), error.what()};
  } catch (const InputError& error) {
    fail(error.what());
  }
}

Expression::Expression(std::string text, std::string origin) : text_{std::move(text)}, origin_{std::move(origin)} {
  tree_ = with_origin([&] { return std::make_shared<const syntax::Tree>(syntax::parse(text_)); });
}

void Expression::fail(std::string_view problem) const {
  throw InputError{"{}: in \"{}\": {}", origin_, shorten(text_, 200), problem};
}

const std::vector<std::string>& Expression::names() const { return tree_->names; }

void Expression::check_names(std::span<const std::string> known) const {
  for (const std::string& name : names()) {
    if (std::ranges::find(known, name) == known.end()) {
      fail(fmt::format("'{}' is not known here; {}", name, suggest(name, known)));
    }
  }
}

Expression Expression::with_lists(const std::map<std::string, std::vector<Value>>& lists) const {
  syntax::Tree tree{.root = tree_->root, .slots = tree_->slots};
  put_lists(tree.root, *tree_, lists, tree.names);
  Expression changed = *this;
  changed.tree_ = std::make_shared<const syntax::Tree>(std::move(tree));
  return changed;
}

std::vector<Value> Expression::bind(const Scope& scope) const {
  std::vector<Value> frame(tree_->slots);
  for (std::size_t slot = 0; const std::string& name : names()) {
    if (const auto found = scope.find(name); found != scope.end()) frame[slot] = found->second;
    ++slot;
  }
  return frame;
}

std::vector<Value> Expression::bind_all(const Scope& scope) const {
  for (const std::string& name : names()) {
    if (!scope.contains(name)) fail(fmt::format("'{}' has no value here", name));
  }
  return bind(scope);
}

Value Expression::evaluate(std::span<Value> frame) const {
  if (std::int64_t result = 0; syntax::evaluate_integers(tree_->root, frame, result)) return result;
  return with_origin([&] { return Evaluation{frame}.value(tree_->root); });
}

Value Expression::evaluate(const Scope& scope) const {
  std::vector<Value> frame = bind_all(scope);
  return evaluate(frame);
}

std::int64_t Expression::as_integer(const Value& value, std::int64_t least) const {
  const std::int64_t result = with_origin([&] { return value.integer(); });
  if (result < least) fail(fmt::format("the result is {}, and must be at least {}", result, least));
  return result;
}

double Expression::as_real(const Value& value) const {
  return with_origin([&] { return value.real(); });
}

std::vector<Value> Expression::evaluate_list(const Scope& scope) const {
  std::vector<Value> frame = bind_all(scope);
  return with_origin([&] { return Evaluation{frame}.list(tree_->root); });
}

}  // namespace tunefarm
