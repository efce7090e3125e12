#include "spec/source/headers.h"

#include "common/base/enums.h"
#include "common/base/text.h"

namespace tunefarm {
namespace {

// clang-format off
constexpr auto standard_headers = names(
    "assert.h", "complex.h", "ctype.h", "dirent.h", "errno.h", "fcntl.h", "fenv.h", "float.h", "getopt.h", "inttypes.h",
    "limits.h", "malloc.h", "math.h", "memory.h", "pthread.h", "signal.h", "stdarg.h", "stdbool.h", "stddef.h",
    "stdint.h", "stdio.h", "stdlib.h", "string.h", "time.h", "unistd.h",
    "cassert", "cctype", "cerrno", "cfenv", "cfloat", "cinttypes", "climits", "cmath", "csignal", "cstdarg", "cstddef",
    "cstdint", "cstdio", "cstdlib", "cstring", "ctime",
    "algorithm", "any", "array", "atomic", "bit", "bitset", "charconv", "chrono", "complex", "concepts",
    "condition_variable", "deque", "exception", "execution", "filesystem", "format", "fstream", "functional", "future",
    "initializer_list", "iomanip", "ios", "iosfwd", "iostream", "istream", "iterator", "limits", "list", "locale", "map",
    "memory", "mutex", "new", "numbers", "numeric", "optional", "ostream", "queue", "random", "ranges", "regex", "set",
    "span", "sstream", "stack", "stdexcept", "string", "string_view", "system_error", "thread", "tuple", "type_traits",
    "typeinfo", "unordered_map", "unordered_set", "utility", "valarray", "variant", "vector");

// The starts of names. The first that fits counts.
constexpr std::array<std::pair<HeaderKind, std::string_view>, 12> starts{{
    {HeaderKind::standard, "sys/ bits/"},
    {HeaderKind::cuda_groups, "cooperative_groups.h cooperative_groups/"},
    {HeaderKind::hip_groups, "hip/hip_cooperative_groups.h"},
    {HeaderKind::cuda_fp8, "cuda_fp8.h"},
    {HeaderKind::hip_fp8, "hip/hip_fp8.h"},
    {HeaderKind::runtime, "cuda.h cuda_runtime cuda_fp16.h cuda_bf16.h device_launch_parameters.h device_functions.h "
                          "vector_types.h vector_functions.h driver_types.h builtin_types.h hip/hip_runtime "
                          "hip/hip_fp16.h hip/hip_bf hip/hip_vector_types.h hip/device_functions.h hip/hip_common.h "
                          "hip/hip_ext.h hip/math_functions.h"},
    {HeaderKind::host, "omp.h mpi.h nccl.h rccl/ cublas cudnn.h cufft cusolver cusparse curand.h cuda_profiler_api.h "
                       "nvml.h nvToolsExt nvtx3/ helper_cuda.h helper_functions.h helper_string.h helper_timer.h "
                       "hipblas rocblas hipfft hipsparse miopen/ roctracer/ pybind11/ Python.h"},
    {HeaderKind::torch, "torch/ ATen/ c10/"},
    {HeaderKind::thrust, "thrust/"},
    {HeaderKind::whole_cub, "cub/cub.cuh cub/device/ cub/util_allocator.cuh"},
    {HeaderKind::cuda_only, "mma.h cub/ nv/target crt/ cuda_pipeline cuda_awbarrier cuda_fp cuComplex.h "
                            "curand_kernel.h math_constants.h"},
    {HeaderKind::hip_only, "hip/hip_ hip/amd_detail/ hip/hcc_detail/ hip/channel_descriptor.h hip/driver_types.h "
                           "hip/library_types.h hip/texture_types.h hip/surface_types.h"}}};
// clang-format on

}  // namespace

HeaderKind kind_of_header(std::string_view name) {
  if (std::ranges::count(standard_headers, name) > 0) return HeaderKind::standard;
  for (const auto& [kind, list] : starts) {
    if (starts_with_any(name, words(list))) return kind;
  }
  // Those of libcu++ have no ending.
  return name.starts_with("cuda/") && name.find('.') == std::string_view::npos ? HeaderKind::cuda_only
                                                                               : HeaderKind::other;
}

std::optional<std::string_view> header_of(const Token& directive) {
  if (directive.kind != Token::Kind::directive) return std::nullopt;
  const std::vector<Token> parts = parts_of(directive);
  if (parts.size() < 2 || parts[0] != "include" || (parts[1] != "<" && !parts[1].text.starts_with('"')))
    return std::nullopt;
  const std::string_view rest{parts[1].text.begin() + 1, directive.text.end()};
  return rest.substr(0, rest.find_first_of(">\""));
}

}  // namespace tunefarm
