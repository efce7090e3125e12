#pragma once

#include <elf.h>

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct Elf;

namespace tunefarm {

// A view of a 64-bit ELF file, which must outlive it, as it must outlive the views that it returns. Damage is an Error.
class ElfFile {
 public:
  struct Symbol {
    std::string_view name;
    Elf64_Addr address;
    bool is_function;
    std::size_t size;
    std::string_view section;  // Empty if it is in none.
  };

  explicit ElfFile(std::string_view data);

  // Empty if there is no such section.
  [[nodiscard]] std::string_view section(std::string_view name) const;
  // `table` is SHT_DYNSYM or SHT_SYMTAB.
  [[nodiscard]] std::vector<Symbol> symbols(Elf64_Word table) const;
  [[nodiscard]] std::vector<Elf64_Rela> relocations() const;
  // The content of the first note of this owner and type; empty if there is none.
  [[nodiscard]] std::string_view note(std::string_view owner, Elf64_Word type) const;

 private:
  std::unique_ptr<Elf, int (*)(Elf*)> elf_;
};

// For an AMD GPU's code object: the symbol of the function that each exported pointer points to, by the pointer's name.
std::map<std::string, std::string> amd_exports(const ElfFile& file);

}  // namespace tunefarm
