#include "worker/backends/gpu/offline.h"

#include "common/base/process.h"
#include "common/base/text.h"
#include "common/protocol/serve.h"
#include "spec/unit/arguments.h"
#include "spec/unit/options.h"

namespace tunefarm::gpu {

std::optional<fs::path> find_in_toolkit(const fs::path& library, std::string_view program) {
  // Its libraries are in lib, in lib/ARCHITECTURE or in targets/ARCHITECTURE/lib.
  fs::path prefix = fs::canonical(library).parent_path();
  for (int up = 0; up < 3; ++up) {
    prefix = prefix.parent_path();
    if (fs::exists(prefix / "bin" / program)) return fs::canonical(prefix / "bin" / program);
  }
  return std::nullopt;
}

OfflineCompile::OfflineCompile(fs::path program, std::span<const std::string> options) : program_{std::move(program)} {
  // A path may hold anything, and no shell reads this variable.
  std::vector<std::string> folders;
  for (const std::string& option : options) {
    if (option.starts_with("-I")) {
      folders.emplace_back(trim(option.substr(2)));
    } else {
      options_.push_back(option);
    }
  }
  if (std::string given = environment("CPATH"); !given.empty()) folders.push_back(std::move(given));
  include_folders_ = join(folders, ":");
}

std::optional<Rejection> OfflineCompile::run(std::string_view text, std::string_view ending,
                                             std::vector<std::string> mode) {
  if (const auto option = std::ranges::find_if_not(options_, is_harmless_option); option != options_.end()) {
    return Rejection{Fault::compile_failed, fmt::format("error: tunefarm does not give {} the option {}",
                                                        program_.filename().string(), *option)};
  }
  const fs::path source = folder_.path() / fmt::format("unit.{}", ending);
  const fs::path made = folder_.path() / "made";
  write_file(source, text);
  mode.insert(mode.begin(), program_);
  mode.insert(mode.end(), options_.begin(), options_.end());
  mode.insert(mode.end(), {source, "-o", made});
  const Finished compiler =
      run_to_end({.arguments = std::move(mode),
                  .environment = {"LC_ALL=C", "TMPDIR=" + folder_.path().string(), "CPATH=" + include_folders_},
                  .own_group = false,
                  .cpu_seconds = executor::most_compiler_seconds});
  executor::wait_if_terminated(compiler.status.code());
  log_ = compiler.output;
  if (!compiler.status.ok()) return explain_compile_failure(log_);
  output_ = read_file(made, 8 * largest_code_object);
  return std::nullopt;
}

}  // namespace tunefarm::gpu
