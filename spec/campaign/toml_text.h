#pragma once

#include <string>
#include <vector>

#include "common/domain/value.h"

// Each gives TOML on one line.
namespace tunefarm {

std::string toml_string(std::string_view text);
std::string toml_value(const Value& value);
std::string toml_list(const std::vector<std::string>& values);

}  // namespace tunefarm
