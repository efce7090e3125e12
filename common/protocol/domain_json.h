#pragma once

#include "common/base/json.h"
#include "common/domain/bundle.h"
#include "common/domain/miopen.h"
#include "common/domain/plan.h"
#include "common/domain/race.h"
#include "common/domain/trial.h"

// The domain's types, as both protocols write them. Every field is required when reading.
namespace tunefarm {

template <>
inline constexpr std::string_view tag_of<Timing> = "timing";
template <>
inline constexpr std::string_view tag_of<Rejection> = "rejection";

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeviceLimits, warp_size, shared_bytes, max_threads)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Parameter, scalar, text, place, is_zero, is_local, struct_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(EntryPoint, name, parameters, needs_struct_lists)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Argument, buffer, scalar, value_bytes, place, struct_bytes, is_local)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Resources, registers, shared_bytes, scratch_bytes, max_threads)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Target, backend, arch, compute_units, product, limits)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Toolchain, compiler, runtime)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeviceInfo, target, uid)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Source, text, options, warp_size)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Macro, name, value)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Variant, macros, entries, constants, borrowed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Launch, grid, block, shared_bytes, arguments, cluster, is_cooperative)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ConstantBinding, symbol, tensor)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CommandPlan, arguments, files)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PythonCode, files, packages, inputs, reference, check, function, uses_triton)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Tensor, name, type, size, role, low, high, partial, content, expected, any_value,
                                   any_order, is_drawn, rounding)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Tolerance, absolute, relative, reduction_length, exact)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CompiledKernel, symbol, resources)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Build, key, object, kernels)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Race, most_samples, best, rule, noise)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Timing, samples, verification, error, repeatable, rounds, workspace_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Rejection, fault, log)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MiopenOffer, solver, algorithm, default_config, time, workspace_bytes, configs)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MiopenLimits, configs, time)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MiopenSurvey, solvers, dynamic_only, lists_configs)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MiopenSearch, solver, limits)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MiopenAnswer, offers, found, failure)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Checks, exact_pass, other_inputs, builtin, fields, most_sets)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Bundle, manifest_name, files)

}  // namespace tunefarm
