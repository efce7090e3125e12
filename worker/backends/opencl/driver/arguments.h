#pragma once

#include "common/domain/plan.h"
#include "worker/backends/opencl/driver/api.h"

// The check of a manifest's arguments against a kernel's parameters. Drivers do little of it themselves.
namespace tunefarm::opencl {

// What is wrong with the number, the address spaces or the built-in types, if anything.
std::optional<std::string> find_mismatch(Handle kernel, const EntryPoint& entry);

// The names of the kernel's other types of values, by position. Only the compiler knows their sizes.
using OwnTypes = std::map<unsigned, std::string>;
OwnTypes own_types_of(Handle kernel);

// Lines for the end of a source, which fail to compile unless those types have the sizes of what is passed.
std::string size_checks(const EntryPoint& entry, const OwnTypes& types);
// Which of them failed, by the compiler's log.
std::optional<std::string> explain_size_checks(const EntryPoint& entry, const OwnTypes& types, std::string_view log);

}  // namespace tunefarm::opencl
