#include "spec/source/macros.h"
#include "spec/unit/unit.h"

namespace tunefarm {
namespace {

// The language has its functions built in and no host code, so it needs neither a prelude nor pruning.
Recipe opencl_recipe(const Source& source, const Variant& variant, const Target& /*target*/, Approach /*approach*/) {
  Options options = translate_options(source.options, Language::opencl);
  options.arguments.emplace_back("-cl-kernel-arg-info");
  return {.text = fmt::format("{}{}#line 1 \"tunefarm-source\"\n{}\n", options.definitions,
                              definitions_of(variant.macros), yielding_to(variant, source.text.data)),
          .options = std::move(options.arguments)};
}

}  // namespace

const Dialect opencl_dialect{opencl_recipe, nullptr};

}  // namespace tunefarm
