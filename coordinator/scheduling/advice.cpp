#include "coordinator/scheduling/advice.h"

#include "coordinator/store/budgets.h"
#include "coordinator/store/past_searches.h"

namespace tunefarm {
namespace {

constexpr std::size_t most_priors = 8;

// Of the launch with the most threads: its block size, its number of blocks, and its dynamic shared memory.
std::vector<double> launch_figures(const Instance& instance, const Config& config) {
  const auto blocks = [](const Launch& launch) {
    return static_cast<double>(launch.grid[0]) * static_cast<double>(launch.grid[1]) *
           static_cast<double>(launch.grid[2]);
  };
  try {
    const std::vector<Launch> launches = instance.program(config).launches;
    if (launches.empty()) return {1, 1, 1};
    const Launch& largest = *std::ranges::max_element(
        launches, {}, [&](const Launch& launch) { return blocks(launch) * static_cast<double>(launch.threads()); });
    return {std::max(1.0, static_cast<double>(largest.threads())), std::max(1.0, blocks(largest)),
            std::max(1.0, static_cast<double>(largest.shared_bytes))};
  } catch (const InputError&) {
    return {1, 1, 1};  // A worker will reject it, with the reason.
  }
}

std::vector<Prior> closest_priors(sql::Transaction& tx, const ActiveSearch& search) {
  const Problem problem = Problem::from_key(search.facts.problem);
  std::vector<std::pair<double, SearchId>> ranked;
  for (const store::RelatedSearch& each : store::related_searches(tx, search.facts.id)) {
    ranked.emplace_back(closeness(problem, Problem::from_key(each.problem), each.same_target, each.same_source),
                        each.search);
  }
  std::ranges::sort(ranked, std::greater{});
  std::vector<Prior> priors;
  for (const auto& [how_close, id] : ranked) {
    if (priors.size() == most_priors) break;
    priors.push_back({store::findings(tx, id), how_close});
  }
  return priors;
}

AdviceRequest advice_request(const Context& context, ActiveSearch& search, std::size_t count) {
  AdviceRequest request{search.board.findings(), {}, count};
  for (std::string& config : search.proposer.issued_and_queued()) {
    if (!search.board.has_tried(config)) request.pending.push_back(std::move(config));
  }
  // Priors are read again each time the findings double, so that concurrent searches learn from each other.
  if (request.findings.size() >= search.priors_due) {
    request.priors = closest_priors(context.tx, search);
    search.priors_due = std::max<std::size_t>(8, 2 * request.findings.size());
  }
  return request;
}

}  // namespace

std::unique_ptr<Model> make_model(const std::shared_ptr<const Solver>& solver, const Problem& problem,
                                  const Target& target, const Space& space, std::uint64_t seed) {
  const auto instance = std::make_shared<const Instance>(solver, problem, target);
  Model::Describe describe;
  if (!solver->program.kernels.empty())
    describe = [instance](const Config& config) { return launch_figures(*instance, config); };
  return std::make_unique<Model>(space, seed, std::move(describe));
}

bool refill_proposer(const Context& context, ActiveSearch& search, std::size_t count) {
  Proposer& proposer = search.proposer;
  const std::size_t shortage = proposer.shortage(count);
  if (shortage == 0) return true;
  if (!search.advisor.has_request()) {
    // One answer can serve several of the workers that wait for it.
    const std::size_t jobs = std::clamp<std::size_t>(context.roster.working_on(search.facts.id) / 4, 1, 8);
    search.advisor.ask(context.model_threads, advice_request(context, search, proposer.shortage(jobs * count)));
  }
  const std::optional<Advice> advice = search.advisor.take_answer();
  if (!advice) return false;
  if (search.settings.is_limited()) store::set_expected_gain(context.tx, search.facts.id, advice->expected_gain);
  if (advice->has_converged && search.settings.stop_early && !advice->configs.empty()) {
    search.has_converged = true;
  } else {
    proposer.offer(advice->configs, advice->exhausted);
  }
  return true;
}

}  // namespace tunefarm
