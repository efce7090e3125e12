// A Python function, which launches whatever it likes on the farm's tensors. See worker/kinds/function/.

#include "common/base/text.h"
#include "spec/solver/reader.h"

namespace tunefarm {
namespace function_solver {
namespace {

void read(const Toml& document, const manifest::ManifestFile& place, Solver& solver) {
  for (const std::string_view key : {"kernels", "macros", "options", "conventions", "workspace"}) {
    if (const Toml* value = document.find(key)) value->fail("this does not go with 'function'; remove one of them");
  }
  std::ignore = manifest::read_python_entry(document.at("function"));
  manifest::read_primitive_and_space(document, {"function", "tolerance", "exact"}, place, solver);
  if (solver.primitive.reference) {
    document.at("primitive").fail("a Python function cannot be checked against a kernel; name a reference in Python");
  }
  manifest::set_hashes(solver);
}

// "BLOCK=64,FAST=True".
Program program_of(const Solver& solver, const Scope& scope) {
  std::vector<std::string> keywords;
  for (const ParamSpec& param : solver.params) {
    const Value& value = scope.at(param.name);
    const std::string truth = value.truth() ? "True" : "False";
    keywords.push_back(fmt::format("{}={}", param.name, param.is_boolean ? truth : value.text()));
  }
  return {.source = {.text = {join(keywords, ",")}}};
}

}  // namespace
}  // namespace function_solver

extern const SolverKind function_kind{.key = "function",
                                      .read = function_solver::read,
                                      .program = function_solver::program_of,
                                      .executor = "function",
                                      .is_checked = true};

}  // namespace tunefarm
