#pragma once

#include <string>
#include <string_view>

#include "common/base/embedded.h"
#include "common/domain/trial.h"
#include "spec/unit/options.h"
#include "spec/unit/recipe.h"

namespace tunefarm {

const EmbeddedFiles& embedded_preludes();

// The files of spec/prelude with these names, in order. The standard headers, or what stands in for them, are called
// "standard".
std::string prelude_of(std::initializer_list<std::string_view> parts, Compiler compiler);

// What an approach compiles of a source, with includes that suit the language and the compiler. Lines keep their
// numbers.
std::string code_for(const Source& source, const Variant& variant, const Options& options, Language language,
                     Approach approach);

// The translation unit: `prelude`, the macros and `code`. Each entry point is then checked against the manifest's
// arguments and named by `TUNEFARM_EXPORT(export_name, entry...)`, which the prelude defines. The entry comes last
// because a template's arguments may hold commas. Each of the variant's constants is named likewise, by
// `TUNEFARM_CONSTANT(constant_export_name, symbol)`.
std::string assemble_unit(std::string_view prelude, const Options& options, std::string_view code,
                          const Variant& variant);

// "tunefarm_entry_0".
std::string export_name(std::size_t entry);

// "tunefarm_constant_filter".
std::string constant_export_name(std::string_view symbol);

}  // namespace tunefarm
