#pragma once

#include <optional>
#include <string>
#include <string_view>

// Compilers, Python and drivers all write to the temporary folder, and fail in ways of their own when it is full.
namespace tunefarm::worker {

// A sentence for the user if the temporary folder is full, or so nearly that it may just have been.
std::optional<std::string> why_no_room();

// Throws Error if the folder is full, or if the log of a failure says that some disk is.
void require_room(std::string_view log = {});

}  // namespace tunefarm::worker
