#include "worker/agent/device_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>

#include "common/base/error.h"
#include "common/base/text.h"

namespace tunefarm::worker {
namespace {

// Reading is enough for flock. In a sticky folder Linux may refuse O_CREAT on another user's file, so only a file
// that is not there is created.
Descriptor open_shared(const fs::path& path) {
  constexpr int flags = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
  constexpr mode_t readable_by_all = 0444;
  Descriptor file{open(path.c_str(), flags | O_CREAT | O_EXCL, readable_by_all)};
  if (file.is_open()) {
    if (fchmod(file.get(), readable_by_all) != 0) throw_errno("cannot share " + path.string());
    return file;
  }
  if (errno == EEXIST) return {path, flags};
  throw_errno(fmt::format("cannot create {} (TUNEFARM_LOCK_DIR chooses another folder)", path.string()));
}

}  // namespace

fs::path lock_folder() {
  const std::string chosen = environment("TUNEFARM_LOCK_DIR");
  return chosen.empty() ? "/dev/shm" : chosen;
}

std::optional<Descriptor> try_lock_device(const fs::path& folder, std::string_view uid) {
  std::string name{uid};
  std::ranges::replace_if(name, [](char c) { return !is_identifier_char(c); }, '-');
  // The file is never removed: a worker could then lock a new one while another still holds the old.
  const fs::path path = folder / fmt::format("tunefarm-device-{}.lock", name);
  Descriptor file = open_shared(path);
  if (flock(file.get(), LOCK_EX | LOCK_NB) == 0) return file;
  if (errno != EWOULDBLOCK) throw_errno("cannot lock " + path.string());
  return std::nullopt;
}

}  // namespace tunefarm::worker
