#include "spec/unit/recipe.h"

#include "spec/unit/unit.h"

namespace tunefarm {

const Dialect& dialect_of(Backend backend) {
  switch (traits_of(backend).language) {
    case Language::hip: return hip_dialect;
    case Language::cuda: return cuda_dialect;
    case Language::cpp: return cpp_dialect;
    case Language::opencl: return opencl_dialect;
    case Language::none: break;
  }
  throw Error{"the {} back end compiles no kernels", name_of(backend)};
}

Hash prelude_hash(const Target& target) {
  Hasher hasher;
  for (const auto& [name, text] : embedded_preludes()) hasher.add(text);
  const Recipe empty = dialect_of(target.backend).recipe({}, {}, target, {});
  hasher.add(empty.text);
  for (const std::string& option : empty.options) hasher.add(option);
  return hasher.finish();
}

}  // namespace tunefarm
