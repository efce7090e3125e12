#include "spec/unit/elf.h"

#include "common/base/error.h"

namespace tunefarm {
namespace {

std::size_t padded(std::size_t size) { return (size + 3) / 4 * 4; }

std::string_view up_to_nul(std::string_view text) { return text.substr(0, text.find('\0')); }

}  // namespace

std::string_view slice(std::string_view data, std::size_t offset, std::size_t size) {
  if (offset > data.size() || size > data.size() - offset) throw Error{"the code object is damaged or cut short"};
  return data.substr(offset, size);
}

ElfFile::ElfFile(std::string_view data) : data_{data} {
  const auto header = read_at<Elf64_Ehdr>(data, 0);
  if (!data.starts_with(ELFMAG) || header.e_ident[EI_CLASS] != ELFCLASS64) {
    throw Error{"the code object is not a 64-bit ELF file"};
  }
  sections_ = entries<Elf64_Shdr>({.sh_offset = header.e_shoff, .sh_size = header.e_shnum * sizeof(Elf64_Shdr)});
  section_names_ = header.e_shstrndx;
}

std::string_view ElfFile::content(const Elf64_Shdr& header) const {
  return header.sh_type == SHT_NOBITS ? std::string_view{} : slice(data_, header.sh_offset, header.sh_size);
}

template <class Entry>
std::vector<Entry> ElfFile::entries(const Elf64_Shdr& header) const {
  const std::string_view table = content(header);
  std::vector<Entry> all;
  for (std::size_t at = 0; at < table.size(); at += sizeof(Entry)) all.push_back(read_at<Entry>(table, at));
  return all;
}

std::string_view ElfFile::text_at(std::size_t table, std::size_t offset) const {
  const std::string_view texts = table < sections_.size() ? content(sections_[table]) : std::string_view{};
  return up_to_nul(slice(texts, offset, texts.size() - offset));
}

std::string_view ElfFile::section(std::string_view name) const {
  for (const Elf64_Shdr& header : sections_) {
    if (text_at(section_names_, header.sh_name) == name) return content(header);
  }
  return {};
}

std::vector<ElfFile::Symbol> ElfFile::symbols(Elf64_Word table) const {
  std::vector<Symbol> all;
  for (const Elf64_Shdr& header : sections_) {
    if (header.sh_type != table) continue;
    for (const Elf64_Sym& symbol : entries<Elf64_Sym>(header)) {
      const bool has_section = symbol.st_shndx < sections_.size();
      all.push_back({text_at(header.sh_link, symbol.st_name), symbol.st_value,
                     ELF64_ST_TYPE(symbol.st_info) == STT_FUNC, symbol.st_size,
                     has_section ? text_at(section_names_, sections_[symbol.st_shndx].sh_name) : ""});
    }
  }
  return all;
}

std::vector<Elf64_Rela> ElfFile::relocations() const {
  std::vector<Elf64_Rela> all;
  for (const Elf64_Shdr& header : sections_) {
    if (header.sh_type != SHT_RELA) continue;
    for (const Elf64_Rela& relocation : entries<Elf64_Rela>(header)) all.push_back(relocation);
  }
  return all;
}

std::string_view ElfFile::note(std::string_view owner, Elf64_Word type) const {
  for (const Elf64_Shdr& header : sections_) {
    if (header.sh_type != SHT_NOTE) continue;
    const std::string_view notes = content(header);
    for (std::size_t at = 0; at < notes.size();) {
      const auto entry = read_at<Elf64_Nhdr>(notes, at);
      const std::size_t name_at = at + sizeof entry;
      const std::size_t content_at = name_at + padded(entry.n_namesz);
      if (entry.n_type == type && up_to_nul(slice(notes, name_at, entry.n_namesz)) == owner) {
        return slice(notes, content_at, entry.n_descsz);
      }
      at = content_at + padded(entry.n_descsz);
    }
  }
  return {};
}

std::map<std::string, std::string> amd_exports(const ElfFile& file) {
  constexpr Elf64_Xword relative_relocation = 13;  // R_AMDGPU_RELATIVE64
  const std::vector<ElfFile::Symbol> symbols = file.symbols(SHT_DYNSYM);
  std::map<Elf64_Addr, std::string_view> function_at;
  for (const ElfFile::Symbol& symbol : symbols) {
    if (symbol.is_function) function_at[symbol.address] = symbol.name;
  }
  std::map<Elf64_Addr, std::string_view> pointed_from;
  for (const Elf64_Rela& relocation : file.relocations()) {
    if (ELF64_R_TYPE(relocation.r_info) != relative_relocation) continue;
    const auto found = function_at.find(relocation.r_addend);
    if (found != function_at.end()) pointed_from[relocation.r_offset] = found->second;
  }
  std::map<std::string, std::string> exports;
  for (const ElfFile::Symbol& symbol : symbols) {
    const auto found = pointed_from.find(symbol.address);
    if (found != pointed_from.end()) exports.emplace(symbol.name, found->second);
  }
  return exports;
}

}  // namespace tunefarm
