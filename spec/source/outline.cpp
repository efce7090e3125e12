#include "spec/source/outline.h"

#include "common/base/enums.h"
#include "common/base/text.h"

namespace tunefarm {
namespace {

bool is_among(const Token& token, std::span<const std::string_view> texts) {
  return std::ranges::find(texts, token.text) != texts.end();
}

bool opens(const Token& token) { return is_among(token, names("(", "[", "{")); }
bool closes(const Token& token) { return is_among(token, names(")", "]", "}")); }

// Words that can stand before a bracket, a comma or a semicolon without being what is declared.
bool is_no_name(const Token& word) {
  return is_among(word, names("__attribute__", "alignas", "__align__", "__declspec", "decltype", "__launch_bounds__",
                              "__cluster_dims__", "__maxnreg__", "noexcept", "throw", "const", "final", "template",
                              "struct", "class", "union", "void", "bool", "char", "int", "long", "float", "double"));
}

// Reads the names from what stands outside all brackets, initialisers and lists of bases.
void read_head(std::span<const Token> head, Outline::Declaration& declaration) {
  bool is_declarator = true;
  for (std::size_t at = 0; at < head.size();) {
    const Token& token = head[at];
    if (token == "operator") {
      declaration.is_function = true;
      return declaration.names.clear();
    }
    const bool has_arguments = token.is_word() && at + 1 < head.size() && head[at + 1] == "<";
    const std::optional<std::size_t> past = has_arguments  ? past_brackets(head, at + 1)
                                            : opens(token) ? past_brackets(head, at)
                                                           : at + 1;
    if (!past && is_declarator) return declaration.names.clear();
    const std::size_t next = past.value_or(at + 1);
    if (is_among(token, names("=", ":", "->", ","))) is_declarator = token == "," && !declaration.is_function;
    // A pointer to a function or to an array.
    if (is_declarator && token == "(" && next - at > 3 && is_among(head[at + 1], names("*", "&")))
      declaration.names.insert(head[next - 2].text);
    if (is_declarator && token.is_word() && !is_no_name(token) && next < head.size() &&
        is_among(head[next], names("(", "[", "{", "=", ";", ",", ":", "__attribute__", "final"))) {
      declaration.names.insert(token.text);
      const bool is_class = std::ranges::any_of(head.first(at), [](const Token& each) { return each == "typedef"; }) ||
                            (at > 0 && is_among(head[at - 1], names("struct", "class", "union")));
      declaration.is_function |= head[next] == "(" && !is_class;
      declaration.is_specialisation |= has_arguments && is_class;
    }
    at = next;
  }
}

}  // namespace

class Outline::Reader {
 public:
  explicit Reader(const Outline& outline) : outline_{outline}, tokens_{outline.tokens_} {}

  std::vector<Declaration> run() && {
    for (; at_ < tokens_.size(); ++at_) {
      if (tokens_[at_].kind == Token::Kind::directive) {
        follow_branches(parts_of(tokens_[at_]));
      } else if (std::ranges::any_of(branches_, &Branch::is_ignored)) {
        // Its brackets were counted in an earlier branch, which may have ended the declaration.
        if (code_.empty() && ended_in_branch_) extend_last();
      } else if (!take(tokens_[at_])) {
        return {};
      }
    }
    return brackets_ == 0 && scopes_ == 0 && code_.empty() ? std::move(found_) : std::vector<Declaration>{};
  }

 private:
  struct Branch {
    std::pair<int, int> depth_at_start;
    bool is_ignored = false;
  };

  void follow_branches(const std::vector<Token>& parts) {
    if (parts.empty()) return;
    if (parts[0].text.starts_with("if")) {
      const bool is_never_taken = parts.size() == 2 && parts[1] == "0";
      branches_.push_back({{brackets_, scopes_}, is_never_taken});
      ended_in_branch_ = false;
    } else if (parts[0].text.starts_with("el") && !branches_.empty()) {
      Branch& branch = branches_.back();
      branch.is_ignored = branch.depth_at_start != std::pair{brackets_, scopes_};
      ended_in_branch_ = branch.is_ignored && branch.depth_at_start.first > 0 && !found_.empty();
    } else if (parts[0] == "endif" && !branches_.empty()) {
      branches_.pop_back();
    }
  }

  // False if the brackets cannot match.
  bool take(const Token& token) {
    if (code_.empty()) {
      if (token == "}") return --scopes_ >= 0;
      if (token == ";") return true;
      start_ = at_;
      if (take_macro_call()) return true;
    }
    if (token == "{" && brackets_ == 0 && starts_scope()) {
      ++scopes_;
      code_.clear();
      return true;
    }
    code_.push_back(token);
    if (token == "{" && brackets_ == 0) body_follows_parameters_ = code_.size() > 1 && code_.end()[-2] == ")";
    if (opens(token)) ++brackets_;
    if (closes(token) && --brackets_ < 0) return false;
    if (brackets_ > 0 || (token != ";" && token != "}")) return true;
    Declaration declaration{.tokens = tokens_.subspan(start_, at_ + 1 - start_)};
    read_head(code_, declaration);
    // A comparison in a template's header can hide the rest of the head.
    if (token == "}" && !declaration.is_function && body_follows_parameters_ && code_[0] == "template")
      declaration = {.tokens = declaration.tokens, .is_function = true};
    if (token == "}" && (!declaration.is_function || is_among(peek(1), names(",", "{", ";")))) return true;
    if (code_[0] == "static_assert" || (has_word("enum") && !declaration.is_function) ||
        (code_[0] == "using" && has_word("namespace")))
      declaration = {.tokens = declaration.tokens};
    found_.push_back(std::move(declaration));
    code_.clear();
    return true;
  }

  // Such a call needs no semicolon, so it would run into the next declaration.
  bool take_macro_call() {
    if (!outline_.is_macro(tokens_[at_].text)) return false;
    const Words body = outline_.expanded(tokens_.subspan(at_, 1));
    if (!body.contains(";") && !body.contains("{") && !body.contains("}")) return false;
    if (peek(1) == "(") at_ = past_brackets(tokens_, at_ + 1).value_or(at_ + 1) - 1;
    found_.push_back({.tokens = tokens_.subspan(start_, at_ + 1 - start_), .is_macro_call = true});
    return true;
  }

  [[nodiscard]] bool has_word(std::string_view word) const {
    const auto body = std::ranges::find_if(code_, opens);
    return std::any_of(code_.begin(), body, [&](const Token& token) { return token == word; });
  }

  [[nodiscard]] bool starts_scope() const {
    return has_word("namespace") ||
           (code_.size() == 2 && code_[0] == "extern" && code_[1].kind == Token::Kind::literal);
  }

  [[nodiscard]] Token peek(std::size_t ahead) const {
    return at_ + ahead < tokens_.size() ? tokens_[at_ + ahead] : Token{};
  }

  void extend_last() { found_.back().tokens = {found_.back().tokens.begin(), tokens_.subspan(at_ + 1).begin()}; }

  const Outline& outline_;
  std::span<const Token> tokens_;
  std::size_t at_ = 0;
  std::size_t start_ = 0;
  std::vector<Token> code_;  // Of the declaration so far, without directives.
  int brackets_ = 0;
  bool body_follows_parameters_ = false;
  int scopes_ = 0;  // Namespaces and `extern "C"` blocks.
  std::vector<Branch> branches_;
  bool ended_in_branch_ = false;
  std::vector<Declaration> found_;
};

Outline::Outline(std::string_view source) : tokens_{tokens_of(source)} {
  for (const Token& token : tokens_) {
    if (token.kind != Token::Kind::directive) continue;
    const std::vector<Token> parts = parts_of(token);
    if (parts.size() < 2 || parts[0] != "define") continue;
    std::vector<Token>& body = macros_[parts[1].text];
    body.insert(body.end(), parts.begin() + 2, parts.end());
  }
  declarations_ = Reader{*this}.run();
}

Words Outline::expanded(std::span<const Token> tokens) const {
  Words all;
  for (std::vector<Token> waiting{tokens.begin(), tokens.end()}; !waiting.empty();) {
    const Token token = waiting.back();
    waiting.pop_back();
    if (token.kind == Token::Kind::directive) {
      // As in `#pragma unroll STEPS`.
      const std::vector<Token> parts = parts_of(token);
      if (!parts.empty() && parts[0] == "pragma") waiting.insert(waiting.end(), parts.begin(), parts.end());
    } else if (const auto macro = macros_.find(token.text); all.insert(token.text).second && macro != macros_.end()) {
      waiting.insert(waiting.end(), macro->second.begin(), macro->second.end());
    }
  }
  return all;
}

std::optional<std::size_t> past_brackets(std::span<const Token> tokens, std::size_t open) {
  const bool is_angle = tokens[open] == "<";
  int angles = 0;
  for (int depth = 0; open < tokens.size() && depth >= 0; ++open) {
    const Token& token = tokens[open];
    depth += (opens(token) ? 1 : 0) - (closes(token) ? 1 : 0);
    if (is_angle && depth == 0) angles += (token == "<" ? 1 : 0) - (token == ">" ? 1 : 0);
    if (depth == 0 && angles == 0) return open + 1;
  }
  return std::nullopt;
}

}  // namespace tunefarm
