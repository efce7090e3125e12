#include <nlohmann/json.hpp>

#include "worker/executor/elf.h"
#include "worker/gpu/code_object.h"

namespace tunefarm::gpu {
namespace {

constexpr Elf64_Word metadata_note = 32;         // NT_AMDGPU_METADATA
constexpr Elf64_Xword relative_relocation = 13;  // R_AMDGPU_RELATIVE64

std::map<std::string, Resources, std::less<>> resources_by_symbol(const executor::ElfFile& file) {
  try {
    const auto metadata = nlohmann::json::from_msgpack(file.note("AMDGPU", metadata_note));
    std::map<std::string, Resources, std::less<>> resources;
    for (const nlohmann::json& kernel : metadata.at("amdhsa.kernels")) {
      resources[kernel.at(".name")] = {.registers = kernel.at(".vgpr_count"),
                                       .shared_bytes = kernel.at(".group_segment_fixed_size"),
                                       .scratch_bytes = kernel.at(".private_segment_fixed_size"),
                                       .max_threads = kernel.at(".max_flat_workgroup_size")};
    }
    return resources;
  } catch (const nlohmann::json::exception& error) {
    throw Error{"the code object's metadata cannot be read: {}", error.what()};
  }
}

}  // namespace

std::map<std::string, CompiledKernel> amd_exported_kernels(std::string_view object) {
  const executor::ElfFile file{object};
  const auto resources = resources_by_symbol(file);
  const std::vector<executor::ElfFile::Symbol> symbols = file.symbols(SHT_DYNSYM);

  std::map<Elf64_Addr, CompiledKernel> kernel_at;
  for (const executor::ElfFile::Symbol& symbol : symbols) {
    const auto found = resources.find(symbol.name);
    if (symbol.is_function && found != resources.end()) kernel_at[symbol.address] = {found->first, found->second};
  }
  std::map<Elf64_Addr, CompiledKernel> pointed_from;
  for (const Elf64_Rela& relocation : file.relocations()) {
    if (ELF64_R_TYPE(relocation.r_info) != relative_relocation) continue;
    const auto found = kernel_at.find(relocation.r_addend);
    if (found != kernel_at.end()) pointed_from[relocation.r_offset] = found->second;
  }
  std::map<std::string, CompiledKernel> exported;
  for (const executor::ElfFile::Symbol& symbol : symbols) {
    const auto found = pointed_from.find(symbol.address);
    if (found != pointed_from.end()) exported.emplace(symbol.name, found->second);
  }
  return exported;
}

}  // namespace tunefarm::gpu
