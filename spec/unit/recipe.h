#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/domain/plan.h"
#include "common/domain/target.h"

// What a back end's compiler is given, by the farm and by an application alike.
namespace tunefarm {

enum class Compiler {
  quick,   // hiprtc, NVRTC, or g++ with no headers. A prelude stands in for the standard ones.
  offline  // hipcc, nvcc, or g++ with the system's headers.
};

// One way to compile a program.
struct Approach {
  Compiler compiler = Compiler::quick;
  bool is_whole = false;  // Otherwise, only the device code that its kernels need is compiled.
};

struct Recipe {
  std::string text;                  // The whole translation unit: see assemble_unit.
  std::vector<std::string> options;  // For g++, they follow the source file's name.
  // For a compiler that must be asked for symbols, as NVRTC must: one for each entry point.
  std::vector<std::string> name_expressions;
};

// How sources are prepared for the compilers of one language.
struct Dialect {
  Recipe (*recipe)(const Source& source, const Variant& variant, const Target& target, Approach approach);
  // The symbol that `export_name` stands for in a code object; empty if it has none. Throws Error if the object is
  // damaged. Null if symbols come from name expressions, or are the kernels' names.
  std::string (*find_symbol)(std::string_view object, const std::string& export_name);
};

// Throws Error for a back end that runs no kernels.
const Dialect& dialect_of(Backend backend);

extern const Dialect hip_dialect, cuda_dialect, cpp_dialect, opencl_dialect;

// Of the text and options that are the same for every source. It belongs to a toolchain's identity.
Hash prelude_hash(const Target& target);

}  // namespace tunefarm
