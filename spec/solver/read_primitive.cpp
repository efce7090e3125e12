#include <algorithm>

#include "common/base/text.h"
#include "spec/solver/reader.h"
#include "spec/solver/tensors.h"

namespace tunefarm::manifest {
namespace {

bool may_be_written(const TensorSpec& tensor) { return constant_choice<Role>(tensor.role) != Role::input; }
bool may_be_read(const TensorSpec& tensor) { return constant_choice<Role>(tensor.role) != Role::output; }
bool has_expected(const TensorSpec& tensor) { return tensor.expected.has_value(); }

void read_reference(const Toml& table, Names names, const ManifestFile& place, Primitive& primitive) {
  for (const Toml& param : table.list_under("depends_on")) {
    if (std::ranges::count(primitive.macros, param.string(), &NamedExpression::name) > 0) {
      param.fail(fmt::format("the primitive already has a macro '{}'; rename one", param.string()));
    }
    names.define_param(param.string(), param);
    names.make_usable(primitive.depends_on.emplace_back(param.string()));
  }
  const Toml& reference = table.at("reference");
  reference.allow_keys({"file", "name", "block", "grid", "args", "shared_bytes", "cluster", "cooperative", "macros",
                        "options", "language"});
  ProgramSpec& program = primitive.reference.emplace(read_program(reference, {&reference, 1}, names, place));
  inherit_macros(primitive, reference, names, program);
  bind_constants(primitive.tensors, program);
}

// Fixed outputs can only be right for fixed inputs.
void check_expected(const Toml& table, std::span<const TensorSpec> tensors) {
  for (const TensorSpec& tensor : tensors) {
    if (may_be_written(tensor) && !tensor.expected) {
      table.at(tensor.name).fail("another output has 'expected', so this one needs it too");
    }
    if (may_be_read(tensor) && !tensor.file && !tensor.fill) {
      table.at(tensor.name).fail("random inputs cannot give the 'expected' outputs; add 'file' or 'fill'");
    }
  }
}

// Outputs are checked against a reference, files or each other, or declared unchecked: exactly one of these.
void check_verification(const Toml& table, const Primitive& primitive) {
  const bool expects = std::ranges::any_of(primitive.tensors, has_expected);
  const bool is_computed = primitive.checks_any_problem();
  if (primitive.is_by_agreement) {
    if (primitive.verify && !is_computed && !expects) return;
    table.at("agreement").fail("this stands in for a reference, 'expected' and verify = false; keep only one of them");
  }
  if (!primitive.verify) {
    if (!is_computed && !expects) return;
    table.at("verify").fail("a reference or 'expected' is given, so outputs can be checked; remove one or the other");
  }
  // What a Python reference returns of the arrays of `inputs` is an output.
  const bool finds_outputs = !primitive.python_inputs.empty() && !primitive.python_reference.empty();
  if (!finds_outputs && std::ranges::none_of(primitive.tensors, may_be_written)) {
    (primitive.tensors.empty() ? table : table.at("tensors"))
        .fail("there is no output to check; give one role = \"output\"");
  }
  if (primitive.reference && !primitive.python_check.empty()) {
    table.at("check").fail("this goes with a reference in Python, or with none; remove it or the reference kernel");
  }
  if (is_computed && expects) {
    table.at(table.find("reference") != nullptr ? "reference" : "check")
        .fail("an output has 'expected' too; keep only one of them");
  }
  if (!is_computed && !expects) {
    table.fail("the key 'reference' is missing; add it, or 'expected' to each output, or verify = false");
  }
  if (expects) check_expected(table.at("tensors"), primitive.tensors);
}

Primitive read_table(const Toml& table, bool needs_tensors, Names& names, const ManifestFile& place) {
  table.allow_keys({"name", "fields", "derived", "applicable", "macros", "tensors", "reference", "tolerance",
                    "depends_on", "verify", "exact", "inputs", "check", "agreement"});
  Primitive primitive{.name = table.at("name").string(), .fields = table.at("fields").strings()};
  if (!is_identifier(primitive.name)) table.at("name").fail("use only letters, digits and '_'");
  for (const Toml& field : table.at("fields").list()) names.define(field.string(), field);
  primitive.derived = read_derived(table, names);
  primitive.applicable = names.list(table, "applicable");
  const Toml* reference = table.find("reference");
  if (const Toml* inputs = table.find("inputs")) primitive.python_inputs = read_python_entry(*inputs);
  if (reference != nullptr && !reference->is_table()) primitive.python_reference = read_python_entry(*reference);
  if (const Toml* check = table.find("check")) primitive.python_check = read_python_entry(*check);
  const bool has_inputs = !primitive.python_inputs.empty();
  const bool has_tensors = (needs_tensors && !has_inputs) || table.find("tensors") != nullptr;
  if (has_tensors) primitive.tensors = read_tensors(table.at("tensors"), has_inputs, names, place);
  primitive.tolerance = read_tolerance(table, names);
  if (const Toml* verify = table.find("verify")) primitive.verify = verify->boolean();
  if (const Toml* agreement = table.find("agreement")) primitive.is_by_agreement = agreement->boolean();
  primitive.exact = names.optional(table, "exact");

  // What is computed may not depend on the device; how it is computed may.
  names.add_device_names();
  primitive.macros = read_macros(table, names);
  if (reference != nullptr && reference->is_table()) {
    read_reference(table, names, place, primitive);
  } else if (const Toml* params = table.find("depends_on")) {
    params->fail("this lists the parameters that the reference uses; add a reference kernel, or remove it");
  } else if (const Toml* exact = table.find("exact"); exact != nullptr && reference == nullptr) {
    exact->fail("the exact pass compares with the reference; add a reference, or remove this");
  }
  if (has_tensors || has_inputs) check_verification(table, primitive);
  return primitive;
}

std::vector<std::string> builtin_primitive_names() {
  std::vector<std::string> found;
  for (const auto& [path, content] : embedded_solvers()) {
    if (path.ends_with("/primitive.toml")) found.emplace_back(split(path, '/').at(1));
  }
  return found;
}

}  // namespace

Primitive read_primitive(const Toml& value, bool needs_tensors, Names& names, const ManifestFile& place) {
  if (value.is_table()) return read_table(value, needs_tensors, names, place);
  const std::string file = fmt::format("{}{}/primitive.toml", builtin_prefix, value.string());
  const std::string* text = place.files.find(file);
  if (text == nullptr) {
    value.fail(fmt::format("'{}' is not built in, so it needs a [primitive] table; {}", value.string(),
                           suggest(value.string(), builtin_primitive_names())));
  }
  const Toml document = Toml::parse(*text, file);
  check_format(document);
  document.allow_keys({"format", "primitive"});
  Primitive primitive = read_table(document.at("primitive"), needs_tensors, names, {place.files, file});
  primitive.is_builtin = true;
  return primitive;
}

}  // namespace tunefarm::manifest
