// Launches an answer's kernel on a GPU, as the farm did. Include <cuda.h> or <hip/hip_runtime_api.h> first, and link
// its library.
#ifndef TUNEFARM_LAUNCH_HPP
#define TUNEFARM_LAUNCH_HPP

#include <tunefarm/tunefarm.hpp>

namespace tunefarm::api {
namespace detail {

inline std::vector<void*> parameters_in(std::vector<char>& packed, const Kernel& kernel) {
  std::vector<void*> all;
  for (size_t at = 0; at < kernel.parameter_count; ++at) all.push_back(packed.data() + kernel.parameter_offsets[at]);
  return all;
}

}  // namespace detail

#if defined(CUDA_VERSION) && CUDA_VERSION >= 11080
// `function` is that of `kernel.symbol`, and `packed` is from pack_arguments.
inline CUresult launch(const Kernel& kernel, CUfunction function, std::vector<char> packed, CUstream stream) {
  // Without these, a block gets 48 KiB of shared memory and a cluster 8 blocks.
  CUresult status = CUDA_SUCCESS;
  const auto shared_bytes = static_cast<int>(kernel.shared_bytes);
  const uint32_t in_cluster = kernel.cluster[0] * kernel.cluster[1] * kernel.cluster[2];
  int allowed = 0;
  if (shared_bytes > 0)
    status = cuFuncGetAttribute(&allowed, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, function);
  if (status == CUDA_SUCCESS && shared_bytes > allowed)
    status = cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, shared_bytes);
  if (status == CUDA_SUCCESS && in_cluster > 8)
    status = cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
  if (status != CUDA_SUCCESS) return status;

  CUlaunchAttribute attributes[2]{};
  CUlaunchConfig config{kernel.grid[0],
                        kernel.grid[1],
                        kernel.grid[2],
                        kernel.block[0],
                        kernel.block[1],
                        kernel.block[2],
                        static_cast<unsigned>(shared_bytes),
                        stream,
                        attributes,
                        0};
  if (in_cluster > 1) {
    attributes[0].id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
    attributes[config.numAttrs++].value.clusterDim = {kernel.cluster[0], kernel.cluster[1], kernel.cluster[2]};
  }
  if (kernel.cooperative != 0) {
    attributes[config.numAttrs].id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
    attributes[config.numAttrs++].value.cooperative = 1;
    return cuLaunchKernelEx(&config, function, detail::parameters_in(packed, kernel).data(), nullptr);
  }
  size_t size = packed.size();
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, packed.data(), CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                   CU_LAUNCH_PARAM_END};
  return cuLaunchKernelEx(&config, function, nullptr, size > 0 ? extra : nullptr);
}
#endif

#ifdef HIP_LAUNCH_PARAM_END
// `function` is that of `kernel.symbol`, and `packed` is from pack_arguments.
inline hipError_t launch(const Kernel& kernel, hipFunction_t function, std::vector<char> packed, hipStream_t stream) {
  const auto shared_bytes = static_cast<unsigned>(kernel.shared_bytes);
  if (kernel.cooperative != 0) {
#if HIP_VERSION >= 50500000
    return hipModuleLaunchCooperativeKernel(function, kernel.grid[0], kernel.grid[1], kernel.grid[2], kernel.block[0],
                                            kernel.block[1], kernel.block[2], shared_bytes, stream,
                                            detail::parameters_in(packed, kernel).data());
#else
    return hipErrorNotSupported;
#endif
  }
  size_t size = packed.size();
  void* extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, packed.data(), HIP_LAUNCH_PARAM_BUFFER_SIZE, &size,
                   HIP_LAUNCH_PARAM_END};
  return hipModuleLaunchKernel(function, kernel.grid[0], kernel.grid[1], kernel.grid[2], kernel.block[0],
                               kernel.block[1], kernel.block[2], shared_bytes, stream, nullptr,
                               size > 0 ? extra : nullptr);
}
#endif

}  // namespace tunefarm::api

#endif
