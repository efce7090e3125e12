#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tunefarm {

// What a kernel's text says of it. It is a first draft for a person, since no compiler reads it.
struct Signature {
  struct Variable {
    std::string name;               // May be empty.
    std::vector<std::string> type;  // Its words and signs.
    std::string initial;            // A default or a macro's value; may be empty.
  };

  std::string name;  // With its namespaces.
  std::vector<Variable> template_parameters;
  std::vector<Variable> parameters;
  std::vector<Variable> settings;  // Macros and constants that its code uses, which are a number or are never defined.
  bool has_dynamic_shared_memory = false;
};

bool has_opencl_suffix(std::string_view file);

// Of the kernels that the source defines, in order.
std::vector<Signature> signatures_in(std::string_view source);

}  // namespace tunefarm
