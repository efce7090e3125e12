#pragma once

#include <span>
#include <string>
#include <vector>

#include "common/domain/plan.h"

// What each back end's compiler is given, by the farm and by an application alike.
namespace tunefarm {

struct Recipe {
  std::string text;  // The whole translation unit: see assemble_unit.
  std::vector<std::string> options;
  bool needs_cuda_headers = false;  // Then the caller adds -I for the toolkit's cuda_fp16.h.
};

// For hiprtc, for NVRTC, and for g++, where the options follow the source file's name.
Recipe hip_recipe(const Source& source, std::span<const Variant> variants, const Target& target);
Recipe cuda_recipe(const Source& source, std::span<const Variant> variants, const Target& target);
Recipe host_recipe(const Source& source, std::span<const Variant> variants, const Target& target);

// The name expression by which NVRTC tells an entry point's symbol.
std::string exported_pointer(std::size_t variant, std::size_t variants, std::size_t entry);

// The parts that are the same for every source. They belong to a toolchain's identity.
std::string gpu_prelude(Backend backend);
std::string host_prelude(int warp_size);
std::span<const std::string_view> host_flags();

}  // namespace tunefarm
