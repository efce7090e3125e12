#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>

#include "spec/source/tokens.h"

namespace tunefarm {

using Words = std::set<std::string_view>;

// A source's declarations outside any class or function. No #if is evaluated, so all branches have theirs listed.
class Outline {
 public:
  struct Declaration {
    std::span<const Token> tokens;  // With the directives that stand among them.
    Words names;                    // What it declares, and perhaps more. Empty if that is not known.
    bool is_function = false;
    bool is_specialisation = false;  // Of a class template.
    bool is_macro_call = false;      // Of a macro that gives whole declarations, or the ends of a namespace.
  };

  // The source must outlive this.
  explicit Outline(std::string_view source);
  Outline(const Outline&) = delete;
  Outline& operator=(const Outline&) = delete;

  [[nodiscard]] std::span<const Token> tokens() const { return tokens_; }
  // None if the source's brackets do not match.
  [[nodiscard]] const std::vector<Declaration>& declarations() const { return declarations_; }

  [[nodiscard]] bool is_macro(std::string_view word) const { return macros_.contains(word); }
  // The texts of `tokens`, and of the bodies of all macros that they lead to.
  [[nodiscard]] Words expanded(std::span<const Token> tokens) const;

 private:
  class Reader;

  std::vector<Token> tokens_;
  std::map<std::string_view, std::vector<Token>> macros_;  // The bodies of all of a name's definitions.
  std::vector<Declaration> declarations_;
};

// The position after the bracket that closes the one at `open`, which is one of ( [ { <. Nothing if none does.
std::optional<std::size_t> past_brackets(std::span<const Token> tokens, std::size_t open);

}  // namespace tunefarm
