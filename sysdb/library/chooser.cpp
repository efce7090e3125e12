#include "sysdb/library/chooser.h"

#include "spec/problem/builtin.h"
#include "spec/problem/conv.h"

namespace tunefarm::library {
namespace {

// A manifest's expression may have no value for some problem. That rules out one choice, and must not fail the lookup.
template <class Compute>
auto empty_on_error(const Compute& compute) -> decltype(compute()) {
  try {
    return compute();
  } catch (const FileError&) {
    throw;
  } catch (const InputError&) {
    return {};
  }
}

// A size of 0 or less, or a word in its place, leaves a user's primitive with no tensors.
bool has_sound_tensors(const KnownSolver& known, const Problem& problem, const Target& target) {
  const auto is_count = [](const auto& field) { return field.second.is_integer() && field.second.integer() > 0; };
  if (known.solver.primitive.is_builtin || std::ranges::all_of(problem.fields, is_count)) return true;
  return empty_on_error([&] {
    const Instance instance{known.bound.solver(), problem, target};
    return !instance.obstacle() && instance.tensors().size() == known.solver.primitive.tensors.size();
  });
}

class PortfolioAtProblem final : public SolverAtProblem {
 public:
  PortfolioAtProblem(const KnownSolver& known, BoundInstance& instance) : known_{known}, instance_{instance} {}

  bool accepts(std::size_t config) override {
    return known_.portfolio[config] && instance_.accepts(*known_.portfolio[config]);
  }
  std::optional<CostShape> cost(std::size_t config) override {
    return known_.portfolio[config] ? instance_.cost(*known_.portfolio[config]) : std::nullopt;
  }
  std::optional<double> efficiency() override { return instance_.efficiency(); }

 private:
  const KnownSolver& known_;
  BoundInstance& instance_;
};

}  // namespace

BoundInstance* Chooser::instance_of(const KnownSolver& known) {
  if (known.solver.primitive.name != problem_.primitive || !known.solver.is_in_language_of(catalog_.target()))
    return nullptr;
  const auto [place, is_new] = instances_.try_emplace(&known);
  std::optional<BoundInstance>& instance = place->second;
  if (!is_new) return instance ? &*instance : nullptr;

  const auto [primitive, is_first] = primitives_.try_emplace(known.primitive_from);
  if (is_first) primitive->second = known.bound.primitive_values(problem_, catalog_.device());
  const auto fits = [&] {
    const auto needed = static_cast<std::uint64_t>(instance->workspace_bytes());
    if (needed > limits_.workspace_bytes) max_equivalent_limit_ = std::min(max_equivalent_limit_, needed - 1);
    return needed <= limits_.workspace_bytes;
  };
  if (primitive->second && instance.emplace(known.bound, *primitive->second).applies() && empty_on_error(fits)) {
    return &*instance;
  }
  instance.reset();
  return nullptr;
}

std::optional<StoredBuild> Chooser::code_for(const Offer& offer, BoundInstance& instance, const Program& program) {
  const KnownSolver& known = *offer.solver;
  const bool is_recorded =
      offer.record != nullptr && offer.record->build && catalog_.can_load_code_of(offer.record->toolchain);
  if (is_recorded &&
      (known.code_serves_siblings || offer.file->target().compute_units == catalog_.target().compute_units)) {
    if (std::optional<Build> build = offer.file->usable_build(*offer.record->build)) {
      return StoredBuild{offer.file, std::move(*build)};
    }
  }
  // Code that has the shape compiled in comes only with a record, such as a sibling's that the user then chose.
  if (!known.code_serves_other_shapes && offer.origin != TUNEFARM_FROM_USER_DB) return std::nullopt;
  return catalog_.find_build(known, problem_, instance, offer.config, program);
}

bool Chooser::may_guess(const Offer& offer) {
  BoundInstance* newest = instance_of(*offer.solver->newest);
  if (newest == nullptr || !has_sound_tensors(*offer.solver, problem_, catalog_.target())) return false;
  if (!empty_on_error([&] { return newest->accepts(offer.config); })) return false;
  const std::optional<std::string> doubt = catalog_.why_not_guessable(*offer.solver, offer.config, problem_);
  if (doubt && why_withheld_.empty()) why_withheld_ = *doubt;
  return !doubt;
}

std::optional<Choice> Chooser::make_choice(Offer offer) {
  BoundInstance* instance = instance_of(*offer.solver);
  if (instance == nullptr) return std::nullopt;
  // A record was verified on this very problem and target, whatever its config did on another.
  if (offer.origin != TUNEFARM_FROM_SYSTEM_DB && catalog_.is_rejected(*offer.solver, offer.config)) {
    if (why_withheld_.empty())
      why_withheld_ =
          fmt::format("{} {} went wrong on another shape", offer.solver->solver.id, serialize(offer.config));
    return std::nullopt;
  }
  const bool is_guess = offer.origin == TUNEFARM_FROM_PREDICTION || offer.origin == TUNEFARM_FROM_DEFAULT;
  if (is_guess && !may_guess(offer)) return std::nullopt;
  return empty_on_error([&]() -> std::optional<Choice> {
    if (!instance->accepts(offer.config)) return std::nullopt;
    Program program = instance->launches(offer.config);
    std::optional<StoredBuild> code = code_for(offer, *instance, program);
    if (code && code->build.kernels.size() != program.launches.size()) code.reset();
    for (std::size_t at = 0; at < program.launches.size(); ++at) {
      const Resources resources = code ? code->build.kernels[at].resources : Resources{};
      if (launch_obstacle(program.launches[at], resources, catalog_.target())) return std::nullopt;
    }
    if (limits_.need_code && !code) return std::nullopt;
    return Choice{offer.solver, std::move(offer.config), offer.origin, offer.time, std::move(program), std::move(code)};
  });
}

bool Chooser::take(Offer offer) {
  const auto is_same = [&](const Choice& choice) {
    return choice.solver->solver.id == offer.solver->solver.id && choice.config == offer.config;
  };
  if (is_full() || std::ranges::any_of(chosen_, is_same)) return true;
  std::optional<Choice> choice = make_choice(std::move(offer));
  if (choice) chosen_.push_back(std::move(*choice));
  return choice.has_value();
}

void Chooser::take_records(const NativeFile& file) {
  const tunefarm_origin origin = file.target() == catalog_.target() ? TUNEFARM_FROM_SYSTEM_DB : TUNEFARM_FROM_SIBLING;
  for (const Record& record : file.records_of(problem_.key)) {
    if (is_full()) return;
    const KnownSolver* known = catalog_.solver_of_bundle(record.solver_bundle);
    std::optional<Config> config = known != nullptr ? known->bound.parse_config(record.config) : std::nullopt;
    if (config && !catalog_.refutes(*known, record) &&
        take({known, std::move(*config), origin, record.time, &file, &record})) {
      if (origin == TUNEFARM_FROM_SYSTEM_DB) recorded_at_ = record.measured_at;
    } else if (const auto why = catalog_.why_passed_over(record.solver_bundle); why && why_withheld_.empty()) {
      why_withheld_ = "its record is passed over, as " + *why;
    }
  }
}

std::optional<std::string> Chooser::why_unusable(const NativeFile& file, const Record& record) {
  const KnownSolver* known = catalog_.solver_of_bundle(record.solver_bundle);
  if (known == nullptr) return catalog_.why_passed_over(record.solver_bundle);
  if (catalog_.refutes(*known, record)) return "another DB knows its config to be wrong";
  std::optional<Config> config = known->bound.parse_config(record.config);
  if (!config) return "the solver no longer has its config's values";
  if (instance_of(*known) == nullptr) return "the solver no longer applies";
  if (make_choice({known, std::move(*config), TUNEFARM_FROM_SYSTEM_DB, record.time, &file, &record}))
    return std::nullopt;
  return "its config breaks a constraint, or cannot be launched on the target";
}

std::vector<Chooser::Offer> Chooser::predictions(std::size_t most_of_each) {
  catalog_.load_models();
  const ProblemPlace place = place_of(problem_);
  std::vector<Offer> offers;
  for (const KnownSolver& known : catalog_.solvers()) {
    if (!known.predictor || (limits_.need_code && !known.code_serves_other_shapes)) continue;
    BoundInstance* instance = instance_of(known);
    if (instance == nullptr) continue;
    PortfolioAtProblem portfolio{known, *instance};
    for (const Guess& guess : empty_on_error([&] { return known.predictor->guess(place, portfolio, most_of_each); })) {
      std::optional<Config> config =
          guess.config ? known.portfolio[*guess.config] : empty_on_error([&] { return instance->default_config(); });
      if (config) offers.push_back({&known, std::move(*config), TUNEFARM_FROM_PREDICTION, guess.time});
    }
  }
  std::ranges::stable_sort(offers, {}, &Offer::time);
  return offers;
}

void Chooser::take_predictions() {
  constexpr std::size_t whole_portfolio = 256;
  if (is_full()) return;
  // Usually each solver's first few guesses are enough. If one is unusable, the whole portfolios are ranked.
  if (std::ranges::all_of(predictions(most_), [&](Offer& offer) { return take(std::move(offer)); })) return;
  for (Offer& offer : predictions(whole_portfolio)) take(std::move(offer));
}

void Chooser::take_defaults(const std::deque<KnownSolver>& solvers) {
  if (is_full()) return;
  std::vector<std::pair<double, const KnownSolver*>> ranked;
  for (const KnownSolver& known : solvers) {
    BoundInstance* instance = instance_of(known);
    if (instance != nullptr)
      ranked.emplace_back(-empty_on_error([&] { return instance->efficiency(); }).value_or(0), &known);
  }
  std::ranges::stable_sort(ranked, {}, &std::pair<double, const KnownSolver*>::first);
  for (const auto& each : ranked) {
    if (is_full()) return;
    std::optional<Config> config = empty_on_error([&] { return instance_of(*each.second)->default_config(); });
    if (config) take({each.second, std::move(*config)});
  }
}

void Chooser::take_first_valid(const std::deque<KnownSolver>& solvers) {
  for (const KnownSolver& known : solvers) {
    if (!chosen_.empty() || instance_of(known) == nullptr) continue;
    auto config = empty_on_error([&] {
      const Instance instance{known.bound.solver(), problem_, catalog_.target()};
      return instance.obstacle() ? std::nullopt : instance.space().first_valid(/*max_steps=*/200'000);
    });
    if (config) take({&known, std::move(*config)});
  }
}

void Chooser::take_guesses() {
  take_predictions();
  take_defaults(catalog_.solvers());
  // What won for other shapes is the best guess left, and has code.
  const auto may_serve = [&](const KnownSolver& known) {
    return (!limits_.need_code || known.code_serves_other_shapes) && instance_of(known) != nullptr;
  };
  if (!is_full() && std::ranges::any_of(catalog_.solvers(), may_serve)) {
    for (const auto& [known, config] : catalog_.winners()) {
      if (!is_full() && may_serve(*known)) take({known, config});
    }
  }
  for (const KnownSolver& known : catalog_.solvers()) {
    if (is_full() || !may_serve(known)) continue;
    for (Config& config : catalog_.probed_configs(known)) take({&known, std::move(config)});
  }
  if (limits_.need_code) return;
  take_first_valid(catalog_.solvers());
  if (chosen_.empty() && (problem_.primitive == conv_name || builtin_fields().contains(problem_.primitive))) {
    take_defaults(catalog_.fallback_solvers());
    take_first_valid(catalog_.fallback_solvers());
  }
}

bool Chooser::has_record(const KnownSolver& known, const std::string& config) const {
  return std::ranges::any_of(catalog_.files(), [&](const std::unique_ptr<NativeFile>& file) {
    return std::ranges::any_of(file->records_of(problem_.key), [&](const Record& record) {
      return record.config == config && catalog_.solver_of_bundle(record.solver_bundle) == &known;
    });
  });
}

std::optional<Choice> Chooser::restore(const SavedChoice& saved) {
  const KnownSolver* known = saved.solver ? catalog_.solver_of_content(saved.winner, saved.solver->content) : nullptr;
  std::optional<Config> config = known != nullptr ? known->bound.parse_config(saved.solver->config) : std::nullopt;
  if (!config) return std::nullopt;
  // Online tuning checks no output, so only a record can vouch for a config that has failed on an awkward shape.
  const ProbedConfig* probe = catalog_.probe_of(*known, *config, problem_);
  if (probe != nullptr && probe->failure && !has_record(*known, probe->config)) return std::nullopt;
  return make_choice({known, std::move(*config), TUNEFARM_FROM_USER_DB, saved.time});
}

std::vector<Choice> Chooser::choose(std::span<const SavedChoice> saved, std::size_t most) {
  const auto& files = catalog_.files();
  auto file = files.begin();
  chosen_.clear();
  most_ = 1;
  for (; file != files.end() && (*file)->target() == catalog_.target() && !is_full(); ++file) {
    take_records(**file);
  }
  for (const SavedChoice& each : saved) {
    if (each.limits.workspace_bytes < limits_.workspace_bytes) {
      min_equivalent_limit_ = std::max(min_equivalent_limit_, each.limits.workspace_bytes + 1);
    }
    std::optional<Choice> choice = outdates(each) || !each.limits.covers(limits_) ? std::nullopt : restore(each);
    if (!choice) continue;
    max_equivalent_limit_ = std::min(max_equivalent_limit_, each.limits.workspace_bytes);
    return {std::move(*choice)};
  }
  if (is_full()) return std::move(chosen_);
  most_ = most;
  for (; file != files.end() && !is_full(); ++file) take_records(**file);
  take_guesses();
  return std::move(chosen_);
}

std::vector<Choice> Chooser::rank(std::size_t most) {
  chosen_.clear();
  most_ = most;
  for (const auto& file : catalog_.files()) take_records(*file);
  take_guesses();
  return std::move(chosen_);
}

std::string Chooser::why_none() const {
  std::string why = fmt::format("no solver serves {} on {}", problem_.key, catalog_.target().describe());
  if (limits_.need_code) why += " with a code object";
  if (max_equivalent_limit_ != TUNEFARM_ANY_WORKSPACE)
    why += fmt::format("; one needs {} bytes of workspace", max_equivalent_limit_ + 1);
  return why_withheld_.empty() ? why : fmt::format("{}; {}", why, why_withheld_);
}

}  // namespace tunefarm::library
