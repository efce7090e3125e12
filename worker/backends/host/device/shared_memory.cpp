#include "worker/backends/host/device/shared_memory.h"

#include "common/base/text.h"
#include "spec/unit/elf.h"
#include "spec/unit/unit.h"

namespace tunefarm::host {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;
constexpr std::string_view shared_section = ".noinit";
constexpr std::string_view margin_name = "tunefarm_margin_";
constexpr std::uint64_t margin_bytes = 1024;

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
  for (const ElfFile file{object.data}; const ElfFile::Symbol& symbol : file.symbols(SHT_SYMTAB)) {
    if (symbol.size == 0 || symbol.section != shared_section || symbol.name.starts_with(margin_name)) continue;
    const bool batched = symbol.name.find("tunefarm_variant_") != nowhere;
    if (!batched || symbol.name.find(own) != nowhere) {
      variables.push_back({std::string{symbol.name}, symbol.address, symbol.size});
    }
  }
  return variables;
}

std::string shared_margins() {
  // g++ emits this before its variables, which go into subsection 0.
  return fmt::format(R"(
asm(".pushsection {0}, \"aw\", %nobits; {1}0: .zero {2}; .size {1}0, {2};"
    ".subsection 1; {1}1: .zero {2}; .size {1}1, {2}; .popsection");
)",
                     shared_section, margin_name, margin_bytes);
}

std::vector<ByteRange> surroundings_of(const Bytes& object, std::span<const SharedVariable> variables) {
  std::uint64_t start = UINT64_MAX;
  std::uint64_t end = 0;
  for (const ElfFile file{object.data}; const ElfFile::Symbol& symbol : file.symbols(SHT_SYMTAB)) {
    if (symbol.size == 0 || symbol.section != shared_section) continue;
    start = std::min(start, symbol.address);
    end = std::max(end, symbol.address + symbol.size);
  }
  std::vector<ByteRange> stretches;
  for (const SharedVariable& variable : variables) {
    const std::uint64_t before = std::min(margin_bytes, variable.offset - start);
    const std::uint64_t past = variable.offset + variable.size;
    stretches.push_back({variable.offset - before, before});
    stretches.push_back({past, std::min(margin_bytes, end - past)});
  }
  return stretches;
}

}  // namespace tunefarm::host
