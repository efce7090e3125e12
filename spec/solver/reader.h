#pragma once

#include <span>
#include <string>
#include <vector>

#include "spec/solver/solver.h"
#include "spec/solver/sources.h"
#include "spec/solver/toml_reader.h"

// The parts of reading a manifest. For this folder and spec/kinds/. Every error is an InputError with file, line and
// key.
namespace tunefarm::manifest {

// The names that a manifest has defined so far. Copy it to open an inner scope.
class Names {
 public:
  // These throw if the name is taken or malformed. Expressions may use a parameter only after `make_usable`.
  void define(const std::string& name, const Toml& where);
  void define_buffer(const std::string& name, const Toml& where);
  void define_param(const std::string& name, const Toml& where);
  void make_usable(const std::string& name) { usable_.push_back(name); }
  void add_device_names();
  void add_workspace() { buffers_.emplace_back(workspace_name); }

  [[nodiscard]] const std::vector<std::string>& usable() const { return usable_; }
  [[nodiscard]] const std::vector<std::string>& buffers() const { return buffers_; }
  [[nodiscard]] const std::vector<std::string>& params() const { return params_; }

  // From a string or a number. These throw if it uses any name but the usable ones.
  [[nodiscard]] Expression expression(const Toml& value) const;
  [[nodiscard]] Expression expression(std::string text, const Toml& where) const;
  // Nothing, or none, if the table lacks the key.
  [[nodiscard]] std::optional<Expression> optional(const Toml& table, std::string_view key) const;
  [[nodiscard]] std::vector<Expression> list(const Toml& table, std::string_view key) const;

 private:
  void check_free(const std::string& name, const Toml& where) const;

  std::vector<std::string> usable_;
  std::vector<std::string> buffers_;
  std::vector<std::string> params_;
};

bool contains(std::span<const std::string> names, std::string_view name);

// Each reads its key of `table`, which may be absent.
std::vector<NamedExpression> read_derived(const Toml& table, Names& names);
std::vector<NamedExpression> read_macros(const Toml& table, const Names& names);
ToleranceSpec read_tolerance(const Toml& table, const Names& names);

// The file that a table was read from, against which its paths are resolved.
struct ManifestFile {
  BundleBuilder& files;
  std::string file;

  // The name and the content of the file that `path` refers to. `content` throws if there is none.
  [[nodiscard]] std::string name(const Toml& path) const;
  [[nodiscard]] const std::string& content(const Toml& path) const;
};

// One to three sizes. The key must be there.
std::vector<Expression> read_extent(const Toml& kernel, std::string_view key, const Names& names);

// A kernel's `args`, with each struct laid out as its members.
std::vector<ArgumentSpec> read_arguments(const Toml& list, const Names& names);

// Defines their names.
std::vector<TensorSpec> read_tensors(const Toml& table, bool has_inputs, Names& names, const ManifestFile& place);

// `table` has the macros, options and conventions.
ProgramSpec read_program(const Toml& table, std::span<const Toml> kernels, const Names& names,
                         const ManifestFile& place);

// Adds those of the primitive's macros that the program mentions. `table` is the one that it was read from.
void inherit_macros(const Primitive& primitive, const Toml& table, const Names& names, ProgramSpec& program);

// Binds the constant tensors whose symbols the program mentions.
void bind_constants(std::span<const TensorSpec> tensors, ProgramSpec& program);

// From a table, or from a built-in primitive's name. Defines its names. Only a solver that the farm checks
// needs tensors.
Primitive read_primitive(const Toml& value, bool needs_tensors, Names& names, const ManifestFile& place);

// The parameter must be defined in `names`, and those before it be usable.
ParamSpec read_param(const Toml& table, const Names& names);

// "FILE:NAME", as it is written.
std::string read_python_entry(const Toml& value);
// Every Python function that the manifest names, with their files. Nothing if it names none.
std::optional<PythonCode> read_python(const Toml& document, std::string_view function_key, const ManifestFile& place);

void check_format(const Toml& document);

// Reads the keys that all kinds of manifest share, except a library's. Refuses any other key that is not in `own_keys`.
// Returns the names that the kind's own expressions may use.
Names read_primitive_and_space(const Toml& document, std::vector<std::string_view> own_keys, const ManifestFile& place,
                               Solver& solver);

// The last step of reading. Sets the hashes of the primitive, the content and the verification, and the size of a
// warp, which follows from what they cover.
void set_hashes(Solver& solver);

}  // namespace tunefarm::manifest
