#pragma once

#include <unordered_set>

#include "miopen/files/ledger.h"

// Decides what one device's files hold after an export. It stacks four layers, each overriding those before it: the
// installation's items, the user's items, earlier exports' records that are not stale, and today's records.
namespace tunefarm::miopen {

// A record that the store has ever had. Of its entry, the workspace and the algorithm are not known.
struct PastRecord {
  Measurement measurement;
  bool withdrawn = false;  // It broke later, or was voided.
};

// What an export brings for the files with one base name.
struct DeviceExport {
  struct Record {
    Measurement measurement;
    const Bytes* kernel_db = nullptr;  // Compressed as a code object.
  };

  std::string name;
  // Each visits the imported data, and is null if there is none. Of duplicates, the last entry and the first kernel
  // win.
  std::function<void(const std::function<void(const Entry&)>&)> imported;
  std::function<void(const VisitKernel&)> imported_kernels;
  std::vector<Record> measured;
  std::vector<PastRecord> past;  // Oldest first.
};

// Call its functions in the order in which they are declared.
class ExportMerger {
 public:
  // A `base` replaces all that came from an earlier one. `find` is the folder's existing find-db.
  ExportMerger(const DeviceExport& exported, const Ledger::Device& earlier, std::optional<Tables> base,
               const FindDb& find);

  // For each table file that the folder has. Throws InputError if two give the user's item different configs.
  void add_existing(Tables file, bool from_base);

  // Logs what was replaced or has gone stale.
  [[nodiscard]] Tables assemble();
  [[nodiscard]] bool has_new_entries() const { return has_new_entries_; }

  // Whether a kernel that the folder has is to stay.
  [[nodiscard]] bool keeps(const Kernel& kernel) const;
  void note_base(const Kernel& kernel) { base_.push_back(fingerprint_of(kernel)); }
  void note_measured(const Measurement& owner, const Kernel& kernel);

  [[nodiscard]] Ledger::Device ledger() const;

 private:
  using Slot = std::pair<std::string, std::string>;  // A problem and a solver.

  void find_earlier_records(const Ledger::Device& earlier, const FindDb& find);
  void drop_stale();
  void note_base(const Tables& tables);

  const DeviceExport& export_;
  bool has_new_base_;
  bool has_new_entries_ = false;
  Tables installed_;
  Tables user_items_;
  std::map<Slot, Measurement> measured_;
  std::vector<Fingerprint> base_;                   // For the next ledger.
  std::unordered_set<Fingerprint> base_items_;      // From today's base or the earlier one.
  std::unordered_set<Fingerprint> exported_items_;  // From earlier exports, stale or not.
  std::unordered_set<Fingerprint> kept_kernels_;
};

}  // namespace tunefarm::miopen
