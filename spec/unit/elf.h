#pragma once

#include <elf.h>

#include <cstring>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace tunefarm {

// `size` bytes of `data` from `offset`. Throws Error if they are not all there.
std::string_view slice(std::string_view data, std::size_t offset, std::size_t size);

template <class T>
T read_at(std::string_view data, std::size_t offset) {
  T value{};
  slice(data, offset, sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

// A view of a 64-bit ELF file, which must outlive it. Damage is an Error, never a read out of bounds.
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
  [[nodiscard]] std::string_view content(const Elf64_Shdr& header) const;
  [[nodiscard]] std::string_view text_at(std::size_t table, std::size_t offset) const;
  template <class Entry>
  [[nodiscard]] std::vector<Entry> entries(const Elf64_Shdr& header) const;

  std::string_view data_;
  std::vector<Elf64_Shdr> sections_;
  std::size_t section_names_;
};

// For an AMD GPU's code object: the symbol of the function that each exported pointer points to, by the pointer's name.
std::map<std::string, std::string> amd_exports(const ElfFile& file);

}  // namespace tunefarm
