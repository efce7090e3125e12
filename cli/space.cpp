#include "cli/commands.h"
#include "cli/options.h"
#include "common/problem/problem_list.h"
#include "common/solver/instance.h"
#include "common/solver/manifest.h"

namespace tunefarm {
namespace {

struct Options {
  std::string file;
  std::optional<std::string> problem;
  std::optional<std::string> target;
  bool count = false;
  bool json = false;
};

std::shared_ptr<const Solver> find_solver(const std::string& file_or_id) {
  for (const auto& solver : builtin_solvers()) {
    if (solver->id == file_or_id) return solver;
  }
  return load_solver(fs::path{file_or_id});
}

Space space_for_problem(const std::shared_ptr<const Solver>& solver, const std::string& line, const Target& target) {
  ProblemList list{{{solver->primitive.name, solver->primitive.fields}}, std::nullopt};
  list.add_line(line, "--problem");
  if (list.problems().size() > 1) throw InputError{"--problem: the line has several directions; choose one with -F"};
  const Instance instance{solver, list.problems().front().problem, target};
  if (instance.obstacle()) throw InputError{"{} does not apply to the problem: {}", solver->id, *instance.obstacle()};
  return instance.space();
}

Space space_for_any_problem(const Solver& solver, const Target& target) {
  std::vector<Axis> axes;
  for (const ParamSpec& param : solver.params) axes.push_back({param.name, param.values});
  try {
    return Space{std::move(axes), solver.constraints, device_scope(target)};
  } catch (const InputError& error) {
    throw InputError{"{}; the space depends on the problem, so give one with --problem", error.what()};
  }
}

int run(const Options& options) {
  const Target target = options.target ? parse_option("--target", *options.target, named_target) : Target{};
  const auto solver = find_solver(options.file);
  const Space space =
      options.problem ? space_for_problem(solver, *options.problem, target) : space_for_any_problem(*solver, target);
  if (options.count) {
    fmt::print("{}\n", space.count(INT64_MAX, UINT64_MAX).value());
    return exit_done;
  }
  Table table{{"config"}};
  for (Space::Index index = 0; index < space.size();) {
    if (const Space::Index next = space.skip_invalid(index); next != index) {
      index = next;
    } else if (options.json) {
      table.add_row({serialize(space.at(index++))});
    } else {
      fmt::print("{}\n", serialize(space.at(index++)));
    }
  }
  if (options.json) table.print_json();
  return exit_done;
}

}  // namespace

void add_space(CommandLine& command_line) {
  const auto options = std::make_shared<Options>();
  command_line.add("space", "List or count a solver's valid configs")
      .argument("FILE", options->file, "A manifest, or a built-in solver's id")
      .flag("--count", options->count, "Print only their number")
      .option("--problem", options->problem, "The problem, if the constraints depend on it")
      .option("--target", options->target, "The GPU whose limits apply (default: those of the host back end)")
      .flag("--json", options->json, "Print JSON")
      .example("tunefarm space rowsum.toml --problem 'rowsum rows=512 cols=1024' --count")
      .run([options] { return run(*options); });
}

}  // namespace tunefarm
