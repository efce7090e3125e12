#include "common/embedded.h"
#include "common/solver/choice.h"
#include "common/solver/reader.h"
#include "common/text.h"

namespace tunefarm::manifest {
namespace {

template <NamedEnum E>
Expression read_choice(const Toml& value, Names names) {
  for (const std::string_view name : enum_names(E{})) names.admit(std::string{name});
  Expression choice = names.expression(value);
  (void)constant_choice<E>(choice);  // A misspelt constant is refused now, not when a problem comes.
  return choice;
}

Expression read_range(const Toml& range, const Names& names) {
  if (range.list().size() != 2) range.fail("list two bounds: [low, high]");
  const auto bound = [&](std::size_t side) { return names.expression(range.list()[side]).text(); };
  return names.expression(fmt::format("[({}), ({})]", bound(0), bound(1)), range);
}

TensorSpec read_tensor(const Toml& table, const Names& names) {
  table.allow_keys({"type", "size", "role", "range", "partial"});
  const Toml* role = table.find("role");
  TensorSpec tensor{.name = table.key(),
                    .type = read_choice<DataType>(table.at("type"), names),
                    .size = names.expression(table.at("size")),
                    .role = role != nullptr ? read_choice<Role>(*role, names) : Expression{"input", table.origin()}};
  if (const Toml* range = table.find("range")) tensor.range = read_range(*range, names);
  if (const Toml* partial = table.find("partial")) tensor.partial = partial->boolean();
  return tensor;
}

std::vector<TensorSpec> read_tensors(const Toml& table, Names& names) {
  std::vector<TensorSpec> tensors;
  for (const Toml& entry : table.entries()) {
    names.define_buffer(entry.key(), entry);
    tensors.push_back(read_tensor(entry, names));
  }
  const auto is_input = [](const TensorSpec& tensor) { return constant_choice<Role>(tensor.role) == Role::input; };
  if (std::ranges::all_of(tensors, is_input)) table.fail("there is no output to check; give one role = \"output\"");
  return tensors;
}

Primitive read_table(const Toml& table, Names& names, const Place& place) {
  table.allow_keys({"name", "fields", "derived", "applicable", "macros", "tensors", "reference", "tolerance"});
  Primitive primitive{.name = table.at("name").string(), .fields = table.at("fields").strings()};
  if (!is_identifier(primitive.name)) table.at("name").fail("use only letters, digits and '_'");
  for (const Toml& field : table.at("fields").list()) names.define(field.string(), field);
  primitive.derived = read_derived(table, names);
  primitive.applicable = names.list(table, "applicable");
  primitive.tensors = read_tensors(table.at("tensors"), names);
  primitive.tolerance = read_tolerance(table, names);

  // What is computed may not depend on the device; how it is computed may.
  names.admit_device();
  primitive.macros = read_macros(table, names);
  const Toml& reference = table.at("reference");
  reference.allow_keys({"file", "name", "block", "grid", "args", "shared_bytes", "macros", "options"});
  primitive.reference = read_program(reference, {&reference, 1}, names, place);
  inherit_macros(primitive, reference, names, *primitive.reference);
  primitive.hash = primitive_hash(primitive);
  return primitive;
}

std::vector<std::string> builtin_primitive_names() {
  std::vector<std::string> found;
  for (const auto& [path, content] : embedded_files()) {
    if (path.ends_with("/primitive.toml")) found.emplace_back(split(path, '/').at(1));
  }
  return found;
}

}  // namespace

Primitive read_primitive(const Toml& value, Names& names, const Place& place) {
  if (value.is_table()) return read_table(value, names, place);
  const std::string file = fmt::format("{}{}/primitive.toml", builtin_prefix, value.string());
  const std::string* text = place.files.find(file);
  if (text == nullptr) {
    value.fail(fmt::format("'{}' is not built in, so it needs a [primitive] table; {}", value.string(),
                           suggest(value.string(), builtin_primitive_names())));
  }
  const Toml document = Toml::parse(*text, file);
  check_format(document);
  document.allow_keys({"format", "primitive"});
  return read_table(document.at("primitive"), names, {place.files, file});
}

}  // namespace tunefarm::manifest
