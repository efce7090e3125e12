#include "cli/commands.h"
#include "cli/options.h"
#include "client/input.h"
#include "common/base/log.h"
#include "common/base/random.h"
#include "common/base/text.h"
#include "spec/solver/instance.h"
#include "spec/solver/manifest.h"
#include "spec/t1/t1.h"

namespace tunefarm {
namespace {

struct Options {
  std::string file;
  std::optional<std::string> problem;
  std::optional<std::string> target;
  std::optional<std::int64_t> max_steps;
  bool count = false;
  bool json = false;
};

std::shared_ptr<const Solver> find_solver(const std::string& file_or_id) {
  if (fs::is_regular_file(file_or_id)) return load_solver(fs::path{file_or_id});
  if (auto solver = find_builtin_solver(file_or_id)) return solver;
  if (file_or_id.find_first_of("./") != std::string::npos) throw InputError{"{}: there is no such file", file_or_id};
  std::vector<std::string> ids;
  for (const auto& solver : builtin_solvers()) ids.push_back(solver->id);
  throw InputError{"'{}' is neither a file nor a built-in solver; {}", file_or_id, suggest(file_or_id, ids)};
}

Space space_for_problem(const std::shared_ptr<const Solver>& solver, const std::string& line, const Target& target) {
  ProblemList list = client::problem_list_for({solver}, std::nullopt);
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

Space load_space(const Options& options) {
  if (is_t1_file(options.file)) {
    if (options.problem) throw InputError{"--problem: a T1 file holds its own problem; leave the option out"};
    return load_t1_space(options.file);
  }
  const Target target = options.target ? parse_option("--target", *options.target, named_target) : Target{};
  const auto solver = find_solver(options.file);
  return options.problem ? space_for_problem(solver, *options.problem, target) : space_for_any_problem(*solver, target);
}

std::string estimate(const Space& space) {
  constexpr int samples = 200'000;
  Random random{0};
  int valid = 0;
  for (int sample = 0; sample < samples; ++sample) valid += space.is_valid(random.below(space.size())) ? 1 : 0;
  return fmt::format("{} of {} random points are valid, which suggests {} {:.2g} of the {}", valid, samples,
                     valid > 0 ? "about" : "under", std::max(valid, 1) * static_cast<double>(space.size()) / samples,
                     space.size());
}

std::uint64_t count(const Space& space, std::uint64_t max_steps) {
  constexpr std::uint64_t quiet_steps = 10'000'000;  // Under a second.
  std::optional<std::uint64_t> valid = space.count(INT64_MAX, std::min(max_steps, quiet_steps));
  if (!valid) log::info("the exact count takes long; {}", estimate(space));
  if (!valid && max_steps > quiet_steps) valid = space.count(INT64_MAX, max_steps);
  if (!valid) throw InputError{"gave up counting after {} steps; raise --max-steps. Tuning needs no count", max_steps};
  return *valid;
}

void list(const Space& space, bool json, std::uint64_t max_steps) {
  constexpr std::size_t most_in_json = 1'000'000;
  Table table{{"config"}};
  std::size_t listed = 0;
  std::uint64_t misses_in_a_row = 0;
  for (Space::Index index = 0; index < space.size();) {
    if (const Space::Index next = space.skip_invalid(index); next != index) {
      if (++misses_in_a_row > max_steps) {
        throw InputError{"gave up after {} steps without a valid config; raise --max-steps", max_steps};
      }
      index = next;
      continue;
    }
    misses_in_a_row = 0;
    const std::string config = serialize(space.at(index++));
    if (!json) {
      fmt::print("{}\n", config);
    } else if (++listed <= most_in_json) {
      table.add_row({config});
    } else {
      throw InputError{"--json lists at most {} configs; without it, they are printed as they are found", most_in_json};
    }
  }
  if (json) table.print_json();
}

int run(const Options& options) {
  constexpr std::int64_t usual_steps = 500'000'000;
  const Space space = load_space(options);
  const std::uint64_t max_steps = options.max_steps.value_or(usual_steps);
  if (options.count) {
    fmt::print("{}\n", count(space, max_steps));
  } else {
    list(space, options.json, max_steps);
  }
  return exit_done;
}

}  // namespace

void add_space(CommandLine& command_line) {
  const auto options = std::make_shared<Options>();
  command_line.add("space", "List or count a solver's valid configs")
      .argument("FILE", options->file, "A manifest, a T1 file (.json) or a built-in solver's id")
      .flag("--count", options->count, "Print only their number")
      .option("--problem PROBLEM", options->problem, "The problem, if the constraints depend on it")
      .option("--target TARGET", options->target, "The GPU whose limits apply (default: those of the host back end)")
      .option("--max-steps", options->max_steps, "Give up after trying this many values (default: 500000000)", 1)
      .flag("--json", options->json, "Print JSON")
      .example("tunefarm space rowsum.toml --problem 'rowsum rows=512 cols=1024' --count")
      .run([options] { return run(*options); });
}

}  // namespace tunefarm
