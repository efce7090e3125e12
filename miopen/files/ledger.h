#pragma once

#include "miopen/files/entries.h"
#include "miopen/files/kernels.h"

// MIOpen's formats cannot say where an item came from, so an export notes that in a file beside them. Whatever the
// ledger does not name is the user's.
namespace tunefarm::miopen {

// A hash of an item's whole content, so an item that someone has edited counts as the user's.
enum class Fingerprint : std::uint64_t {};

Fingerprint fingerprint_of(std::string_view key, const FindItem& item);
Fingerprint fingerprint_of(std::string_view key, const PerfItem& item);
Fingerprint fingerprint_of(const Unread& unread);
Fingerprint fingerprint_of(const Kernel& kernel);

// A record that the farm measured.
struct Measurement {
  Entry entry;  // It has a time.
  std::int64_t weight = 1;
  std::string version;  // Of the MIOpen that was tuned; empty for the farm's own solvers.
  std::vector<Fingerprint> kernels;
};

struct Ledger {
  // Of the files with one base name.
  struct Device {
    std::vector<Fingerprint> base;  // What came from an installation.
    std::vector<Measurement> measured;
  };

  std::map<std::string, Device> devices;
  std::map<std::string, Hash> copies;  // The files that came whole from an installation.
};

// An absent file is an empty ledger. Throws InputError for one that is damaged or newer.
Ledger read_ledger(const fs::path& path);
void write_ledger(const Ledger& ledger, const fs::path& path);

}  // namespace tunefarm::miopen
