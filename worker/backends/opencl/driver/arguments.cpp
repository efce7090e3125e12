#include "worker/backends/opencl/driver/arguments.h"

#include "common/base/text.h"

namespace tunefarm::opencl {
namespace {

enum class Space : unsigned { global = 0x119B, local, constant, own };

using Members = std::span<const Parameter>;

struct BuiltinType {
  DataType element;
  std::size_t width;  // A vector of 3 takes the room of 4.
};

// Nothing for a struct or a typedef.
std::optional<BuiltinType> builtin_type(std::string_view name) {
  using enum DataType;
  static const std::map<std::string_view, DataType> elements{
      {"char", i8},  {"uchar", u8},  {"short", i16}, {"ushort", u16}, {"int", i32},    {"uint", u32},
      {"long", i64}, {"ulong", u64}, {"half", fp16}, {"float", fp32}, {"double", fp64}};
  static const std::map<std::string_view, std::size_t> widths{{"", 1},  {"2", 2}, {"3", 4},
                                                              {"4", 4}, {"8", 8}, {"16", 16}};
  const std::string_view stem = name.substr(0, name.find_first_of("0123456789"));
  const auto element = elements.find(stem);
  const auto width = widths.find(name.substr(stem.size()));
  if (element == elements.end() || width == widths.end()) return std::nullopt;
  return BuiltinType{element->second, width->second};
}

// What is passed for each of the kernel's parameters.
std::vector<Members> passed_by(const EntryPoint& entry) {
  std::vector<Members> passed;
  const std::vector<Parameter>& all = entry.parameters;
  for (auto start = std::ranges::find(all, Place::start, &Parameter::place); start != all.end();) {
    const auto next = std::ranges::find(start + 1, all.end(), Place::start, &Parameter::place);
    passed.emplace_back(std::exchange(start, next), next);
  }
  return passed;
}

std::size_t bytes_of(Members members) {
  return std::max(members.front().struct_bytes, size_of(members.front().scalar.value_or(DataType::u64)));
}

std::string about(const EntryPoint& entry, unsigned position, std::string_view fault) {
  return fmt::format("{}: argument {} ('{}') {}", entry.name, position + 1, passed_by(entry).at(position).front().text,
                     fault);
}

std::string wrong_size(Members members, std::string_view type) {
  return fmt::format("has {}, which is not the size of the kernel's type, {}",
                     counted(static_cast<long long>(bytes_of(members)), "byte"), type);
}

std::optional<std::string> mismatch(Handle kernel, unsigned position, Members members) {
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
  const std::string name = api().parameter_info.text(kernel, position, Info::type_name);
  const std::optional<BuiltinType> type = builtin_type(name);
  if (!type) return std::nullopt;
  const DataType element = type->element;
  const auto differs = [&](const Parameter& each) {
    return each.scalar && each.place != Place::padding &&
           (is_floating(*each.scalar) != is_floating(element) || size_of(*each.scalar) != size_of(element));
  };
  if (std::ranges::any_of(members, differs))
    return fmt::format("is not of the kernel's type, {}; write {}{}(...)", name, name_of(element).front(),
                       8 * size_of(element));
  return bytes_of(members) == type->width * size_of(element) ? std::nullopt : std::optional{wrong_size(members, name)};
}

std::string name_of_check(const EntryPoint& entry, unsigned position) {
  return fmt::format("tunefarm_size_in_{}_at_{}_", entry.name, position);
}

}  // namespace

std::optional<std::string> find_mismatch(Handle kernel, const EntryPoint& entry) {
  const std::vector<Members> passed = passed_by(entry);
  if (const auto taken = api().kernel_info.get<unsigned>(kernel, Info::parameter_count); passed.size() != taken) {
    return fmt::format("{}: the manifest passes {}, but the kernel takes {}", entry.name,
                       counted(std::ssize(passed), "argument"), taken);
  }
  for (unsigned position = 0; position < passed.size(); ++position) {
    if (const auto fault = mismatch(kernel, position, passed[position])) return about(entry, position, *fault);
  }
  return std::nullopt;
}

OwnTypes own_types_of(Handle kernel) {
  OwnTypes types;
  for (auto position = api().kernel_info.get<unsigned>(kernel, Info::parameter_count); position-- > 0;) {
    if (api().parameter_info.get<Space>(kernel, position, Info::address_space) != Space::own) continue;
    std::string name = api().parameter_info.text(kernel, position, Info::type_name);
    if (!builtin_type(name)) types.emplace(position, std::move(name));
  }
  return types;
}

std::string size_checks(const EntryPoint& entry, const OwnTypes& types) {
  const std::vector<Members> passed = passed_by(entry);
  std::string lines;
  for (const auto& [position, type] : types) {
    if (position >= passed.size()) continue;
    lines += fmt::format("typedef char {}[sizeof({}) == {} ? 1 : -1];\n", name_of_check(entry, position), type,
                         bytes_of(passed[position]));
  }
  return lines;
}

std::optional<std::string> explain_size_checks(const EntryPoint& entry, const OwnTypes& types, std::string_view log) {
  for (const auto& [position, type] : types) {
    if (mentions(log, name_of_check(entry, position)))
      return about(entry, position, wrong_size(passed_by(entry).at(position), type));
  }
  return std::nullopt;
}

}  // namespace tunefarm::opencl
