#include "coordinator/store/sql_values.h"

#include <algorithm>
#include <utility>

namespace tunefarm::sql {

std::string without_nul(std::string text) {
  std::ranges::replace(text, '\0', ' ');
  return text;
}

void ArrayWriter::add(const Text& element) {
  if (text_.size() > 1) text_ += ',';
  if (!element) {
    text_ += "NULL";
    return;
  }
  text_ += '"';
  auto from = element->begin();
  for (auto at = from; at != element->end(); ++at) {
    if (*at == '"' || *at == '\\') text_.append(std::exchange(from, at), at) += '\\';
  }
  text_.append(from, element->end());
  text_ += '"';
}

// libpqxx 6's array_parser loses backslashes, and takes a semicolon for a separator.
std::vector<Text> array_elements(std::string_view literal) {
  std::vector<Text> elements;
  for (std::size_t at = 1; at + 1 < literal.size(); ++at) {
    if (literal[at] != '"') {
      const std::size_t end = std::min(literal.find(',', at), literal.size() - 1);
      const std::string_view word = literal.substr(at, end - at);
      elements.push_back(word == "NULL" ? std::nullopt : Text{word});
      at = end;
      continue;
    }
    std::string element;
    for (++at; literal.at(at) != '"'; ++at) element += literal.at(literal[at] == '\\' ? ++at : at);
    elements.emplace_back(std::move(element));
    ++at;
  }
  return elements;
}

}  // namespace tunefarm::sql
