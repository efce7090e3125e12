
#include <unistd.h>

#include <algorithm>

#include "common/base/error.h"
#include "common/base/process.h"
#include "common/base/text.h"
#include "coordinator/store/private_server/private_server.h"

namespace tunefarm {
namespace {

// The 15 of "postgres (PostgreSQL) 15.4" or of "pgsql-15"; 0 if there is no number.
int first_number(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_of("0123456789"), text.size()));
  return parse_number<int>(text.substr(0, text.find_first_not_of("0123456789"))).value_or(0);
}

bool has_server(const fs::path& folder) {
  return access((folder / "postgres").c_str(), X_OK) == 0 && access((folder / "initdb").c_str(), X_OK) == 0;
}

// Adds the folders `parent`/`prefix`VERSION/bin, newest first.
void add_installs(std::vector<fs::path>& folders, const fs::path& parent, std::string_view prefix) {
  std::vector<fs::path> installs;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator{parent, absent}) {
    if (entry.path().filename().string().starts_with(prefix)) installs.push_back(entry.path());
  }
  std::ranges::sort(installs, std::greater{}, [](const fs::path& path) { return first_number(path.string()); });
  for (const fs::path& install : installs) folders.push_back(install / "bin");
}

std::vector<fs::path> installed_servers() {
  std::vector<fs::path> folders;
  add_installs(folders, program_folder().parent_path() / "postgres/lib/postgresql", "");
  const std::string path = environment("PATH");
  for (const std::string_view folder : split(path, ':')) {
    if (folder.starts_with('/')) folders.emplace_back(folder);
  }
  add_installs(folders, "/usr/lib/postgresql", "");
  add_installs(folders, "/usr", "pgsql-");
  std::erase_if(folders, std::not_fn(has_server));
  return folders;
}

}  // namespace

int major_version_of(const fs::path& programs) {
  const Finished finished = run_to_end({.arguments = {programs / "postgres", "--version"}});
  const std::size_t start = finished.output.find("(PostgreSQL)");
  return finished.status.ok() && start != std::string::npos ? first_number(finished.output.substr(start)) : 0;
}

fs::path find_postgres(int major_version) {
  if (const std::string chosen = environment("TUNEFARM_POSTGRES_BIN"); !chosen.empty()) {
    if (has_server(chosen)) return fs::canonical(chosen);
    throw InputError{"TUNEFARM_POSTGRES_BIN is '{}'; set it to a folder that holds postgres and initdb", chosen};
  }
  const std::vector<fs::path> folders = installed_servers();
  if (folders.empty()) {
    throw InputError{
        "no PostgreSQL server is installed; install one (Debian: postgresql, RHEL: postgresql-server, conda-forge: "
        "postgresql), set TUNEFARM_POSTGRES_BIN to its bin folder, or name a running one with --db URL"};
  }
  const auto preferred = std::ranges::find_if(
      folders, [&](const fs::path& folder) { return major_version == 0 || major_version_of(folder) == major_version; });
  return fs::canonical(preferred == folders.end() ? folders.front() : *preferred);
}

}  // namespace tunefarm
