#pragma once

#include "common/base/error.h"
#include "common/base/files.h"

namespace tunefarm::executor {

// Writes a file that came in a request, and returns its path. Throws Error unless the name stays inside the folder.
// `whose` starts that message: "the command's".
inline fs::path unpack_file(const fs::path& folder, const std::string& name, std::string_view content,
                            std::string_view whose) {
  const fs::path inside = fs::path{name}.lexically_normal();
  // The system would read a name only up to a NUL.
  const bool is_cut = name.find('\0') != std::string::npos;
  if (is_cut || inside.is_absolute() || !inside.has_filename() || inside == "." || *inside.begin() == "..") {
    throw Error{"{} file {:?} is not inside its folder", whose, name};
  }
  fs::create_directories((folder / inside).parent_path());
  write_file(folder / inside, content);
  return folder / inside;
}

}  // namespace tunefarm::executor
