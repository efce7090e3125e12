#include "common/base/text.h"
#include "spec/unit/elf.h"
#include "spec/unit/unit.h"

namespace tunefarm {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;
constexpr std::string_view qualifier = "__shared__";

void blank(std::string& text, std::size_t at, std::string_view word) {
  text.replace(at, word.size(), word.size(), ' ');
}

// `name[]`, with its bracket at `open`, becomes `(*const name)`; which also suits `name[][32]`.
void point_at_dynamic_memory(std::string& text, std::size_t open) {
  const std::size_t close = text.find(']', open);
  if (close == nowhere) return;
  // In a macro, the semicolon may be left to its user.
  text.insert(std::min(text.find_first_of(";\n", close), text.size()), " = tunefarm_dynamic_shared{}");
  text.replace(open, close + 1 - open, ")");
  std::size_t name = text.find_last_not_of(" \t", open - 1) + 1;
  while (name > 0 && is_identifier_char(text[name - 1])) --name;
  text.insert(name, "(*const ");
}

// Turns each `extern __shared__` array into a pointer to the block's dynamic shared memory, and drops a `static` that
// the prelude's `__shared__` would repeat. Lines stay where they are.
std::string rewrite_shared_declarations(std::string_view source) {
  std::string text{source};
  for (std::size_t at = 0; (at = find_word(text, qualifier, at)) != nowhere; ++at) {
    // The other specifiers are on the same line, and before the declarator's end.
    const std::size_t start = text.find_last_of(";{}/\n", at) + 1;
    const std::size_t end = text.find_first_of("[;/\n", at);
    const auto find_specifier = [&](std::string_view word) {
      return find_word(std::string_view{text}.substr(0, end), word, start);
    };
    if (const std::size_t word = find_specifier("static"); word != nowhere) blank(text, word, "static");
    const std::size_t external = find_specifier("extern");
    const std::size_t open = text.find_first_of("[;", at);
    const bool commented = text.find("//", text.rfind('\n', at) + 1) < at;
    if (external == nowhere || open == nowhere || text[open] != '[' || commented) continue;
    blank(text, external, "extern");
    blank(text, at, qualifier);
    point_at_dynamic_memory(text, open);
  }
  return text;
}

constexpr auto flags =
    names("-O2", "-w", "-pipe", "-fPIC", "-shared", "-Wl,-z,defs", "-fmax-errors=5", "-fno-exceptions",
          "-fno-asynchronous-unwind-tables", "-fno-threadsafe-statics", "-fno-math-errno", "-fno-trapping-math",
          "-fno-schedule-insns2",             // The processor reorders instructions itself.
          "--param=ggc-min-heapsize=524288",  // In KiB. Spares the compiler its garbage collection.
          "-fwhole-program",          // Drops the kernels that are not exported, and keeps every other symbol private.
          "-fpeel-loops",             // In place of `#pragma unroll`, which is how tiles get into registers.
          "-fno-strict-aliasing",     // Kernels load vectors through casts.
          "-fstack-clash-protection"  // A large frame must hit its stack's guard page.
    );

Recipe host_recipe(const Source& source, const Variant& variant, const Target& target, Approach approach) {
  const Options options = translate_options(source.options, Language::cpp);
  const bool is_quick = approach.compiler == Compiler::quick;
  const std::string prelude = fmt::format(
      "#define TUNEFARM_WARP_SIZE {}\n{}{}", source.warp_size.value_or(target.limits.warp_size),
      is_quick ? prelude_of({"host_abi", "host", "host_math", "standard"}, approach.compiler)
               : prelude_of({"standard", "host_abi", "host"}, approach.compiler),
      prelude_of({"portable", "host_intrinsics", "host_types", "host_warp", "cuda_intrinsics"}, approach.compiler));
  const std::string code = rewrite_shared_declarations(code_for(source, variant, options, Language::cpp, approach));
  Recipe recipe{.text = assemble_unit(prelude, options, code, variant), .options = {flags.begin(), flags.end()}};
  // The standard headers may need their library.
  if (is_quick) recipe.options.emplace_back("-nostdlib");
  if (target.arch.starts_with("x86-64")) recipe.options.push_back("-march=" + target.processor());
  std::ranges::copy(options.arguments, std::back_inserter(recipe.options));
  recipe.options.insert(recipe.options.end(), {"-lm", "-lc", "-lgcc"});
  return recipe;
}

std::string find_dynamic_symbol(std::string_view object, const std::string& name) {
  return std::ranges::count(ElfFile{object}.symbols(SHT_DYNSYM), name, &ElfFile::Symbol::name) > 0 ? name : "";
}

}  // namespace

const Dialect cpp_dialect{host_recipe, find_dynamic_symbol};

}  // namespace tunefarm
