#include <cuda.h>

#include <bit>
#include <cstdio>
#include <span>

#include "tests/worker/backends/gpu/fake/fake_gpu.h"

using namespace tunefarm::test::fake;

// cuda.h renames these functions to their current versions, so the executor finds only those.
#define ANSWER(...) return answer<CUresult>(__func__, [&] { __VA_ARGS__; })

namespace {

// Unlike positions, so that passing one for the other is noticed.
constexpr CUdevice first_device = 40;

constexpr int most_shared_bytes = 227 << 10;

std::array<char, 64> contexts;

// What a function may have.
struct Allowance {
  int shared_bytes = 48 << 10;
  unsigned cluster = 8;
};
std::map<CUfunction, Allowance> allowances;

int launch_if_allowed(const CUlaunchConfig& config, CUfunction function, void** parameters, void** extra) {
  if (static_cast<int>(config.sharedMemBytes) > allowances[function].shared_bytes) return CUDA_ERROR_INVALID_VALUE;
  std::string packed;
  for (const CUlaunchAttribute& attribute : std::span{config.attrs, config.numAttrs}) {
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) {
      const auto [x, y, z] = attribute.value.clusterDim;
      if (x * y * z > allowances[function].cluster || config.gridDimX % x != 0) return CUDA_ERROR_INVALID_CLUSTER_SIZE;
      continue;
    }
    require(attribute.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE && attribute.value.cooperative == 1,
            "the attribute is known");
    require(parameters != nullptr && extra == nullptr, "a cooperative launch has a pointer for each parameter");
    // Those of `scale`.
    for (const std::size_t size : {8, 4, 8, 8})
      packed.append(static_cast<char*>(*parameters++), size).append(8 - size, '\0');
  }
  const std::array tags{CU_LAUNCH_PARAM_BUFFER_POINTER, CU_LAUNCH_PARAM_BUFFER_SIZE, CU_LAUNCH_PARAM_END};
  std::size_t size = packed.size();
  std::array<void*, 5> own{tags[0], packed.data(), tags[1], &size, tags[2]};
  return gpu().launch({function,
                       {config.gridDimX, config.gridDimY, config.gridDimZ},
                       {config.blockDimX, config.blockDimY, config.blockDimZ},
                       config.hStream,
                       packed.empty() ? parameters : nullptr,
                       packed.empty() ? extra : own.data(),
                       tags});
}

int position_of(CUdevice device) {
  gpu().check_device(device - first_device);
  return device - first_device;
}

void* pointer(CUdeviceptr address) { return std::bit_cast<void*>(address); }

}  // namespace

CUresult cuGetErrorName(CUresult error, const char** name) {
  *name = error == CUDA_ERROR_NO_DEVICE ? "CUDA_ERROR_NO_DEVICE" : "CUDA_ERROR_FAKE";
  return CUDA_SUCCESS;
}

CUresult cuInit(unsigned flags) { ANSWER(return gpu().init(flags)); }
CUresult cuDriverGetVersion(int* version) { ANSWER(*version = CUDA_VERSION); }
CUresult cuDeviceGetCount(int* count) { ANSWER(*count = gpu().device_count()); }
CUresult cuDeviceGet(CUdevice* device, int position) {
  ANSWER(gpu().check_device(position); *device = first_device + position);
}
CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  ANSWER(position_of(device); std::snprintf(name, size, "Fake GPU"));
}
CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice device) {
  ANSWER(*uuid = {{'\xfa', '\x4e', static_cast<char>(position_of(device))}});
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  const std::map<CUdevice_attribute, int> values{
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 104},
      {CU_DEVICE_ATTRIBUTE_WARP_SIZE, 32},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, most_shared_bytes},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1024},
      {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, cache_bytes},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 9},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0}};
  ANSWER({
    position_of(device);
    require(values.contains(attribute), "the attribute is one that the executor needs");
    *value = values.at(attribute);
  });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  ANSWER(*context = reinterpret_cast<CUcontext>(&contexts.at(position_of(device))); gpu().retain_context());
}
CUresult cuDevicePrimaryCtxRelease(CUdevice device) { ANSWER(position_of(device); gpu().release_context()); }
CUresult cuCtxSetCurrent(CUcontext context) {
  ANSWER(gpu().select(static_cast<int>(reinterpret_cast<char*>(context) - contexts.data())));
}

CUresult cuMemGetInfo(size_t* free, size_t* total) { ANSWER(*free = gpu().free_bytes(); *total = memory_bytes); }
CUresult cuMemAlloc(CUdeviceptr* address, size_t size) {
  ANSWER(return gpu().allocate(reinterpret_cast<void**>(address), size));
}
CUresult cuMemFree(CUdeviceptr address) { ANSWER(gpu().free(pointer(address))); }
CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t size, CUstream stream) {
  ANSWER(gpu().copy_in(pointer(to), from, size, stream));
}
CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t size, CUstream stream) {
  ANSWER(gpu().copy_out(to, pointer(from), size, stream));
}
CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t size, CUstream stream) {
  ANSWER(gpu().fill(pointer(to), value, size, stream));
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  require(flags == CU_STREAM_NON_BLOCKING, "the stream does not wait for the null stream");
  ANSWER(*stream = static_cast<CUstream>(gpu().create_stream()));
}
CUresult cuStreamDestroy(CUstream stream) { ANSWER(gpu().destroy_stream(stream)); }
CUresult cuStreamSynchronize(CUstream stream) { ANSWER(return gpu().synchronize(stream)); }
CUresult cuStreamAddCallback(CUstream stream, CUstreamCallback callback, void* data, unsigned flags) {
  require(flags == 0, "the flags of a callback are 0");
  ANSWER(gpu().enqueue(stream, [=] { callback(stream, CUDA_SUCCESS, data); }));
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  require((flags & CU_EVENT_DISABLE_TIMING) == 0, "events can time");
  ANSWER(*event = static_cast<CUevent>(gpu().create_event()));
}
CUresult cuEventDestroy(CUevent event) { ANSWER(gpu().destroy_event(event)); }
CUresult cuEventRecord(CUevent event, CUstream stream) { ANSWER(gpu().record(event, stream)); }
CUresult cuEventElapsedTime(float* ms, CUevent start, CUevent stop) { ANSWER(*ms = gpu().elapsed(start, stop)); }

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  ANSWER(return gpu().load(reinterpret_cast<void**>(module), image));
}
CUresult cuModuleUnload(CUmodule module) { ANSWER(gpu().unload(module)); }
CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  ANSWER(return gpu().find_function(reinterpret_cast<void**>(function), module, name));
}
CUresult cuModuleGetGlobal(CUdeviceptr* address, size_t* size, CUmodule module, const char* name) {
  ANSWER(return gpu().find_variable(reinterpret_cast<void**>(address), size, module, name));
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  ANSWER({
    if (attribute == CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED) {
      allowances[function].cluster = 16;
      return CUDA_SUCCESS;
    }
    require(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, "the attribute is known");
    if (value > most_shared_bytes) return CUDA_ERROR_INVALID_VALUE;
    allowances[function].shared_bytes = value;
    return CUDA_SUCCESS;
  });
}
CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  require(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, "the attribute is known");
  ANSWER(*value = allowances[function].shared_bytes);
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream stream, void** parameters,
                        void** extra) {
  const CUlaunchConfig config{grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes, stream, nullptr, 0};
  ANSWER(return launch_if_allowed(config, function, parameters, extra));
}
CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** parameters, void** extra) {
  ANSWER(return launch_if_allowed(*config, function, parameters, extra));
}
