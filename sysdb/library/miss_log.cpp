#include "sysdb/library/miss_log.h"

#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include <bit>

#include "sysdb/native_file.h"

namespace tunefarm::library {
namespace {

constexpr int append_flags = O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC;

}  // namespace

MissLog::MissLog(const fs::path& path, std::uint64_t most_bytes) : path_{fs::absolute(path)}, most_bytes_{most_bytes} {
  try {
    fs::create_directories(path_.parent_path());
    const Descriptor file{path_, append_flags, 0666};
    if (!fs::is_regular_file(path_)) throw Error{"it is not a plain file"};
    std::array<char, 16> start{};
    if (const ssize_t size = pread(file.get(), start.data(), start.size(), 0);
        size > 0 && std::count(start.begin(), start.begin() + size, '\0') > 0) {
      throw Error{"it is not text"};
    }
  } catch (const std::runtime_error& error) {
    throw FileError{"{}: it cannot be the miss log: {}", path.string(), error.what()};
  }
}

bool MissLog::note(std::string_view key, std::uint64_t misses) const noexcept {
  if (!std::has_single_bit(misses)) return true;
  // Opened for each line, so that the file may be moved away or emptied at any time.
  const Descriptor file{open(path_.c_str(), append_flags, 0666)};
  const off_t size = lseek(file.get(), 0, SEEK_END);
  // The second half is kept for problems that are new to a process.
  const std::uint64_t room = misses == 1 ? most_bytes_ : most_bytes_ / 2;
  if (size < 0 || static_cast<std::uint64_t>(size) + key.size() + 2 > room) return false;

  char newline = '\n';
  char last = newline;
  if (size > 0 && pread(file.get(), &last, 1, size - 1) < 0) return false;
  // One write, which the file system keeps apart from those of other processes.
  const std::array<iovec, 3> parts{
      {{&newline, last == newline ? 0U : 1U}, {const_cast<char*>(key.data()), key.size()}, {&newline, 1}}};
  const ssize_t written = writev(file.get(), parts.data(), parts.size());
  if (written == static_cast<ssize_t>(parts[0].iov_len + key.size() + 1)) return true;
  // The disk is full, and part of a key might read as another problem.
  if (written > 0) std::ignore = ftruncate(file.get(), lseek(file.get(), 0, SEEK_CUR) - written);
  return false;
}

}  // namespace tunefarm::library
