#pragma once

#include <optional>
#include <string_view>

#include "spec/source/tokens.h"

namespace tunefarm {

// What a header from outside the user's files is for.
enum class HeaderKind {
  standard,  // C's, C++'s or the system's.
  runtime,   // What every prelude supplies: the vendors' built-in variables, functions, vectors and 16-bit types.
  torch,
  host,         // A library that only host code calls.
  cuda_groups,  // CUDA's cooperative groups.
  hip_groups,
  cuda_fp8,
  hip_fp8,
  thrust,
  whole_cub,  // With its host code.
  cuda_only,  // Other device code of NVIDIA's.
  hip_only,
  other,
};

HeaderKind kind_of_header(std::string_view name);

// The header that a directive includes, if it is an #include that spells one.
std::optional<std::string_view> header_of(const Token& directive);

}  // namespace tunefarm
