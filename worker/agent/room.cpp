#include "worker/agent/room.h"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/text.h"

namespace tunefarm::worker {
namespace {

// A compiler that runs out of room deletes its files, so this much may be free again by the time that we look.
constexpr std::uint64_t fewest_free_mib = 32;
constexpr std::uint64_t fewest_free_files = 256;

// A user's quota shows only when it refuses a write.
bool is_over_quota(const fs::path& folder) {
  const Descriptor file{open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600)};
  return (!file.is_open() || write(file.get(), "", 1) < 0) && errno == EDQUOT;
}

std::optional<std::string> shortage_in(const fs::path& folder) {
  struct statvfs disk{};
  if (statvfs(folder.c_str(), &disk) != 0) return std::nullopt;
  // A file system with no limit has totals of 0.
  if (disk.f_blocks > 0 && (disk.f_bavail * disk.f_frsize) >> 20 < fewest_free_mib)
    return fmt::format("under {} MiB are free", fewest_free_mib);
  if (disk.f_files > 0 && disk.f_favail < fewest_free_files) return "it can take no more files";
  if (is_over_quota(folder)) return "this user's quota is spent";
  return std::nullopt;
}

}  // namespace

std::optional<std::string> why_no_room() {
  std::error_code absent;  // Whoever writes there will say so.
  const fs::path folder = fs::temp_directory_path(absent);
  const std::optional<std::string> shortage = shortage_in(folder);
  if (!shortage) return std::nullopt;
  return fmt::format("the temporary folder {} is full ({}); make room there, or choose another with TMPDIR",
                     folder.string(), *shortage);
}

void require_room(std::string_view log) {
  if (const auto why = why_no_room()) throw Error{"{}", *why};
  for (const std::string_view sign : {"No space left on device", "Disk quota exceeded"}) {
    if (log.find(sign) != std::string_view::npos) throw Error{"a disk is full: {}", shorten(log, 1000)};
  }
}

}  // namespace tunefarm::worker
