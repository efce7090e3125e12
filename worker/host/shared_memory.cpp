#include "worker/host/shared_memory.h"

#include "common/text.h"
#include "common/unit/elf.h"
#include "common/unit/unit.h"

namespace tunefarm::host {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

// How the namespace of the variant behind an exported name appears in mangled names.
std::string mangled_namespace(std::string_view exported) {
  const std::vector<std::string_view> parts = split(exported, '_');
  const std::size_t variant = parts.size() < 2 ? 0 : parse_number<std::size_t>(parts[parts.size() - 2]).value_or(0);
  const std::string name = variant_namespace(variant, 2);
  return fmt::format("{}{}", name.size(), name);
}

}  // namespace

std::vector<SharedVariable> shared_variables(const Bytes& object, std::string_view exported) {
  const std::string own = mangled_namespace(exported);
  std::vector<SharedVariable> variables;
  for (const ElfFile::Symbol& symbol : ElfFile{object.data}.symbols(SHT_SYMTAB)) {
    if (symbol.size == 0 || symbol.section != ".noinit") continue;
    const bool batched = symbol.name.find("tunefarm_variant_") != nowhere;
    if (!batched || symbol.name.find(own) != nowhere) {
      variables.push_back({std::string{symbol.name}, symbol.address, symbol.size});
    }
  }
  return variables;
}

}  // namespace tunefarm::host
