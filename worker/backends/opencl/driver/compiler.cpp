#include "worker/backends/opencl/driver/compiler.h"

#include "common/base/text.h"
#include "spec/unit/recipe.h"

namespace tunefarm::opencl {
namespace {

enum class Space : unsigned { global = 0x119B, local, constant, own };

// The type of the elements of one of the language's scalars or vectors; nothing for a struct or a typedef.
std::optional<DataType> element_type(std::string_view name) {
  using enum DataType;
  static const std::map<std::string_view, DataType> types{
      {"char", i8},  {"uchar", u8},  {"short", i16}, {"ushort", u16}, {"int", i32},    {"uint", u32},
      {"long", i64}, {"ulong", u64}, {"half", fp16}, {"float", fp32}, {"double", fp64}};
  const std::string_view stem = name.substr(0, name.find_first_of("0123456789"));
  const auto found = types.find(stem);
  const bool is_width = std::ranges::count(names("", "2", "3", "4", "8", "16"), name.substr(stem.size())) > 0;
  return found != types.end() && is_width ? std::optional{found->second} : std::nullopt;
}

// What is wrong with passing `given` for the kernel's parameter at this position. `members` are a struct's or a
// vector's.
std::optional<std::string> mismatch(Handle kernel, unsigned position, std::span<const Parameter> members) {
  const Parameter& given = members.front();
  const auto space = api().parameter_info.get<Space>(kernel, position, Info::address_space);
  if (given.is_local != (space == Space::local))
    return given.is_local ? "is local memory, which the kernel does not take there" : "must be local(BYTES)";
  if (given.is_local) return std::nullopt;
  if (space != Space::own) {
    if (!given.scalar || given.is_zero) return std::nullopt;
    return "is passed as a value, but the kernel takes a pointer there";
  }
  if (!given.scalar) return "is passed as a pointer, but the kernel takes a value there";
  const std::string type = api().parameter_info.text(kernel, position, Info::type_name);
  const std::optional<DataType> element = element_type(type);
  const auto differs = [&](const Parameter& each) {
    return element && each.scalar && each.place != Place::padding &&
           (is_floating(*each.scalar) != is_floating(*element) || size_of(*each.scalar) != size_of(*element));
  };
  if (!element || std::ranges::none_of(members, differs)) return std::nullopt;
  return fmt::format("is not of the kernel's type, {}; write {}{}(...)", type, name_of(*element).front(),
                     8 * size_of(*element));
}

std::optional<std::string> mismatch(Handle kernel, const EntryPoint& entry) {
  const std::vector<Parameter>& all = entry.parameters;
  const auto passed = std::ranges::count(all, Place::start, &Parameter::place);
  if (const auto taken = api().kernel_info.get<unsigned>(kernel, Info::parameter_count); passed != taken)
    return fmt::format("the manifest passes {}, but the kernel takes {}", counted(passed, "argument"), taken);
  auto start = std::ranges::find(all, Place::start, &Parameter::place);
  for (unsigned position = 0; start != all.end(); ++position) {
    const auto next = std::ranges::find(start + 1, all.end(), Place::start, &Parameter::place);
    if (const auto wrong = mismatch(kernel, position, {start, next}))
      return fmt::format("argument {} ('{}') {}", position + 1, start->text, *wrong);
    start = next;
  }
  return std::nullopt;
}

executor::Reply describe_kernels(const Variant& variant, Handle program, Handle device) {
  executor::Compiled compiled;
  for (const EntryPoint& entry : variant.entries) {
    try {
      const Owned kernel = api().kernel(program, entry.name.c_str());
      if (const auto wrong = mismatch(kernel.get(), entry))
        return executor::Rejected{{Fault::bad_arguments, fmt::format("{}: {}", entry.name, *wrong)}};
      const Query<Handle, Handle>& info = api().work_group_info;
      compiled.kernels.push_back(
          {entry.name,
           {.shared_bytes = info.get<std::int64_t>(kernel.get(), device, Info::kernel_local_bytes),
            .max_threads = static_cast<int>(info.get<size_t>(kernel.get(), device, Info::kernel_largest_work_group))}});
    } catch (const Failure& failure) {
      if (failure.status != Status::invalid_kernel_name) throw;
      return executor::Rejected{{Fault::compile_failed, fmt::format("{} is not a __kernel function", entry.name)}};
    }
  }
  std::string& binary = compiled.object.data;
  binary.resize(api().program_info.get<size_t>(program, Info::binary_sizes));
  std::ignore = api().program_info.get(program, Info::binaries, binary.data());
  return compiled;
}

}  // namespace

executor::Reply compile(const executor::Compile& request, Handle context, Handle device) {
  const Recipe recipe = dialect_of(Backend::opencl).recipe(request.source, request.variant, request.target, {});
  const char* text = recipe.text.c_str();
  const Owned program = api().program_from_source(context, 1, &text, nullptr);
  try {
    api().build(program.get(), 1, &device, join(recipe.options, " ").c_str(), nullptr, nullptr);
  } catch (const Failure& failure) {
    if (failure.status == Status::no_host_memory || failure.status == Status::device_not_available) throw;
    const std::string log = api().build_info.text(program.get(), device, Info::build_log);
    return executor::Rejected{{Fault::compile_failed, shorten(trim(log).empty() ? failure.what() : log, longest_log)}};
  }
  return describe_kernels(request.variant, program.get(), device);
}

}  // namespace tunefarm::opencl
