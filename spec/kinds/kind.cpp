#include "spec/kinds/kind.h"

#include "spec/solver/toml_reader.h"

namespace tunefarm {

extern const SolverKind miopen_kind, command_kind, function_kind, triton_kind, kernels_kind;

const SolverKind& kind_of(const Toml& document) {
  for (const SolverKind* kind : {&miopen_kind, &command_kind, &function_kind, &triton_kind}) {
    if (document.find(kind->key) != nullptr) return *kind;
  }
  return kernels_kind;
}

}  // namespace tunefarm
