#include "common/solver/programs.h"

#include <algorithm>

#include "common/solver/kernel_tuner.h"
#include "common/solver/tensors.h"

namespace tunefarm {
namespace {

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

}  // namespace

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
  program.constants = spec.constants;
  for (const ConstantBinding& binding : spec.constants) program.variant.constants.push_back(binding.symbol);
  if (spec.conventions == Conventions::kernel_tuner) kernel_tuner::define_macros(program);
  return program;
}

CommandPlan evaluate_command(const CommandSpec& spec, const Scope& scope) {
  CommandPlan command{.files = spec.files};
  for (const std::vector<CommandSpec::Piece>& pieces : spec.arguments) {
    std::string& argument = command.arguments.emplace_back();
    for (const CommandSpec::Piece& piece : pieces) {
      const auto* expression = std::get_if<Expression>(&piece);
      argument += expression != nullptr ? expression->evaluate(scope).text() : std::get<std::string>(piece);
    }
  }
  return command;
}

}  // namespace tunefarm
