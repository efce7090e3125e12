// How fast the predicted choice is on shapes that the fit never saw, live on the host back end. Seeded shapes are tuned
// and modelled. Only then are others tuned, and harder. The contenders take turns in one executor.
// Run it again with the same FOLDER to time them again without tuning.
// usage: bench-predict-host FOLDER gemm|conv [SEED]

#include <cmath>

#include "bench/programs.h"
#include "common/base/random.h"
#include "common/base/statistics.h"
#include "common/base/text.h"
#include "search/prediction/tuned_shape.h"
#include "sysdb/native.h"
#include "worker/agent/executor_process.h"

namespace tunefarm {
namespace {

constexpr int rounds = 8;
constexpr int samples_in_a_round = 3;

// Evenly in its logarithm.
int size_between(Random& random, double least, double most) {
  return static_cast<int>(std::lround(least * std::pow(most / least, random.uniform())));
}

std::string random_gemm(Random& random) {
  const int m = size_between(random, 16, 384);
  const int n = size_between(random, 16, 384);
  const int k = size_between(random, 16, 512);
  return fmt::format("gemm m={} n={} k={} {}", m, n, k, random.below(2) == 0 ? "dtype=fp32" : "dtype=bf16 trans_b=1");
}

std::string random_conv(Random& random) {
  const int c = 4 * size_between(random, 2, 24);
  const int k = 4 * size_between(random, 2, 24);
  const int side = size_between(random, 7, 32);
  const int filter = random.below(2) == 0 ? 1 : 3;
  const int direction = random.below(2) == 0 ? 1 : 2;
  return fmt::format("conv -n 1 -c {0} -k {1} -H {2} -W {2} -y {3} -x {3} -p {4} -q {4} -F {5}", c, k, side, filter,
                     filter / 2, direction);
}

struct Tuning {
  int shapes = 0;
  int max_configs = 0;
};

struct Suite {
  std::string_view name;
  std::string (*draw)(Random&);
  Tuning seen;
  Tuning unseen;
};

// Both parts have one store, which saves compiling and lets the second search start from what the first found.
SystemDb tune(const fs::path& folder, const Suite& suite, Random& random, bool with_model) {
  const Tuning tuning = with_model ? suite.seen : suite.unseen;
  const fs::path stem = with_model ? folder : folder / "unseen";
  std::string lines;
  for (int shape = 0; shape < tuning.shapes; ++shape) lines += suite.draw(random) + "\n";
  const auto tunefarm = [&](std::vector<std::string> arguments, const fs::path& out) {
    if (fs::exists(out) && !fs::is_empty(out)) return;
    arguments.insert(arguments.end(),
                     {"--backend", "host", "--workers", "1", "--state", folder / "state", "--out", out});
    write_file(out.string() + ".log", run_tunefarm(std::move(arguments)));
  };
  fs::create_directories(stem);
  write_file(stem / "shapes.txt", lines);
  tunefarm({"run", stem / "shapes.txt", "--max-configs", std::to_string(tuning.max_configs)}, stem / "tuned");
  if (with_model) tunefarm({"model", "--campaign", "1"}, stem / "modelled");
  for (const fs::directory_entry& file : fs::directory_iterator{stem / (with_model ? "modelled" : "tuned")}) {
    if (file.path().extension() == ".tfdb") return read_native(file.path());
  }
  throw Error{"{} has no system DB", stem.string()};
}

struct Pick {
  std::shared_ptr<const Solver> solver;
  std::string config;
  auto operator<=>(const Pick&) const = default;
};

// The ways to choose for a problem that `db` has no record of. Each keeps what it gives the least cost.
class Chooser {
 public:
  Chooser(const SystemDb& db, const Problem& problem) : db_{db}, problem_{problem} {}

  [[nodiscard]] Pick predicted() const {
    std::map<Millis, Pick> picks;
    for (const SolverModel& model : db_.models) {
      const auto shape = untuned_shape(solver(model.solver), problem_, db_.target);
      const auto choice = shape ? choose_config(Predictor{model}, *shape) : std::nullopt;
      if (choice) picks.emplace(choice->time, Pick{solver(model.solver), choice->config});
    }
    return first_of(picks);
  }

  // The fastest record of the nearest shape that has a valid one.
  [[nodiscard]] Pick nearest() const {
    const ProblemPlace here = place_of(problem_);
    std::map<std::pair<int, Millis>, Pick> picks;
    for (const Record& record : db_.records) {
      const ProblemPlace there = place_of(Problem::from_key(record.problem));
      const auto shape = untuned_shape(solver(record.solver), problem_, db_.target);
      if (!shape || !shape->accepts(record.config)) continue;
      picks.emplace(std::pair{distance(here.kind, there.kind) + distance(here.sizes, there.sizes), record.time},
                    Pick{solver(record.solver), record.config});
    }
    return first_of(picks);
  }

  // The default config of the solver with the highest efficiency estimate.
  [[nodiscard]] Pick standard() const {
    std::map<double, Pick> picks;
    for (const auto& each : db_.solvers) {
      const auto shape = untuned_shape(each, problem_, db_.target);
      if (shape && shape->default_config)
        picks.emplace(-shape->efficiency.value_or(0), Pick{each, *shape->default_config});
    }
    return first_of(picks);
  }

  // The fastest of its own records, which `db` does have.
  [[nodiscard]] Pick tuned() const {
    std::map<Millis, Pick> picks;
    for (const Record& record : db_.records) {
      if (record.problem == problem_.key) picks.emplace(record.time, Pick{solver(record.solver), record.config});
    }
    return first_of(picks);
  }

 private:
  [[nodiscard]] std::shared_ptr<const Solver> solver(const std::string& id) const {
    return *std::ranges::find(db_.solvers, id, &Solver::id);
  }
  [[nodiscard]] Pick first_of(const auto& picks) const {
    if (picks.empty()) throw Error{"nothing was chosen for {}", problem_.key};
    return picks.begin()->second;
  }

  const SystemDb& db_;
  const Problem& problem_;
};

class Stopwatch {
 public:
  explicit Stopwatch(Target target) : target_{std::move(target)} {}

  // Each is verified, and timed in every round. Equal picks share their samples.
  std::vector<Millis> time(const Problem& problem, const std::vector<Pick>& picks) {
    const Instance first{picks[0].solver, problem, target_};
    ask<executor::Prepared>(executor::Prepare{.tensors = first.tensors(),
                                              .reference = build(first.reference({}).value()),
                                              .seed = 1,
                                              .checks = first.checks()});
    using Name = std::pair<std::string, std::string>;
    std::map<Name, executor::Evaluate> requests;
    for (const auto& [solver, config] : picks) {
      const Instance instance{solver, problem, target_};
      if (requests.contains({solver->id, config})) continue;
      requests[{solver->id, config}] = {.program = build(instance.program(instance.parse_config(config).value())),
                                        .tolerance = instance.tolerance(),
                                        .race = {samples_in_a_round}};
    }
    std::map<Name, std::vector<Millis>> samples;
    for (int round = 0; round < rounds; ++round) {
      for (auto& [name, request] : requests) {
        std::ranges::copy(ask<executor::Measured>(request).timing.samples, std::back_inserter(samples[name]));
        request.scrutiny = executor::Scrutiny::light;
      }
    }
    std::vector<Millis> times;
    for (const auto& [solver, config] : picks) times.push_back(median(samples.at({solver->id, config})));
    return times;
  }

 private:
  template <class Reply>
  Reply ask(const executor::Request& request) {
    worker::Answer answer = executor_.ask(request, std::chrono::minutes{5}, never_);
    if (Reply* reply = worker::reply_as<Reply>(answer)) return std::move(*reply);
    throw Error{"the executor did not answer '{}'", Reply::tag};
  }

  executor::Runnable build(const Program& program) {
    auto compiled = ask<executor::Compiled>(executor::Compile{target_, program.source, program.variant});
    executor::Runnable runnable{
        .object = std::move(compiled.object), .launches = program.launches, .workspace_bytes = program.workspace_bytes};
    for (const CompiledKernel& kernel : compiled.kernels) runnable.symbols.push_back(kernel.symbol);
    return runnable;
  }

  Target target_;
  ScratchFolder scratch_;
  worker::ExecutorProcess executor_{worker::executor_command({Backend::host}, scratch_.path())};
  const std::atomic<bool> never_ = false;
};

void run_suite(const Suite& suite, const fs::path& folder, std::uint64_t seed) {
  Random random{scramble(seed)};
  const fs::path stem = folder / fmt::format("{}-{}", suite.name, seed);
  const SystemDb seen = tune(stem, suite, random, true);
  const SystemDb unseen = tune(stem, suite, random, false);
  std::set<std::string> keys;
  for (const Record& record : unseen.records) keys.insert(record.problem);
  for (const Record& record : seen.records) keys.erase(record.problem);

  Stopwatch stopwatch{seen.target};
  std::array<std::vector<double>, 3> speeds;
  for (const std::string& key : keys) {
    const Problem problem = Problem::from_key(key);
    const Chooser blind{seen, problem};
    const std::vector<Pick> picks{Chooser{unseen, problem}.tuned(), blind.predicted(), blind.nearest(),
                                  blind.standard()};
    const std::vector<Millis> times = stopwatch.time(problem, picks);
    fmt::print(stderr, "{}\n", key);
    for (std::size_t at = 0; at < picks.size(); ++at) {
      fmt::print(stderr, "  {:.3f} ms {} {}\n", times[at].count(), picks[at].solver->id, picks[at].config);
      if (at > 0) speeds.at(at - 1).push_back(times[0] / times[at]);
    }
  }
  fmt::print("| {} | {} | {} |", suite.name, suite.seen.shapes, keys.size());
  for (const std::vector<double>& each : speeds) {
    double logs = 0;
    for (const double speed : each) logs += std::log(speed);
    fmt::print(" {:.3f} ({:.2f}) |", std::exp(logs / static_cast<double>(each.size())), std::ranges::min(each));
  }
  fmt::print("\n");
}

}  // namespace
}  // namespace tunefarm

int main(int argc, char** argv) try {
  using namespace tunefarm;
  const auto seed = argc == 4 ? parse_number<std::uint64_t>(argv[3]) : 0;
  const std::array suites{Suite{"gemm", random_gemm, {24, 16}, {10, 24}}, Suite{"conv", random_conv, {20, 8}, {8, 16}}};
  const auto* suite = std::ranges::find(suites, argc > 2 ? argv[2] : "", &Suite::name);
  if (suite == suites.end() || argc > 4 || !seed) throw InputError{"usage: bench-predict-host FOLDER gemm|conv [SEED]"};
  fmt::print("Share of the tuned speed: geometric mean (worst). The target for the predicted choice is 0.90.\n\n");
  fmt::print(
      "| Primitive | Shapes fitted | Unseen | Predicted | Nearest shape | Default |\n|---|---|---|---|---|---|\n");
  run_suite(*suite, fs::absolute(argv[1]), *seed);
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
