#include "common/solver/instance.h"

#include <algorithm>
#include <cmath>
#include <exception>
#include <limits>
#include <utility>

#include "common/solver/choice.h"
#include "common/text.h"

namespace tunefarm {
namespace {

// A space that is not shown to be empty within this many steps counts as not empty.
constexpr std::uint64_t steps_to_find_a_config = 200000;

bool is_empty(const Space& space) { return space.count(1, steps_to_find_a_config) == 0; }

// The first valid config, or the first point where none is found soon.
Config first_config(const Space& space) {
  Space::Index index = 0;
  for (std::uint64_t step = 0; step < steps_to_find_a_config && !space.is_valid(index); ++step) {
    index = space.skip_invalid(index);
  }
  return space.at(space.is_valid(index) ? index : 0);
}

// The first of `conditions` that is false, after adding `derived` to the scope. A derived name may have no value for a
// problem that a condition turns away, so its error waits until the name is needed.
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

template <class Number>
Bytes bytes_of(Number number) {
  return {std::string{reinterpret_cast<const char*>(&number), sizeof number}};
}

template <class Integer>
Bytes integer_bytes(const Expression& expression, const Scope& scope, DataType type) {
  const std::int64_t value = expression.integer(scope, INT64_MIN);
  if (!std::in_range<Integer>(value)) expression.fail(fmt::format("{} does not fit in {}", value, name_of(type)));
  return bytes_of(static_cast<Integer>(value));
}

Bytes scalar_bytes(const Expression& expression, const Scope& scope, DataType type) {
  switch (type) {
    case DataType::i32: return integer_bytes<std::int32_t>(expression, scope, type);
    case DataType::u32: return integer_bytes<std::uint32_t>(expression, scope, type);
    case DataType::i64: return integer_bytes<std::int64_t>(expression, scope, type);
    case DataType::u64: return integer_bytes<std::uint64_t>(expression, scope, type);
    default: break;
  }
  const double value = expression.real(scope);
  if (type == DataType::fp64) return bytes_of(value);
  if (std::abs(value) > std::numeric_limits<float>::max())
    expression.fail(fmt::format("{} does not fit in f32", value));
  return bytes_of(static_cast<float>(value));
}

Extent evaluate_extent(const std::vector<Expression>& sizes, const Scope& scope) {
  Extent extent{1, 1, 1};
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) extent.at(axis) = sizes[axis].integer(scope, 1);
  return extent;
}

void add_kernel(const KernelSpec& kernel, const Scope& scope, Program& program) {
  EntryPoint entry{.name = kernel.name};
  Launch launch{.grid = evaluate_extent(kernel.grid, scope),
                .block = evaluate_extent(kernel.block, scope),
                .shared_bytes = kernel.shared_bytes ? kernel.shared_bytes->integer(scope, 0) : 0};
  for (const ArgumentSpec& argument : kernel.arguments) {
    if (!argument.scalar) {
      entry.parameters.push_back({.text = argument.text});
      launch.arguments.push_back({.buffer = argument.text});
      continue;
    }
    const bool integer = argument.scalar->evaluate(scope).is_integer();
    const DataType type = argument.type.value_or(integer ? DataType::i64 : DataType::fp64);
    entry.parameters.push_back({.scalar = type, .text = argument.text});
    launch.arguments.push_back({.scalar = scalar_bytes(*argument.scalar, scope, type)});
  }
  program.variant.entries.push_back(std::move(entry));
  program.launches.push_back(std::move(launch));
}

Program evaluate_program(const ProgramSpec& spec, const Scope& scope, std::vector<Macro> macros) {
  Program program{.source = {.options = spec.options}, .variant = {.macros = std::move(macros)}};
  for (const auto& [name, expression] : spec.macros) {
    std::string value = expression.evaluate(scope).text();
    if (value.find_first_of("\r\n") != std::string::npos) expression.fail("a macro's value must be on one line");
    program.variant.macros.push_back({name, std::move(value)});
  }
  for (auto kernel = spec.kernels.begin(); kernel != spec.kernels.end(); ++kernel) {
    // Every file goes in, whatever `when` says, so that all configs have one source and can be compiled together.
    if (std::ranges::find(spec.kernels, kernel->file, &KernelSpec::file) == kernel) {
      program.source.text.data += spec.sources.at(kernel->file).data;
    }
    if (!kernel->when || kernel->when->evaluate(scope).truth()) add_kernel(*kernel, scope, program);
  }
  if (program.launches.empty()) spec.kernels.back().when->fail("every kernel is left out; at least one must run");
  return program;
}

// The least and the greatest value of an integer type.
std::pair<double, double> limits_of(DataType type) {
  const double count = std::exp2(8.0 * static_cast<double>(size_of(type)));
  return name_of(type).starts_with('u') ? std::pair{0.0, count - 1} : std::pair{-count / 2, count / 2 - 1};
}

void apply_range(const Expression& range, const Scope& scope, Tensor& tensor) {
  const std::vector<Value> bounds = range.evaluate_list(scope);
  if (bounds[0].is_string() || bounds[1].is_string()) range.fail("the bounds must be numbers");
  tensor.low = bounds[0].real();
  tensor.high = bounds[1].real();
  if (tensor.low > tensor.high) range.fail("the first bound is above the second; swap them");
  if (is_floating(tensor.type)) return;
  const auto [least, most] = limits_of(tensor.type);
  if (tensor.low < least || tensor.high > most)
    range.fail(fmt::format("this does not fit in {}", name_of(tensor.type)));
}

Tensor evaluate_tensor(const TensorSpec& spec, const Scope& scope) {
  constexpr std::int64_t most_elements = std::int64_t{1} << 56;
  Tensor tensor{.name = spec.name,
                .type = evaluate_choice<DataType>(spec.type, scope),
                .size = spec.size.integer(scope, 1),
                .role = evaluate_choice<Role>(spec.role, scope),
                .partial = spec.partial};
  if (tensor.size > most_elements) spec.size.fail("the tensor has more than 2^56 elements");
  if (!is_floating(tensor.type)) tensor.low = std::max(tensor.low, limits_of(tensor.type).first);
  if (spec.range) apply_range(*spec.range, scope, tensor);
  return tensor;
}

}  // namespace

Instance::Instance(std::shared_ptr<const Solver> solver, const Problem& problem, const Target& target)
    : solver_{std::move(solver)} {
  const Primitive& primitive = solver_->primitive;
  const auto is_given = [&](const std::string& field) { return problem.fields.contains(field); };
  if (problem.primitive != primitive.name) {
    obstacle_ = fmt::format("it computes {}, not {}", primitive.name, problem.primitive);
  } else if (problem.fields.size() != primitive.fields.size() || !std::ranges::all_of(primitive.fields, is_given)) {
    obstacle_ = fmt::format("its {} has exactly the fields {}", primitive.name, join(primitive.fields, ", "));
  } else {
    scope_ = problem.fields;
    scope_.merge(device_scope(target));
    obstacle_ = find_obstacle();
  }
}

std::optional<std::string> Instance::find_obstacle() {
  const Expression* unmet = first_unmet(solver_->primitive.derived, solver_->primitive.applicable, scope_);
  if (unmet == nullptr) unmet = first_unmet(solver_->derived, solver_->applicable, scope_);
  if (unmet != nullptr) return fmt::format("it needs \"{}\"", fmt::join(words(unmet->text()), " "));

  widest_ = make_space(true);
  const bool has_spare = !std::ranges::all_of(solver_->params, &std::vector<Value>::empty, &ParamSpec::spare);
  main_is_empty_ = has_spare && is_empty(make_space(false));
  if ((main_is_empty_ || !has_spare) && is_empty(*widest_)) return "no config is valid: none meets all its constraints";
  return std::nullopt;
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
  return scope;
}

Space Instance::space() const { return make_space(main_is_empty_); }

std::optional<Config> Instance::default_config() const {
  Scope scope = scope_;
  Config config;
  for (const ParamSpec& param : solver_->params) {
    const std::vector<Value>& values = widest_.value().axes()[config.size()].values;
    const auto found =
        std::ranges::find(values, param.default_value ? param.default_value->evaluate(scope) : values[0]);
    if (found == values.end()) return std::nullopt;
    scope.emplace(param.name, config.emplace_back(*found));
  }
  return parse_config(serialize(config));
}

std::optional<Config> Instance::parse_config(std::string_view perf_config) const {
  const std::optional<Space::Index> index = widest_.value().find(perf_config);
  if (!index || !widest_->is_valid(*index)) return std::nullopt;
  return widest_->at(*index);
}

Program Instance::program(const Config& config) const {
  Scope scope = scope_;
  std::vector<Macro> macros;
  for (const ParamSpec& param : solver_->params) {
    const Value& value = config.at(macros.size());
    scope.emplace(param.name, value);
    macros.push_back({param.name, value.text()});
  }
  Program program = evaluate_program(solver_->program, scope, std::move(macros));
  program.workspace_bytes = workspace_bytes();
  return program;
}

std::int64_t Instance::workspace_bytes() const {
  return solver_->workspace ? solver_->workspace->integer(scope_, 0) : 0;
}

std::optional<double> Instance::efficiency() const {
  if (!solver_->efficiency) return std::nullopt;
  const double value = solver_->efficiency->real(scope_);
  if (value <= 0 || value > 1) {
    solver_->efficiency->fail(fmt::format("the result is {}, and must be above 0 and at most 1", value));
  }
  return value;
}

std::optional<CostShape> Instance::cost(const Config& config) const {
  if (!solver_->cost) return std::nullopt;
  const Scope scope = scope_with(config);
  return CostShape{.tiles = solver_->cost->tiles.integer(scope, 1), .steps = solver_->cost->steps.integer(scope, 1)};
}

std::vector<Tensor> Instance::tensors() const {
  const std::vector<TensorSpec>& specs = solver_->primitive.tensors;
  std::vector<Tensor> tensors;
  for (const TensorSpec& spec : specs) tensors.push_back(evaluate_tensor(spec, scope_));
  if (std::ranges::count(tensors, Role::input, &Tensor::role) == std::ssize(tensors)) {
    specs.back().role.fail("no tensor is an output for this problem");
  }
  return tensors;
}

std::vector<Tensor> Instance::tensors_with_data() const { return tensors(); }

std::optional<Program> Instance::reference(const Config& /*config*/) const {
  const std::optional<ProgramSpec>& spec = solver_->primitive.reference;
  if (!spec) return std::nullopt;
  Program reference = evaluate_program(*spec, scope_, {});
  if (!solver_->shares_file_with_reference()) return reference;

  // The tuned kernels beside it must compile too.
  const std::optional<Config> preferred = default_config();
  const Program neighbour = program(preferred ? *preferred : first_config(space()));
  std::vector<Macro>& macros = reference.variant.macros;
  for (const Macro& macro : neighbour.variant.macros) {
    if (std::ranges::find(macros, macro.name, &Macro::name) == macros.end()) macros.push_back(macro);
  }
  std::vector<std::string>& options = reference.source.options;
  options.insert(options.begin(), neighbour.source.options.begin(), neighbour.source.options.end());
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
  }
  return tolerance;
}

}  // namespace tunefarm
