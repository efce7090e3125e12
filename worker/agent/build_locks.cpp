#include "worker/agent/build_locks.h"

#include <fcntl.h>

namespace tunefarm::worker {
namespace {

// A key has one byte of an empty file, so nothing needs clearing away. False if another has that byte.
bool set_byte_lock(int file, off_t place, short type) {
  const struct flock range{.l_type = type, .l_whence = SEEK_SET, .l_start = place, .l_len = 1};
  return fcntl(file, F_OFD_SETLK, &range) == 0 || (errno != EAGAIN && errno != EACCES);
}

}  // namespace

BuildLocks::Lock::~Lock() {
  if (file_ >= 0) set_byte_lock(file_, place_, F_UNLCK);
}

BuildLocks::BuildLocks(const fs::path& folder, Hash farm)
    : file_{open((folder / "builds.lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600)},
      farm_{std::move(farm)} {}

std::optional<BuildLocks::Lock> BuildLocks::try_lock(const Hash& key) const {
  const auto place = static_cast<off_t>(seed_from(Hasher{}.add(farm_.hex).add(key.hex).finish()) >> 2);
  if (!set_byte_lock(file_.get(), place, F_WRLCK)) return std::nullopt;
  return Lock{file_.get(), place};
}

}  // namespace tunefarm::worker
