#pragma once

#include <span>
#include <string>
#include <string_view>

#include "common/base/embedded.h"
#include "common/domain/plan.h"
#include "common/domain/trial.h"

namespace tunefarm {

const EmbeddedFiles& embedded_preludes();

// A preprocessor line, split after its name: "include", "endif". Both parts are empty for any other line.
struct Directive {
  std::string_view name;
  std::string_view rest;
};
Directive directive_of(std::string_view line);

// If so, a source's #include of the header is dropped.
bool prelude_stands_in_for(std::string_view header);

// One translation unit for several variants of a source.
//
// It starts with `prelude`, which stands in for the usual system includes: those are blanked out. Each variant gets
// its macros and a copy of the source. With more than one, each copy has its own namespace, loses `extern "C"` on its
// kernels, and leaves no macro behind. After a copy, and in its scope, each entry point is checked against the
// manifest's arguments and then named by `TUNEFARM_EXPORT(export_name, entry...)`, which the prelude defines. The
// entry comes last because a template's arguments may hold commas. Each of a variant's constants is named likewise, by
// `TUNEFARM_CONSTANT(constant_export_name, symbol)`.
std::string assemble_unit(std::string_view prelude, const Source& source, std::span<const Variant> variants);

// "tunefarm_entry_3_0".
std::string export_name(std::size_t variant, std::size_t entry);

// "tunefarm_constant_filter".
std::string constant_export_name(std::string_view symbol);

// "tunefarm_variant_3" where there are several, else empty.
std::string variant_namespace(std::size_t variant, std::size_t variants);

// bad_arguments, with one plain sentence, if `log` shows that an argument check failed; otherwise compile_failed.
Rejection explain_compile_failure(std::string_view log);

}  // namespace tunefarm
