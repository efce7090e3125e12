#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/domain/plan.h"
#include "common/domain/target.h"

// What a back end's compiler is given, by the farm and by an application alike.
namespace tunefarm {

struct Recipe {
  std::string text;                  // The whole translation unit: see assemble_unit.
  std::vector<std::string> options;  // For g++, they follow the source file's name.
  // For a compiler that must be asked for symbols, as NVRTC must: one for each entry point of each variant, in order.
  std::vector<std::string> name_expressions;
  bool needs_cuda_headers = false;  // Then the caller adds -I for the toolkit's cuda_fp16.h.
};

// How sources are prepared for the compiler of one language.
struct Dialect {
  Recipe (*recipe)(const Source& source, std::span<const Variant> variants, const Target& target);
  // Of the text and options that are the same for every source. It belongs to a toolchain's identity.
  Hash (*prelude_hash)(const DeviceLimits& limits);
  // The symbol that `export_name` stands for in a code object; empty if it has none. Throws Error if the object is
  // damaged. Null if symbols come from name expressions.
  std::string (*find_symbol)(std::string_view object, const std::string& export_name);
};

// Throws Error for a back end that runs no kernels.
const Dialect& dialect_of(Backend backend);

extern const Dialect hip_dialect, cuda_dialect, cpp_dialect;

// A manifest's compiler options, written for either vendor, as `language`'s compiler takes them. The other vendor's
// common options are translated or dropped, as is any choice of architecture; the rest pass unchanged. The result
// names one language standard, C++17 or later.
std::vector<std::string> translate_options(std::span<const std::string> options, Language language);

}  // namespace tunefarm
