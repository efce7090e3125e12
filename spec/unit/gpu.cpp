#include "spec/unit/options.h"
#include "spec/unit/recipe.h"
#include "spec/unit/unit.h"

namespace tunefarm {
namespace {

bool occurs_in(std::string_view word, const Source& source, std::span<const Variant> variants) {
  const auto holds = [&](std::string_view text) { return text.find(word) != std::string_view::npos; };
  const auto in_variant = [&](const Variant& variant) {
    return std::ranges::any_of(variant.macros, holds, &Macro::value) ||
           std::ranges::any_of(variant.entries, holds, &EntryPoint::name);
  };
  return holds(source.text.data) || std::ranges::any_of(source.options, holds) ||
         std::ranges::any_of(variants, in_variant);
}

}  // namespace

std::string gpu_prelude(Backend backend) {
  return fmt::format("{}{}", embedded_preludes().at("spec/prelude/hip_and_cuda.h"),
                     embedded_preludes().at(fmt::format("spec/prelude/{}.h", name_of(backend))));
}

Recipe hip_recipe(const Source& source, std::span<const Variant> variants, const Target& target) {
  Recipe recipe{.text = assemble_unit(gpu_prelude(Backend::hip), source, variants),
                .options = {"--offload-arch=" + target.processor(), "-O3", "-nostdinc"}};
  std::ranges::move(translate_options(source.options, Backend::hip), std::back_inserter(recipe.options));
  return recipe;
}

Recipe cuda_recipe(const Source& source, std::span<const Variant> variants, const Target& target) {
  Recipe recipe{.text = assemble_unit(gpu_prelude(Backend::cuda), source, variants),
                .options = translate_options(source.options, Backend::cuda)};
  recipe.options.insert(recipe.options.end(),
                        {"--gpu-architecture=" + target.processor(), "--device-as-default-execution-space"});
  // These headers would lengthen every compile, and a node may have NVRTC without them.
  const bool bf16 = occurs_in("bfloat16", source, variants);
  recipe.needs_cuda_headers = bf16 || occurs_in("half", source, variants);
  if (bf16) recipe.options.emplace_back("-DTUNEFARM_BF16");
  if (recipe.needs_cuda_headers) recipe.options.emplace_back("-DTUNEFARM_FP16");
  return recipe;
}

std::string exported_pointer(std::size_t variant, std::size_t variants, std::size_t entry) {
  return fmt::format("{}::{}", variant_namespace(variant, variants), export_name(variant, entry));
}

}  // namespace tunefarm
