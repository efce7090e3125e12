#include "spec/source/device_code.h"

#include "common/base/enums.h"
#include "common/base/text.h"
#include "spec/source/outline.h"

namespace tunefarm {
namespace {

using Declaration = Outline::Declaration;

bool has_any(const Words& words, std::span<const std::string_view> wanted) {
  return std::ranges::any_of(wanted, [&](std::string_view each) { return words.contains(each); });
}

// As cudaMalloc and hipError_t are, and hipThreadIdx_x is not.
bool is_runtime_name(std::string_view word) {
  for (const std::string_view vendor : names("cuda", "hip", "cublas", "hipblas", "cudnn")) {
    if (!word.starts_with(vendor) || word.size() == vendor.size()) continue;
    const char next = word[vendor.size()];
    if (next >= 'A' && next <= 'Z') return !starts_with_any(word, names("hipThreadIdx", "hipBlock", "hipGridDim"));
  }
  return false;
}

bool is_in_capitals(std::string_view word) { return word.size() > 3 && is_identifier(word) && to_upper(word) == word; }

class Slicer {
 public:
  explicit Slicer(const Outline& outline) : outline_{outline} {
    for (const Declaration& declaration : outline.declarations()) {
      Part& part = parts_.emplace_back(Part{&declaration, outline.expanded(declaration.tokens)});
      part.is_marked = has_any(part.words, names("__device__", "__global__", "__constant__", "__shared__"));
      part.is_host = !part.is_marked && (part.words.contains("<<<") || declaration.names.contains("main") ||
                                         std::ranges::any_of(part.words, is_runtime_name));
    }
    // A file with host code is written for nvcc or hipcc, whose kernels cannot use an unmarked function or variable.
    const bool has_host_code = std::ranges::any_of(parts_, &Part::is_host);
    for (std::size_t at = 0; at < parts_.size(); ++at) {
      Part& part = parts_[at];
      const Declaration& declaration = *part.declaration;
      const bool is_code = declaration.is_function || declaration.is_macro_call;
      part.is_host = (is_code && part.is_host) || (has_host_code && is_unmarked_code(part));
      for (const std::string_view name : declaration.names) declaring_[name].push_back(at);
    }
  }

  void keep_what_is_needed(Words needed) {
    waiting_.assign(needed.begin(), needed.end());
    for (Part& part : parts_) {
      if (is_always_needed(*part.declaration)) keep(part);
    }
    for (needed.clear(); !waiting_.empty();) {
      const std::string_view word = waiting_.back();
      waiting_.pop_back();
      if (!needed.insert(word).second) continue;
      for (const std::size_t at : declaring_[word]) keep(parts_[at]);
      // A pasted name could be any.
      for (Part& part : std::span{parts_}.first(word == "##" ? parts_.size() : 0)) {
        if (part.is_marked || std::ranges::none_of(part.words, is_runtime_name)) keep(part);
      }
    }
  }

  void drop_the_rest(SourceEdits& edits) const {
    for (const Part& part : parts_) {
      if (part.is_kept) continue;
      for (const Token& token : part.declaration->tokens) {
        if (token.kind != Token::Kind::directive || is_loop_pragma(token)) edits.replace(token.text, "");
      }
    }
  }

 private:
  struct Part {
    const Declaration* declaration;
    Words words;
    bool is_marked = false;
    bool is_host = false;
    bool is_kept = false;
  };

  // Without its loop, it would be an error.
  static bool is_loop_pragma(const Token& directive) {
    const std::vector<Token> parts = parts_of(directive);
    return parts.size() > 1 && parts[0] == "pragma" && parts[1] != "push_macro" && parts[1] != "pop_macro";
  }

  [[nodiscard]] bool is_unmarked_code(const Part& part) const {
    const Declaration& declaration = *part.declaration;
    if (part.is_marked) return false;
    // Such a macro only instantiates or calls host code, unless it gives a type or a namespace.
    if (declaration.is_macro_call) return part.words.contains("void") && !has_any(part.words, names("struct", "class"));
    if (!declaration.is_function) {
      constexpr auto no_variable =
          names("const", "constexpr", "typedef", "using", "namespace", "struct", "class", "union", "enum", "template");
      return !declaration.names.empty() && !has_any(part.words, no_variable);
    }
    // A macro from a header that is not in view may stand for __device__.
    const auto parameters = std::ranges::find(declaration.tokens, "(", &Token::text);
    const Words head = outline_.expanded({declaration.tokens.begin(), parameters});
    const bool may_be_marked = std::ranges::any_of(head, [&](std::string_view word) {
      return is_in_capitals(word) && !outline_.is_macro(word) && word.find('_') != std::string_view::npos &&
             (word.find("DEVICE") != std::string_view::npos || word.find("INLINE") != std::string_view::npos);
    });
    return !may_be_marked && !head.contains("constexpr");
  }

  // Whether it can be needed although nothing spells its name.
  [[nodiscard]] bool is_always_needed(const Declaration& declaration) const {
    const auto is_hidden = [&](std::string_view name) {
      const auto is_primary = [&](std::size_t at) { return !parts_[at].declaration->is_specialisation; };
      return outline_.is_macro(name) || std::ranges::none_of(declaring_.at(name), is_primary);
    };
    return declaration.names.empty() || std::ranges::any_of(declaration.names, is_hidden);
  }

  void keep(Part& part) {
    if (part.is_host || std::exchange(part.is_kept, true)) return;
    waiting_.insert(waiting_.end(), part.words.begin(), part.words.end());
  }

  const Outline& outline_;
  std::vector<Part> parts_;
  std::map<std::string_view, std::vector<std::size_t>> declaring_;
  std::vector<std::string_view> waiting_;
};

}  // namespace

std::string device_code_of(std::string_view source, std::span<const std::string> roots) {
  const Outline outline{source};
  Words needed;
  for (const std::string& root : roots) needed.merge(outline.expanded(tokens_of(root)));
  Slicer slicer{outline};
  slicer.keep_what_is_needed(needed);
  SourceEdits edits{source};
  slicer.drop_the_rest(edits);
  return std::move(edits).result();
}

std::string with_open_variables(std::string_view source, std::span<const std::string> variables) {
  if (variables.empty()) return std::string{source};
  const Outline outline{source};
  SourceEdits edits{source};
  for (const std::string& variable : variables) {
    const auto declares = [&](const Declaration& each) { return !each.is_function && each.names.contains(variable); };
    // An `extern` one is the definition only if another file has the real one.
    const bool is_alone = std::ranges::count_if(outline.declarations(), declares) == 1;
    for (const Declaration& declaration : outline.declarations()) {
      if (!declares(declaration)) continue;
      for (const Token& token : declaration.tokens) {
        if (token == variable) break;
        const bool is_linkage = token == "extern" && is_alone && (&token)[1].kind != Token::Kind::literal;
        if (token == "static" || token == "const" || is_linkage) edits.replace(token.text, "");
      }
    }
  }
  return std::move(edits).result();
}

}  // namespace tunefarm
