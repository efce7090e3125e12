#include "common/base/text.h"
#include "spec/solver/reader.h"

namespace tunefarm::manifest {
namespace {

ArgumentSpec read_kernel_argument(const Toml& value, const Names& names) {
  using enum DataType;
  static const std::map<std::string_view, DataType> casts{
      {"i8", i8},   {"u8", u8},    {"i16", i16},   {"u16", u16},  {"i32", i32},  {"u32", u32}, {"i64", i64},
      {"u64", u64}, {"f16", fp16}, {"bf16", bf16}, {"f32", fp32}, {"f64", fp64}, {"bool", u8}};
  const std::string text{trim(value.scalar().text())};
  if (contains(names.buffers(), text)) return {.text = text};
  if (text == "nullptr" && !contains(names.usable(), text))
    return {.text = "0", .scalar = names.expression("0", value)};
  if (text == workspace_name) value.fail("there is no workspace; a solver gives its size with the key 'workspace'");
  if (is_identifier(text)) {
    std::vector<std::string> known = names.buffers();
    known.insert(known.end(), names.usable().begin(), names.usable().end());
    Expression{text, value.origin()}.check_names(known);
  }
  const std::size_t open = text.find('(');
  const std::string_view call = trim(std::string_view{text}.substr(0, open));
  const auto cast = casts.find(call);
  if (open == std::string::npos || (cast == casts.end() && call != "local"))
    return {.text = text, .scalar = names.expression(value)};
  if (!text.ends_with(')')) value.fail(fmt::format("{}(...) must enclose the whole argument", call));
  const std::string inside{trim(std::string_view{text}.substr(open + 1, text.size() - open - 2))};
  if (cast == casts.end()) return {.text = text, .scalar = names.expression(inside, value), .is_local = true};
  if (inside.starts_with('*')) {
    const std::string tensor = inside.substr(1);
    if (!contains(names.buffers(), tensor) || tensor == workspace_name)
      value.fail(fmt::format("there is no tensor '{}'", tensor));
    return {.text = text, .type = cast->second, .by_value = tensor};
  }
  Expression scalar = names.expression(inside, value);
  if (cast->first == "bool") scalar = names.expression(fmt::format("1 if ({}) else 0", scalar.text()), value);
  return {.text = text, .scalar = std::move(scalar), .type = cast->second};
}

// Arguments as they are packed, each at a multiple of its own size.
struct Layout {
  std::vector<ArgumentSpec> arguments;
  std::size_t end = 0;
  std::size_t alignment = 1;

  void pad(std::size_t bytes, const Toml& where) {
    constexpr std::size_t most_bytes = 4096;  // What both vendors allow.
    if (bytes > most_bytes || end + bytes > most_bytes) where.fail("a kernel's arguments have at most 4096 bytes");
    arguments.insert(arguments.end(), bytes,
                     {"padding", Expression{"0", where.origin()}, DataType::u8, "", Place::padding});
    end += bytes;
  }

  void align(std::size_t to, const Toml& where) { pad((to - end % to) % to, where); }

  void add(ArgumentSpec argument) {
    const std::size_t size = argument.type ? size_of(*argument.type) : sizeof(std::int64_t);
    end = (end + size - 1) / size * size + size;
    alignment = std::max(alignment, size);
    arguments.push_back(std::move(argument));
  }

  void add_struct(Layout members, const Toml& where) {
    members.align(members.alignment, where);
    align(members.alignment, where);
    const auto first = std::ranges::find(members.arguments, Place::start, &ArgumentSpec::place);
    if (first == members.arguments.end()) where.fail("list the struct's members; for an empty one, write u8(0)");
    for (ArgumentSpec& member : members.arguments) {
      if (member.is_local) where.fail("local(...) cannot be a member of a struct");
      if (member.place == Place::start && &member != &*first) member.place = Place::member;
      member.struct_bytes = &member == &*first ? members.end : 0;
    }
    arguments.insert(arguments.end(), members.arguments.begin(), members.arguments.end());
    end += members.end;
    alignment = std::max(alignment, members.alignment);
  }
};

std::optional<std::size_t> padding_in(const Toml& value) {
  const std::string_view text = value.is_string() ? trim(value.string()) : "";
  if (!text.starts_with("pad(") || !text.ends_with(')')) return std::nullopt;
  const auto bytes = parse_number<std::size_t>(trim(text.substr(4, text.size() - 5)));
  if (!bytes) value.fail("write a plain number of bytes, as in pad(8)");
  return bytes;
}

Layout read_layout(const Toml& list, const Names& names) {
  Layout layout;
  for (const Toml& value : list.list()) {
    if (value.is_list()) {
      layout.add_struct(read_layout(value, names), value);
    } else if (const auto bytes = padding_in(value)) {
      layout.pad(*bytes, value);
    } else {
      layout.add(read_kernel_argument(value, names));
    }
  }
  return layout;
}

}  // namespace

std::vector<ArgumentSpec> read_arguments(const Toml& list, const Names& names) {
  return read_layout(list, names).arguments;
}

}  // namespace tunefarm::manifest
