#include "cli/commands.h"
#include "common/base/embedded.h"
#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "spec/source/signature.h"
#include "spec/t1/t1.h"

namespace tunefarm {

const EmbeddedFiles& embedded_example();

namespace {

// As one word for a shell, and never as an option.
std::string shell_word(const fs::path& path) {
  return shell_quoted((path.string().starts_with('-') ? "./" : "") + path.string());
}

Draft example_in(const fs::path& folder) {
  Draft draft{.campaign = folder / "campaign.toml"};
  for (const auto& [name, content] : embedded_example())
    draft.files.emplace(folder / fs::path{name}.filename(), content);
  return draft;
}

struct InitOptions {
  std::string place = ".";
  std::optional<std::string> kernel;

  [[nodiscard]] Draft draft() const {
    const fs::path path = place;
    const bool is_source = has_opencl_suffix(place) || std::ranges::count(names(".cu", ".cuh", ".hip", ".cpp", ".h"),
                                                                          path.extension().native()) > 0;
    if (kernel && !is_source) throw InputError{"--kernel goes with a .cu, .hip or .cl file"};
    if (fs::is_directory(path) || (!is_source && !is_t1_file(path))) return example_in(path);
    if (!fs::exists(path)) throw InputError{"there is no file {}", place};
    return is_source ? draft_for_source(path, kernel) : draft_for_t1(path);
  }
};

int write(const Draft& draft) {
  std::error_code error;
  for (const auto& [path, content] : draft.files) {
    if (fs::exists(fs::symlink_status(path, error))) {
      throw InputError{"{} exists, so nothing was written; move it away first", path.string()};
    }
  }
  const fs::path folder = draft.campaign.parent_path();
  fs::create_directories(fs::absolute(draft.campaign).parent_path(), error);
  if (error) throw InputError{"cannot make the folder {}: {}", folder.string(), error.message()};
  for (const auto& [path, content] : draft.files) {
    write_file(path, content);
    log::info("wrote {}", path.string());
  }
  log::info("{}", draft.note.empty() ? "to tune it, run:" : draft.note + ", and then run:");
  fmt::print("tunefarm run {} --out {}\n", shell_word(draft.campaign.lexically_normal()),
             shell_word((folder / "db").lexically_normal()));
  return exit_done;
}

}  // namespace

void add_init(CommandLine& command_line) {
  const auto options = std::make_shared<InitOptions>();
  command_line.add("init", "Write a manifest and a campaign to start from")
      .option(
          "PATH", options->place,
          "A .cu, .hip, .cl or T1 file to write them beside, or a folder for a working example; no file is overwritten")
      .option("--kernel NAME", options->kernel, "The kernel, if the file has several")
      .example("tunefarm init softmax.cu")
      .run([options] { return write(options->draft()); });
}

}  // namespace tunefarm
