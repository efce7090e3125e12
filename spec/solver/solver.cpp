#include "spec/solver/solver.h"

#include "common/base/text.h"

namespace tunefarm {

Toolchain toolchain_for(const Solver& solver, Toolchain of_worker) {
  if (!solver.python || solver.python->packages.empty()) return of_worker;
  const std::string packages = join(solver.python->packages, " ");
  if (solver.kind->is_compiled) return {std::move(of_worker.compiler), of_worker.runtime + "; " + packages};
  return {packages, std::move(of_worker.runtime)};
}

std::vector<NamedValue> named_values(const Solver& solver, std::string_view perf_config) {
  const std::vector<std::string_view> words = split(perf_config, ',');
  std::vector<NamedValue> named;
  if (words.size() != solver.params.size()) return named;
  for (const ParamSpec& param : solver.params) {
    const std::string_view word = words[named.size()];
    // The string "2" is spelled as the number is.
    const bool is_string = std::ranges::count(param.values, Value{word}) > 0;
    named.push_back({param.name, is_string ? Value{word} : Value::parse(word), param.is_boolean});
  }
  return named;
}

}  // namespace tunefarm
