#include "worker/host/shared_memory.h"

#include "common/text.h"
#include "worker/executor/elf.h"
#include "worker/executor/unit.h"

namespace tunefarm::host {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;
constexpr std::string_view qualifier = "__shared__";

// Where `word` first stands as a whole word in [from, to).
std::size_t find_word(std::string_view text, std::string_view word, std::size_t from, std::size_t to) {
  text = text.substr(0, to);
  for (std::size_t at = from; (at = text.find(word, at)) != nowhere; ++at) {
    const std::size_t end = at + word.size();
    if ((at == 0 || !is_identifier_char(text[at - 1])) && (end == text.size() || !is_identifier_char(text[end]))) {
      return at;
    }
  }
  return nowhere;
}

void blank(std::string& text, std::size_t at, std::string_view word) {
  text.replace(at, word.size(), word.size(), ' ');
}

// `name[]`, with its bracket at `open`, becomes `(*const name)`; which also suits `name[][32]`.
void point_at_dynamic_memory(std::string& text, std::size_t open) {
  const std::size_t close = text.find(']', open);
  if (close == nowhere) return;
  // In a macro, the semicolon may be left to its user.
  text.insert(std::min(text.find_first_of(";\n", close), text.size()), " = tunefarm_dynamic_shared{}");
  text.replace(open, close + 1 - open, ")");
  std::size_t name = text.find_last_not_of(" \t", open - 1) + 1;
  while (name > 0 && is_identifier_char(text[name - 1])) --name;
  text.insert(name, "(*const ");
}

// How the namespace of the variant behind an exported name appears in mangled names.
std::string mangled_namespace(std::string_view exported) {
  const std::vector<std::string_view> parts = split(exported, '_');
  const std::size_t variant = parts.size() < 2 ? 0 : parse_number<std::size_t>(parts[parts.size() - 2]).value_or(0);
  const std::string name = executor::variant_namespace(variant, 2);
  return fmt::format("{}{}", name.size(), name);
}

}  // namespace

std::string rewrite_shared_declarations(std::string_view source) {
  std::string text{source};
  for (std::size_t at = 0; (at = find_word(text, qualifier, at, nowhere)) != nowhere; ++at) {
    // The other specifiers are on the same line, and before the declarator's end.
    const std::size_t start = text.find_last_of(";{}/\n", at) + 1;
    const std::size_t end = text.find_first_of("[;/\n", at);
    if (const std::size_t word = find_word(text, "static", start, end); word != nowhere) blank(text, word, "static");
    const std::size_t external = find_word(text, "extern", start, end);
    const std::size_t open = text.find_first_of("[;", at);
    const bool commented = text.find("//", text.rfind('\n', at) + 1) < at;
    if (external == nowhere || open == nowhere || text[open] != '[' || commented) continue;
    blank(text, external, "extern");
    blank(text, at, qualifier);
    point_at_dynamic_memory(text, open);
  }
  return text;
}

std::vector<SharedVariable> shared_variables(const Bytes& object, std::string_view exported) {
  const std::string own = mangled_namespace(exported);
  std::vector<SharedVariable> variables;
  for (const executor::ElfFile::Symbol& symbol : executor::ElfFile{object.data}.symbols(SHT_SYMTAB)) {
    if (symbol.size == 0 || symbol.section != ".noinit") continue;
    const bool batched = symbol.name.find("tunefarm_variant_") != nowhere;
    if (!batched || symbol.name.find(own) != nowhere) {
      variables.push_back({std::string{symbol.name}, symbol.address, symbol.size});
    }
  }
  return variables;
}

}  // namespace tunefarm::host
