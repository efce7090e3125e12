#include "spec/source/signature.h"

#include "common/base/enums.h"
#include "common/base/text.h"
#include "spec/source/device_code.h"
#include "spec/source/outline.h"

namespace tunefarm {
namespace {

using Variable = Signature::Variable;

bool is_type_word(const Token& word) {
  return std::ranges::count(names("class", "typename", "int", "long", "short", "char", "bool", "float", "double",
                                  "unsigned", "const", "__restrict__", "__restrict", "restrict"),
                            word.text) > 0;
}

Variable variable_of(std::span<const Token> tokens) {
  Variable variable;
  const auto equals = std::ranges::find(tokens, "=", &Token::text);
  if (equals + 1 < tokens.end()) variable.initial.assign(equals[1].text.begin(), tokens.back().text.end());
  std::span<const Token> head{tokens.begin(), std::ranges::find(tokens.begin(), equals, "[", &Token::text)};
  const bool is_array = head.end() != equals;
  if (head.size() > 1 && head.back().is_word() && !is_type_word(head.back())) {
    variable.name = head.back().text;
    head = head.first(head.size() - 1);
  }
  variable.type = strings_of(head, &Token::text);
  if (is_array) variable.type.emplace_back("*");
  return variable;
}

// Those between the bracket at `open` and its match.
std::vector<Variable> variables_in(std::span<const Token> tokens, std::size_t open) {
  const std::size_t end = past_brackets(tokens, open).value_or(open + 1) - 1;
  std::vector<Variable> all;
  for (std::size_t start = open + 1, at = start; at <= end;) {
    if (at == end || tokens[at] == ",") {
      if (at > start && !(at == start + 1 && tokens[start] == "void"))
        all.push_back(variable_of(tokens.subspan(start, at - start)));
      start = ++at;
    } else {
      const bool opens = std::ranges::count(names("(", "[", "{", "<"), tokens[at].text) > 0;
      at = opens ? std::min(past_brackets(tokens, at).value_or(at + 1), end) : at + 1;
    }
  }
  return all;
}

// "a::b::" inside those namespaces.
std::string namespaces_around(std::span<const Token> tokens, const Token* place) {
  std::vector<std::string> open;
  std::string next;
  bool is_naming = false;
  for (const Token& token : std::span{tokens.data(), place}) {
    if (token == "{") open.push_back(is_naming && !next.empty() ? next + "::" : "");
    if (token == "}" && !open.empty()) open.pop_back();
    if (is_naming) next += token.text;
    if (token == "{" || token == ";" || token == "namespace") {
      is_naming = token == "namespace";
      next.clear();
    }
  }
  return join(open, "");
}

bool looks_like_setting(std::string_view word) {
  constexpr auto standard = names("FLT_", "DBL_", "INT", "UINT", "M_", "CUDA", "HIP", "NAN", "INFINITY", "NULL", "FILE",
                                  "EXIT_", "CLK_", "MAXFLOAT", "_");
  return word.starts_with("block_size_") || word.starts_with("tile_size") ||
         (word.size() > 1 && word == to_upper(word) && !starts_with_any(word, standard));
}

std::vector<Variable> settings_of(std::string_view code) {
  const Outline outline{code};
  std::map<std::string_view, std::string> numbers;
  Words declared;
  Words tested;
  std::vector<Token> used;
  const std::span<const Token> tokens = outline.tokens();
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at].kind == Token::Kind::directive) {
      const std::vector<Token> parts = parts_of(tokens[at]);
      if (parts.size() == 3 && parts[0] == "define" && parse_number<long>(parts[2].text))
        numbers.emplace(parts[1].text, parts[2].text);
      // A macro's own parameters.
      if (parts.size() > 3 && parts[0] == "define" && parts[2].text.begin() == parts[1].text.end() && parts[2] == "(") {
        for (std::size_t each = 3; each < parts.size() && parts[each] != ")"; ++each) declared.insert(parts[each].text);
      }
      if (!parts.empty() && parts[0] == "pragma") used.push_back(tokens[at]);
      // A name that is compared, or that counts an unrolling, is a setting however it is spelled.
      for (std::size_t each = 1; each < parts.size(); ++each) {
        const bool is_compared = parts[0] == "if" && each + 1 < parts.size() && parts[each + 1] == "==";
        if (!parts[each].is_word() || parts[each].text.starts_with('_') ||
            (!is_compared && parts[each - 1] != "unroll"))
          continue;
        used.push_back(parts[each]);
        tested.merge(outline.expanded({&parts[each], 1}));
      }
      continue;
    }
    used.push_back(tokens[at]);
    if (at == 0 || at + 3 >= tokens.size()) continue;
    const bool follows_type = tokens[at - 1].is_word() && tokens[at - 1] != "return";
    if (!follows_type && tokens[at + 1] != "=" && tokens[at - 1] != "::") continue;
    const bool is_constant = at > 1 && (tokens[at - 2] == "constexpr" || tokens[at - 2] == "const") &&
                             tokens[at + 1] == "=" && tokens[at + 3] == ";" && parse_number<long>(tokens[at + 2].text);
    if (is_constant) numbers.emplace(tokens[at].text, tokens[at + 2].text);
    declared.insert(tokens[at].text);
  }
  std::vector<Variable> settings;
  for (const std::string_view word : outline.expanded(used)) {
    const bool is_number = numbers.contains(word);
    const bool is_undefined = is_identifier(word) && !outline.is_macro(word) && !declared.contains(word);
    if ((is_number && (outline.is_macro(word) || looks_like_setting(word) || word.starts_with('k'))) ||
        (is_undefined && (looks_like_setting(word) || tested.contains(word))))
      settings.push_back({.name = std::string{word}, .initial = is_number ? numbers.at(word) : ""});
  }
  return settings;
}

}  // namespace

bool has_opencl_suffix(std::string_view file) { return file.ends_with(".cl") || file.ends_with(".opencl"); }

std::vector<Signature> signatures_in(std::string_view source) {
  const Outline outline{source};
  std::vector<Signature> all;
  for (const Outline::Declaration& declaration : outline.declarations()) {
    std::vector<Token> head;
    for (const Token& token : declaration.tokens) {
      if (token.kind != Token::Kind::directive) head.push_back(token);
    }
    // The last name before a bracket, since macros for attributes may come first.
    std::size_t open = 0;
    for (std::size_t at = 1; at < head.size() && head[at] != "{"; ++at) {
      if (head[at] == "(" && declaration.names.contains(head[at - 1].text)) open = at;
    }
    const bool is_defined = std::ranges::count(head, "{", &Token::text) > 0;
    if (open == 0 || !is_defined) continue;
    const Words marks = outline.expanded(std::span{head}.first(open - 1));
    const bool is_opencl = marks.contains("__kernel") || marks.contains("kernel");
    if (!is_opencl && !marks.contains("__global__")) continue;
    Signature& signature = all.emplace_back(Signature{
        .name = namespaces_around(outline.tokens(), declaration.tokens.data()) + std::string{head[open - 1].text},
        .parameters = variables_in(head, open)});
    if (head[0] == "template") signature.template_parameters = variables_in(head, 1);
    const std::string code = is_opencl ? std::string{source} : device_code_of(source, {&signature.name, 1});
    signature.settings = settings_of(code);
    std::erase_if(signature.settings, [&](const Variable& each) {
      return std::ranges::count(signature.template_parameters, each.name, &Variable::name) > 0;
    });
    signature.has_dynamic_shared_memory =
        code.find("extern __shared__") != std::string::npos || mentions(code, "HIP_DYNAMIC_SHARED");
  }
  return all;
}

}  // namespace tunefarm
