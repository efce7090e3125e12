#include <algorithm>

#include "common/base/text.h"
#include "spec/solver/kernel_tuner.h"
#include "spec/solver/reader.h"
#include "spec/source/signature.h"

namespace tunefarm::manifest {
namespace {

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
  kernel.arguments = read_arguments(table.at("args"), names);
  if (table.find("cluster") != nullptr) kernel.cluster = read_extent(table, "cluster", names);
  if (const Toml* cooperative = table.find("cooperative")) kernel.is_cooperative = cooperative->boolean();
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

bool is_opencl(const Toml& table, const KernelSpec& kernel) {
  const Toml* language = table.find("language");
  if (language == nullptr) return has_opencl_suffix(kernel.file);
  const std::string name = to_lower(language->string());
  if (std::ranges::count(names("hip", "cuda", "opencl"), name) == 0) language->fail("write hip, cuda or opencl");
  return name == "opencl";
}

void check_language(const Toml& table, const KernelSpec& kernel, bool is_opencl) {
  const bool has_local = std::ranges::any_of(kernel.arguments, &ArgumentSpec::is_local);
  if (!is_opencl) {
    if (has_local) table.at("args").fail("local(...) is for OpenCL; give the bytes as 'shared_bytes'");
    return;
  }
  if (!is_identifier(kernel.name)) table.at("name").fail("an OpenCL kernel has a plain name");
  if (const Toml* bytes = table.find("shared_bytes")) bytes->fail("in OpenCL, pass local(BYTES) among the 'args'");
  if (!kernel.cluster.empty() || kernel.is_cooperative) table.fail("OpenCL has no clusters or cooperative launches");
  const auto is_pointer_in_struct = [](const ArgumentSpec& each) {
    return !each.scalar && each.by_value.empty() && (each.place == Place::member || each.struct_bytes > 0);
  };
  if (std::ranges::any_of(kernel.arguments, is_pointer_in_struct))
    table.at("args").fail("in OpenCL, a tensor cannot be a member of a struct");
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
    const bool is_its_opencl = is_opencl(table, program.kernels.back());
    if (std::exchange(program.is_opencl, is_its_opencl) != is_its_opencl && program.kernels.size() > 1)
      kernel.at("file").fail("a solver's kernels are either all in OpenCL C or all in HIP or CUDA");
    check_language(kernel, program.kernels.back(), is_its_opencl);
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
  // There, constant memory is passed like any other.
  if (program.is_opencl) return;
  for (const TensorSpec& tensor : tensors) {
    if (tensor.constant && mentions_name(program, std::string{split(*tensor.constant, ':').back()})) {
      program.constants.push_back({.symbol = *tensor.constant, .tensor = tensor.name});
    }
  }
}

}  // namespace tunefarm::manifest
