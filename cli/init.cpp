#include "cli/commands.h"
#include "common/base/embedded.h"
#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/log.h"
#include "common/base/text.h"

namespace tunefarm {

const EmbeddedFiles& embedded_example();

namespace {

// As one word for a shell, and never as an option.
std::string shell_word(const fs::path& path) {
  return shell_quoted((path.string().starts_with('-') ? "./" : "") + path.string());
}

int run(const fs::path& folder) {
  std::map<fs::path, std::string_view> files;
  for (const auto& [name, content] : embedded_example()) {
    files.emplace(folder / fs::path{name}.filename(), content);
  }
  std::error_code error;
  for (const auto& [path, content] : files) {
    if (fs::exists(fs::symlink_status(path, error))) {
      throw InputError{"{} exists, so nothing was written; name another folder", path.string()};
    }
  }
  fs::create_directories(folder, error);
  if (error) throw InputError{"cannot make the folder {}: {}", folder.string(), error.message()};
  for (const auto& [path, content] : files) {
    write_file(path, content);
    log::info("wrote {}", path.string());
  }
  log::info("to tune it, run:");
  fmt::print("tunefarm run {} --out {}\n", shell_word((folder / "campaign.toml").lexically_normal()),
             shell_word((folder / "db").lexically_normal()));
  return exit_done;
}

}  // namespace

void add_init(CommandLine& command_line) {
  const auto folder = std::make_shared<std::string>(".");
  command_line.add("init", "Write a working example to start from: a kernel, its manifest and a campaign")
      .option("DIR", *folder, "The folder, which is made if need be; no file is overwritten")
      .example("tunefarm init rowsum")
      .run([folder] { return run(*folder); });
}

}  // namespace tunefarm
