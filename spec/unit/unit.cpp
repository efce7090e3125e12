#include "spec/unit/unit.h"

#include "common/base/text.h"
#include "spec/source/device_code.h"
#include "spec/source/headers.h"
#include "spec/source/macros.h"
#include "spec/unit/arguments.h"

namespace tunefarm {
namespace {

// NVRTC cannot take CUB's host code.
constexpr std::string_view cub_for_kernels = R"(#include <cub/block/block_load.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>
)";

std::string_view prelude_file(std::string_view name) {
  return embedded_preludes().at(fmt::format("spec/prelude/{}.h", name));
}

// The lines that take the place of an #include; nothing if it stays.
std::optional<std::string_view> replacement_for(HeaderKind kind, Language language, Approach approach) {
  const bool is_offline = approach.compiler == Compiler::offline;
  const bool is_cuda = language == Language::cuda;
  const auto kept_if = [](bool stays, std::string_view otherwise = "") {
    return stays ? std::nullopt : std::optional{otherwise};
  };
  switch (kind) {
    case HeaderKind::standard: return kept_if(is_offline);
    case HeaderKind::runtime: return "";
    case HeaderKind::torch:
    case HeaderKind::host: return kept_if(is_offline && approach.is_whole);
    case HeaderKind::cuda_groups: return kept_if(is_cuda, prelude_file("cooperative_groups"));
    case HeaderKind::hip_groups:
      if (language == Language::hip) return kept_if(is_offline);
      return is_cuda ? "#include <cooperative_groups.h>\n" : prelude_file("cooperative_groups");
    case HeaderKind::thrust: return kept_if(is_cuda && is_offline);
    case HeaderKind::whole_cub: return kept_if(is_cuda && is_offline, is_cuda ? cub_for_kernels : "");
    case HeaderKind::cuda_fp8: return kept_if(is_cuda, prelude_file("fp8"));
    case HeaderKind::hip_fp8: return kept_if(language == Language::hip, prelude_file("fp8"));
    case HeaderKind::cuda_only: return kept_if(is_cuda);
    // Most of these are built into hiprtc.
    case HeaderKind::hip_only: return kept_if(language == Language::hip && is_offline);
    case HeaderKind::other: break;
  }
  return std::nullopt;
}

// `is_application` if the source had host code.
std::string with_suitable_includes(std::string_view source, Language language, Approach approach, bool is_application) {
  SourceEdits edits{source};
  const bool names_torch_type = mentions(source, "Half") || mentions(source, "BFloat16");
  for (const Token& token : tokens_of(source)) {
    const std::optional<std::string_view> header = header_of(token);
    if (!header) continue;
    const HeaderKind kind = kind_of_header(*header);
    if (std::optional<std::string_view> replacement = replacement_for(kind, language, approach)) {
      if (kind == HeaderKind::torch && names_torch_type) replacement = prelude_file("torch");
      edits.replace(token.text, "");
      if (!replacement->empty()) edits.put_after(token, *replacement);
    } else if (kind == HeaderKind::other && is_application && parts_of(token)[1] == "<") {
      // It may be of a library that only the host code uses, and that this machine lacks.
      edits.put_before(token, fmt::format("#if __has_include(<{}>)\n", *header));
      edits.put_after(token, "#endif\n");
    }
  }
  return std::move(edits).result();
}

// For `#ifdef __CUDACC__` before a macro that stands for __device__, as hipify has it.
std::string with_device_macros_for_hip(std::string_view source) {
  SourceEdits edits{source};
  const std::vector<Token> tokens = tokens_of(source);
  for (std::size_t at = 1; at < tokens.size(); ++at) {
    const std::string_view condition = tokens[at - 1].text;
    const std::size_t word =
        tokens[at - 1].kind == Token::Kind::directive ? find_word(condition, "__CUDACC__") : std::string_view::npos;
    if (word != std::string_view::npos && tokens[at].kind == Token::Kind::directive &&
        mentions(tokens[at].text, "__device__"))
      edits.replace(condition.substr(word, std::string_view{"__CUDACC__"}.size()), "__HIP__");
  }
  return std::move(edits).result();
}

}  // namespace

std::string prelude_of(std::initializer_list<std::string_view> parts, Compiler compiler) {
  std::string prelude;
  for (std::string_view part : parts) {
    if (part == "standard" && compiler == Compiler::offline) part = "system";
    prelude += fmt::format("#line 1 \"tunefarm-{}.h\"\n{}", part, prelude_file(part));
  }
  return prelude;
}

std::string code_for(const Source& source, const Variant& variant, const Options& options, Language language,
                     Approach approach) {
  std::vector<std::string> roots = options.values;
  for (const Macro& macro : variant.macros) roots.push_back(macro.value);
  for (const EntryPoint& entry : variant.entries) roots.push_back(entry.name);
  roots.insert(roots.end(), variant.constants.begin(), variant.constants.end());
  const std::string& text = source.text.data;
  std::string code = with_open_variables(approach.is_whole ? text : device_code_of(text, roots), variant.constants);
  if (language == Language::hip) code = with_device_macros_for_hip(code);
  const bool is_application = text.find("<<<") != std::string::npos || mentions(text, "hipLaunchKernelGGL");
  return with_suitable_includes(yielding_to(variant, code), language, approach, is_application);
}

std::string assemble_unit(std::string_view prelude, const Options& options, std::string_view code,
                          const Variant& variant) {
  // The source may have hidden some of the macros.
  std::string unit = fmt::format(
      "{0}#line 1 \"tunefarm-unit.h\"\n{1}#line 1 \"tunefarm-macros\"\n{2}{3}#line 1 \"tunefarm-source\"\n{4}\n"
      "#line 1 \"tunefarm-entry-points\"\n{3}",
      prelude, prelude_file("unit"), options.definitions, definitions_of(variant.macros), code);
  for (std::size_t at = 0; const EntryPoint& entry : variant.entries) {
    const std::string exported = export_name(at++);
    unit += fmt::format("{}TUNEFARM_EXPORT({}, {});\n", argument_check(entry, exported), exported, entry.name);
  }
  for (const std::string& symbol : variant.constants) {
    unit += fmt::format("TUNEFARM_CONSTANT({}, {});\n", constant_export_name(symbol), symbol);
  }
  return unit;
}

std::string export_name(std::size_t entry) { return fmt::format("tunefarm_entry_{}", entry); }

std::string constant_export_name(std::string_view symbol) { return fmt::format("tunefarm_constant_{}", symbol); }

}  // namespace tunefarm
