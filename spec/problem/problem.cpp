#include "spec/problem/problem.h"

#include <cctype>

#include "common/base/text.h"
#include "spec/problem/conv_keys.h"
#include "spec/problem/fields.h"

namespace tunefarm {

Problem Problem::from_key(std::string_view key) {
  if (!key.empty() && std::isdigit(static_cast<unsigned char>(key[0])) != 0) return to_problem(from_find_key(key));
  const std::vector<std::string_view> parts = split(key, ' ');
  if (!is_identifier(parts[0]) || parts[0] == conv_name) {
    throw InputError{"'{}' is not a problem's key; write MIOpen's find key for conv, else name field=value ...",
                     shorten(key, 160)};
  }
  return {
      .primitive = std::string{parts[0]}, .key = std::string{key}, .fields = read_fields(std::span{parts}.subspan(1))};
}

}  // namespace tunefarm
