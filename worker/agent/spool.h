#pragma once

#include <functional>

#include "worker/agent/connection.h"

namespace tunefarm::worker {

// $TMPDIR/tunefarm-spool-UID, which this makes. Throws InputError if another user has taken the name.
fs::path default_spool_folder();

// A worker's unacknowledged requests, one file each, in a folder that it keeps locked. Any number of workers may share
// the folder above. Files are not synced: they outlive the worker, and perhaps not its machine.
class Spool {
 public:
  enum class Entry : std::uint64_t {};
  // False if it gave up.
  using Send = std::function<bool(const Identity&, const message::Request::Body&)>;

  // `farm` sets apart the workers that cannot speak for each other. Throws InputError if the folder cannot be used.
  Spool(fs::path shared, const Hash& farm, const Identity& identity);
  // Leaves what is unacknowledged for the next worker.
  ~Spool();

  // For one thread at a time. `add` throws Error if the disk refuses, and then leaves nothing behind.
  Entry add(const message::Request::Body& request);
  void remove(Entry entry);

  // Sends, in order, what the farm's workers that have ended left here, and removes each request once it is answered.
  // What other farms' workers left is removed after 30 days. It may run beside `add`.
  void send_leftovers(const Send& send) const;

 private:
  fs::path shared_;
  std::string prefix_;
  fs::path own_;
  Descriptor lock_;
  std::uint64_t added_ = 0;
};

}  // namespace tunefarm::worker
