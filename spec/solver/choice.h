#pragma once

#include "common/base/enums.h"
#include "spec/expression/expression.h"

// Expressions that choose an enumerator, as a tensor's type and role do. Private to this folder.
namespace tunefarm {

// In `expression`, each enumerator's name stands for itself, as a string.
template <NamedEnum E>
E evaluate_choice(const Expression& expression, const Scope& scope) {
  Scope used;
  for (const std::string& name : expression.names()) {
    const auto found = scope.find(name);
    if (find_enum<E>(name)) {
      used.emplace(name, name);
    } else if (found != scope.end()) {
      used.insert(*found);
    }
  }
  const std::string chosen = expression.evaluate(used).text();
  try {
    return parse_enum<E>(chosen);
  } catch (const InputError& error) {
    expression.fail(error.what());
  }
}

// The enumerator, if `expression` gives the same for every problem.
template <NamedEnum E>
std::optional<E> constant_choice(const Expression& expression) {
  const auto is_enumerator = [](const std::string& name) { return find_enum<E>(name).has_value(); };
  if (!std::ranges::all_of(expression.names(), is_enumerator)) return std::nullopt;
  return evaluate_choice<E>(expression, {});
}

}  // namespace tunefarm
