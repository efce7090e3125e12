#include "sysdb/library/answer.h"

#include <cstring>

#include "spec/unit/recipe.h"
#include "spec/unit/unit.h"

namespace tunefarm::library {
namespace {

// The solver's own copy of the name, which outlives the answer.
const char* stable_name(const Solver& solver, const std::string& buffer) {
  const auto tensor = std::ranges::find(solver.primitive.tensors, buffer, &TensorSpec::name);
  return tensor != solver.primitive.tensors.end() ? tensor->name.c_str() : workspace_name.data();
}

}  // namespace

Answer::Answer(const Catalog& catalog, std::string key, Choice choice)
    : tunefarm_answer{},
      catalog_{catalog},
      known_{*choice.solver},
      key_{std::move(key)},
      perf_config_{serialize(choice.config)},
      backend_{name_of(catalog.target().backend)},
      processor_{catalog.target().processor()},
      work_{choice.program.work},
      code_{std::move(choice.code)} {
  const std::vector<Launch>& launches = choice.program.launches;
  std::size_t argument_count = 0;
  for (const Launch& launch : launches) argument_count += launch.arguments.size();
  // Pointers into these are taken as they fill.
  arguments_.reserve(argument_count);
  if (std::ranges::any_of(launches, &Launch::is_cooperative)) parameter_offsets_.reserve(argument_count);
  if (known_.solver.program.is_opencl) slots_.reserve(argument_count);
  kernels_.reserve(launches.size());
  for (std::size_t at = 0; at < launches.size(); ++at) add_kernel(launches[at], choice.program.variant.entries[at]);
  for (const auto& [symbol, tensor] : known_.solver.program.constants) {
    constants_.push_back({symbol.c_str(), tensor.c_str()});
  }
  static_cast<tunefarm_answer&>(*this) = {.problem = key_.c_str(),
                                          .solver = known_.solver.id.c_str(),
                                          .config = perf_config_.c_str(),
                                          .backend = backend_.c_str(),
                                          .arch = processor_.c_str(),
                                          .code_hash = code_ ? code_->build.object.hex.c_str() : nullptr,
                                          .origin = choice.origin,
                                          .time_ms = choice.time.count() * work_,
                                          .workspace_bytes = static_cast<std::uint64_t>(choice.program.workspace_bytes),
                                          .kernels = kernel_pointers_.data(),
                                          .kernel_count = kernels_.size(),
                                          .constants = constants_.data(),
                                          .constant_count = constants_.size(),
                                          .internal = this};
}

void Answer::add_kernel(const Launch& launch, const EntryPoint& entry) {
  tunefarm_kernel kernel{
      .name = std::ranges::find(known_.solver.program.kernels, entry.name, &KernelSpec::name)->name.c_str(),
      .symbol = code_ ? code_->build.kernels.at(kernels_.size()).symbol.c_str() : nullptr,
      .shared_bytes = static_cast<std::size_t>(launch.shared_bytes),
      .arguments = arguments_.data() + arguments_.size(),
      .argument_count = launch.arguments.size(),
      .cooperative = launch.is_cooperative ? 1 : 0,
      .parameter_offsets = parameter_offsets_.data() + parameter_offsets_.size(),
      .slots = slots_.data() + slots_.size()};
  const bool is_opencl = known_.solver.program.is_opencl;
  if (is_opencl) kernel.symbol = kernel.name;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    kernel.grid[axis] = static_cast<std::uint32_t>(launch.grid.at(axis));
    kernel.block[axis] = static_cast<std::uint32_t>(launch.block.at(axis));
    kernel.cluster[axis] = static_cast<std::uint32_t>(launch.cluster.at(axis));
  }
  std::uint32_t end = 0;
  for (const auto& [buffer, scalar, value_bytes, place, struct_bytes, is_local] : launch.arguments) {
    const std::size_t buffer_bytes = value_bytes > 0 ? value_bytes : sizeof(void*);
    const auto size = static_cast<std::uint32_t>(buffer.empty() ? scalar.data.size() : buffer_bytes);
    tunefarm_argument argument{.buffer = buffer.empty() ? nullptr : stable_name(known_.solver, buffer),
                               .scalar = value_bytes > 0 ? 1U : 0U,
                               .offset = (end + size - 1) / size * size,
                               .size = size};
    scalar.data.copy(reinterpret_cast<char*>(&argument.scalar), sizeof argument.scalar);
    end = argument.offset + size;
    arguments_.push_back(argument);
    if (is_opencl && place == Place::start) {
      const std::uint64_t bytes = is_local ? argument.scalar : std::max<std::uint64_t>(struct_bytes, size);
      slots_.push_back({argument.offset, static_cast<std::uint32_t>(bytes), is_local ? 1 : 0});
      ++kernel.slot_count;
    }
    if (!launch.is_cooperative || place != Place::start) continue;
    parameter_offsets_.push_back(argument.offset);
    ++kernel.parameter_count;
  }
  kernel.argument_bytes = end;
  kernel_pointers_.push_back(&kernels_.emplace_back(kernel));
}

Answer::CompileInputs& Answer::compile_inputs() const {
  if (compile_inputs_) return *compile_inputs_;
  if (kernel_count == 0) throw InputError{"{} is a Python function, which has no source to compile", solver};
  const Target& target = catalog_.target();
  const Program program = Instance{known_.bound.solver(), Problem::from_key(key_), target}.program(
      *known_.bound.parse_config(perf_config_));
  Recipe recipe = dialect_of(target.backend).recipe(program.source, program.variant, target, {});
  const std::size_t option_count = recipe.options.size();
  auto made = std::make_unique<CompileInputs>(CompileInputs{std::move(recipe.text), std::move(recipe.options)});
  const bool needs_names = !recipe.name_expressions.empty();
  std::ranges::move(recipe.name_expressions, std::back_inserter(made->words));
  for (const std::string& word : made->words) made->pointers.push_back(word.c_str());
  made->source = {.text = made->text.c_str(),
                  .options = made->pointers.data(),
                  .option_count = option_count,
                  .name_expressions = needs_names ? made->pointers.data() + option_count : nullptr};
  compile_inputs_ = std::move(made);
  return *compile_inputs_;
}

std::span<const tunefarm_parameter> Answer::parameters() const {
  const std::scoped_lock lock{mutex_};
  if (!parameters_.empty()) return parameters_;
  for (const auto& [name, value, is_boolean] : named_values(known_.solver, perf_config_)) {
    const tunefarm_value_kind number = value.is_integer() ? TUNEFARM_INTEGER : TUNEFARM_REAL;
    const tunefarm_value_kind kind = value.is_string() ? TUNEFARM_STRING : number;
    // A Value keeps its string for the life of the process.
    parameters_.push_back({.name = Value{name}.string().c_str(),
                           .text = Value{value.text()}.string().c_str(),
                           .kind = is_boolean ? TUNEFARM_BOOLEAN : kind,
                           .integer = value.is_integer() ? value.integer() : 0,
                           .real = value.is_string() ? 0 : value.real()});
  }
  return parameters_;
}

const tunefarm_source& Answer::source() const {
  const std::scoped_lock lock{mutex_};
  return compile_inputs().source;
}

const char* Answer::find_symbol(std::size_t kernel, std::string_view compiled) const {
  if (known_.solver.program.is_opencl && kernel < kernel_count) return kernels_[kernel].symbol;
  const auto find = dialect_of(catalog_.target().backend).find_symbol;
  if (find == nullptr) throw InputError{"for NVRTC, a kernel's symbol is the lowered name of its name expression"};
  std::string symbol;
  try {
    symbol = find(compiled, export_name(kernel));
    if (kernel >= kernel_count || symbol.empty()) throw Error{"it has no such kernel"};
  } catch (const Error& error) {
    throw InputError{"cannot find kernel {} of {} in the compiled code: {}", kernel, solver, error.what()};
  }
  const std::scoped_lock lock{mutex_};
  return compile_inputs().symbols.insert(symbol).first->c_str();
}

void pack_arguments(const tunefarm_kernel& kernel, std::span<const tunefarm_buffer> buffers, std::span<char> packed) {
  if (packed.size() < kernel.argument_bytes) {
    throw InputError{"the arguments of {} need {} bytes, not {}", kernel.name, kernel.argument_bytes, packed.size()};
  }
  std::ranges::fill(packed.first(kernel.argument_bytes), 0);
  for (const tunefarm_argument& argument : std::span{kernel.arguments, kernel.argument_count}) {
    const void* value = &argument.scalar;
    if (argument.buffer != nullptr) {
      const auto given = std::ranges::find_if(buffers, [&](const tunefarm_buffer& buffer) {
        return buffer.name != nullptr && std::strcmp(buffer.name, argument.buffer) == 0;
      });
      if (given == buffers.end()) throw InputError{"{} needs the buffer '{}'", kernel.name, argument.buffer};
      value = argument.scalar != 0 ? given->address : static_cast<const void*>(&given->address);
    }
    std::memcpy(packed.data() + argument.offset, value, argument.size);
  }
}

}  // namespace tunefarm::library
