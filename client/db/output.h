#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/base/file_batch.h"

namespace tunefarm::client {

// Where a `db` command writes: a file, if the path has a database's name, else a folder. Nothing there
// changes before `commit`.
class DbOutput {
 public:
  DbOutput(fs::path path, std::span<const std::string> inputs);

  [[nodiscard]] const fs::path& path() const { return path_; }
  [[nodiscard]] bool is_folder() const { return is_folder_; }

  struct File {
    fs::path path;   // What it holds already must be merged into the draft.
    fs::path draft;  // Where to write.
  };

  // Whether the folder has a file of this name.
  [[nodiscard]] bool has(const fs::path& name);

  // The file itself, or `name` in the folder. Throws InputError if that is an input, or was given out before.
  File claim(const fs::path& name);

  void commit() { batch().commit(); }

 private:
  // Opened on first use, so that a refused command creates no folder.
  FileBatch& batch();

  fs::path path_;
  bool is_folder_;
  std::vector<fs::path> inputs_;
  std::vector<fs::path> claimed_;
  std::optional<FileBatch> batch_;
};

}  // namespace tunefarm::client
