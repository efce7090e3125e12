#include "spec/unit/elf.h"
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

std::string gpu_prelude(Language language) {
  return fmt::format("{}{}", embedded_preludes().at("spec/prelude/hip_and_cuda.h"),
                     embedded_preludes().at(language == Language::hip ? "spec/prelude/hip.h" : "spec/prelude/cuda.h"));
}

template <Language language>
Hash gpu_prelude_hash(const DeviceLimits& /*limits*/) {
  return hash_of(gpu_prelude(language));
}

Recipe hip_recipe(const Source& source, std::span<const Variant> variants, const Target& target) {
  Recipe recipe{.text = assemble_unit(gpu_prelude(Language::hip), source, variants),
                .options = {"--offload-arch=" + target.processor(), "-O3", "-nostdinc"}};
  std::ranges::move(translate_options(source.options, Language::hip), std::back_inserter(recipe.options));
  return recipe;
}

Recipe cuda_recipe(const Source& source, std::span<const Variant> variants, const Target& target) {
  Recipe recipe{.text = assemble_unit(gpu_prelude(Language::cuda), source, variants),
                .options = translate_options(source.options, Language::cuda)};
  recipe.options.insert(recipe.options.end(),
                        {"--gpu-architecture=" + target.processor(), "--device-as-default-execution-space"});
  // These headers would lengthen every compile, and a node may have NVRTC without them.
  const bool bf16 = occurs_in("bfloat16", source, variants);
  recipe.needs_cuda_headers = bf16 || occurs_in("half", source, variants);
  if (bf16) recipe.options.emplace_back("-DTUNEFARM_BF16");
  if (recipe.needs_cuda_headers) recipe.options.emplace_back("-DTUNEFARM_FP16");
  for (std::size_t at = 0; at < variants.size(); ++at) {
    for (std::size_t entry = 0; entry < variants[at].entries.size(); ++entry) {
      recipe.name_expressions.push_back(variant_namespace(at, variants.size()) + "::" + export_name(at, entry));
    }
  }
  return recipe;
}

std::string find_amd_symbol(std::string_view object, const std::string& export_name) {
  return cpp_dialect.find_symbol(object, amd_exports(ElfFile{object})[export_name]);
}

}  // namespace

const Dialect hip_dialect{hip_recipe, gpu_prelude_hash<Language::hip>, find_amd_symbol};
const Dialect cuda_dialect{cuda_recipe, gpu_prelude_hash<Language::cuda>, nullptr};

}  // namespace tunefarm
