#pragma once

#include <string>
#include <string_view>

#include "common/domain/plan.h"
#include "common/domain/trial.h"

// The compiler's check of a manifest's arguments against a kernel's parameters. spec/prelude/unit.h is its other half.
namespace tunefarm {

// Source that fails to compile unless they fit. The names that it declares start with `prefix`.
std::string argument_check(const EntryPoint& entry, const std::string& prefix);

// bad_arguments, with one plain sentence, if `log` shows that such a check failed; otherwise compile_failed.
Rejection explain_compile_failure(std::string_view log);

}  // namespace tunefarm
