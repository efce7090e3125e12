#pragma once

#include "common/base/enums.h"
#include "spec/expression/expression.h"
#include "spec/solver/solver.h"

// Tensors and scalars for one problem. Every error is an InputError with file, line and key.
namespace tunefarm {

// `value`, the result of `expression`, as a kernel reads it. Throws if it does not fit in `type`.
Bytes encode_scalar(const Expression& expression, Value value, DataType type);

// Throws unless the file's elements are of `type`.
void check_type(const DataFile& file, DataType type);

// Without `content` and `expected`.
Tensor evaluate_tensor(const TensorSpec& spec, const Scope& scope);

// Sets those two, where the manifest gives them and the tensor's role has a use for them.
void add_data(const TensorSpec& spec, const Scope& scope, Tensor& tensor);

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
