#include "common/base/json.h"

namespace tunefarm {

JsonShape shape_of_json(std::string_view text) {
  JsonShape shape{.values = 1};
  int depth = 0;
  bool quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') {
      quoted = !quoted;
    } else if (quoted) {
      if (c == '\\') ++i;
    } else if (c == '[' || c == '{') {
      shape.depth = std::max(shape.depth, ++depth);
      ++shape.values;
    } else if (c == ']' || c == '}') {
      --depth;
    } else if (c == ',') {
      ++shape.values;
    }
  }
  return shape;
}

Json parse_json(std::string_view text) {
  constexpr int deepest = 32;
  // Checked before parsing, because a parser callback makes arrays of objects take quadratic time.
  if (shape_of_json(text).depth > deepest) throw InputError{"the JSON is nested more than {} deep", deepest};
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    throw InputError{"{}", error.what()};
  }
}

void refuse_as_integer(std::string_view given) {
  throw InputError{"{} is not an integer that its field can hold", given};
}

}  // namespace tunefarm
