#pragma once

#include <string>
#include <string_view>

namespace tunefarm {

// For a message that may quote a database URL or connection string which was given in the wrong place.
std::string hide_passwords(std::string_view message);

}  // namespace tunefarm
