#include "common/base/text.h"
#include "spec/unit/elf.h"
#include "spec/unit/unit.h"

namespace tunefarm {
namespace {

Recipe hip_recipe(const Source& source, const Variant& variant, const Target& target, Approach approach) {
  const Options options = translate_options(source.options, Language::hip);
  const bool is_quick = approach.compiler == Compiler::quick;
  const std::string prelude = (is_quick ? "" : "#define TUNEFARM_OFFLINE\n#include <hip/hip_runtime.h>\n") +
                              prelude_of({"standard", "portable", "hip", "cuda_intrinsics"}, approach.compiler);
  Recipe recipe{
      .text = assemble_unit(prelude, options, code_for(source, variant, options, Language::hip, approach), variant),
      .options = {"--offload-arch=" + target.processor(), "-O3"}};
  if (is_quick) recipe.options.emplace_back("-nostdinc");
  std::ranges::copy(options.arguments, std::back_inserter(recipe.options));
  return recipe;
}

// From sm_90 on, some instructions need the suffix. Code that has it runs only on that very processor, which is all
// that a DB serves it to.
std::string with_all_instructions(const std::string& processor) {
  return parse_number<int>(split(processor, '_').back()) >= 90 ? processor + 'a' : processor;
}

// See spec/prelude/cuda.h.
std::string with_masked_warp_calls(std::string code) {
  for (const std::string_view name :
       names("__shfl", "__shfl_up", "__shfl_down", "__shfl_xor", "__ballot", "__any", "__all")) {
    for (std::size_t at = 0; (at = find_word(code, name, at)) != std::string::npos;) code.insert(at, "tunefarm");
  }
  return code;
}

Recipe cuda_recipe(const Source& source, const Variant& variant, const Target& target, Approach approach) {
  const Options options = translate_options(source.options, Language::cuda);
  const bool is_quick = approach.compiler == Compiler::quick;
  const std::string rest = assemble_unit(
      "", options, with_masked_warp_calls(code_for(source, variant, options, Language::cuda, approach)), variant);
  const std::string_view own = std::string_view{rest}.substr(rest.find("\"tunefarm-macros\""));
  const auto mentions_any = [&](std::span<const std::string_view> parts) {
    return std::ranges::any_of(parts, [&](std::string_view part) { return own.find(part) != std::string_view::npos; });
  };
  // The headers of the 16-bit types would lengthen every compile, and a node may have NVRTC without them.
  const bool has_bf16 = mentions_any(names("bfloat16", "#include"));
  Recipe recipe{.text = fmt::format("{}{}{}{}{}", is_quick ? "" : "#define TUNEFARM_OFFLINE\n",
                                    has_bf16 || mentions_any(names("half")) ? "#define TUNEFARM_FP16\n" : "",
                                    has_bf16 ? "#define TUNEFARM_BF16\n" : "",
                                    prelude_of({"standard", "portable", "cuda"}, approach.compiler), rest),
                .options = options.arguments};
  recipe.options.push_back("--gpu-architecture=" + with_all_instructions(target.processor()));
  if (!is_quick) return recipe;
  recipe.options.emplace_back("--device-as-default-execution-space");
  for (std::size_t at = 0; at < variant.entries.size(); ++at) recipe.name_expressions.push_back(export_name(at));
  return recipe;
}

std::string find_amd_symbol(std::string_view object, const std::string& export_name) {
  return cpp_dialect.find_symbol(object, amd_exports(ElfFile{object})[export_name]);
}

}  // namespace

const Dialect hip_dialect{hip_recipe, find_amd_symbol};
const Dialect cuda_dialect{cuda_recipe, nullptr};

}  // namespace tunefarm
