#include "miopen/files/keys.h"

#include "spec/problem/conv_keys.h"

namespace tunefarm::miopen {

std::optional<std::string> perf_key_for(std::string_view find_key) {
  try {
    return perf_key(from_find_key(find_key));
  } catch (const InputError&) {
    return std::nullopt;
  }
}

std::optional<std::string> find_key_for(std::string_view perf_key) {
  try {
    return find_key(from_perf_key(perf_key));
  } catch (const InputError&) {
    return std::nullopt;
  }
}

std::optional<Direction> direction_of(std::string_view find_key) {
  const std::string_view fields = find_key.substr(0, find_key.find('_'));
  return find_enum<Direction>(fields.substr(fields.rfind('-') + 1));
}

}  // namespace tunefarm::miopen
