#include "cli/terminal.h"

#include <fmt/format.h>
#include <sys/ioctl.h>

#include <numeric>

#include "common/base/files.h"
#include "common/base/text.h"

namespace tunefarm {
namespace {

// By the first byte of a character: U+3000 to U+DFFF are East Asian, and most above U+FFFF are those or emoji.
// `wcwidth` is exact, but only in a UTF-8 locale, which batch jobs often lack. Too wide is the harmless error.
std::size_t width_of_byte(char c) {
  const auto byte = static_cast<unsigned char>(c);
  if ((byte & 0xC0) == 0x80) return 0;
  return (byte >= 0xE3 && byte <= 0xED) || byte >= 0xF0 ? 2 : 1;
}

}  // namespace

std::string Terminal::bold(std::string_view text) const {
  return has_colour ? fmt::format("\033[1m{}\033[0m", text) : std::string{text};
}

std::string Terminal::screen(std::string_view lines) const {
  std::vector<std::string_view> all = split(lines, '\n');
  all.pop_back();
  std::string text = "\033[H\033[J";
  for (std::size_t i = 0, height = 0; i < all.size(); ++i) {
    // The terminal wraps a long line. One row is kept for the cursor, and one for the count of what is left out.
    height += std::max<std::size_t>(1, (width_of(all[i]) + columns - 1) / columns);
    if (height + (i + 1 < all.size() ? 2 : 1) > rows) return text + fmt::format("and {} more lines\n", all.size() - i);
    text.append(all[i]) += '\n';
  }
  return text;
}

std::optional<Terminal> terminal_of(std::FILE* stream) {
  winsize size{};
  if (ioctl(fileno(stream), TIOCGWINSZ, &size) != 0 || environment("TERM") == "dumb") return std::nullopt;
  Terminal terminal{.has_colour = environment("NO_COLOR").empty()};
  const std::size_t columns = parse_number<std::uint16_t>(environment("COLUMNS")).value_or(size.ws_col);
  if (columns > 1) terminal.columns = columns;
  if (size.ws_row > 1) terminal.rows = size.ws_row;
  return terminal;
}

std::string printable(std::string_view text) {
  std::string result;
  for (const unsigned char byte : text) {
    const bool ends_c1_control = result.ends_with('\xC2') && byte >= 0x80 && byte < 0xA0;
    if (ends_c1_control) result.pop_back();
    result += ends_c1_control || byte < ' ' || byte == 0x7F ? ' ' : static_cast<char>(byte);
  }
  return result;
}

std::size_t width_of(std::string_view text) {
  return std::transform_reduce(text.begin(), text.end(), std::size_t{0}, std::plus{}, width_of_byte);
}

std::string_view clip(std::string_view text, std::size_t width) {
  std::size_t used = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    used += width_of_byte(text[i]);
    if (used > width) return text.substr(0, i);
  }
  return text;
}

std::vector<std::string> wrap(std::string_view text, std::size_t width) {
  std::vector<std::string> lines;
  do {
    std::size_t end = clip(text, width).size();
    const std::size_t space = text.rfind(' ', end);
    if (end < text.size() && space != std::string_view::npos) {
      const std::string_view rest = text.substr(space + 1);
      if (clip(rest, width).size() >= std::min(rest.find(' '), rest.size())) end = space;
    }
    lines.emplace_back(text.substr(0, end));
    text.remove_prefix(text.substr(end).starts_with(' ') ? end + 1 : end);
  } while (!text.empty());
  return lines;
}

}  // namespace tunefarm
