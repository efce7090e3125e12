#include "spec/unit/unit.h"

#include <set>

#include "common/base/text.h"

namespace tunefarm {
namespace {

constexpr std::size_t none = std::string_view::npos;
constexpr std::string_view check_opening = "[tunefarm: ";

std::string_view leading_identifier(std::string_view text) {
  return {text.begin(), std::ranges::find_if_not(text, is_identifier_char)};
}

std::string without_system_includes(std::string_view text) {
  std::string result;
  for (std::string_view line : split(text, '\n')) {
    const auto [name, rest] = directive_of(line);
    const std::size_t end = rest.find_first_of(">\"", 1);
    // What follows the name stays: it may open a comment.
    if (name == "include" && end != none && prelude_stands_in_for(rest.substr(1, end - 1))) line = rest.substr(end + 1);
    result.append(line).push_back('\n');
  }
  return result;
}

// Copies of a kernel can only differ by namespace if their names are mangled. Declarations of other functions keep
// their linkage, since they name something outside the source.
std::string without_c_linkage(std::string text) {
  constexpr std::string_view keyword = "extern";
  constexpr std::string_view language = "\"C\"";
  for (std::size_t at = 0; (at = text.find(language, at)) != none; ++at) {
    const std::string_view whole = text;
    const std::size_t start = whole.rfind(keyword, at);
    if (start == none || trim(whole.substr(start, at - start)) != keyword) continue;
    const std::string_view rest = whole.substr(at + language.size());
    const std::size_t end = rest.find_first_of("{;");
    if (end == none || (rest[end] == ';' && rest.substr(0, end).find("__global__") == none)) continue;
    if (trim(rest).starts_with('{')) {
      text.replace(at, language.size(), "\"C++\"");
    } else {
      text.replace(at, language.size(), language.size(), ' ').replace(start, keyword.size(), keyword.size(), ' ');
    }
  }
  return text;
}

std::set<std::string_view> macros_touched(std::string_view text, std::span<const Variant> variants) {
  std::set<std::string_view> touched;
  for (const std::string_view line : split(text, '\n')) {
    const auto [name, rest] = directive_of(line);
    if (name == "define" || name == "undef") touched.insert(leading_identifier(rest));
  }
  for (const Variant& variant : variants) {
    for (const Macro& macro : variant.macros) touched.insert(macro.name);
  }
  touched.erase("");
  return touched;
}

// As spec/prelude/unit.h numbers them.
int kind_of(const Parameter& parameter) {
  if (!parameter.scalar) return 0;
  const int size = static_cast<int>(size_of(*parameter.scalar));
  return is_floating(*parameter.scalar) ? -size : size;
}

std::string mismatch_of(const Parameter& parameter) {
  if (!parameter.scalar) return "is passed as a pointer, but the kernel takes a value there";
  const std::string_view example = is_identifier(parameter.text) ? std::string_view{parameter.text} : "...";
  return fmt::format("is passed as a {}-bit {}, which is not the kernel's type; write {}({}), {}(...) or so",
                     8 * size_of(*parameter.scalar), is_floating(*parameter.scalar) ? "float" : "integer",
                     *parameter.scalar == DataType::i32 ? "i64" : "i32", example,
                     *parameter.scalar == DataType::fp32 ? "f64" : "f32");
}

std::string assertion(std::string_view condition, std::string message) {
  std::ranges::replace_if(message, [](char c) { return c == '"' || c == '\\' || c < ' '; }, ' ');
  return fmt::format("static_assert({}, \"{}{}]\");\n", condition, check_opening, message);
}

std::string argument_check(const EntryPoint& entry, const std::string& exported) {
  const std::string signature = exported + "_signature";
  const std::size_t count = entry.parameters.size();
  const std::string passed =
      fmt::format("{}: the manifest passes {}", entry.name, counted(static_cast<long long>(count), "argument"));
  std::string text = fmt::format("using {} = tunefarm_signature<decltype(&{})>;\n", signature, entry.name);
  text += assertion(fmt::format("{}::tunefarm_count <= {}", signature, count), passed + ", but the kernel takes more");
  text += assertion(fmt::format("{}::tunefarm_count >= {}", signature, count), passed + ", but the kernel takes fewer");
  for (std::size_t i = 0; i < count; ++i) {
    const Parameter& parameter = entry.parameters[i];
    text +=
        assertion(fmt::format("{}::tunefarm_takes<{}, {}>::tunefarm_holds", signature, i, kind_of(parameter)),
                  fmt::format("{}: argument {} ('{}') {}", entry.name, i + 1, parameter.text, mismatch_of(parameter)));
  }
  return text;
}

// The names that the source's templates give their parameters.
std::set<std::string_view> template_parameters(std::string_view text) {
  std::set<std::string_view> declared;
  for (std::string_view line : split(text, '\n')) {
    line = trim(line);
    if (leading_identifier(line) != "template") continue;
    const std::string_view rest = text.substr(line.data() - text.data());
    const std::string_view head = rest.substr(0, rest.find('>'));
    for (const std::string_view parameter : split(head.substr(head.find('<') + 1), ',')) {
      const std::vector<std::string_view> parts = words(parameter.substr(0, parameter.find('=')));
      if (parts.size() > 1) declared.insert(parts.back());
    }
  }
  return declared;
}

bool is_template_argument(std::string_view name, const Variant& variant) {
  return std::ranges::any_of(variant.entries, [&](const EntryPoint& entry) { return mentions(entry.name, name); });
}

std::string copy_for(std::string_view text, const Variant& variant, std::size_t position) {
  // With `rmsnorm<T, BLOCK>` for `template <class T, int BLOCK>`, the macros would wreck the declaration.
  const std::set<std::string_view> declared = template_parameters(text);
  std::string before;
  std::string after;
  for (const Macro& macro : variant.macros) {
    (declared.contains(macro.name) && is_template_argument(macro.name, variant) ? after : before) +=
        fmt::format("#undef {0}\n#define {0} {1}\n", macro.name, macro.value);
  }
  std::string copy = fmt::format(
      "#line 1 \"tunefarm-macros\"\n{}#line 1 \"tunefarm-source\"\n{}\n#line 1 \"tunefarm-entry-points\"\n{}", before,
      text, after);
  for (std::size_t i = 0; i < variant.entries.size(); ++i) {
    const std::string exported = export_name(position, i);
    copy += argument_check(variant.entries[i], exported);
    copy += fmt::format("TUNEFARM_EXPORT({}, {});\n", exported, variant.entries[i].name);
  }
  for (const std::string& symbol : variant.constants) {
    copy += fmt::format("TUNEFARM_CONSTANT({}, {});\n", constant_export_name(symbol), symbol);
  }
  return copy;
}

}  // namespace

Directive directive_of(std::string_view line) {
  line = trim(line);
  if (!line.starts_with('#')) return {};
  line = trim(line.substr(1));
  const std::string_view name = leading_identifier(line);
  return {name, trim(line.substr(name.size()))};
}

bool prelude_stands_in_for(std::string_view header) {
  constexpr auto headers =
      names("cuda_runtime.h", "cuda.h", "cuda_fp16.h", "cuda_bf16.h", "cstdint", "stdint.h", "cstddef", "stddef.h",
            "cmath", "math.h", "cfloat", "float.h", "climits", "limits.h", "cstdio", "stdio.h", "cstdlib", "stdlib.h",
            "cassert", "assert.h", "limits", "type_traits", "algorithm");
  return (header.starts_with("hip/") && header.ends_with(".h")) || std::ranges::find(headers, header) != headers.end();
}

std::string assemble_unit(std::string_view prelude, const Source& source, std::span<const Variant> variants) {
  std::string unit = fmt::format("{}\n{}", prelude, embedded_preludes().at("spec/prelude/unit.h"));
  const std::string text = without_system_includes(source.text.data);
  if (variants.size() == 1) return unit + copy_for(text, variants[0], 0);

  const std::string mangled = without_c_linkage(text);
  const std::set<std::string_view> touched = macros_touched(text, variants);
  std::string save;
  std::string restore;
  for (const std::string_view name : touched) {
    // NVRTC ignores push_macro, so it is relied on only for the names that were macros to begin with.
    unit += fmt::format("#ifdef {0}\n#define tunefarm_had_{0}\n#endif\n", name);
    save += fmt::format("#ifdef tunefarm_had_{0}\n#pragma push_macro(\"{0}\")\n#endif\n", name);
    restore += fmt::format("#ifdef tunefarm_had_{0}\n#pragma pop_macro(\"{0}\")\n#else\n#undef {0}\n#endif\n", name);
  }
  for (std::size_t i = 0; i < variants.size(); ++i) {
    unit += fmt::format("{}namespace {} {{\n{}}}\n{}", save, variant_namespace(i, variants.size()),
                        copy_for(mangled, variants[i], i), restore);
  }
  return unit;
}

std::string export_name(std::size_t variant, std::size_t entry) {
  return fmt::format("tunefarm_entry_{}_{}", variant, entry);
}

std::string constant_export_name(std::string_view symbol) { return fmt::format("tunefarm_constant_{}", symbol); }

std::string variant_namespace(std::size_t variant, std::size_t variants) {
  return variants > 1 ? fmt::format("tunefarm_variant_{}", variant) : "";
}

Rejection explain_compile_failure(std::string_view log) {
  for (const std::string_view line : split(log, '\n')) {
    const std::size_t opening = line.find(check_opening);
    const std::size_t closing = line.rfind(']');
    // Compilers also quote the source of an assertion that did not fail.
    if (opening == none || closing == none || closing < opening || line.find(" failed") > opening) continue;
    const std::size_t start = opening + check_opening.size();
    return {Fault::bad_arguments, std::string{line.substr(start, closing - start)}};
  }
  return {Fault::compile_failed, shorten(log, longest_log)};
}

}  // namespace tunefarm
