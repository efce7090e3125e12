#pragma once

#include <set>
#include <vector>

#include "common/base/error.h"
#include "common/base/files.h"

namespace tunefarm {

// The start of the names of the files that tunefarm keeps for itself in an output folder.
constexpr std::string_view private_file_prefix = ".tunefarm-";

// Makes it if it is absent. Throws InputError if it cannot be written.
void make_writable_folder(const fs::path& folder);

// Changes several files of one folder together: none is replaced until all drafts are ready. A lock allows one batch
// for a folder among all processes, so what is read from the folder stays true until the commit.
class FileBatch {
 public:
  // Makes the folder, and waits for any other batch of it. Throws InputError if it cannot be written.
  explicit FileBatch(fs::path folder);
  FileBatch(const FileBatch&) = delete;
  FileBatch& operator=(const FileBatch&) = delete;
  ~FileBatch();

  // Where to write the new contents of a file. The draft has the same name, which is relative to the folder.
  fs::path draft_of(const fs::path& name);
  // Takes back any draft of the file, too.
  void remove(const fs::path& name);

  // Puts the drafts in place, in the order in which they were asked for. A file keeps its permissions, and a link
  // stays.
  void commit();

 private:
  fs::path folder_;
  fs::path lock_file_;
  fs::path drafts_folder_;
  Descriptor lock_;
  std::vector<fs::path> drafts_;
  std::set<fs::path> removed_;
};

// Whether anything but an empty file has this name.
bool has_contents(const fs::path& path);

// Throws InputError with the cause, which names a file that would be replaced, and the remedy.
[[noreturn]] void refuse_output(std::string_view cause);

// Calls `read`, which reads a file that would be replaced. An InputError from it gets refuse_output's advice added.
template <class Read>
auto reading_existing_output(const Read& read) {
  try {
    return read();
  } catch (const InputError& error) {
    refuse_output(error.what());
  }
}

}  // namespace tunefarm
