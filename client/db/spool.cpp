#include "client/db/spool.h"

#include <fcntl.h>
#include <unistd.h>

#include "common/base/error.h"

namespace tunefarm::client {

void SpoolBlocks::spill_if_full() {
  constexpr std::size_t block_bytes = 1 << 20;
  if (last_.size() < block_bytes) return;
  try {
    if (!file_.is_open()) file_ = Descriptor{ScratchFolder{}.path() / "spool", O_RDWR | O_CREAT | O_EXCL};
    write_all(file_.get(), last_);
  } catch (const std::runtime_error& error) {
    throw Error{"cannot write a temporary file ({}); set TMPDIR to a folder with more room", error.what()};
  }
  starts_.push_back(starts_.back() + last_.size());
  last_.clear();
}

std::string_view SpoolBlocks::read(std::size_t block, std::string& buffer) const {
  if (block + 1 == size()) return last_;
  buffer.resize(starts_[block + 1] - starts_[block]);
  for (std::size_t done = 0; done < buffer.size();) {
    const auto offset = static_cast<off_t>(starts_[block] + done);
    const ssize_t got = TEMP_FAILURE_RETRY(pread(file_.get(), &buffer[done], buffer.size() - done, offset));
    if (got <= 0) throw_errno("cannot read a temporary file");
    done += got;
  }
  return buffer;
}

}  // namespace tunefarm::client
