#include "spec/source/tokens.h"

#include <fmt/format.h>

#include "common/base/enums.h"
#include "common/base/text.h"

namespace tunefarm {
namespace {

std::size_t line_breaks_in(std::string_view text) { return std::ranges::count(text, '\n'); }

class Lexer {
 public:
  explicit Lexer(std::string_view source) : source_{source} {}

  std::vector<Token> run(bool has_directives) && {
    std::vector<Token> tokens;
    for (bool starts_line = true; skip_space(), at_ < source_.size();) {
      const std::size_t start = at_;
      if (source_[at_] == '\n') {
        ++at_;
        starts_line = true;
        continue;
      }
      const bool is_directive = has_directives && starts_line && source_[at_] == '#';
      const Token::Kind kind = is_directive ? take_directive() : take_token();
      tokens.push_back({source_.substr(start, at_ - start), kind, line_at(start)});
      if (is_directive) follow_line_mark(tokens.back());
      starts_line = false;
    }
    return tokens;
  }

 private:
  [[nodiscard]] bool sees(std::string_view text) const { return source_.substr(at_).starts_with(text); }

  void skip_past(std::string_view end) {
    const std::size_t found = source_.find(end, at_);
    at_ = found == std::string_view::npos ? source_.size() : found + end.size();
  }

  // Stops at the end of a line, unless a backslash or a comment carries it on.
  void skip_space() {
    while (at_ < source_.size() && source_[at_] != '\n') {
      if (sees("\\\n")) {
        at_ += 2;
      } else if (sees("/*")) {
        at_ += 2;
        skip_past("*/");
      } else if (sees("//")) {
        while (at_ < source_.size() && source_[at_] != '\n') at_ += sees("\\\n") ? 2 : 1;
      } else if (trim(source_.substr(at_, 1)).empty()) {
        ++at_;
      } else {
        return;
      }
    }
  }

  Token::Kind take_directive() {
    while (skip_space(), at_ < source_.size() && source_[at_] != '\n') take_token();
    return Token::Kind::directive;
  }

  Token::Kind take_token() {
    const char first = source_[at_];
    if (first == '"' || first == '\'') return take_quoted(first);
    if (first >= '0' && first <= '9') return take_number();
    if (is_identifier_char(first)) return take_word();
    constexpr auto longer = names("<<<", "...", "::", "<<", "<=", "==", "!=", "->", "##");
    const auto* const found = std::ranges::find_if(longer, [&](std::string_view sign) { return sees(sign); });
    at_ += found == longer.end() ? 1 : found->size();
    return Token::Kind::sign;
  }

  // An apostrophe in `#error` or under `#if 0` is never closed, so the line's end closes it.
  Token::Kind take_quoted(char quote) {
    for (++at_; at_ < source_.size() && source_[at_] != '\n';) {
      const char next = source_[at_++];
      if (next == quote) break;
      if (next == '\\' && at_ < source_.size()) ++at_;
    }
    return Token::Kind::literal;
  }

  Token::Kind take_number() {
    for (++at_; at_ < source_.size(); ++at_) {
      const char next = source_[at_];
      const bool follows_exponent = std::string_view{"eEpP"}.find(source_[at_ - 1]) != std::string_view::npos;
      if (!is_identifier_char(next) && next != '.' && next != '\'' &&
          !(follows_exponent && (next == '+' || next == '-')))
        break;
    }
    return Token::Kind::literal;
  }

  Token::Kind take_word() {
    const std::size_t start = at_;
    while (at_ < source_.size() && is_identifier_char(source_[at_])) ++at_;
    const std::string_view word = source_.substr(start, at_ - start);
    if (!sees("\"") || std::ranges::count(names("R", "LR", "uR", "UR", "u8R"), word) == 0) return Token::Kind::word;
    const std::string_view rest = source_.substr(at_ + 1);
    skip_past(fmt::format("){}\"", rest.substr(0, rest.find('('))));
    return Token::Kind::literal;
  }

  std::size_t line_at(std::size_t offset) {
    line_ += line_breaks_in(source_.substr(counted_to_, offset - counted_to_));
    counted_to_ = offset;
    return line_;
  }

  void follow_line_mark(const Token& directive) {
    const std::vector<Token> parts = parts_of(directive);
    if (parts.size() < 2 || parts[0] != "line") return;
    counted_to_ = at_;
    line_ = parse_number<std::size_t>(parts[1].text).value_or(1) - 1;
  }

  std::string_view source_;
  std::size_t at_ = 0;
  std::size_t line_ = 1;
  std::size_t counted_to_ = 0;
};

}  // namespace

std::vector<Token> tokens_of(std::string_view source) { return Lexer{source}.run(true); }

std::vector<Token> parts_of(const Token& directive) { return Lexer{directive.text.substr(1)}.run(false); }

void SourceEdits::replace(std::string_view tokens, std::string text) {
  text.append(line_breaks_in(tokens), '\n');
  edits_.push_back({tokens, std::move(text)});
}

void SourceEdits::put_before(const Token& token, std::string_view lines) {
  edits_.push_back({token.text.substr(0, 0), fmt::format("\n{}#line {}\n", lines, token.line)});
}

void SourceEdits::put_after(const Token& token, std::string_view lines) {
  // A directive's own line break follows it.
  const bool is_directive = token.kind == Token::Kind::directive;
  const std::size_t line = token.line + line_breaks_in(token.text) + (is_directive ? 1 : 0);
  edits_.push_back(
      {token.text.substr(token.text.size()), fmt::format("\n{}#line {}{}", lines, line, is_directive ? "" : "\n")});
}

std::string SourceEdits::result() && {
  std::ranges::stable_sort(edits_, {}, [](const Edit& edit) { return std::pair{edit.old.begin(), edit.old.end()}; });
  std::string text;
  const char* copied_to = source_.begin();
  for (const Edit& edit : edits_) {
    if (edit.old.begin() < copied_to) continue;
    text.append(copied_to, edit.old.begin()).append(edit.text);
    copied_to = edit.old.end();
  }
  return text.append(copied_to, source_.end());
}

}  // namespace tunefarm
