#include <cmath>

#include "spec/expression/incremental.h"
#include "tests/fuzz/targets/targets.h"

namespace tunefarm::fuzz {
namespace {

// Any name has a value, which its first letter chooses.
Scope scope_for(const Expression& expression, std::size_t shift) {
  static const std::vector<Value> values{64, 0, -3, 2.5, "fp32", INT64_MAX, INT64_MIN, 1e308, 1};
  Scope scope;
  for (const std::string& name : expression.names()) scope[name] = values[(name[0] - 'A' + shift) % values.size()];
  return scope;
}

void expect_spelling_reads_back(const Value& value) {
  if (value.is_string() || !std::isfinite(value.real())) return;
  const Value read = Value::parse(value.text());
  expect(read == value && read.kind() == value.kind(), "a number's text reads back as that number");
}

bool evaluate_expression(std::string_view input) {
  std::optional<Expression> expression;
  if (!accepts([&] { expression.emplace(std::string{input}); })) return false;
  std::optional<IncrementalExpression> incremental;
  accepts([&] { incremental.emplace(*expression, Scope{}); });
  for (const std::size_t shift : {0, 4}) {
    const Scope scope = scope_for(*expression, shift);
    accepts([&] { return expression->evaluate_list(scope); });
    accepts([&] { return expression->integer(scope, 1); });
    Value value;
    if (!accepts([&] { value = expression->evaluate(scope); })) continue;
    expect_spelling_reads_back(value);
    for (std::size_t slot = 0; const std::string& name : expression->names()) {
      incremental.value().set(slot++, scope.at(name));
    }
    expect(incremental.value().holds() == value.truth(), "both evaluators agree");
  }
  return true;
}

Seeds expression_seeds() {
  return {"BLOCK * UNROLL <= cols < 2**31",
          "64 if cols >= 64 and not rows % 2 or A else -32",
          "ceil_div(A, 64) + A // 3 - B / 2.5e-3 + (1 << 4 | 3 & 5 ^ 0x10 >> 1)",
          "E in ['fp16', \"fp32\"] and device.warp_size not in (32, 64)",
          "[2**i for i in range(1, 9, 2) if i != 3] + list(range(4))",
          "min(A, 4) * max([1, D]) + abs(C) + int(D) + float(A) + Size[0]",
          "max([gcd(i, A) for i in range(3)]) + round_up(A, 5) + floor(sqrt(A)) + ceil(log2(D)) + True"};
}

}  // namespace

const FuzzTarget expressions{"expressions", evaluate_expression, expression_seeds};

}  // namespace tunefarm::fuzz
