#include "gemm.h"

// After the standard headers: HIP 5 defines __noinline__, which breaks those of a newer g++.
#include <hip/hip_runtime_api.h>
#include <tunefarm/launch.hpp>

namespace api = tunefarm::api;

namespace {

void check(hipError_t status) {
  if (status != hipSuccess) throw std::runtime_error{hipGetErrorName(status)};
}

using Memory = std::unique_ptr<void, hipError_t (*)(void*)>;

Memory allocate(size_t bytes) {
  void* address = nullptr;
  if (bytes > 0) check(hipMalloc(&address, bytes));
  return {address, hipFree};
}

Memory upload(std::vector<float>& values, hipStream_t stream) {
  Memory memory = allocate(values.size() * sizeof(float));
  check(hipMemcpyHtoDAsync(memory.get(), values.data(), values.size() * sizeof(float), stream));
  return memory;
}

void launch(const api::Kernel& kernel, hipModule_t module, const std::vector<api::Buffer>& buffers,
            hipStream_t stream) {
  hipFunction_t function = nullptr;
  check(hipModuleGetFunction(&function, module, kernel.symbol));
  check(api::launch(kernel, function, api::pack_arguments(kernel, buffers), stream));
}

}  // namespace

bool find_gpu(api::Options& options) {
  int count = 0;
  if (hipInit(0) != hipSuccess || hipGetDeviceCount(&count) != hipSuccess || count == 0) return false;
  hipDeviceProp_t properties{};
  int compute_units = 0;
  check(hipSetDevice(0));
  check(hipGetDeviceProperties(&properties, 0));
  check(hipDeviceGetAttribute(&compute_units, hipDeviceAttributeMultiprocessorCount, 0));
  options.arch = properties.gcnArchName;
  options.product = properties.name;
  options.compute_units = compute_units;
  return true;
}

void run_on_gpu(const api::Answer& answer, Matrices& matrices) {
  hipStream_t stream = nullptr;
  check(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
  // A real application keeps its modules, by `answer.code_hash`.
  hipModule_t module = nullptr;
  check(hipModuleLoadData(&module, api::code(answer).data()));

  const Memory a = upload(matrices.a, stream);
  const Memory b = upload(matrices.b, stream);
  const Memory c = upload(matrices.c, stream);
  const Memory workspace = allocate(answer.workspace_bytes);
  const std::vector<api::Buffer> buffers{
      {"a", a.get()}, {"b", b.get()}, {"c", c.get()}, {"workspace", workspace.get()}};
  for (size_t at = 0; at < answer.kernel_count; ++at) launch(*answer.kernels[at], module, buffers, stream);
  check(hipMemcpyDtoHAsync(matrices.c.data(), c.get(), matrices.c.size() * sizeof(float), stream));

  check(hipStreamSynchronize(stream));
  check(hipModuleUnload(module));
  check(hipStreamDestroy(stream));
}
