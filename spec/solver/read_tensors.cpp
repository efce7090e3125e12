#include <algorithm>

#include "common/base/text.h"
#include "spec/solver/npy.h"
#include "spec/solver/reader.h"
#include "spec/solver/tensors.h"

namespace tunefarm::manifest {
namespace {

template <NamedEnum E>
Expression read_choice(const Toml& value, Names names) {
  for (const std::string_view name : enum_names(E{})) names.make_usable(std::string{name});
  Expression choice = names.expression(value);
  (void)constant_choice<E>(choice);  // A misspelt constant is refused now, not when a problem comes.
  return choice;
}

Expression read_type(const Toml& value, const Names& names) {
  const bool is_plain_fp8 = value.is_string() && value.string() == "fp8" && !contains(names.usable(), "fp8");
  return is_plain_fp8 ? Expression{"fp8_e4m3", value.origin()} : read_choice<DataType>(value, names);
}

Expression read_range(const Toml& range, const Names& names) {
  if (range.list().size() != 2) range.fail("list two bounds: [low, high]");
  const auto bound = [&](std::size_t side) { return names.expression(range.list()[side]).text(); };
  return names.expression(fmt::format("[({}), ({})]", bound(0), bound(1)), range);
}

Expression read_fill(const Toml& value, Names names) {
  const bool taken = contains(names.usable(), index_name);
  names.make_usable(std::string{index_name});
  Expression fill = names.expression(value);
  if (taken && contains(fill.names(), index_name)) {
    fill.fail(fmt::format("'{}' is the element's index here; rename the field or derived name", index_name));
  }
  return fill;
}

DataFile read_data(const Toml& path, const TensorSpec& tensor, const ManifestFile& place) {
  const std::string& content = place.content(path);
  DataFile file{.origin = fmt::format("{}: '{}'", path.origin(), path.string())};
  const NpyArray array = in_context(file.origin, [&] { return parse_npy(content); });
  file.type = array.type;
  file.elements.data = array.elements;
  if (const auto type = constant_choice<DataType>(tensor.type)) check_type(file, *type);
  return file;
}

std::string read_symbol(const Toml& value) {
  std::string_view rest = value.string();
  for (std::size_t end = rest.find("::"); end != std::string_view::npos && is_identifier(rest.substr(0, end));
       end = rest.find("::")) {
    rest.remove_prefix(end + 2);
  }
  if (!is_identifier(rest)) value.fail("write the name of a __constant__ variable");
  return value.string();
}

// `true` stands for one run as long as the tensor.
std::optional<Expression> read_any_order(const Toml& value, const TensorSpec& tensor, const Names& names) {
  if (!value.is_boolean()) return names.expression(value);
  return value.boolean() ? std::optional{tensor.size} : std::nullopt;
}

// Refuses keys that would have no effect, or that contradict each other.
void check_keys(const Toml& table, std::optional<Role> role) {
  const auto refuse_if = [&](bool wrong, std::string_view key, std::string_view problem) {
    if (const Toml* value = table.find(key); wrong && value != nullptr) value->fail(problem);
  };
  const auto has = [&](std::string_view key) { return table.find(key) != nullptr; };
  constexpr std::string_view one_source = "give only one of 'range', 'fill' and 'file'";
  constexpr std::string_view no_content = "an output has no content; write role = \"inout\" if the kernel reads it";
  refuse_if(has("range") || has("fill"), "file", one_source);
  refuse_if(has("range"), "fill", one_source);
  refuse_if(role == Role::output, "file", no_content);
  refuse_if(role == Role::output, "fill", no_content);
  refuse_if(role == Role::input, "expected", "an input is not checked; write role = \"output\" or \"inout\"");
  refuse_if(role == Role::input, "any_order", "an input is not checked; write role = \"output\" or \"inout\"");
  refuse_if(role != Role::input, "constant", "a kernel cannot write constant memory; the role must be input");
  refuse_if(has("partial") && table.at("partial").boolean(), "expected",
            "only a reference shows which elements of a partial output count; remove 'partial' or use a reference");
}

TensorSpec read_tensor(const Toml& table, bool has_inputs, const Names& names, const ManifestFile& place) {
  table.allow_keys({"type", "size", "role", "range", "partial", "file", "fill", "expected", "constant", "any_order"});
  const Toml* role = table.find("role");
  const bool is_left = has_inputs && table.find("type") == nullptr && table.find("size") == nullptr;
  if (is_left) table.allow_keys({"role", "range", "partial", "constant", "any_order"});
  TensorSpec tensor{.name = table.key(),
                    .type = is_left ? Expression{"fp64", table.origin()} : read_type(table.at("type"), names),
                    .size = is_left ? Expression{"0", table.origin()} : names.expression(table.at("size")),
                    .role = role != nullptr ? read_choice<Role>(*role, names) : Expression{"input", table.origin()},
                    .is_left_to_inputs = is_left};
  check_keys(table, constant_choice<Role>(tensor.role));
  if (const Toml* range = table.find("range")) tensor.range = read_range(*range, names);
  if (const Toml* partial = table.find("partial")) tensor.partial = partial->boolean();
  if (const Toml* file = table.find("file")) tensor.file = read_data(*file, tensor, place);
  if (const Toml* expected = table.find("expected")) tensor.expected = read_data(*expected, tensor, place);
  if (const Toml* fill = table.find("fill")) tensor.fill = read_fill(*fill, names);
  if (const Toml* symbol = table.find("constant")) tensor.constant = read_symbol(*symbol);
  if (const Toml* order = table.find("any_order")) tensor.any_order = read_any_order(*order, tensor, names);
  return tensor;
}

}  // namespace

std::vector<TensorSpec> read_tensors(const Toml& table, bool has_inputs, Names& names, const ManifestFile& place) {
  std::vector<TensorSpec> tensors;
  for (const Toml& entry : table.entries()) {
    names.define_buffer(entry.key(), entry);
    TensorSpec tensor = read_tensor(entry, has_inputs, names, place);
    if (tensor.constant && std::ranges::count(tensors, tensor.constant, &TensorSpec::constant) > 0) {
      entry.at("constant").fail("another tensor is copied to this symbol; name a different one");
    }
    tensors.push_back(std::move(tensor));
  }
  return tensors;
}

}  // namespace tunefarm::manifest
