#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "spec/expression/expression.h"

namespace tunefarm {

namespace syntax {
enum class Op : std::uint8_t;
struct Node;
}  // namespace syntax

// An expression that is evaluated again and again while few of its names change. Each part keeps its value until a
// name that it reads is set. A slot is a position in `Expression::names()`.
class IncrementalExpression {
 public:
  using Part = std::uint32_t;

  // Names that `fixed` lacks must be set before anything that reads them is evaluated.
  IncrementalExpression(Expression expression, const Scope& fixed);

  void set(std::size_t slot, const Value& value);

  // False where the expression has no value (division by zero). Throws InputError for other faults.
  [[nodiscard]] bool holds();

  // The largest parts that read none of the `open` slots, of which there is at least one. The result depends on the
  // other slots only through these.
  [[nodiscard]] std::vector<Part> parts_without(std::span<const std::size_t> open) const;
  // Nothing if the part has no value. That is no error, since the whole expression may never need it.
  [[nodiscard]] std::optional<Value> value_of(Part part);

 private:
  struct Term {
    const syntax::Node* node = nullptr;
    std::size_t slot = 0;  // Of a name.
    syntax::Op op{};
    bool has_lists = false;  // Such a term is evaluated in one piece.
    bool is_binary = false;  // It always evaluates both operands.
    bool known = false;
    Value value;
    std::vector<Part> operands;
  };

  Part add(const syntax::Node& node, std::vector<Part>& enclosing);
  void add_operands(const syntax::Node& node, Part whole, std::vector<Part>& enclosing);
  const Value& value(Part part);
  void update(Term& term);

  Expression expression_;
  std::vector<Value> frame_;
  std::vector<Term> terms_;                 // The whole comes first.
  std::vector<std::vector<Part>> readers_;  // For each slot.
};

}  // namespace tunefarm
