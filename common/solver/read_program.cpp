#include <algorithm>

#include "common/solver/reader.h"
#include "common/text.h"

namespace tunefarm::manifest {
namespace {

ArgumentSpec read_argument(const Toml& value, const Names& names) {
  static const std::map<std::string_view, DataType> casts{{"i32", DataType::i32},  {"u32", DataType::u32},
                                                          {"i64", DataType::i64},  {"u64", DataType::u64},
                                                          {"f32", DataType::fp32}, {"f64", DataType::fp64}};
  const std::string text{trim(value.scalar().text())};
  if (contains(names.buffers(), text)) return {.text = text};
  if (text == workspace_name) value.fail("there is no workspace; a solver gives its size with the key 'workspace'");
  if (is_identifier(text)) {
    std::vector<std::string> known = names.buffers();
    known.insert(known.end(), names.usable().begin(), names.usable().end());
    Expression{text, value.origin()}.check_names(known);
  }
  const std::size_t open = text.find('(');
  const auto cast = casts.find(trim(std::string_view{text}.substr(0, open)));
  if (open == std::string::npos || cast == casts.end()) return {.text = text, .scalar = names.expression(value)};
  if (!text.ends_with(')')) value.fail(fmt::format("{}(...) must enclose the whole argument", cast->first));
  return {.text = text,
          .scalar = names.expression(text.substr(open + 1, text.size() - open - 2), value),
          .type = cast->second};
}

std::vector<Expression> read_extent(const Toml& kernel, std::string_view key, const Names& names) {
  const Toml& extent = kernel.at(key);
  if (extent.list().empty() || extent.list().size() > 3) extent.fail("list one, two or three sizes: x, y, z");
  return names.list(kernel, key);
}

KernelSpec read_kernel(const Toml& table, const Names& names, const Place& place) {
  const Toml& file = table.at("file");
  if (file.string().starts_with('/')) file.fail("write the path relative to the manifest");
  const Toml& name = table.at("name");
  if (trim(name.string()).empty() || name.string().find_first_of("\r\n") != std::string::npos) {
    name.fail("write the kernel's name, on one line");
  }
  KernelSpec kernel{.file = name_beside(place.file, file.string()),
                    .name = std::string{trim(name.string())},
                    .block = read_extent(table, "block", names),
                    .grid = read_extent(table, "grid", names),
                    .shared_bytes = names.optional(table, "shared_bytes"),
                    .when = names.optional(table, "when")};
  for (const Toml& argument : table.at("args").list()) kernel.arguments.push_back(read_argument(argument, names));
  return kernel;
}

Bytes read_source(const std::string& name, BundleBuilder& files) {
  if (files.find(name) == nullptr)
    throw InputError{"there is no file '{}'; paths start at the manifest's folder", name};
  Bytes text{inline_includes(name, files)};
  if (text.data.find('\0') != std::string::npos) throw InputError{"'{}' holds zero bytes; save it as UTF-8", name};
  return text;
}

bool mentions(std::string_view text, std::string_view word) {
  for (std::size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || !is_identifier_char(text[at - 1])) && (end == text.size() || !is_identifier_char(text[end]))) {
      return true;
    }
  }
  return false;
}

// Macros that a kernel never reads would only keep it from sharing one build between problems.
bool needs(const ProgramSpec& program, const std::string& macro) {
  return std::ranges::any_of(program.sources, [&](const auto& file) { return mentions(file.second.data, macro); }) ||
         std::ranges::any_of(program.kernels, [&](const KernelSpec& kernel) { return mentions(kernel.name, macro); });
}

}  // namespace

ProgramSpec read_program(const Toml& table, std::span<const Toml> kernels, const Names& names, const Place& place) {
  ProgramSpec program{.macros = read_macros(table, names)};
  if (const Toml* options = table.find("options")) program.options = options->strings();
  for (const Toml& kernel : kernels) {
    const std::string& file = program.kernels.emplace_back(read_kernel(kernel, names, place)).file;
    if (program.sources.contains(file)) continue;
    program.sources[file] = kernel.at("file").explained([&] { return read_source(file, place.files); });
  }
  return program;
}

void inherit_macros(const Primitive& primitive, const Toml& table, const Names& names, ProgramSpec& program) {
  for (const NamedExpression& macro : primitive.macros) {
    if (contains(names.params(), macro.name) ||
        std::ranges::count(program.macros, macro.name, &NamedExpression::name)) {
      const Toml* own = table.find("macros");
      (own != nullptr && own->find(macro.name) != nullptr ? own->at(macro.name) : table.at("params"))
          .fail(fmt::format("the primitive already has a macro '{}'; choose another name", macro.name));
    }
    if (needs(program, macro.name)) program.macros.push_back(macro);
  }
}

}  // namespace tunefarm::manifest
