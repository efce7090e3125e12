#include "cli/commands.h"
#include "cli/options.h"
#include "client/input.h"
#include "common/base/text.h"
#include "spec/solver/instance.h"
#include "spec/solver/manifest.h"

namespace tunefarm {
namespace {

using Solvers = std::vector<std::shared_ptr<const Solver>>;

struct SolversArguments {
  std::optional<std::string> problem;
  std::vector<std::string> manifests;
  std::optional<std::string> target;
  FormatOptions format;
};

Cell yes_or_no(bool value) { return value ? "yes" : "no"; }

Table registry_table(const Solvers& solvers) {
  Table table{{"solver", "primitive", "algorithm", "tunable", "dynamic", "former_ids", "description"}};
  for (const auto& s : solvers) {
    table.add_row({s->id, s->primitive.name, s->algorithm, yes_or_no(s->tunable()), yes_or_no(s->dynamic),
                   s->former_ids.empty() ? Cell{} : Cell{join(s->former_ids, " ")}, s->description});
  }
  return table;
}

std::vector<Cell> applicability_row(const Instance& instance, const Problem& problem) {
  constexpr std::uint64_t counting_steps = 10'000'000;
  const Solver& solver = instance.solver();
  if (const auto& obstacle = instance.obstacle()) {
    return {problem.key, solver.id, solver.algorithm, yes_or_no(false), {}, {}, {}, {}, *obstacle};
  }
  const std::optional<std::uint64_t> count = instance.space().count(INT64_MAX, counting_steps);
  const std::optional<Config> config = instance.default_config();
  const std::optional<double> efficiency = instance.efficiency();
  return {problem.key,
          solver.id,
          solver.algorithm,
          yes_or_no(true),
          count ? Cell{static_cast<std::int64_t>(*count)} : Cell{},
          config ? Cell{serialize(*config)} : Cell{},
          instance.workspace_bytes(),
          efficiency ? Cell{*efficiency} : Cell{},
          {}};
}

Table applicability_table(const Solvers& solvers, const std::string& line, const Target& target) {
  ProblemList list = client::problem_list_for(solvers, std::nullopt);
  list.add_line(line, "--problem");
  Table table{
      {"problem", "solver", "algorithm", "applies", "configs", "default", "workspace_bytes", "efficiency", "why_not"}};
  for (const WeightedProblem& each : list.problems()) {
    for (const auto& solver : solvers) {
      if (solver->primitive.name != each.problem.primitive) continue;
      table.add_row(applicability_row(Instance{solver, each.problem, target}, each.problem));
    }
  }
  return table;
}

int solvers_command(const SolversArguments& options) {
  Solvers solvers = builtin_solvers();
  for (const std::string& manifest : options.manifests) solvers.push_back(load_solver(fs::path{manifest}));
  const Target target = options.target ? parse_option("--target", *options.target, named_target) : Target{};
  options.format.print(options.problem ? applicability_table(solvers, *options.problem, target)
                                       : registry_table(solvers));
  return exit_done;
}

}  // namespace

void add_solvers(CommandLine& command_line) {
  const auto options = std::make_shared<SolversArguments>();
  Subcommand& command =
      command_line.add("solvers", "List the solvers, or say which apply to a problem and why not the others");
  command.option("PROBLEM", options->problem, "The same as --problem")
      .option("--problem PROBLEM", options->problem, "A problem's key or MIOpenDriver line")
      .exclusive("PROBLEM", "--problem")
      .option("--manifest FILE", options->manifests, "Add your own solver to the built-in ones")
      .option("--target TARGET", options->target, "The GPU whose limits apply (default: those of the host back end)");
  declare(command, options->format);
  command.example("tunefarm solvers --problem 'conv -n 8 -c 64 -H 56 -W 56 -k 64 -y 3 -x 3 -F 1'").run([options] {
    return solvers_command(*options);
  });
}

}  // namespace tunefarm
