#include "spec/unit/elf.h"

#include <gelf.h>

#include "common/base/error.h"

namespace tunefarm {
namespace {

template <class T>
T& undamaged(T* result) {
  if (result == nullptr) throw Error{"the code object is damaged: {}", elf_errmsg(-1)};
  return *result;
}

Elf* open_elf(std::string_view data) {
  [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT);
  // libelf writes to an image only when asked to change it.
  return elf_memory(const_cast<char*>(data.data()), data.size());
}

const Elf64_Shdr& header_of(Elf_Scn* section) { return undamaged(elf64_getshdr(section)); }

std::string_view section_name(Elf* elf, Elf_Scn* section) {
  return &undamaged(elf_strptr(elf, elf64_getehdr(elf)->e_shstrndx, header_of(section).sh_name));
}

std::vector<Elf_Scn*> sections_of_type(Elf* elf, Elf64_Word type) {
  std::vector<Elf_Scn*> found;
  for (Elf_Scn* each = nullptr; (each = elf_nextscn(elf, each)) != nullptr;) {
    if (header_of(each).sh_type == type) found.push_back(each);
  }
  return found;
}

Elf_Data* data_of(Elf_Scn* section) { return &undamaged(elf_getdata(section, nullptr)); }

std::string_view bytes_of(const Elf_Data* data) {
  return {static_cast<const char*>(data->d_buf), data->d_buf == nullptr ? 0 : data->d_size};
}

}  // namespace

ElfFile::ElfFile(std::string_view data) : elf_{open_elf(data), elf_end} {
  if (elf64_getehdr(elf_.get()) == nullptr) throw Error{"the code object is not a 64-bit ELF file"};
  // libelf takes a file that ends before its table of sections for one that has none.
  if (elf_nextscn(elf_.get(), nullptr) == nullptr) throw Error{"the code object is damaged or cut short"};
}

std::string_view ElfFile::section(std::string_view name) const {
  for (Elf_Scn* each = nullptr; (each = elf_nextscn(elf_.get(), each)) != nullptr;) {
    if (section_name(elf_.get(), each) == name) return bytes_of(data_of(each));
  }
  return {};
}

std::vector<ElfFile::Symbol> ElfFile::symbols(Elf64_Word table) const {
  std::vector<Symbol> all;
  for (Elf_Scn* each : sections_of_type(elf_.get(), table)) {
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data_of(each), i, &symbol) != nullptr; ++i) {
      Elf_Scn* home = elf_getscn(elf_.get(), symbol.st_shndx);
      all.push_back({&undamaged(elf_strptr(elf_.get(), header_of(each).sh_link, symbol.st_name)), symbol.st_value,
                     GELF_ST_TYPE(symbol.st_info) == STT_FUNC, symbol.st_size,
                     home == nullptr ? "" : section_name(elf_.get(), home)});
    }
  }
  return all;
}

std::vector<Elf64_Rela> ElfFile::relocations() const {
  std::vector<Elf64_Rela> all;
  for (Elf_Scn* each : sections_of_type(elf_.get(), SHT_RELA)) {
    GElf_Rela relocation;
    for (int i = 0; gelf_getrela(data_of(each), i, &relocation) != nullptr; ++i) all.push_back(relocation);
  }
  return all;
}

std::string_view ElfFile::note(std::string_view owner, Elf64_Word type) const {
  for (Elf_Scn* each : sections_of_type(elf_.get(), SHT_NOTE)) {
    Elf_Data* notes = data_of(each);
    GElf_Nhdr entry;
    for (std::size_t at = 0, name_at = 0, content_at = 0;
         (at = gelf_getnote(notes, at, &entry, &name_at, &content_at)) != 0;) {
      const std::string_view name = bytes_of(notes).substr(name_at, entry.n_namesz);
      if (entry.n_type == type && name.substr(0, name.find('\0')) == owner)
        return bytes_of(notes).substr(content_at, entry.n_descsz);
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
