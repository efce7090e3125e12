#include "common/base/file_batch.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "common/base/log.h"

namespace tunefarm {
namespace {

// Locks a file rather than the folder, because NFS does not share a folder's lock between machines.
Descriptor lock_exclusively(const fs::path& path) {
  for (;;) {
    Descriptor file{path, O_RDWR | O_CREAT | O_NOFOLLOW, 0666};
    if (flock(file.get(), LOCK_EX | LOCK_NB) != 0) {
      // Lustre may be mounted without locks, and results must be written there all the same.
      if (errno == ENOSYS) return file;
      if (errno == EWOULDBLOCK)
        log::info("waiting for another command that writes into {}", path.parent_path().string());
      if (TEMP_FAILURE_RETRY(flock(file.get(), LOCK_EX)) != 0) throw_errno("cannot lock " + path.string());
    }
    // The last holder removes the file, and a lock on a removed file keeps nobody out.
    struct stat held{};
    struct stat named{};
    if (fstat(file.get(), &held) != 0) throw_errno("cannot lock " + path.string());
    if (stat(path.c_str(), &named) == 0 && named.st_ino == held.st_ino) return file;
  }
}

}  // namespace

void make_writable_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (!error && access(folder.c_str(), W_OK | X_OK) != 0) error.assign(errno, std::generic_category());
  if (error) throw InputError{"cannot write into the folder '{}': {}", folder.string(), error.message()};
}

FileBatch::FileBatch(fs::path folder)
    : folder_{std::move(folder)},
      lock_file_{folder_ / fmt::format("{}lock", private_file_prefix)},
      drafts_folder_{folder_ / fmt::format("{}drafts", private_file_prefix)} {
  make_writable_folder(folder_);
  lock_ = lock_exclusively(lock_file_);
  // A killed command may have left drafts.
  fs::remove_all(drafts_folder_);
}

FileBatch::~FileBatch() {
  std::error_code ignored;
  fs::remove_all(drafts_folder_, ignored);
  fs::remove(lock_file_, ignored);
}

fs::path FileBatch::draft_of(const fs::path& name) {
  if (fs::is_directory(folder_ / name))
    throw InputError{"{}: cannot write it: it is a folder", (folder_ / name).string()};
  removed_.erase(name);
  drafts_.push_back(name);
  fs::create_directories((drafts_folder_ / name).parent_path());
  return drafts_folder_ / name;
}

void FileBatch::remove(const fs::path& name) {
  std::erase(drafts_, name);
  fs::remove(drafts_folder_ / name);
  removed_.insert(name);
}

void FileBatch::commit() {
  for (const fs::path& name : drafts_) fs::create_directories((folder_ / name).parent_path());
  for (const fs::path& name : std::exchange(removed_, {})) fs::remove(folder_ / name);
  for (const fs::path& name : std::exchange(drafts_, {})) {
    replace_file(folder_ / name, [&](const fs::path& beside) {
      std::error_code error;
      fs::rename(drafts_folder_ / name, beside, error);
      // A link may lead to another file system.
      if (error) fs::copy_file(drafts_folder_ / name, beside);
      if (fs::exists(folder_ / name)) fs::permissions(beside, fs::status(folder_ / name).permissions());
    });
  }
}

void refuse_output(std::string_view cause) {
  throw InputError{"{}. The output is left as it is: move that file away, or name another output", cause};
}

bool has_contents(const fs::path& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  return status.type() != fs::file_type::not_found && !(fs::is_regular_file(status) && fs::file_size(path) == 0);
}

}  // namespace tunefarm
