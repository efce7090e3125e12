#pragma once

#include <string>
#include <string_view>
#include <vector>

// C++ source as tokens, before preprocessing. All views point into the text that was split.
namespace tunefarm {

struct Token {
  enum class Kind {
    word,       // An identifier or a keyword.
    literal,    // A number, a character or a string.
    sign,       // '>' always stands alone, since it may close a template's list.
    directive,  // A whole preprocessor line, with its continuations.
  };

  std::string_view text;
  Kind kind = Kind::sign;
  std::size_t line = 1;  // Of its start, as #line directives number it.

  [[nodiscard]] bool is_word() const { return kind == Kind::word; }
  bool operator==(std::string_view other) const { return text == other; }
};

// Any text can be split. Comments are left out.
std::vector<Token> tokens_of(std::string_view source);

// What follows a directive's '#': its name, and then the rest.
std::vector<Token> parts_of(const Token& directive);

// Changes to a source that leave each of its tokens on a line of the same number.
class SourceEdits {
 public:
  explicit SourceEdits(std::string_view source) : source_{source} {}

  // `tokens` is one token's text, or the stretch from one to another. `text` has no line break.
  void replace(std::string_view tokens, std::string text);
  // `lines` are directives or declarations, each with its line break.
  void put_before(const Token& token, std::string_view lines);
  void put_after(const Token& token, std::string_view lines);

  // Of two changes to the same tokens, the first counts.
  [[nodiscard]] std::string result() &&;

 private:
  struct Edit {
    std::string_view old;
    std::string text;
  };

  std::string_view source_;
  std::vector<Edit> edits_;
};

}  // namespace tunefarm
