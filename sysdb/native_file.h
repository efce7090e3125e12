#pragma once

#include <mutex>

#include "sysdb/sqlite.h"
#include "sysdb/streamed.h"

namespace tunefarm {

// A database file is foreign, damaged or of a newer format. The message names it.
class FileError : public InputError {
 public:
  using InputError::InputError;
};

// A native system DB, of which only what is asked for is read and checked. Any call may throw FileError. Safe to call
// from any thread.
class NativeFile {
 public:
  struct Version {
    std::string solver;
    Hash bundle;
  };
  struct Winner {
    Hash solver_bundle;
    std::string config;
  };

  explicit NativeFile(const fs::path& path);

  [[nodiscard]] const fs::path& path() const { return path_; }
  [[nodiscard]] const Target& target() const { return target_; }
  [[nodiscard]] const std::map<std::int64_t, Version>& versions() const { return versions_; }
  // The keys of `versions`, in the order of their latest records.
  [[nodiscard]] std::vector<std::int64_t> newest_first() const;
  [[nodiscard]] const std::map<std::int64_t, Toolchain>& toolchains() const { return toolchains_; }

  // `version` is a key of `versions`.
  [[nodiscard]] std::shared_ptr<const Solver> solver(std::int64_t version) const;
  // Skips damaged models, since a model only guesses. `contents` throws for them.
  [[nodiscard]] std::vector<SolverModel> intact_models() const;
  [[nodiscard]] std::set<RejectedConfig> rejected() const;
  [[nodiscard]] std::set<ProbedConfig> probed() const;
  // In the order of rank_records.
  [[nodiscard]] std::vector<Record> records_of(std::string_view problem) const;
  // Nothing unless its code object is there too.
  [[nodiscard]] std::optional<Build> usable_build(const Hash& key) const;
  // Uncompressed. `hash` is from a usable build.
  [[nodiscard]] Bytes code_object(const Hash& hash) const;

  // These read every record. The winners are the distinct configs, those of the most records first.
  [[nodiscard]] std::vector<Winner> winners() const;
  [[nodiscard]] SystemDb contents() const;
  // See stream_native. The result keeps the file open.
  static StreamedDb stream(const std::shared_ptr<const NativeFile>& file,
                           const std::function<void(const Record&)>& visit);

 private:
  // All but the records, builds and objects.
  [[nodiscard]] SystemDb outline() const;
  template <class Read>
  static auto rows_of(std::shared_ptr<const NativeFile> file, std::string query, Read read);
  template <class Read>
  auto guarded(const Read& read) const;
  [[nodiscard]] Record read_record(const sqlite::Statement& row) const;

  fs::path path_;
  std::int64_t format_;
  Target target_;
  std::map<std::int64_t, Version> versions_;
  std::map<std::int64_t, Toolchain> toolchains_;

  mutable std::mutex mutex_;  // For the rest.
  std::optional<sqlite::Database> file_;
  mutable std::optional<sqlite::Statement> records_;
  mutable std::optional<sqlite::Statement> build_;
};

}  // namespace tunefarm
