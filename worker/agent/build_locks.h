#pragma once

#include <sys/types.h>

#include <optional>

#include "common/base/bytes.h"
#include "common/base/files.h"

namespace tunefarm::worker {

// Tells the threads and workers that share a folder which builds one of them is making. A lock ends with its process.
// It only saves work, so on a file system with no locks everyone gets it. Each thread needs its own BuildLocks.
class BuildLocks {
 public:
  // Holds a lock until it is destroyed, which must be before its BuildLocks is.
  class Lock {
   public:
    Lock(int file, off_t place) : file_{file}, place_{place} {}
    Lock(Lock&& other) noexcept : file_{std::exchange(other.file_, -1)}, place_{other.place_} {}
    ~Lock();

   private:
    int file_;
    off_t place_;
  };

  // `farm` sets apart the workers that have different stores.
  BuildLocks(const fs::path& folder, Hash farm);

  // Nothing if another has it.
  [[nodiscard]] std::optional<Lock> try_lock(const Hash& key) const;

 private:
  Descriptor file_;
  Hash farm_;
};

}  // namespace tunefarm::worker
