#include "worker/backends/host/compiler.h"

#include "common/base/process.h"
#include "common/base/text.h"
#include "common/protocol/serve.h"
#include "spec/unit/arguments.h"
#include "spec/unit/recipe.h"
#include "spec/unit/unit.h"
#include "worker/backends/host/device/shared_memory.h"
#include "worker/measure/compiling.h"

namespace tunefarm::host {
namespace {

constexpr std::size_t none = std::string_view::npos;

Finished run_compiler(std::vector<std::string> arguments, std::vector<std::string> settings = {}) {
  const std::string chosen = environment("TUNEFARM_HOST_CXX");
  arguments.insert(arguments.begin(), chosen.empty() ? "g++" : chosen);
  settings.emplace_back("LC_ALL=C");
  try {
    return run_to_end({.arguments = std::move(arguments),
                       .environment = std::move(settings),
                       .own_group = false,
                       .cpu_seconds = executor::most_compiler_seconds});
  } catch (const Error& error) {
    throw Error{"{}; the host back end needs g++ 12 or later, on PATH or in TUNEFARM_HOST_CXX", error.what()};
  }
}

// What only a GPU has, if that is what the compiler stumbled on. The log is asked, and not the source, because such
// code is often behind an #if.
std::optional<std::string> gpu_only_feature(std::string_view log) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 24> signs{{
      {"_mfma_", "matrix instructions"},
      {"wmma", "matrix instructions"},
      {"mma.h", "matrix instructions"},
      {"'tex1D", "textures"},
      {"'tex2D", "textures"},
      {"'tex3D", "textures"},
      {"'texture'", "textures"},
      {"TextureObject_t", "textures"},
      {"SurfaceObject_t", "surfaces"},
      {"'asm'", "inline GPU assembly"},
      {"output constraint", "inline GPU assembly"},
      {"input constraint", "inline GPU assembly"},
      {"no such instruction", "inline GPU assembly"},
      {"unknown mnemonic", "inline GPU assembly"},
      {"invalid character", "inline GPU assembly"},
      {"__builtin_amdgcn_", "a GPU's built-in functions"},
      {"tunefarm_grid_barrier", "a barrier across the grid"},
      {"this_cluster", "clusters of blocks"},
      {"coalesced_", "coalesced groups"},
      {"'cub'", "CUB"},
      {"'hipcub'", "hipCUB"},
      {"'rocprim'", "rocPRIM"},
      {"'cuda'", "libcu++"},
      {"'thrust'", "Thrust"},
  }};
  for (const std::string_view line : split(log, '\n')) {
    const std::size_t message = line.find("rror: ");
    if (message == none) continue;
    for (const auto& [sign, feature] : signs) {
      if (line.find(sign, message) != none) return std::string{feature};
    }
    const std::vector<std::string_view> parts = split(line.substr(message), '\'');
    const bool is_undeclared = line.find("not declared") != none || line.find("must be available") != none;
    if (is_undeclared && parts.size() > 2 && parts[1].starts_with("__"))
      return fmt::format("the intrinsic {}", parts[1]);
  }
  return std::nullopt;
}

Rejection explain(const Finished& compiler) {
  for (const std::string_view sign : {"Cannot allocate memory", "out of memory allocating"}) {
    if (compiler.output.find(sign) != none) throw Error{"{}", shorten(compiler.output, 1000)};
  }
  if (const auto feature = gpu_only_feature(compiler.output)) {
    const std::string log = fmt::format("{} {}; use a GPU\n{}", executor::host_cannot_run, *feature, compiler.output);
    return {Fault::compile_failed, shorten(log, longest_log)};
  }
  if (compiler.output.empty()) return {Fault::compile_failed, "the compiler " + compiler.status.describe()};
  return explain_compile_failure(compiler.output);
}

// As a function's name stands in the symbols of its static variables.
std::string mangled_name(const EntryPoint& entry) {
  std::string_view name = trim(std::string_view{entry.name}.substr(0, entry.name.find('<')));
  name = name.substr(name.rfind(':') + 1);
  return fmt::format("{}{}", name.size(), name);
}

// Variables of helper functions are counted for every kernel of the variant.
std::int64_t static_shared_bytes(std::span<const SharedVariable> variables, const Variant& variant, std::size_t entry) {
  std::int64_t bytes = 0;
  for (const SharedVariable& variable : variables) {
    const auto owns = [&](const EntryPoint& kernel) { return variable.symbol.find(mangled_name(kernel)) != none; };
    if (owns(variant.entries[entry]) || std::ranges::none_of(variant.entries, owns)) {
      bytes += static_cast<std::int64_t>(variable.size);
    }
  }
  return bytes;
}

executor::Compiled describe_object(Bytes object, const Variant& variant) {
  executor::Compiled compiled{.object = std::move(object)};
  const std::vector<SharedVariable> variables = shared_variables(compiled.object);
  for (std::size_t at = 0; at < variant.entries.size(); ++at)
    compiled.kernels.push_back({export_name(at), {.shared_bytes = static_shared_bytes(variables, variant, at)}});
  return compiled;
}

executor::Reply compile_recipe(const Recipe& recipe, const Variant& variant) {
  const ScratchFolder folder;
  const fs::path unit = folder.path() / "unit.cpp";
  const fs::path object = folder.path() / "unit.so";
  write_file(unit, recipe.text + shared_margins());

  std::vector<std::string> arguments{unit, "-o", object};
  arguments.insert(arguments.end(), recipe.options.begin(), recipe.options.end());
  const Finished compiler = run_compiler(arguments, {"TMPDIR=" + folder.path().string()});
  executor::wait_if_terminated(compiler.status.code());
  if (!compiler.status.ok()) return executor::Rejected{explain(compiler)};
  if (fs::file_size(object) > largest_code_object) {
    return executor::Rejected{
        {Fault::compile_failed, fmt::format("the code object is over the limit of {} bytes", largest_code_object)}};
  }
  return describe_object({read_file(object, largest_code_object)}, variant);
}

}  // namespace

std::string compiler_identity(int warp_size) {
  const Finished version = run_compiler({"-dumpfullversion"});
  if (!version.status.ok()) {
    throw Error{"the host compiler {} when asked for its version; TUNEFARM_HOST_CXX must name g++ 12 or later",
                version.status.describe()};
  }
  return fmt::format("g++ {} prelude {}", trim(version.output), prelude_hash({.limits = {warp_size}}).hex.substr(0, 8));
}

executor::Reply compile(const executor::Compile& request) {
  const auto with_gcc = [&](const Recipe& recipe) { return compile_recipe(recipe, request.variant); };
  return executor::compile_with({with_gcc, with_gcc}, request);
}

}  // namespace tunefarm::host
