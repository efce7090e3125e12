#include "common/base/probe_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "common/base/error.h"

namespace tunefarm {
namespace {

bool create_or_touch(const fs::path& path) {
  const Descriptor file{open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0644)};
  return file.is_open() && futimens(file.get(), nullptr) == 0;
}

}  // namespace

ProbeFile::ProbeFile(std::optional<fs::path> path) : path_{std::move(path)} {
  if (path_ && !create_or_touch(*path_)) {
    throw InputError{"{}: cannot be the probe file: {}", path_->string(), errno_text()};
  }
}

void ProbeFile::touch() {
  if (!path_ || Clock::now() < next_) return;
  create_or_touch(*path_);
  next_ = after(Millis{500});
}

}  // namespace tunefarm
