#pragma once

#include <array>
#include <string>
#include <vector>

#include "common/base/files.h"

namespace tunefarm::chaos {

// The back ends whose campaigns really run: a Python function on the first, and an OpenCL kernel on the second.
inline constexpr std::array<std::string_view, 2> real_backends{"host", "opencl"};

// It is named for the back end. Its one problem is "BACKEND n=...", and differs with `number`.
fs::path write_real_campaign(const fs::path& folder, std::string_view backend, std::int64_t number);

// Whether a problem's results are one record of a right config, and each config's true status. Times are left out.
bool are_true_of_real_campaign(const std::vector<std::string>& results);

}  // namespace tunefarm::chaos
