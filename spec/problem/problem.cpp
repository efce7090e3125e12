#include "spec/problem/problem.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "common/base/text.h"
#include "spec/problem/conv_keys.h"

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

bool is_plain_value(std::string_view text) {
  constexpr std::size_t longest = 64;
  return text.size() <= longest && is_word_with(text, ".+-");
}

Scope read_fields(std::span<const std::string_view> assignments) {
  Scope fields;
  for (const std::string_view word : assignments) {
    const std::size_t sign = word.find('=');
    const std::array parts{word.substr(0, sign), word.substr(sign + 1)};
    if (std::ranges::count(word, '=') != 1 || !is_identifier(parts[0])) {
      throw InputError{"'{}' is not of the form field=value; put spaces between fields and none around the =",
                       shorten(word, 80)};
    }
    if (!is_plain_value(parts[1])) {
      throw InputError{"'{}' needs a value of 1 to 64 letters, digits and the signs _ . + -", shorten(word, 80)};
    }
    if (!fields.emplace(parts[0], Value::parse(parts[1])).second) {
      throw InputError{"the field '{}' is given twice; remove one", parts[0]};
    }
  }
  return fields;
}

void check_fields(std::string_view primitive, std::span<const std::string> order, const Scope& fields) {
  for (const auto& [name, value] : fields) {
    if (std::ranges::find(order, name) != order.end()) continue;
    throw InputError{"{} has no field '{}'; {}", primitive, name, suggest(name, order)};
  }
  if (fields.size() == order.size()) return;
  for (const std::string& name : order) {
    if (!fields.contains(name)) throw InputError{"{0} needs the field '{1}'; add {1}=VALUE", primitive, name};
  }
}

Problem make_problem(std::string_view primitive, std::span<const std::string> order, Scope fields) {
  check_fields(primitive, order, fields);
  std::string key{primitive};
  for (const std::string& name : order) key.append(1, ' ').append(name).append(1, '=').append(fields.at(name).text());
  return {.primitive = std::string{primitive}, .key = std::move(key), .fields = std::move(fields)};
}

}  // namespace tunefarm
