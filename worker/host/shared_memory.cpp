#include "worker/host/shared_memory.h"

#include <elf.h>

#include <cstring>

#include "common/text.h"
#include "worker/executor/device.h"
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

class Elf {
 public:
  explicit Elf(std::string_view bytes) : bytes_{bytes}, header_{read<Elf64_Ehdr>(0)} {}

  template <class T>
  [[nodiscard]] T read(std::uint64_t offset) const {
    T value{};
    from(offset, sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }
  [[nodiscard]] std::size_t sections() const { return header_.e_shnum; }
  [[nodiscard]] Elf64_Shdr section(std::size_t index) const {
    return read<Elf64_Shdr>(header_.e_shoff + index * sizeof(Elf64_Shdr));
  }
  [[nodiscard]] std::string_view string(std::size_t table, std::size_t offset) const {
    const std::string_view rest = from(section(table).sh_offset + offset, 1);
    return rest.substr(0, rest.find('\0'));
  }
  [[nodiscard]] bool is_section(std::size_t index, std::string_view name) const {
    return index < sections() && string(header_.e_shstrndx, section(index).sh_name) == name;
  }

 private:
  [[nodiscard]] std::string_view from(std::uint64_t offset, std::size_t least) const {
    if (offset > bytes_.size() || bytes_.size() - offset < least) {
      throw executor::LaunchError{"the code object is not a shared object for this host"};
    }
    return bytes_.substr(offset);
  }

  std::string_view bytes_;
  Elf64_Ehdr header_;
};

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
  const Elf elf{object.data};
  const std::string own = mangled_namespace(exported);
  std::vector<SharedVariable> variables;
  for (std::size_t index = 0; index < elf.sections(); ++index) {
    const Elf64_Shdr table = elf.section(index);
    for (std::size_t at = 0; table.sh_type == SHT_SYMTAB && at < table.sh_size; at += sizeof(Elf64_Sym)) {
      const auto symbol = elf.read<Elf64_Sym>(table.sh_offset + at);
      if (symbol.st_size == 0 || !elf.is_section(symbol.st_shndx, ".noinit")) continue;
      const std::string_view name = elf.string(table.sh_link, symbol.st_name);
      const bool batched = name.find("tunefarm_variant_") != nowhere;
      if (!batched || name.find(own) != nowhere)
        variables.push_back({std::string{name}, symbol.st_value, symbol.st_size});
    }
  }
  return variables;
}

}  // namespace tunefarm::host
