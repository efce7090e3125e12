#include "sysdb/library/catalog.h"

#include "common/base/text.h"
#include "spec/problem/builtin.h"
#include "spec/solver/manifest.h"
#include "spec/solver/sizes.h"

namespace tunefarm::library {
namespace {

constexpr std::size_t longest_problem = 4096;

// An application can launch kernels, and call a function with a config.
bool is_usable(const Solver& solver) { return solver.kind->is_checked && !solver.kind->is_library(); }

bool has_id(const Solver& solver, std::string_view id) {
  return solver.id == id || std::ranges::count(solver.former_ids, id) > 0;
}

template <class Solvers>
auto* with_content(Solvers& solvers, std::string_view id, const Hash& content) {
  const auto found = std::ranges::find_if(solvers, [&](const KnownSolver& known) {
    return has_id(known.solver, id) && known.solver.content_hash == content;
  });
  return found != solvers.end() ? &*found : nullptr;
}

}  // namespace

KnownSolver::KnownSolver(std::shared_ptr<const Solver> loaded, const std::deque<KnownSolver>& earlier)
    : bound{std::move(loaded)},
      solver{*bound.solver()},
      primitive_from{this},
      newest{this},
      code_serves_other_shapes{solver.dynamic || !bound.code_depends_on(solver.primitive.fields)},
      code_serves_siblings{!bound.code_depends_on({"device.compute_units"})} {
  for (const KnownSolver& other : earlier) {
    if (bound.has_primitive_of(other.bound)) primitive_from = other.primitive_from;
    if (has_id(other.solver, solver.id) && other.solver.primitive.name == solver.primitive.name) newest = other.newest;
  }
}

Catalog::Catalog(std::span<const std::string> system_dbs, const Device& device, std::span<const std::string> manifests)
    : driver_{trim(device.driver)} {
  std::vector<std::unique_ptr<NativeFile>> all = open_system_dbs(system_dbs);
  std::vector<Target> targets;
  for (const auto& file : all) targets.push_back(file->target());
  const DeviceMatch match = match_device(device, targets);
  target_ = match.target;
  device_ = device_scope(target_);
  for (const std::size_t at : match.order) files_.push_back(std::move(all[at]));

  add_manifests(manifests);
  for (const auto& file : files_) add_solvers(*file);
}

void Catalog::load_models() const {
  if (has_loaded_models_) return;
  const std::scoped_lock lock{mutex_};
  if (has_loaded_models_) return;
  for (const auto& file : files_) {
    add_models(*file);
    rejected_.merge(file->rejected());
    probed_.merge(file->probed());
    for (const auto& [id, toolchain] : file->toolchains()) {
      if (can_load_code_of(toolchain)) compilers_.insert(toolchain.compiler);
    }
  }
  has_loaded_models_ = true;
}

bool Catalog::is_rejected(const KnownSolver& known, const Config& config) const {
  load_models();
  if (rejected_.empty()) return false;
  const RejectedConfig first{known.solver.content_hash, serialize(config)};
  const auto is_of_config = [&](const RejectedConfig& each) {
    return each.solver_content == first.solver_content && each.config == first.config;
  };
  // One that failed against another reference or tolerance has been judged anew.
  for (auto each = rejected_.lower_bound(first); each != rejected_.end() && is_of_config(*each); ++each) {
    if (each->solver_verification.hex.empty() || each->solver_verification == known.solver.verification_hash)
      return true;
  }
  return false;
}

bool Catalog::refutes(const KnownSolver& known, const Record& record) const {
  // A file holds no record that it refutes itself.
  if (files_.size() < 2 || files_[1]->target() != target_) return false;
  load_models();
  return is_refuted(record, known.solver, rejected_);
}

const ProbedConfig* Catalog::probe_of(const KnownSolver& known, const Config& config, const Problem& problem) const {
  load_models();
  const ProbedConfig first{known.solver.version(), serialize(config)};
  const ProbedConfig* found = nullptr;
  for (auto each = probed_.lower_bound(first);
       each != probed_.end() && each->solver == first.solver && each->config == first.config; ++each) {
    if (has_fixed_fields(problem, each->fixed_fields) && (found == nullptr || each->failure)) found = &*each;
  }
  return found;
}

std::optional<std::string> Catalog::why_not_guessable(const KnownSolver& known, const Config& config,
                                                      const Problem& problem) const {
  if (has_builtin_code(known.solver)) return std::nullopt;
  const ProbedConfig* probe = probe_of(known, config, problem);
  if (probe == nullptr)
    return fmt::format("{} {} has not been checked on other shapes of this kind", known.solver.id, serialize(config));
  if (!probe->failure) return std::nullopt;
  return fmt::format("{} {} failed on {}", known.solver.id, probe->config, *probe->failure);
}

std::vector<Config> Catalog::probed_configs(const KnownSolver& known) const {
  load_models();
  std::vector<Config> configs;
  for (const ProbedConfig& each : probed_) {
    if (each.solver != known.solver.version()) continue;
    if (std::optional<Config> config = known.bound.parse_config(each.config)) configs.push_back(std::move(*config));
  }
  return configs;
}

void Catalog::add_manifests(std::span<const std::string> manifests) {
  for (const std::string& manifest : manifests) {
    std::shared_ptr<const Solver> solver = load_solver(fs::path{manifest});
    if (current_.with_same_id(*solver) != nullptr)
      throw InputError{"{}: another manifest has the id {} too", manifest, solver->id};
    if (const Solver* rival = current_.try_add(solver))
      throw InputError{"{}: {}", manifest, explain_conflict(*solver, *rival)};
    if (is_usable(*solver)) solvers_.emplace_back(std::move(solver), solvers_);
  }
}

void Catalog::add_solvers(const NativeFile& file) {
  const CurrentSolvers before = current_;
  for (const std::int64_t number : file.newest_first()) {
    const Hash& bundle = file.versions().at(number).bundle;
    if (by_bundle_.contains(bundle) || passed_over_.contains(bundle)) continue;
    const std::shared_ptr<const Solver> solver = file.solver(number);
    if (const Solver* rival = current_.try_add(solver)) {
      passed_over_[bundle] = explain_conflict(*solver, *rival);
    } else if (const Solver* same_id = before.with_same_id(*solver); same_id != nullptr && is_usable(*solver)) {
      // It may differ in its lists of values or its constraints, which is why each config is checked.
      by_bundle_[bundle] = with_content(solvers_, same_id->id, solver->content_hash);
    } else if (is_usable(*solver)) {
      by_bundle_[bundle] = &solvers_.emplace_back(solver, solvers_);
    }
  }
}

void Catalog::add_models(const NativeFile& file) const {
  // Times compare only within a target, so all models come from one.
  const bool has_models = std::ranges::any_of(solvers_, [](const KnownSolver& known) { return !!known.predictor; });
  if (has_models && file.target() != target_) return;
  for (SolverModel& model : file.intact_models()) {
    const auto found = by_bundle_.find(model.solver_bundle);
    if (found == by_bundle_.end() || found->second->predictor) continue;
    KnownSolver& known = *found->second;
    if (can_load_code_of(model.toolchain)) compilers_.insert(model.toolchain.compiler);
    for (const std::string& config : known.predictor.emplace(std::move(model)).configs()) {
      known.portfolio.push_back(known.bound.parse_config(config));
    }
  }
}

const std::deque<KnownSolver>& Catalog::fallback_solvers() const {
  const std::scoped_lock lock{mutex_};
  if (fallback_solvers_) return *fallback_solvers_;
  std::deque<KnownSolver> fallbacks;
  for (const std::shared_ptr<const Solver>& solver : builtin_solvers()) {
    const bool is_free = current_.with_same_id(*solver) == nullptr && current_.conflicting_with(*solver) == nullptr;
    if (is_free && is_usable(*solver)) fallbacks.emplace_back(solver, fallbacks);
  }
  return fallback_solvers_.emplace(std::move(fallbacks));
}

const std::vector<Catalog::Winner>& Catalog::winners() const {
  const std::scoped_lock lock{mutex_};
  if (winners_) return *winners_;
  std::vector<Winner> winners;
  for (const auto& file : files_) {
    for (const auto& [bundle, text] : file->winners()) {
      const KnownSolver* known = solver_of_bundle(bundle);
      if (auto config = known != nullptr ? known->bound.parse_config(text) : std::nullopt) {
        winners.push_back({known, std::move(*config)});
      }
    }
  }
  return winners_.emplace(std::move(winners));
}

const KnownSolver* Catalog::solver_of_bundle(const Hash& bundle) const {
  const auto found = by_bundle_.find(bundle);
  return found != by_bundle_.end() ? found->second : nullptr;
}

std::optional<std::string> Catalog::why_passed_over(const Hash& bundle) const {
  const auto found = passed_over_.find(bundle);
  return found != passed_over_.end() ? std::optional{found->second} : std::nullopt;
}

const KnownSolver* Catalog::solver_of_content(std::string_view id, const Hash& content) const {
  const KnownSolver* known = with_content(solvers_, id, content);
  return known != nullptr ? known : with_content(fallback_solvers(), id, content);
}

Problem Catalog::read_problem(std::string_view text) const {
  if (text.size() > longest_problem) throw InputError{"the problem is longer than {} characters", longest_problem};
  Problem problem = Problem::from_key(trim(text));
  const auto first = std::ranges::find_if(
      solvers_, [&](const KnownSolver& known) { return known.solver.primitive.name == problem.primitive; });
  if (first != solvers_.end() && !first->solver.primitive.is_builtin) {
    return make_problem(first->solver.primitive, std::move(problem.fields));
  }
  if (!builtin_fields().contains(problem.primitive)) return problem;
  return make_builtin_problem(problem.primitive, std::move(problem.fields));
}

std::optional<StoredBuild> Catalog::find_build(const KnownSolver& solver, const Problem& problem,
                                               BoundInstance& instance, const Config& config,
                                               const Program& program) const {
  load_models();
  if (compilers_.empty()) return std::nullopt;
  std::string identity = instance.code_identity(program);
  const std::scoped_lock lock{solver.builds_mutex};
  if (const auto known = solver.builds.find(identity); known != solver.builds.end()) return known->second;
  const Program whole = Instance{solver.bound.solver(), problem, target_}.program(config);
  std::optional<StoredBuild> found;
  for (auto compiler = compilers_.begin(); compiler != compilers_.end() && !found; ++compiler) {
    const Hash key = build_key(whole, target_, {.compiler = *compiler});
    for (auto file = files_.begin(); file != files_.end() && !found; ++file) {
      if (std::optional<Build> build = (*file)->usable_build(key)) found = {file->get(), std::move(*build)};
    }
  }
  return solver.builds[std::move(identity)] = found;
}

const Bytes& Catalog::code_of(const StoredBuild& stored) const {
  const std::scoped_lock lock{mutex_};
  const Hash& hash = stored.build.object;
  const auto known = objects_.find(hash);
  return known != objects_.end() ? known->second : objects_[hash] = stored.file->code_object(hash);
}

}  // namespace tunefarm::library
