// What a small budget for each of a layer's 18 token counts keeps of the best speed, on recorded Triton matmuls.
// MATMULS is a gzipped CSV file of m,n,k,trans_a,trans_b,dtype, the parameters and time_ms. Each RECORDING is a whole
// space, which is searched once with the default budget.
// usage: bench-token-sweep MATMULS [RECORDING...]

#include <cmath>
#include <list>
#include <map>

#include "bench/matmuls.h"
#include "search/allocation.h"
#include "search/replay.h"

namespace tunefarm {
namespace {

constexpr std::size_t token_counts = 18;
constexpr std::size_t default_budget = 32;
// As in the coordinator.
constexpr std::size_t most_priors = 8;

struct Matmul {
  Problem problem;
  std::string rows;  // As CSV.
};

// By n, layout and type, and then by m and k.
using Families = std::map<std::string, std::map<std::pair<long, long>, Matmul>>;

Families read_matmuls(const char* path) {
  Families families;
  std::string header;
  for_each_matmul_line(path, [&](const MatmulFields& fields, std::string_view rest) {
    const auto [m, n, k, trans_a, trans_b, dtype] = fields;
    if (header.empty()) {
      header = rest;
      return;
    }
    Matmul& matmul = families[fmt::format("{} {} {} {}", n, trans_a, trans_b, dtype)]
                             [{parse_number<long>(m).value(), parse_number<long>(k).value()}];
    if (matmul.rows.empty()) matmul = {Problem::from_key(fmt::format("mm m={} k={}", m, k)), header};
    matmul.rows += rest;
  });
  return families;
}

struct Step {
  Problem problem;
  Recording space;
};
using Sweep = std::list<Step>;

// 18 problems of each family that has so many, spread evenly from its smallest m to its largest.
std::vector<Sweep> sweeps_of(const Families& families) {
  const ScratchFolder scratch;
  std::vector<Sweep> sweeps;
  for (const auto& [name, family] : families) {
    if (family.size() < token_counts) continue;
    Sweep& sweep = sweeps.emplace_back();
    for (std::size_t at = 0; at < token_counts; ++at) {
      const auto position = static_cast<std::ptrdiff_t>(at * (family.size() - 1) / (token_counts - 1));
      const Matmul& matmul = std::next(family.begin(), position)->second;
      write_file(scratch.path() / "space.csv", matmul.rows);
      sweep.push_back({matmul.problem, Recording{scratch.path() / "space.csv"}});
    }
  }
  return sweeps;
}

// The geometric mean over all problems. With `learns`, a search knows the trials of those before it in its sweep.
double share_kept(const std::vector<Sweep>& sweeps, Strategy strategy, bool learns, std::size_t budget) {
  double logs = 0;
  for (std::uint64_t seed = 0; const Sweep& sweep : sweeps) {
    std::vector<std::pair<const Problem*, std::vector<Finding>>> earlier;
    for (const auto& [problem, space] : sweep) {
      ReplayPlan plan{.strategy = strategy, .seed = seed++, .budget = budget};
      for (const auto& [other, findings] : earlier)
        plan.priors.push_back({findings, closeness(problem, *other, true, true)});
      std::ranges::stable_sort(plan.priors, std::greater{}, &Prior::closeness);
      plan.priors.resize(learns ? std::min(plan.priors.size(), most_priors) : 0);
      const Replayed run = replay_search(space, plan);
      logs += std::log(share_of_optimum(space, run.best()));
      std::vector<Finding>& findings = earlier.emplace_back(&problem, std::vector<Finding>{}).second;
      for (const Recording::Row* row : run.tried) findings.push_back(finding_of(*row));
    }
  }
  return std::exp(logs / static_cast<double>(sweeps.size() * token_counts));
}

void search_whole_space(const Recording& space) {
  constexpr int seeds = 20;
  const auto score = [&](Strategy strategy) {
    double sum = 0;
    for (std::uint64_t seed = 0; seed < seeds; ++seed)
      sum += share_of_optimum(space, replay_search(space, {strategy, seed, default_budget}).best());
    return sum / seeds;
  };
  fmt::print("{}: {} of {} configs keep {:.3f}, and as many random ones {:.3f}\n", space.name(), default_budget,
             space.rows().size(), score(Strategy::model), score(Strategy::random));
}

}  // namespace
}  // namespace tunefarm

int main(int argc, char** argv) try {
  using namespace tunefarm;
  if (argc < 2) throw InputError{"usage: bench-token-sweep MATMULS [RECORDING...]"};
  const std::vector<Sweep> sweeps = sweeps_of(read_matmuls(argv[1]));
  fmt::print("{} sweeps of {} matmuls\nconfigs  trials  learning  alone  random\n", sweeps.size(), token_counts);
  for (const std::size_t budget : std::array<std::size_t, 5>{2, 4, 8, 16, default_budget}) {
    fmt::print("{:7}  {:6}  {:8.3f}  {:5.3f}  {:6.3f}\n", budget, budget * token_counts,
               share_kept(sweeps, Strategy::model, true, budget), share_kept(sweeps, Strategy::model, false, budget),
               share_kept(sweeps, Strategy::random, false, budget));
  }
  for (const char* path : std::span{argv + 2, argv + argc}) search_whole_space(Recording{path});
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
