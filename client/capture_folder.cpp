#include "client/capture_folder.h"

#include <sys/stat.h>
#include <unistd.h>

#include "common/base/file_batch.h"

namespace tunefarm::client {
namespace {

constexpr std::string_view capture_mark = "tunefarm-capture";

}  // namespace

bool is_capture_folder(const fs::path& path) {
  std::error_code absent;
  return fs::exists(path / capture_mark, absent);
}

void prepare_capture_folder(const fs::path& folder) {
  make_writable_folder(folder);
  if (!is_capture_folder(folder)) {
    // Another `exec`, as of another rank, may have marked it in this instant.
    if (!fs::is_empty(folder) && !is_capture_folder(folder))
      throw InputError{"{} holds other files; name a new folder, or one that was captured into", folder.string()};
    write_file(folder / capture_mark, "");
  }
  fs::permissions(folder, fs::perms::owner_all);
}

bool is_own_capture(const fs::path& folder) {
  struct stat status{};
  return stat(folder.c_str(), &status) == 0 && status.st_uid == geteuid() &&
         (status.st_mode & (S_IRWXG | S_IRWXO)) == 0;
}

std::optional<std::string> python_of_capture(const fs::path& folder) {
  if (!is_own_capture(folder) || !fs::exists(folder / "python")) return std::nullopt;
  std::string program = read_file(folder / "python", PATH_MAX);
  return access(program.c_str(), X_OK) == 0 ? std::optional{std::move(program)} : std::nullopt;
}

}  // namespace tunefarm::client
