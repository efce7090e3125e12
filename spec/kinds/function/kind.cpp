// A Python function, which launches whatever it likes on the farm's tensors, or one that launches Triton's kernels. See
// worker/kinds/function/.

#include "common/base/text.h"
#include "spec/solver/reader.h"

namespace tunefarm {
namespace function_solver {
namespace {

void read(const Toml& document, const manifest::ManifestFile& place, Solver& solver) {
  for (const std::string_view key : {"kernels", "macros", "options", "conventions", "workspace"}) {
    if (const Toml* value = document.find(key))
      value->fail(fmt::format("this does not go with '{}'; remove one of them", solver.kind->key));
  }
  std::ignore = manifest::read_python_entry(document.at(solver.kind->key));
  manifest::read_primitive_and_space(document, {solver.kind->key, "tolerance", "exact"}, place, solver);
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

void read_triton(const Toml& document, const manifest::ManifestFile& place, Solver& solver) {
  if (solver.algorithm != triton_algorithm)
    document.at("algorithm").fail(fmt::format("write {:?}, by which its records are known", triton_algorithm));
  read(document, place, solver);
  solver.python.value().uses_triton = true;
}

// What Triton compiles follows from the solver, its packages and the problem's arguments, so a build's key has those.
Program triton_program_of(const Solver& solver, const Scope& scope) {
  Program program = program_of(solver, scope);
  std::vector<std::string>& options = program.source.options = solver.python.value().packages;
  options.insert(options.end(), {solver.content_hash.hex, solver.primitive.hash.hex});
  for (const std::string& field : solver.primitive.fields) options.push_back(scope.at(field).text());
  program.variant.entries.push_back({solver.id});
  return program;
}

}  // namespace
}  // namespace function_solver

extern const SolverKind function_kind{.key = "function",
                                      .read = function_solver::read,
                                      .program = function_solver::program_of,
                                      .executor = "function",
                                      .is_checked = true};

// The interpreter is far slower than any reference, so the timeout is not scaled from that.
extern const SolverKind triton_kind{.key = "triton",
                                    .read = function_solver::read_triton,
                                    .program = function_solver::triton_program_of,
                                    .compiles_itself = true,
                                    .executor = "function",
                                    .is_checked = true,
                                    .has_fixed_shapes = true,
                                    .run_timeout = std::chrono::seconds{30}};

}  // namespace tunefarm
