#pragma once

#include <initializer_list>
#include <optional>

#include "miopen/files/bzip2.h"
#include "miopen/files/names.h"
#include "sysdb/sqlite.h"

// What the readers and writers of all of MIOpen's formats share.
namespace tunefarm::miopen {

ReadChunk chunks_of_file(const fs::path& path);

// A database file's uncompressed bytes: the file itself, or a scratch copy.
class PlainFile {
 public:
  // Throws InputError if the file cannot be read, or is larger than its format's limit.
  PlainFile(const fs::path& path, const FileName& name);

  [[nodiscard]] const fs::path& path() const { return path_; }

  // Changes nothing beside the original. Throws InputError unless it is an SQLite file with these tables. The result
  // must not outlive this.
  [[nodiscard]] sqlite::Database open_sqlite(std::initializer_list<std::string_view> tables);

 private:
  fs::path path_;
  std::optional<ScratchFolder> scratch_;
};

// Has `write` make an uncompressed file, and compresses it if `name` says so. The result replaces `path` only if
// `reads_back`, which is given the finished draft, returns true.
void write_checked(const fs::path& path, const FileName& name, const std::function<void(const fs::path&)>& write,
                   const std::function<bool(const fs::path&)>& reads_back);

}  // namespace tunefarm::miopen
