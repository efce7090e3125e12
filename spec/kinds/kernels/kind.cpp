#include "spec/kinds/kind.h"

#include "common/base/text.h"
#include "spec/solver/kernel_tuner.h"
#include "spec/solver/outside_files.h"
#include "spec/solver/programs.h"
#include "spec/solver/reader.h"

// Kernels from source, which the back end compiles and launches.
namespace tunefarm {
namespace {

using namespace manifest;

void read_kernel_part(const Toml& document, const Names& names, const ManifestFile& place, Solver& solver) {
  const Toml& kernels = document.at("kernels");
  if (kernels.list().empty()) kernels.fail("add at least one [[kernels]] table");
  for (const Toml& kernel : kernels.list()) {
    kernel.allow_keys({"file", "name", "block", "grid", "args", "shared_bytes", "cluster", "cooperative", "when",
                       "problem_size", "grid_div_x", "grid_div_y", "grid_div_z"});
  }
  solver.program = read_program(document, kernels.list(), names, place);
  if (!solver.dynamic) inherit_macros(solver.primitive, document, names, solver.program);
  bind_constants(solver.primitive.tensors, solver.program);
  if (solver.program.conventions != Conventions::kernel_tuner || solver.params.empty()) return;
  for (std::size_t at = 0; const Toml& table : document.at("params").list())
    kernel_tuner::check_param(table, solver.params[at++]);
}

bool binds(const ProgramSpec& program, const TensorSpec& tensor) {
  return std::ranges::count(program.constants, tensor.name, &ConstantBinding::tensor) > 0;
}

// Throws unless the solver has the parameters and symbols that its primitive, read from `value`, counts on.
void check_primitive_fits(const Toml& value, const Solver& solver) {
  const Primitive& primitive = solver.primitive;
  const std::vector<std::string> params = strings_of(solver.params, &ParamSpec::name);
  for (const std::string& name : primitive.depends_on) {
    if (contains(params, name)) continue;
    (value.is_table() ? value.at("depends_on") : value)
        .fail(fmt::format("the solver has no parameter '{}'; {}", name,
                          params.empty() ? "add it" : suggest(name, params)));
  }
  if (primitive.reference && primitive.reference->is_opencl != solver.program.is_opencl) {
    value.fail(fmt::format(
        "only the {} in OpenCL C; give the reference its own 'language', or write it in the kernel's or in Python",
        solver.program.is_opencl ? "kernel, and not the reference, is" : "reference, and not the kernel, is"));
  }
  for (const TensorSpec& tensor : primitive.tensors) {
    if (!tensor.constant || solver.program.is_opencl || binds(solver.program, tensor)) continue;
    if (primitive.reference && binds(*primitive.reference, tensor)) continue;
    (value.is_table() ? value.at("tensors").at(tensor.name).at("constant") : value)
        .fail(fmt::format("no source mentions '{}'; name a __constant__ variable", *tensor.constant));
  }
}

// Headers outside the bundle are searched for only on the machine that reads the manifest from disk. The listing is
// stored in the bundle, and other machines use that.
void read_outside_files(BundleBuilder& files, Solver& solver) {
  const auto read = [&](const std::string& name, ProgramSpec& program, std::span<const std::string> options) {
    if (solver.home.empty()) {
      if (const std::string* listing = files.find(name)) add_outside_files(*listing, program);
      return;
    }
    const std::string listing = list_outside_files(program, options);
    add_outside_files(listing, program);
    files.put(name, listing);
  };
  read("outside:kernels", solver.program, solver.program.options);
  if (!solver.primitive.reference) return;
  std::vector<std::string> options = solver.primitive.reference->options;
  if (solver.shares_file_with_reference())
    options.insert(options.begin(), solver.program.options.begin(), solver.program.options.end());
  read("outside:reference", *solver.primitive.reference, options);
}

void read(const Toml& document, const ManifestFile& place, Solver& solver) {
  const Names names = read_primitive_and_space(
      document, {"kernels", "macros", "options", "language", "conventions", "tolerance", "exact"}, place, solver);
  read_kernel_part(document, names, place, solver);
  check_primitive_fits(document.at("primitive"), solver);
  read_outside_files(place.files, solver);
  set_hashes(solver);
}

Program program_of(const Solver& solver, const Scope& scope) {
  Program program = evaluate_kernels(solver, scope);
  apply_conventions(solver, program);
  return program;
}

}  // namespace

extern const SolverKind kernels_kind{
    .key = "kernels", .read = read, .program = program_of, .is_compiled = true, .is_checked = true};

}  // namespace tunefarm
