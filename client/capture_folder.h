#pragma once

#include <optional>

#include "common/base/files.h"

// The folder in which `exec --capture` notes calls. python/tunefarm/_triton/folder.py describes what it holds.
namespace tunefarm::client {

bool is_capture_folder(const fs::path& path);

// Makes it, or takes an empty folder or an earlier capture, and keeps other users out. Throws InputError.
void prepare_capture_folder(const fs::path& folder);

// Whether only this user can have written it, so that the code in it is theirs.
bool is_own_capture(const fs::path& folder);

// The interpreter that the program ran in, if this is the user's own capture and that is still there.
std::optional<std::string> python_of_capture(const fs::path& folder);

}  // namespace tunefarm::client
