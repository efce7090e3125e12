#include "worker/backends/host/device/shared_memory.h"

#include <fmt/format.h>

#include "spec/unit/elf.h"

namespace tunefarm::host {
namespace {

constexpr std::string_view shared_section = ".noinit";
constexpr std::string_view margin_name = "tunefarm_margin_";
constexpr std::uint64_t margin_bytes = 1024;

}  // namespace

std::vector<SharedVariable> shared_variables(const Bytes& object) {
  std::vector<SharedVariable> variables;
  for (const ElfFile file{object.data}; const ElfFile::Symbol& symbol : file.symbols(SHT_SYMTAB)) {
    if (symbol.size == 0 || symbol.section != shared_section || symbol.name.starts_with(margin_name)) continue;
    variables.push_back({std::string{symbol.name}, symbol.address, symbol.size});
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
