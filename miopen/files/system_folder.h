#pragma once

#include "common/base/file_batch.h"
#include "miopen/files/export_merger.h"
#include "miopen/files/installation.h"

namespace tunefarm::miopen {

// A folder of system DBs that an export writes into. Nothing in it changes before `commit`. Whatever it holds that
// cannot be merged into is an InputError.
class SystemFolder {
 public:
  // `base` may be null, and must outlive this.
  SystemFolder(const fs::path& folder, const Installation* base, ReportFlaw report);

  // Once for each name. Returns the files that get something new.
  std::vector<fs::path> add_device(const DeviceExport& exported);

  // Brings in the base's files for all other devices, and removes those that only an earlier base had. Returns the
  // number of files copied.
  std::int64_t take_base();

  void commit();

  // Whether this export or an earlier one was laid over an installation.
  [[nodiscard]] bool has_base() const;

 private:
  const Hash& hash_of_file(const fs::path& path);
  bool is_from_base(const fs::path& file);
  bool is_changed(const fs::path& file) { return has_contents(folder_ / file) && !is_from_base(file); }
  void check_no_link_to_base(const fs::path& file) const;
  fs::path draft_of(const fs::path& file);
  void remove(const fs::path& file);

  std::vector<fs::path> write_tables(const std::string& name, const Tables& tables);
  bool write_kernels(const DeviceExport& exported, ExportMerger& merger);

  fs::path folder_;
  const Installation* base_;
  ReportFlaw report_;
  FileBatch batch_;
  Ledger ledger_;
  std::set<std::string> added_devices_;
  std::set<fs::path> written_;
  std::map<fs::path, Hash> hashes_;
  std::vector<fs::path> to_copy_;
};

}  // namespace tunefarm::miopen
