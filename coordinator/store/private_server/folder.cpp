#include "coordinator/store/private_server/folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/text.h"

namespace tunefarm::private_server {

// NFS grants an exclusive lock only on a file that is open for writing.
Descriptor open_lock(const fs::path& file) { return {file, O_RDWR | O_CREAT}; }

bool lock(const Descriptor& file, int operation) {
  if (TEMP_FAILURE_RETRY(flock(file.get(), operation)) == 0) return true;
  if (errno == EWOULDBLOCK) return false;
  throw_errno("the state folder needs a file system with locks; choose another with --state");
}

std::optional<Owner> read_owner(const fs::path& store) {
  if (!fs::exists(store / owner_file)) return std::nullopt;
  const std::string text = read_file(store / owner_file, 4096);
  const std::size_t space = text.find(' ');
  const auto phase = find_enum<Phase>(text.substr(0, space));
  if (!phase || space == std::string::npos) return std::nullopt;
  return Owner{*phase, std::string{trim(text.substr(space))}};
}

void write_owner(const fs::path& store, const Owner& owner) {
  replace_file(store / owner_file, [&](const fs::path& draft) {
    write_file(draft, fmt::format("{} {}\n", name_of(owner.phase), owner.host));
  });
}

void touch(const fs::path& file) {
  if (utimensat(AT_FDCWD, file.c_str(), nullptr, 0) != 0) throw_errno("cannot touch " + file.string());
}

}  // namespace tunefarm::private_server
