#include "spec/unit/recipe.h"

namespace tunefarm {

const Dialect& dialect_of(Backend backend) {
  switch (traits_of(backend).language) {
    case Language::hip: return hip_dialect;
    case Language::cuda: return cuda_dialect;
    case Language::cpp: return cpp_dialect;
    case Language::none: break;
  }
  throw Error{"the {} back end compiles no kernels", name_of(backend)};
}

}  // namespace tunefarm
