#include "spec/source/macros.h"

#include "common/base/text.h"
#include "spec/source/outline.h"

namespace tunefarm {
namespace {

// A value cannot stand between a type and one of these signs, so a name there is being declared. That holds however the
// rest of a template's header is written.
bool is_declared_at(std::span<const Token> tokens, std::size_t at) {
  if (at == 0 || at + 1 == tokens.size() || std::ranges::count(names(",", ">", "="), tokens[at + 1].text) == 0)
    return false;
  while (at > 1 && (tokens[at - 1] == "const" || tokens[at - 1] == "volatile")) --at;
  constexpr auto start_values = names("return", "case", "else", "do", "sizeof", "new", "throw", "not", "and", "or");
  return tokens[at - 1] == "..." ||
         (tokens[at - 1].is_word() && std::ranges::count(start_values, tokens[at - 1].text) == 0);
}

// Whether one of the words stands earlier in the same statement.
bool follows(std::span<const Token> tokens, std::size_t at, std::span<const std::string_view> words) {
  while (at-- > 0 && tokens[at] != ";" && tokens[at] != "{" && tokens[at] != "}") {
    if (std::ranges::count(words, tokens[at].text) > 0) return true;
  }
  return false;
}

bool is_template_parameter(std::span<const Token> tokens, std::size_t at) {
  return is_declared_at(tokens, at) && follows(tokens, at, names("template"));
}

bool is_plain_constant(std::span<const Token> tokens, std::size_t at) {
  if (at + 3 >= tokens.size() || tokens[at + 1] != "=" || (tokens[at + 3] != ";" && tokens[at + 3] != ","))
    return false;
  const Token& value = tokens[at + 2];
  return (value.kind == Token::Kind::literal || value == "true" || value == "false") &&
         follows(tokens, at, names("const", "constexpr"));
}

class Yielder {
 public:
  Yielder(std::span<const Macro> macros, std::string_view source) : macros_{macros}, outline_{source}, edits_{source} {}

  std::string run() && {
    const std::span<const Token> tokens = outline_.tokens();
    for (std::size_t at = 0; at < tokens.size(); ++at) {
      if (tokens[at].kind == Token::Kind::directive) {
        visit_directive(tokens[at]);
      } else if (const Macro* macro = macro_called(tokens[at])) {
        visit_name(tokens, at, *macro);
      }
    }
    return std::move(edits_).result();
  }

 private:
  [[nodiscard]] const Macro* macro_called(const Token& token) const {
    const auto found = std::ranges::find(macros_, token.text, &Macro::name);
    return found == macros_.end() ? nullptr : &*found;
  }

  static std::string hiding(const Macro& macro) { return fmt::format("#undef {}\n", macro.name); }

  void visit_directive(const Token& directive) {
    const std::vector<Token> parts = parts_of(directive);
    if (parts.size() < 2 || (parts[0] != "define" && parts[0] != "undef")) return;
    if (parts[0] == "undef") return static_cast<void>(undefined_.insert(parts[1].text));
    if (macro_called(parts[1]) != nullptr && !undefined_.contains(parts[1].text))
      return edits_.replace(directive.text, "");
    // Where this macro's template ends is not known.
    for (std::size_t at = 2; at < parts.size(); ++at) {
      const Macro* macro = macro_called(parts[at]);
      if (macro != nullptr && is_template_parameter(parts, at) && hidden_.insert(macro->name).second)
        edits_.put_before(directive, hiding(*macro));
    }
  }

  void visit_name(std::span<const Token> tokens, std::size_t at, const Macro& macro) {
    if (is_template_parameter(tokens, at)) {
      edits_.put_before(tokens[at], hiding(macro));
      const auto around = std::ranges::find_if(outline_.declarations(), [&](const Outline::Declaration& each) {
        return &each.tokens.front() <= &tokens[at] && &tokens[at] <= &each.tokens.back();
      });
      if (around != outline_.declarations().end() && !hidden_.contains(macro.name))
        edits_.put_after(around->tokens.back(), definitions_of({&macro, 1}));
    } else if (is_plain_constant(tokens, at)) {
      hidden_.insert(macro.name);
      edits_.put_before(tokens[at], hiding(macro));
      edits_.replace(tokens[at + 2].text, macro.value);
    }
  }

  std::span<const Macro> macros_;
  Outline outline_;
  SourceEdits edits_;
  Words hidden_;  // To the end of the source.
  Words undefined_;
};

}  // namespace

std::string definitions_of(std::span<const Macro> macros) {
  std::string text;
  for (const auto& [name, value] : macros) text += fmt::format("#undef {0}\n#define {0} {1}\n", name, value);
  return text;
}

std::string yielding_to(std::span<const Macro> macros, std::string_view source) {
  return Yielder{macros, source}.run();
}

}  // namespace tunefarm
