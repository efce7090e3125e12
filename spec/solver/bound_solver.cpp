#include "spec/solver/bound_solver.h"

#include <algorithm>
#include <bit>

#include "common/base/random.h"
#include "common/base/text.h"

namespace tunefarm {
namespace {

// All that a BoundInstance may evaluate.
std::vector<const Expression*> expressions_of(const Solver& solver) {
  std::vector<const Expression*> all;
  const auto add_list = [&](const std::vector<Expression>& list) {
    for (const Expression& expression : list) all.push_back(&expression);
  };
  const auto add = [&](const std::optional<Expression>& expression) {
    if (expression) all.push_back(&*expression);
  };
  for (const auto* named : {&solver.primitive.derived, &solver.derived, &solver.program.macros}) {
    for (const NamedExpression& each : *named) all.push_back(&each.expression);
  }
  for (const auto* list : {&solver.primitive.applicable, &solver.applicable, &solver.constraints}) add_list(*list);
  for (const auto* each : {&solver.workspace, &solver.efficiency, &solver.work}) add(*each);
  for (const ParamSpec& param : solver.params) add(param.default_value);
  if (solver.cost) all.insert(all.end(), {&solver.cost->tiles, &solver.cost->steps});
  for (const KernelSpec& kernel : solver.program.kernels) {
    add_list(kernel.block);
    add_list(kernel.grid);
    add_list(kernel.cluster);
    add(kernel.shared_bytes);
    add(kernel.when);
    for (const ArgumentSpec& argument : kernel.arguments) add(argument.scalar);
  }
  return all;
}

}  // namespace

BoundSolver::BoundSolver(std::shared_ptr<const Solver> solver) : solver_{std::move(solver)} {
  std::vector<std::string> layout = solver_->primitive.fields;
  for (const auto& [name, value] : device_scope(Target{})) layout.push_back(name);
  for (const NamedExpression& each : solver_->primitive.derived) layout.push_back(each.name);
  for (const NamedExpression& each : solver_->derived) layout.push_back(each.name);
  first_param_ = layout.size();
  for (const ParamSpec& param : solver_->params) {
    layout.push_back(param.name);
    auto& spellings = spellings_.emplace_back();
    for (const auto* values : {&param.values, &param.spare}) {
      for (const Value& value : *values) spellings.emplace_back(value.text(), value);
    }
  }
  slots_ = own_frame_ = layout.size();
  const std::vector<const Expression*> all = expressions_of(*solver_);
  slot_ranges_.resize(std::bit_ceil(2 * all.size() + 1));
  for (const Expression* expression : all) place(*expression, layout);
}

std::size_t BoundSolver::position_of(const Expression& expression) const {
  const std::size_t mask = slot_ranges_.size() - 1;
  std::size_t at = scramble(std::bit_cast<std::uintptr_t>(&expression)) & mask;
  while (slot_ranges_[at].expression != &expression && slot_ranges_[at].expression != nullptr) at = (at + 1) & mask;
  return at;
}

void BoundSolver::place(const Expression& expression, std::span<const std::string> layout) {
  slot_ranges_[position_of(expression)] = {&expression, static_cast<std::uint32_t>(slots_of_names_.size()),
                                           static_cast<std::uint32_t>(expression.names().size())};
  for (const std::string& name : expression.names()) {
    const auto found = std::ranges::find(layout, name);
    if (found == layout.end()) expression.fail(fmt::format("'{}' has no value here", name));
    slots_of_names_.push_back(static_cast<std::uint32_t>(found - layout.begin()));
  }
  slots_ = std::max(slots_, own_frame_ + expression.bind({}).size());
}

bool BoundSolver::has_primitive_of(const BoundSolver& other) const {
  const Primitive& ours = solver_->primitive;
  const Primitive& theirs = other.solver_->primitive;
  const auto same = [](const NamedExpression& one, const NamedExpression& another) {
    return one.name == another.name && one.expression.text() == another.expression.text();
  };
  return ours.name == theirs.name && ours.fields == theirs.fields &&
         std::ranges::equal(ours.derived, theirs.derived, same) &&
         std::ranges::equal(ours.applicable, theirs.applicable, {}, &Expression::text, &Expression::text);
}

std::optional<std::vector<Value>> BoundSolver::primitive_values(const Problem& problem, const Scope& device) const {
  const Primitive& primitive = solver_->primitive;
  if (problem.primitive != primitive.name || problem.fields.size() != primitive.fields.size()) return std::nullopt;
  BoundInstance instance{*this, {}};
  std::size_t slot = 0;
  for (const std::string& field : primitive.fields) {
    const auto found = problem.fields.find(field);
    if (found == problem.fields.end()) return std::nullopt;
    instance.slots_[slot++] = found->second;
  }
  for (const auto& [name, value] : device) instance.slots_[slot++] = value;
  if (!instance.derive_and_check(slot, primitive.derived, primitive.applicable)) return std::nullopt;
  instance.slots_.resize(slot + primitive.derived.size());
  return std::move(instance.slots_);
}

std::optional<Config> BoundSolver::parse_config(std::string_view perf_config) const {
  if (spellings_.empty()) return perf_config.empty() ? std::optional{Config{}} : std::nullopt;
  const std::vector<std::string_view> fields = split(perf_config, ',');
  if (fields.size() != spellings_.size()) return std::nullopt;
  Config config;
  config.reserve(fields.size());
  for (const auto& spellings : spellings_) {
    const auto found = std::ranges::find(spellings, fields[config.size()], &std::pair<std::string, Value>::first);
    if (found == spellings.end()) return std::nullopt;
    config.push_back(found->second);
  }
  return config;
}

bool BoundSolver::code_depends_on(std::vector<std::string> names) const {
  const auto is_touched = [&](const Expression& expression) {
    return std::ranges::find_first_of(expression.names(), names) != expression.names().end();
  };
  for (const auto* derived : {&solver_->primitive.derived, &solver_->derived}) {
    for (const NamedExpression& each : *derived) {
      if (is_touched(each.expression)) names.push_back(each.name);
    }
  }
  const bool launch_is_compiled = solver_->program.conventions == Conventions::kernel_tuner;
  const auto kernel_is_touched = [&](const KernelSpec& kernel) {
    return (kernel.when && is_touched(*kernel.when)) ||
           (launch_is_compiled &&
            (std::ranges::any_of(kernel.block, is_touched) || std::ranges::any_of(kernel.grid, is_touched)));
  };
  return std::ranges::any_of(solver_->program.macros, is_touched, &NamedExpression::expression) ||
         std::ranges::any_of(solver_->program.kernels, kernel_is_touched);
}

BoundInstance::BoundInstance(const BoundSolver& bound, std::span<const Value> primitive_values)
    : bound_{bound}, solver_{*bound.solver_} {
  slots_.reserve(bound.slots_);
  slots_.assign(primitive_values.begin(), primitive_values.end());
  slots_.resize(bound.slots_);
}

Value BoundInstance::of(const Expression& expression) {
  const std::span<Value> frame = std::span{slots_}.subspan(bound_.own_frame_);
  const auto [found, first, count] = bound_.slot_ranges_[bound_.position_of(expression)];
  if (found == nullptr) throw Error{"the expression \"{}\" was never bound", expression.text()};
  for (std::uint32_t at = 0; at < count; ++at) frame[at] = slots_[bound_.slots_of_names_[first + at]];
  return expression.evaluate(frame);
}

bool BoundInstance::derive_and_check(std::size_t slot, const std::vector<NamedExpression>& derived,
                                     const std::vector<Expression>& conditions) {
  try {
    for (const NamedExpression& each : derived) slots_[slot++] = of(each.expression);
    return std::ranges::all_of(conditions, [&](const Expression& condition) { return of(condition).truth(); });
  } catch (const InputError&) {
    return false;
  }
}

bool BoundInstance::applies() {
  return derive_and_check(bound_.first_param_ - solver_.derived.size(), solver_.derived, solver_.applicable);
}

std::int64_t BoundInstance::workspace_bytes() { return solver_.workspace ? integer(*solver_.workspace, 0) : 0; }

std::optional<double> BoundInstance::efficiency() { return efficiency_of(solver_, *this); }

std::optional<Config> BoundInstance::default_config() {
  Config config;
  config.reserve(solver_.params.size());
  for (const ParamSpec& param : solver_.params) {
    const auto& spellings = bound_.spellings_[config.size()];
    const Value wanted = param.default_value ? of(*param.default_value) : spellings[0].second;
    const auto found = std::ranges::find(spellings, wanted, &std::pair<std::string, Value>::second);
    if (found == spellings.end()) return std::nullopt;
    slots_[bound_.first_param_ + config.size()] = found->second;
    config.push_back(found->second);
  }
  return accepts(config) ? std::optional{std::move(config)} : std::nullopt;
}

void BoundInstance::choose(const Config& config) { std::ranges::copy(config, slots_.data() + bound_.first_param_); }

bool BoundInstance::accepts(const Config& config) {
  choose(config);
  try {
    return std::ranges::all_of(solver_.constraints, [&](const Expression& each) { return of(each).truth(); });
  } catch (const ArithmeticError&) {
    return false;
  }
}

std::optional<CostShape> BoundInstance::cost(const Config& config) {
  if (!solver_.cost) return std::nullopt;
  choose(config);
  return CostShape{.tiles = integer(solver_.cost->tiles, 1), .steps = integer(solver_.cost->steps, 1)};
}

Program BoundInstance::launches(const Config& config) {
  choose(config);
  Program program{.workspace_bytes = workspace_bytes()};
  if (solver_.kind->is_compiled) add_launches(solver_.program, *this, program);
  program.work = work_of(solver_, *this);
  return program;
}

std::string BoundInstance::code_identity(const Program& program) {
  std::string identity;
  const auto add = [&](std::string_view part) { identity.append(part).push_back('\n'); };
  for (std::size_t slot = bound_.first_param_; slot < bound_.own_frame_; ++slot) add(slots_[slot].text());
  for (const NamedExpression& macro : solver_.program.macros) add(of(macro.expression).text());
  for (const EntryPoint& entry : program.variant.entries) {
    add(entry.name);
    for (const Parameter& parameter : entry.parameters) add(parameter.scalar ? name_of(*parameter.scalar) : "*");
  }
  if (solver_.program.conventions == Conventions::kernel_tuner) {
    for (const Extent& extent : {program.launches[0].block, program.launches[0].grid}) {
      for (const std::int64_t size : extent) add(std::to_string(size));
    }
  }
  return identity;
}

}  // namespace tunefarm
