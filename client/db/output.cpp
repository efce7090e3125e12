#include "client/db/output.h"

#include "client/db/parts.h"

namespace tunefarm::client {

DbOutput::DbOutput(fs::path path, std::span<const std::string> inputs) : path_{std::move(path)} {
  std::error_code ignored;
  // Any other ending is more likely a slip than a folder's name.
  is_folder_ = fs::is_directory(path_, ignored) || !path_.has_extension();
  if (!is_folder_ && !is_database_name(path_)) {
    try {
      part_of(path_);
    } catch (const InputError& error) {
      throw InputError{"{}. For a new folder, end the name with /", error.what()};
    }
  }
  for (const std::string& input : inputs) {
    if (fs::equivalent(input, path_, ignored)) throw InputError{"{} is an input; name another output", path_.string()};
    std::ranges::copy(database_files(input), std::back_inserter(inputs_));
  }
}

FileBatch& DbOutput::batch() {
  return batch_ ? *batch_ : batch_.emplace(is_folder_ ? path_ : fs::absolute(path_).parent_path());
}

bool DbOutput::has(const fs::path& name) {
  batch();
  return has_contents(path_ / name);
}

DbOutput::File DbOutput::claim(const fs::path& name) {
  const fs::path file = is_folder_ ? path_ / name : path_;
  std::error_code error;
  if (std::ranges::any_of(inputs_, [&](const fs::path& input) { return fs::equivalent(input, file, error); })) {
    throw InputError{"{} is an input; name another output", file.string()};
  }
  if (std::ranges::find(claimed_, file) != claimed_.end()) {
    throw InputError{"two inputs would both be written to {}; name one at a time", file.string()};
  }
  claimed_.push_back(file);
  return {file, batch().draft_of(file.filename())};
}

}  // namespace tunefarm::client
