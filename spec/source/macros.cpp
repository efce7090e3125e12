#include "spec/source/macros.h"

#include "common/base/text.h"
#include "spec/source/headers.h"
#include "spec/source/outline.h"

namespace tunefarm {
namespace {

using Tokens = std::span<const Token>;

bool is_one_of(const Token& token, std::span<const std::string_view> texts) {
  return std::ranges::count(texts, token.text) > 0;
}

// Whether one of the words stands earlier in the same statement.
bool follows(Tokens tokens, std::size_t at, std::span<const std::string_view> words) {
  for (; at > 0 && !is_one_of(tokens[at - 1], names(";", "{", "}")); --at) {
    if (is_one_of(tokens[at - 1], words)) return true;
  }
  return false;
}

// Of a template or a function. A value cannot stand between a type and one of these signs, so a name there is being
// declared. That holds however the rest of the header is written.
bool is_parameter(Tokens tokens, std::size_t at) {
  if (at == 0 || at + 1 == tokens.size() || !is_one_of(tokens[at + 1], names(",", ">", ")", "="))) return false;
  if (tokens[at + 1] == "=" && !follows(tokens, at, names("template"))) return false;
  while (at > 1 && is_one_of(tokens[at - 1], names("const", "volatile"))) --at;
  constexpr auto start_values = names("return", "case", "else", "do", "sizeof", "new", "throw", "not", "and", "or");
  return tokens[at - 1] == "..." || (tokens[at - 1].is_word() && !is_one_of(tokens[at - 1], start_values));
}

// The text after "NAME =", if that declares a constant; else nothing.
std::string_view initialiser_at(Tokens tokens, std::size_t at) {
  if (at + 2 >= tokens.size() || tokens[at + 1] != "=" || !follows(tokens, at, names("const", "constexpr"))) return {};
  std::size_t end = at + 2;
  while (end < tokens.size() && !is_one_of(tokens[end], names(";", ",", ")"))) {
    const bool opens =
        is_one_of(tokens[end], names("(", "[", "{")) || (tokens[end] == "<" && tokens[end - 1].is_word());
    end =
        (opens ? past_brackets(tokens.first(std::min(tokens.size(), end + 256)), end) : std::nullopt).value_or(end + 1);
  }
  const Tokens value = tokens.subspan(at + 2, end - at - 2);
  if (value.empty() || std::ranges::count(value, Token::Kind::directive, &Token::kind) > 0) return {};
  return {value.front().text.begin(), value.back().text.end()};
}

// The names whose values an #if or #elif asks for.
Words values_tested_by(const std::vector<Token>& parts) {
  Words tested;
  if (parts.empty() || !is_one_of(parts[0], names("if", "elif"))) return tested;
  for (std::size_t at = 1; at < parts.size(); ++at) {
    if (parts[at - 1] != "defined" && (parts[at - 1] != "(" || parts[at - 2] != "defined"))
      tested.insert(parts[at].text);
  }
  return tested;
}

// The vendors' headers see these.
bool is_for_vendor(const Macro& macro) { return starts_with_any(macro.name, names("_", "CUB_", "CUDA_", "HIP_")); }

class Yielder {
 public:
  Yielder(const Variant& variant, std::string_view source) : variant_{variant}, outline_{source}, edits_{source} {}

  std::string run() && {
    const Tokens tokens = outline_.tokens();
    for (const Macro& macro : variant_.macros) {
      if (is_only_for_kernel_name(macro)) hide_from(tokens.front(), macro);
    }
    const Words unseen = hidden_;
    for (std::size_t at = 0; at < tokens.size(); ++at) {
      if (tokens[at].kind == Token::Kind::directive) {
        visit_directive(tokens[at], unseen);
      } else if (const Macro* macro = macro_called(tokens[at]); macro != nullptr && !unseen.contains(macro->name)) {
        visit_name(tokens, at, *macro);
      }
    }
    return std::move(edits_).result();
  }

 private:
  [[nodiscard]] const Macro* macro_called(const Token& token) const {
    const auto found = std::ranges::find(variant_.macros, token.text, &Macro::name);
    return found == variant_.macros.end() ? nullptr : &*found;
  }

  [[nodiscard]] bool is_borrowed(const Macro& macro) const {
    return std::ranges::count(variant_.borrowed, macro.name) > 0;
  }

  [[nodiscard]] bool is_only_for_kernel_name(const Macro& macro) const {
    const auto passes_it = [&](const EntryPoint& entry) { return mentions(entry.name, macro.name); };
    if (std::ranges::none_of(variant_.entries, passes_it)) return false;
    const Tokens tokens = outline_.tokens();
    bool is_declared = false;
    for (std::size_t at = 0; at < tokens.size(); ++at) {
      const Token& token = tokens[at];
      if (token.kind == Token::Kind::directive && values_tested_by(parts_of(token)).contains(macro.name)) return false;
      is_declared |= token == macro.name && is_parameter(tokens, at) && follows(tokens, at, names("template"));
    }
    return is_declared;
  }

  static std::string hiding(const Macro& macro) { return fmt::format("#undef {}\n", macro.name); }

  void hide_from(const Token& token, const Macro& macro) {
    hidden_.insert(macro.name);
    edits_.put_before(token, hiding(macro));
  }

  void visit_directive(const Token& directive, const Words& unseen) {
    const std::vector<Token> parts = parts_of(directive);
    if (parts.empty()) return;
    if (parts[0].text.starts_with("if")) tested_.emplace_back();
    if (!tested_.empty()) tested_.back().merge(values_tested_by(parts));
    if (parts[0] == "endif" && !tested_.empty()) tested_.pop_back();
    if (const auto header = header_of(directive); header && kind_of_header(*header) != HeaderKind::other)
      shield(directive);
    if (parts.size() < 2 || !is_one_of(parts[0], names("define", "undef"))) return;
    if (const Macro* macro = macro_called(parts[1]); macro != nullptr && !unseen.contains(macro->name)) {
      // A source that has looked at the value may correct it.
      const bool is_deliberate =
          std::ranges::any_of(tested_, [&](const Words& each) { return each.contains(macro->name); });
      if (!is_deliberate && !is_borrowed(*macro)) return edits_.replace(directive.text, "");
      hidden_.insert(macro->name);
    }
    // Where this macro's template ends is not known.
    for (std::size_t at = 2; at < parts.size(); ++at) {
      const Macro* macro = macro_called(parts[at]);
      if (macro != nullptr && is_parameter(parts, at) && follows(parts, at, names("template")))
        hide_from(directive, *macro);
    }
  }

  // A vendor's header has uses of its own for names such as T.
  void shield(const Token& include) {
    std::string before;
    std::vector<Macro> visible;
    for (const Macro& macro : variant_.macros) {
      if (hidden_.contains(macro.name) || is_for_vendor(macro)) continue;
      before += hiding(visible.emplace_back(macro));
    }
    if (visible.empty()) return;
    edits_.put_before(include, before);
    edits_.put_after(include, definitions_of(visible));
  }

  void visit_name(Tokens tokens, std::size_t at, const Macro& macro) {
    const auto around = [&] {
      return std::ranges::find_if(outline_.declarations(), [&](const Outline::Declaration& each) {
        return &each.tokens.front() <= &tokens[at] && &tokens[at] <= &each.tokens.back();
      });
    };
    if (is_parameter(tokens, at)) {
      edits_.put_before(tokens[at], hiding(macro));
      if (around() != outline_.declarations().end() && !hidden_.contains(macro.name))
        edits_.put_after(around()->tokens.back(), definitions_of({&macro, 1}));
    } else if (const std::string_view value = initialiser_at(tokens, at); !value.empty()) {
      hide_from(tokens[at], macro);
      if (is_borrowed(macro)) return;
      edits_.replace(value, macro.value);
      // Outside all functions and classes, two can only be in different branches of an #if.
      const bool is_local = around() != outline_.declarations().end() && !around()->names.contains(macro.name);
      const auto& [first, is_first_local] = constants_.try_emplace(macro.name, value, is_local).first->second;
      if (first != value && (is_local || is_first_local)) {
        edits_.put_before(tokens[at],
                          fmt::format("#error the source has two constants called {}, with different values, "
                                      "so it is not clear which of them is the parameter\n",
                                      macro.name));
      }
    }
  }

  const Variant& variant_;
  Outline outline_;
  SourceEdits edits_;
  Words hidden_;               // To the end of the source.
  std::vector<Words> tested_;  // By each #if that is open.
  std::map<std::string_view, std::pair<std::string_view, bool>>
      constants_;  // The first value, and whether it is local.
};

// All the text that may name one of the program's macros; nothing if a name could come from elsewhere.
std::optional<std::string> text_that_reads_macros(const Program& program) {
  std::string source = program.source.text.data;
  for (const std::string_view splice : names("\\\n", "\\\r\n")) {
    for (std::size_t at = 0; (at = source.find(splice, at)) != std::string::npos;) source.erase(at, splice.size());
  }
  std::vector<std::string> parts = program.variant.constants;
  for (const Token& token : tokens_of(source)) {
    parts.emplace_back(token.text);
    if (token.kind != Token::Kind::directive) continue;
    const std::vector<Token> directive = parts_of(token);
    if (directive.empty() || !starts_with_any(directive[0].text, names("include", "import"))) continue;
    const std::optional<std::string_view> header = header_of(token);
    if (!header || kind_of_header(*header) == HeaderKind::other) return std::nullopt;
  }
  for (const std::string& option : program.source.options) {
    if (option.find("-include") != std::string::npos || option.find("-imacros") != std::string::npos)
      return std::nullopt;
    parts.push_back(option);
  }
  for (const EntryPoint& entry : program.variant.entries) parts.push_back(entry.name);
  for (const Macro& macro : program.variant.macros) parts.push_back(macro.value);
  std::string text = join(parts, " ");
  // The last two are other ways to write #, which may also hide an #include.
  if (text.find("##") != std::string::npos || source.find("%:") != std::string::npos ||
      source.find("?\?=") != std::string::npos)
    return std::nullopt;
  return text;
}

// Whether `name` is one of the words, or several of them run together. A header's macro may paste them.
bool can_spell(const std::set<std::string_view>& words, std::string_view name) {
  std::vector<bool> is_reached(name.size() + 1);
  is_reached[0] = true;
  for (std::size_t from = 0; from < name.size(); ++from) {
    for (std::size_t to = name.size(); is_reached[from] && to > from && !is_reached.back(); --to)
      is_reached[to] = is_reached[to] || words.contains(name.substr(from, to - from));
  }
  return is_reached.back();
}

std::set<std::string_view> identifiers_and_numbers(std::string_view text) {
  std::set<std::string_view> found;
  for (auto at = text.begin(); (at = std::find_if(at, text.end(), is_identifier_char)) != text.end();) {
    const auto end = std::find_if_not(at, text.end(), is_identifier_char);
    found.emplace(std::exchange(at, end), end);
  }
  return found;
}

}  // namespace

std::string definitions_of(std::span<const Macro> macros) {
  std::string text;
  for (const auto& [name, value] : macros) text += fmt::format("#undef {0}\n#define {0} {1}\n", name, value);
  return text;
}

std::string yielding_to(const Variant& variant, std::string_view source) { return Yielder{variant, source}.run(); }

Variant without_unread_macros(const Program& program) {
  Variant variant = program.variant;
  if (const std::optional<std::string> text = text_that_reads_macros(program)) {
    const std::set<std::string_view> words = identifiers_and_numbers(*text);
    std::erase_if(variant.macros,
                  [&](const Macro& macro) { return !is_for_vendor(macro) && !can_spell(words, macro.name); });
  }
  return variant;
}

}  // namespace tunefarm
