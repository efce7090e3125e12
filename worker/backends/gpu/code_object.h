#pragma once

#include <map>
#include <string>
#include <string_view>

#include "common/domain/plan.h"

// What the vendors' compilers say about the kernels they built. These throw Error for output they cannot read.
namespace tunefarm::gpu {

// The kernels that the pointer variables of an AMD code object point to, by the variable's name.
std::map<std::string, CompiledKernel> amd_exported_kernels(std::string_view object);

// `ptxas_log` is that of the compile which made `cubin`, with ptxas's -v.
Resources nvidia_resources(std::string_view cubin, std::string_view ptxas_log, const std::string& symbol);

}  // namespace tunefarm::gpu
