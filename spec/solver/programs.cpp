#include "spec/solver/programs.h"

#include <algorithm>

#include "common/base/text.h"
#include "spec/solver/kernel_tuner.h"
#include "spec/solver/tensors.h"

namespace tunefarm {
namespace {

Extent evaluate_extent(const std::vector<Expression>& sizes, Evaluator& values) {
  Extent extent{1, 1, 1};
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) extent.at(axis) = values.integer(sizes[axis], 1);
  return extent;
}

void add_kernel(const KernelSpec& kernel, Evaluator& values, Program& program) {
  EntryPoint entry{.name = kernel.name, .needs_struct_lists = kernel.is_cooperative};
  Launch launch{.grid = evaluate_extent(kernel.grid, values),
                .block = evaluate_extent(kernel.block, values),
                .shared_bytes = kernel.shared_bytes ? values.integer(*kernel.shared_bytes, 0) : 0,
                .cluster = evaluate_extent(kernel.cluster, values),
                .is_cooperative = kernel.is_cooperative};
  entry.parameters.reserve(kernel.arguments.size());
  launch.arguments.reserve(kernel.arguments.size());
  for (const ArgumentSpec& spec : kernel.arguments) {
    Parameter& parameter = entry.parameters.emplace_back(
        Parameter{spec.type, spec.text, spec.place, spec.text == "0", spec.is_local, spec.struct_bytes});
    Argument& argument = launch.arguments.emplace_back(
        Argument{.place = spec.place, .struct_bytes = spec.struct_bytes, .is_local = spec.is_local});
    if (spec.is_local) {
      // OpenCL has no empty local memory.
      const std::int64_t bytes = std::clamp<std::int64_t>(values.integer(spec.scalar.value(), 0), 1, INT32_MAX);
      argument.scalar = encode_scalar(*spec.scalar, bytes, DataType::u64);
      launch.shared_bytes += bytes;
    } else if (spec.scalar) {
      const Value value = values.of(*spec.scalar);
      parameter.scalar = spec.type.value_or(value.is_integer() ? DataType::i64 : DataType::fp64);
      argument.scalar = encode_scalar(*spec.scalar, value, *parameter.scalar);
    } else {
      argument.buffer = spec.by_value.empty() ? spec.text : spec.by_value;
      argument.value_bytes = spec.type ? size_of(*spec.type) : 0;
    }
  }
  program.variant.entries.push_back(std::move(entry));
  program.launches.push_back(std::move(launch));
}

}  // namespace

std::optional<double> efficiency_of(const Solver& solver, Evaluator& values) {
  if (!solver.efficiency) return std::nullopt;
  const double value = solver.efficiency->as_real(values.of(*solver.efficiency));
  if (value > 0 && value <= 1) return value;
  solver.efficiency->fail(fmt::format("the result is {}, and must be above 0 and at most 1", value));
}

double work_of(const Solver& solver, Evaluator& values) {
  const double value = solver.work ? solver.work->as_real(values.of(*solver.work)) : 1;
  if (value <= 0) solver.work->fail(fmt::format("the result is {}, and must be above 0", value));
  return value;
}

void add_launches(const ProgramSpec& spec, Evaluator& values, Program& program) {
  for (const KernelSpec& kernel : spec.kernels) {
    if (!kernel.when || values.of(*kernel.when).truth()) add_kernel(kernel, values, program);
  }
  if (program.launches.empty()) spec.kernels.back().when->fail("every kernel is left out; at least one must run");
}

Program evaluate_program(const ProgramSpec& spec, const Scope& scope, std::vector<Macro> macros) {
  Program program{.source = {.options = spec.options, .warp_size = spec.warp_size},
                  .variant = {.macros = std::move(macros)}};
  for (const auto& [name, expression] : spec.macros) {
    std::string value = expression.evaluate(scope).text();
    if (value.find_first_of("\r\n") != std::string::npos) expression.fail("a macro's value must be on one line");
    program.variant.macros.push_back({name, std::move(value)});
  }
  for (auto kernel = spec.kernels.begin(); kernel != spec.kernels.end(); ++kernel) {
    // Every file goes in, whatever `when` says, since one may need what another declares.
    if (std::ranges::find(spec.kernels, kernel->file, &KernelSpec::file) == kernel) {
      program.source.text.data += spec.sources.at(kernel->file).data;
    }
  }
  ScopeEvaluator values{scope};
  add_launches(spec, values, program);
  program.constants = spec.constants;
  for (const ConstantBinding& binding : spec.constants) program.variant.constants.push_back(binding.symbol);
  if (spec.conventions == Conventions::kernel_tuner) kernel_tuner::define_macros(program);
  return program;
}

std::vector<Macro> macros_of(std::span<const std::string> params, const Scope& scope) {
  std::vector<Macro> macros;
  for (const std::string& name : params) macros.push_back({name, scope.at(name).text()});
  return macros;
}

Program evaluate_kernels(const Solver& solver, const Scope& scope) {
  return evaluate_program(solver.program, scope, macros_of(strings_of(solver.params, &ParamSpec::name), scope));
}

void apply_conventions(const Solver& solver, Program& program) {
  if (solver.program.conventions == Conventions::kernel_tuner) kernel_tuner::declare_unroll_factors(solver, program);
}

}  // namespace tunefarm
