#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "common/domain/value.h"

namespace tunefarm {

namespace syntax {
struct Tree;
}

// A formula in Python's syntax and arithmetic that can only compute a value: it has no statements, attributes or
// imports, and its work is bounded. Immutable and cheap to copy. Every error is an InputError that starts with the
// origin and quotes the text.
class Expression {
 public:
  // `origin` says where the text stands, as in "rowsum.toml:12: constraints".
  explicit Expression(std::string text, std::string origin = "expression");

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] const std::vector<std::string>& names() const;

  // Throws unless every name is among `known`.
  void check_names(std::span<const std::string> known) const;

  [[nodiscard]] Value evaluate(const Scope& scope) const;
  [[nodiscard]] std::int64_t integer(const Scope& scope, std::int64_t least) const {
    return as_integer(evaluate(scope), least);
  }
  [[nodiscard]] double real(const Scope& scope) const { return as_real(evaluate(scope)); }
  // These convert a result of this expression, and throw if it is of another kind or is below `least`.
  [[nodiscard]] std::int64_t as_integer(const Value& value, std::int64_t least = INT64_MIN) const;
  [[nodiscard]] double as_real(const Value& value) const;
  // For list displays, comprehensions, ranges and their sums.
  [[nodiscard]] std::vector<Value> evaluate_list(const Scope& scope) const;

  // The same formula, in which each name of `lists` stands for its whole list, and so needs no value.
  [[nodiscard]] Expression with_lists(const std::map<std::string, std::vector<Value>>& lists) const;

  // The fast path. `bind` makes a frame whose first slots hold the values of `names()`; names missing from `scope`
  // are left for the caller to fill in.
  [[nodiscard]] std::vector<Value> bind(const Scope& scope) const;
  [[nodiscard]] Value evaluate(std::span<Value> frame) const;

  // Throws an InputError about this expression.
  [[noreturn]] void fail(std::string_view problem) const;

 private:
  friend class IncrementalExpression;

  [[nodiscard]] std::vector<Value> bind_all(const Scope& scope) const;
  template <class Compute>
  auto with_origin(const Compute& compute) const;

  std::string text_;
  std::string origin_;
  std::shared_ptr<const syntax::Tree> tree_;
};

}  // namespace tunefarm
