#include "spec/solver/instance.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <exception>
#include <utility>

#include "common/base/text.h"
#include "spec/solver/programs.h"
#include "spec/solver/tensors.h"

namespace tunefarm {
namespace {

// A space that is not shown to be empty within this many steps counts as not empty.
constexpr std::uint64_t steps_to_find_a_config = 200000;

bool is_empty(const Space& space) { return space.count(1, steps_to_find_a_config) == 0; }

std::string on_one_line(const Expression& condition) {
  return fmt::format("\"{}\"", shorten(fmt::to_string(fmt::join(words(condition.text()), " ")), 1000));
}

// Adds `derived` to the scope, and returns the first false condition. A derived name may have no value for a problem
// that a condition rules out, so its error is thrown only if no condition does.
const Expression* first_unmet(const std::vector<NamedExpression>& derived, const std::vector<Expression>& conditions,
                              Scope& scope) {
  std::exception_ptr waiting;
  for (const auto& [name, expression] : derived) {
    try {
      scope.insert_or_assign(name, expression.evaluate(scope));
    } catch (const InputError&) {
      if (!waiting) waiting = std::current_exception();
    }
  }
  const auto has_value = [&](const std::string& name) { return scope.contains(name); };
  for (const Expression& condition : conditions) {
    if (waiting && !std::ranges::all_of(condition.names(), has_value)) continue;
    if (!condition.evaluate(scope).truth()) return &condition;
  }
  if (waiting) std::rethrow_exception(waiting);
  return nullptr;
}

}  // namespace

Instance::Instance(std::shared_ptr<const Solver> solver, const Problem& problem, const Target& target)
    : solver_{std::move(solver)} {
  const Primitive& primitive = solver_->primitive;
  const auto is_given = [&](const std::string& field) { return problem.fields.contains(field); };
  if (problem.primitive != primitive.name) {
    obstacle_ = fmt::format("it computes {}, not {}", primitive.name, problem.primitive);
  } else if (solver_->kind->is_library() && target.traits().library != solver_->kind->library) {
    obstacle_ = fmt::format("only {} can run it", solver_->kind->library);
  } else if (!target.arch.empty() && !solver_->is_in_language_of(target)) {
    obstacle_ = solver_->program.is_opencl ? "only the opencl back end compiles OpenCL C" : "it is not in OpenCL C";
  } else if (problem.fields.size() != primitive.fields.size() || !std::ranges::all_of(primitive.fields, is_given)) {
    obstacle_ = fmt::format("its {} has exactly the fields {}", primitive.name, join(primitive.fields, ", "));
  } else {
    scope_ = problem.fields;
    scope_.merge(device_scope(target));
    if (solver_->kind->is_library()) scope_.emplace(problem_key_name, problem.key);
    is_checked_ =
        solver_->kind->is_checked && (solver_->kind->can_check == nullptr || solver_->kind->can_check(problem));
    obstacle_ = find_obstacle();
  }
}

std::optional<std::string> Instance::find_obstacle() {
  const Expression* unmet = first_unmet(solver_->primitive.derived, solver_->primitive.applicable, scope_);
  if (unmet == nullptr) unmet = first_unmet(solver_->derived, solver_->applicable, scope_);
  if (unmet != nullptr) return "it needs " + on_one_line(*unmet);

  full_space_ = make_space(true);
  const bool has_spare = !std::ranges::all_of(solver_->params, &std::vector<Value>::empty, &ParamSpec::spare);
  main_is_empty_ = has_spare && is_empty(make_space(false));
  if ((has_spare && !main_is_empty_) || !is_empty(*full_space_)) return std::nullopt;
  const std::vector<std::string> quoted =
      strings_of(conflicting_constraints(full_space_->axes(), solver_->constraints, scope_, steps_to_find_a_config),
                 [&](std::size_t at) { return on_one_line(solver_->constraints[at]); });
  return fmt::format("no config is valid: none meets {}", join(quoted, " together with "));
}

Space Instance::make_space(bool with_spare) const {
  std::vector<Axis> axes;
  for (const ParamSpec& param : solver_->params) {
    std::vector<Value>& values = axes.emplace_back(Axis{param.name, param.values}).values;
    if (with_spare) values.insert(values.end(), param.spare.begin(), param.spare.end());
  }
  return {std::move(axes), solver_->constraints, scope_};
}

Scope Instance::scope_with(const Config& config) const {
  Scope scope = scope_;
  for (std::size_t at = 0; const ParamSpec& param : solver_->params) scope.emplace(param.name, config.at(at++));
  if (solver_->kind->is_library()) scope.emplace(perf_config_name, serialize(config));
  return scope;
}

Space Instance::space() const { return make_space(main_is_empty_); }

std::optional<Config> Instance::default_config() const {
  Scope scope = scope_;
  Config config;
  for (const ParamSpec& param : solver_->params) {
    const std::vector<Value>& values = full_space_.value().axes()[config.size()].values;
    const auto found =
        std::ranges::find(values, param.default_value ? param.default_value->evaluate(scope) : values[0]);
    if (found == values.end()) return std::nullopt;
    scope.emplace(param.name, config.emplace_back(*found));
  }
  return parse_config(serialize(config));
}

std::optional<Config> Instance::parse_config(std::string_view perf_config) const {
  if (solver_->kind->is_library()) {
    return solver_->kind->accepts(perf_config) ? std::optional{Config{perf_config}} : std::nullopt;
  }
  const std::optional<Space::Index> index = full_space_.value().find(perf_config);
  if (!index || !full_space_->is_valid(*index)) return std::nullopt;
  return full_space_->at(*index);
}

Program Instance::program(const Config& config) const {
  const Scope scope = scope_with(config);
  Program program = solver_->kind->program(*solver_, scope);
  program.workspace_bytes = workspace_bytes();
  ScopeEvaluator values{scope};
  program.work = work_of(*solver_, values);
  return program;
}

std::int64_t Instance::workspace_bytes() const {
  return solver_->workspace ? solver_->workspace->integer(scope_, 0) : 0;
}

std::optional<double> Instance::efficiency() const {
  ScopeEvaluator values{scope_};
  return efficiency_of(*solver_, values);
}

std::optional<CostShape> Instance::cost(const Config& config) const {
  if (!solver_->cost) return std::nullopt;
  const Scope scope = scope_with(config);
  return CostShape{.tiles = solver_->cost->tiles.integer(scope, 1), .steps = solver_->cost->steps.integer(scope, 1)};
}

std::vector<Tensor> Instance::tensors() const {
  if (!is_checked_) return {};
  const std::vector<TensorSpec>& specs = solver_->primitive.tensors;
  std::vector<Tensor> tensors;
  for (const TensorSpec& spec : specs) tensors.push_back(evaluate_tensor(spec, scope_));
  const bool is_whole = solver_->primitive.python_inputs.empty();
  if (is_whole && solver_->primitive.verify &&
      std::ranges::count(tensors, Role::input, &Tensor::role) == std::ssize(tensors)) {
    specs.back().role.fail("no tensor is an output for this problem");
  }
  return tensors;
}

std::vector<Tensor> Instance::tensors_with_data() const {
  std::vector<Tensor> all = tensors();
  for (std::size_t at = 0; at < all.size(); ++at) add_data(solver_->primitive.tensors[at], scope_, all[at]);
  return all;
}

Config Instance::config_with(const Scope& pinned) const {
  std::optional<Config> preferred = default_config();
  std::vector<Axis> axes = (pinned.empty() ? space() : full_space_.value()).axes();
  for (std::size_t at = 0; at < axes.size(); ++at) {
    const auto found = pinned.find(axes[at].name);
    if (found == pinned.end()) continue;
    axes[at].values = {found->second};
    if (preferred) preferred->at(at) = found->second;
  }
  if (preferred && parse_config(serialize(*preferred))) return *preferred;
  const Space narrowed{std::move(axes), solver_->constraints, scope_};
  return narrowed.first_valid(steps_to_find_a_config + 1).value_or(narrowed.at(0));
}

std::optional<Program> Instance::reference(const Config& config) const {
  const Primitive& primitive = solver_->primitive;
  if (!is_checked_ || !primitive.reference) return std::nullopt;
  Scope pinned;
  for (const std::string& name : primitive.depends_on) pinned.emplace(name, scope_with(config).at(name));
  Scope scope = scope_;
  scope.insert(pinned.begin(), pinned.end());
  Program reference = evaluate_program(*primitive.reference, scope, macros_of(primitive.depends_on, scope));
  if (!solver_->shares_file_with_reference()) return reference;

  // The tuned kernels in the same file need their macros to compile. They get those of one fixed config, so that all
  // configs with the pinned values share a reference.
  const Program neighbour = evaluate_kernels(*solver_, scope_with(config_with(pinned)));
  std::vector<Macro>& macros = reference.variant.macros;
  for (const Macro& macro : neighbour.variant.macros) {
    if (std::ranges::count(macros, macro.name, &Macro::name) > 0) continue;
    macros.push_back(macro);
    reference.variant.borrowed.push_back(macro.name);
  }
  std::vector<std::string>& options = reference.source.options;
  options.insert(options.begin(), neighbour.source.options.begin(), neighbour.source.options.end());
  apply_conventions(*solver_, reference);
  return reference;
}

Tolerance Instance::tolerance() const {
  const auto bound = [&](const Expression& expression) {
    const double value = expression.real(scope_);
    if (value < 0) expression.fail("a tolerance cannot be negative");
    return value;
  };
  Tolerance tolerance;
  for (const ToleranceSpec* spec : {&solver_->primitive.tolerance, &solver_->tolerance}) {
    if (spec->absolute) tolerance.absolute = bound(*spec->absolute);
    if (spec->relative) tolerance.relative = bound(*spec->relative);
    if (spec->reduction_length) tolerance.reduction_length = spec->reduction_length->integer(scope_, 1);
    if (spec->exact) tolerance.exact = bound(*spec->exact);
  }
  if (solver_->exact && !solver_->exact->evaluate(scope_).truth()) tolerance.exact.reset();
  return tolerance;
}

Checks Instance::checks() const {
  const Primitive& primitive = solver_->primitive;
  Checks checks{.exact_pass = primitive.exact && primitive.exact->evaluate(scope_).truth()};
  if (!primitive.is_builtin) return checks;
  checks.builtin = primitive.name;
  for (const std::string& field : primitive.fields) checks.fields.emplace(field, scope_.at(field).text());
  return checks;
}

}  // namespace tunefarm
