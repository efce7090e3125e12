#include <algorithm>

#include "common/base/text.h"
#include "spec/solver/kernel_tuner.h"
#include "spec/solver/reader.h"

namespace tunefarm::manifest {
namespace {

ArgumentSpec read_kernel_argument(const Toml& value, const Names& names) {
  using enum DataType;
  static const std::map<std::string_view, DataType> casts{{"i8", i8},    {"u8", u8},    {"i16", i16}, {"u16", u16},
                                                          {"i32", i32},  {"u32", u32},  {"i64", i64}, {"u64", u64},
                                                          {"f32", fp32}, {"f64", fp64}, {"bool", u8}};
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
  const std::string inside{trim(std::string_view{text}.substr(open + 1, text.size() - open - 2))};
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

void read_launch(const Toml& table, const Names& names, KernelSpec& kernel) {
  for (const std::string_view key : kernel_tuner::problem_size_keys) {
    if (const Toml* value = table.find(key)) value->fail("this needs conventions = \"kernel_tuner\"");
  }
  kernel.block = read_extent(table, "block", names);
  kernel.grid = read_extent(table, "grid", names);
}

KernelSpec read_kernel(const Toml& table, Conventions conventions, const Names& names, const ManifestFile& place) {
  const Toml& name = table.at("name");
  if (trim(name.string()).empty() || name.string().find_first_of("\r\n") != std::string::npos) {
    name.fail("write the kernel's name, on one line");
  }
  KernelSpec kernel{.file = place.name(table.at("file")),
                    .name = std::string{trim(name.string())},
                    .shared_bytes = names.optional(table, "shared_bytes"),
                    .when = names.optional(table, "when")};
  (conventions == Conventions::kernel_tuner ? kernel_tuner::read_launch : read_launch)(table, names, kernel);
  for (const Toml& argument : table.at("args").list())
    kernel.arguments.push_back(read_kernel_argument(argument, names));
  return kernel;
}

Bytes read_source(const Toml& path, const ManifestFile& place) {
  const std::string name = place.name(path);
  (void)place.content(path);
  Bytes text{path.with_origin([&] { return inline_includes(name, place.files); })};
  if (text.data.find('\0') != std::string::npos)
    path.fail(fmt::format("'{}' holds zero bytes; save it as UTF-8", name));
  return text;
}

Conventions read_conventions(const Toml& table, std::span<const Toml> kernels) {
  const Toml* value = table.find("conventions");
  if (value == nullptr) return Conventions::tunefarm;
  const auto conventions = value->with_origin([&] { return parse_enum<Conventions>(value->string()); });
  if (conventions == Conventions::kernel_tuner && kernels.size() > 1) {
    value->fail("these macros describe one launch; give only one [[kernels]] table, or define them under 'macros'");
  }
  return conventions;
}

// Macros that a kernel never reads would only keep it from sharing one build between problems.
bool mentions_name(const ProgramSpec& program, const std::string& macro) {
  return std::ranges::any_of(program.sources, [&](const auto& file) { return mentions(file.second.data, macro); }) ||
         std::ranges::any_of(program.kernels, [&](const KernelSpec& kernel) { return mentions(kernel.name, macro); });
}

}  // namespace

std::string ManifestFile::name(const Toml& path) const {
  if (path.string().empty() || path.string().find('\0') != std::string::npos) path.fail("write the name of a file");
  if (path.string().starts_with('/')) path.fail("write the path relative to the manifest");
  return name_beside(file, path.string());
}

const std::string& ManifestFile::content(const Toml& path) const {
  const std::string wanted = name(path);
  const std::string* found = path.with_origin([&] { return files.find(wanted); });
  if (found == nullptr) path.fail(fmt::format("there is no file '{}'; paths start at the manifest's folder", wanted));
  return *found;
}

std::vector<Expression> read_extent(const Toml& kernel, std::string_view key, const Names& names) {
  const Toml& extent = kernel.at(key);
  if (extent.list().empty() || extent.list().size() > 3) extent.fail("list one, two or three sizes: x, y, z");
  return names.list(kernel, key);
}

ProgramSpec read_program(const Toml& table, std::span<const Toml> kernels, const Names& names,
                         const ManifestFile& place) {
  ProgramSpec program{.macros = read_macros(table, names), .conventions = read_conventions(table, kernels)};
  if (const Toml* options = table.find("options")) program.options = options->strings();
  for (const Toml& kernel : kernels) {
    const std::string& file = program.kernels.emplace_back(read_kernel(kernel, program.conventions, names, place)).file;
    if (!program.sources.contains(file)) program.sources[file] = read_source(kernel.at("file"), place);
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
    if (mentions_name(program, macro.name)) program.macros.push_back(macro);
  }
}

void bind_constants(std::span<const TensorSpec> tensors, ProgramSpec& program) {
  for (const TensorSpec& tensor : tensors) {
    if (tensor.constant && mentions_name(program, std::string{split(*tensor.constant, ':').back()})) {
      program.constants.push_back({.symbol = *tensor.constant, .tensor = tensor.name});
    }
  }
}

}  // namespace tunefarm::manifest
