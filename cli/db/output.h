#pragma once

#include <span>
#include <string>
#include <vector>

#include "common/files.h"

namespace tunefarm {

// Where a `db` command writes: a file, if the path has a database's name, else a folder.
class DbOutput {
 public:
  DbOutput(fs::path path, std::span<const std::string> inputs);

  [[nodiscard]] const fs::path& path() const { return path_; }
  [[nodiscard]] bool is_folder() const { return is_folder_; }

  // The file itself, or `name` in the folder. Any folders on the way are made. Throws InputError if that is an input,
  // whose skipped records would be lost, or was given out before.
  fs::path claim(const fs::path& name);

 private:
  fs::path path_;
  bool is_folder_;
  std::vector<fs::path> inputs_;
  std::vector<fs::path> claimed_;
};

}  // namespace tunefarm
