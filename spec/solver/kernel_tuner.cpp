#include "spec/solver/kernel_tuner.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "common/base/text.h"

namespace tunefarm::kernel_tuner {
namespace {

using manifest::Names;

constexpr std::string_view axes = "xyz";

std::string on_axis(std::string_view stem, std::size_t axis) { return fmt::format("{}_{}", stem, axes[axis]); }

bool is_unroll_factor(const ParamSpec& param) { return param.name.find("loop_unroll_factor") != std::string::npos; }

// The block's size on an axis, where the manifest gives one by a list or by a name.
std::optional<Expression> given_block(const Toml& table, const Names& names, std::size_t axis) {
  if (table.find("block") != nullptr) {
    const std::vector<Expression> block = manifest::read_extent(table, "block", names);
    return axis < block.size() ? std::optional{block[axis]} : std::nullopt;
  }
  const std::string name = on_axis("block_size", axis);
  return manifest::contains(names.usable(), name) ? std::optional{names.expression(name, table)} : std::nullopt;
}

Expression read_blocks(const Toml& table, const Names& names, std::size_t axis) {
  const std::string key = on_axis("grid_div", axis);
  std::vector<Expression> divisors = names.list(table, key);
  if (table.find(key) == nullptr) {
    if (auto block = given_block(table, names, axis)) divisors.push_back(std::move(*block));
  }
  std::string product = "1";
  for (const Expression& divisor : divisors) product += fmt::format(" * ({})", divisor.text());
  const std::vector<Expression> sizes = manifest::read_extent(table, "problem_size", names);
  // A divisor may be a float, which ceil_div would refuse.
  const std::string blocks = fmt::format("-(-({}) // ({}))", axis < sizes.size() ? sizes[axis].text() : "1", product);
  return names.expression(blocks, table.at("problem_size"));
}

std::string without_pragmas(std::string_view source, const std::string& factor) {
  std::vector<std::string_view> lines = split(source, '\n');
  for (std::string_view& line : lines) {
    // A comment stays, since it may go on in the next line.
    const std::string_view code = line.substr(0, std::min(line.find("//"), line.find("/*")));
    if (!trim(code).starts_with('#') || !mentions(code, factor)) continue;
    const std::string_view directive = trim(trim(code).substr(1));
    if (directive.starts_with("pragma") && mentions(directive, "unroll")) line.remove_prefix(code.size());
  }
  return fmt::to_string(fmt::join(lines, "\n"));
}

}  // namespace

void read_launch(const Toml& table, const Names& names, KernelSpec& kernel) {
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    kernel.block.push_back(given_block(table, names, axis).value_or(names.expression(axis == 0 ? "256" : "1", table)));
  }
  const Toml* grid = table.find("grid");
  if (grid == nullptr) {
    for (std::size_t axis = 0; axis < axes.size(); ++axis) kernel.grid.push_back(read_blocks(table, names, axis));
    return;
  }
  for (const std::string_view key : problem_size_keys) {
    if (table.find(key) != nullptr) grid->fail(fmt::format("give either 'grid' or '{}', not both", key));
  }
  kernel.grid = manifest::read_extent(table, "grid", names);
}

void check_param(const Toml& table, const ParamSpec& param) {
  const auto is_count = [](const Value& value) {
    return value.is_integer() && value.integer() >= 0 && value.integer() <= INT32_MAX;
  };
  if (!is_unroll_factor(param)) return;
  constexpr std::string_view problem = "an unroll factor is an integer from 0 to 2^31 - 1";
  if (!std::ranges::all_of(param.values, is_count)) table.at("values").fail(problem);
  if (!std::ranges::all_of(param.spare, is_count)) table.at("spare").fail(problem);
}

void define_macros(Program& program) {
  std::vector<Macro>& macros = program.variant.macros;
  const auto define = [&](const std::string& name, std::int64_t value) {
    if (std::ranges::count(macros, name, &Macro::name) == 0) macros.push_back({name, std::to_string(value)});
  };
  const Launch& launch = program.launches.front();
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    define(on_axis("block_size", axis), launch.block.at(axis));
    // A grid size that the kernel never reads would only keep it from sharing one build between problems.
    const std::string grid_size = on_axis("grid_size", axis);
    if (mentions(program.source.text.data, grid_size) || mentions(program.variant.entries.front().name, grid_size)) {
      define(grid_size, launch.grid.at(axis));
    }
  }
  define("kernel_tuner", 1);
}

void declare_unroll_factors(const Solver& solver, Program& program) {
  std::vector<Macro>& macros = program.variant.macros;
  std::string& source = program.source.text.data;
  for (const ParamSpec& param : solver.params) {
    const auto macro = std::ranges::find(macros, param.name, &Macro::name);
    if (!is_unroll_factor(param) || macro == macros.end()) continue;
    if (macro->value == "0") {
      macros.erase(macro);
      source = without_pragmas(source, param.name);
    } else if (!solver.program.is_opencl) {
      // A #line follows.
      source.insert(0, fmt::format("constexpr int {} = {};\n", param.name, macro->value));
      macros.erase(macro);
    }
  }
}

}  // namespace tunefarm::kernel_tuner
