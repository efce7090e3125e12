#include "common/base/text.h"
#include "spec/solver/reader.h"

namespace tunefarm::manifest {
namespace {

// The executor writes each file under this name, in a folder of its own.
std::string take_python_file(const Toml& where, const std::string& path, const ManifestFile& place, PythonCode& code) {
  std::string name = name_beside(place.file, path);
  if (path.starts_with('/') || *fs::path{name}.begin() == "..") {
    where.fail("the file is outside the manifest's folder; move it inside");
  }
  const std::string* content = where.with_origin([&] { return place.files.find(name); });
  if (content == nullptr && is_sample(name)) return name;
  if (content == nullptr) where.fail(fmt::format("there is no file '{}'; paths start at the manifest's folder", name));
  code.files[name] = Bytes{*content};
  return name;
}

}  // namespace

std::string read_python_entry(const Toml& value) {
  const std::string& entry = value.string();
  const std::size_t colon = entry.rfind(':');
  if (colon == std::string::npos || colon == 0 || !is_identifier(std::string_view{entry}.substr(colon + 1))) {
    value.fail(R"(write a Python file and a function in it, as in "data.py:make")");
  }
  return entry;
}

std::optional<PythonCode> read_python(const Toml& document, std::string_view function_key, const ManifestFile& place) {
  PythonCode code;
  const auto read = [&](const Toml& table, std::string_view key) -> std::string {
    const Toml* value = table.is_table() ? table.find(key) : nullptr;
    if (value == nullptr || !value->is_string()) return {};
    const std::string entry = read_python_entry(*value);
    const std::size_t colon = entry.rfind(':');
    return take_python_file(*value, entry.substr(0, colon), place, code) + entry.substr(colon);
  };
  code.inputs = read(document.at("primitive"), "inputs");
  code.reference = read(document.at("primitive"), "reference");
  code.check = read(document.at("primitive"), "check");
  code.function = read(document, function_key);
  const Toml* table = document.find("python");
  if (code.files.empty()) {
    if (table != nullptr) table->fail("the manifest names no Python function; remove this");
    return std::nullopt;
  }
  if (table == nullptr) return code;
  table->allow_keys({"files", "packages"});
  for (const Toml& path : table->list_under("files")) take_python_file(path, path.string(), place, code);
  for (const Toml& package : table->list_under("packages")) {
    const std::size_t signs = package.string().find("==");
    if (signs == std::string::npos || signs == 0) package.fail(R"(write a name and a version, as in "numpy==2.1.0")");
    code.packages.push_back(package.string());
  }
  std::ranges::sort(code.packages);
  return code;
}

}  // namespace tunefarm::manifest
