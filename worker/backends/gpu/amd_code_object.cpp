
#include "common/base/json.h"
#include "spec/unit/elf.h"
#include "worker/backends/gpu/code_object.h"

namespace tunefarm::gpu {
namespace {

constexpr Elf64_Word metadata_note = 32;  // NT_AMDGPU_METADATA

std::map<std::string, Resources, std::less<>> resources_by_symbol(const ElfFile& file) {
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
  const ElfFile file{object};
  const auto resources = resources_by_symbol(file);
  std::map<std::string, CompiledKernel> exported;
  for (const auto& [name, symbol] : amd_exports(file)) {
    if (const auto found = resources.find(symbol); found != resources.end()) exported[name] = {symbol, found->second};
  }
  return exported;
}

}  // namespace tunefarm::gpu
