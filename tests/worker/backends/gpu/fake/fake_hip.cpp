#include <hip/hip_runtime_api.h>

#include <cstdio>

#include "tests/worker/backends/gpu/fake/fake_gpu.h"

using namespace tunefarm::test::fake;

#define ANSWER(...) return answer<hipError_t>(__func__, [&] { __VA_ARGS__; })

const char* hipGetErrorName(hipError_t error) {
  return error == hipErrorNoDevice ? "hipErrorNoDevice" : "hipErrorFake";
}

hipError_t hipInit(unsigned flags) { ANSWER(return gpu().init(flags)); }
hipError_t hipGetDeviceCount(int* count) { ANSWER(*count = gpu().device_count()); }
hipError_t hipSetDevice(int device) { ANSWER(gpu().select(device)); }

hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int device) {
  ANSWER({
    gpu().check_device(device);
    *properties = {};
    std::snprintf(properties->name, sizeof properties->name, "Fake GPU");
    std::snprintf(properties->gcnArchName, sizeof properties->gcnArchName, "gfx90a:sramecc+:xnack-");
  });
}

hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int device) {
  const std::map<hipDeviceAttribute_t, int> values{{hipDeviceAttributeMultiprocessorCount, 104},
                                                   {hipDeviceAttributeWarpSize, 64},
                                                   {hipDeviceAttributeMaxSharedMemoryPerBlock, 65536},
                                                   {hipDeviceAttributeMaxThreadsPerBlock, 1024},
                                                   {hipDeviceAttributeL2CacheSize, cache_bytes}};
  ANSWER({
    gpu().check_device(device);
    require(values.contains(attribute), "the attribute is one that the executor needs");
    *value = values.at(attribute);
  });
}

hipError_t hipDeviceGetPCIBusId(char* address, int size, int device) {
  ANSWER(gpu().check_device(device); std::snprintf(address, size, "fa4e:%02x:00.0", device));
}

hipError_t hipMemGetInfo(size_t* free, size_t* total) { ANSWER(*free = gpu().free_bytes(); *total = memory_bytes); }
hipError_t hipMalloc(void** address, size_t size) { ANSWER(return gpu().allocate(address, size)); }
hipError_t hipFree(void* address) { ANSWER(gpu().free(address)); }

#if HIP_VERSION_MAJOR >= 7
using HostSource = const void*;
#else
using HostSource = void*;
#endif

hipError_t hipMemcpyHtoDAsync(hipDeviceptr_t to, HostSource from, size_t size, hipStream_t stream) {
  ANSWER(gpu().copy_in(to, from, size, stream));
}
hipError_t hipMemcpyDtoHAsync(void* to, hipDeviceptr_t from, size_t size, hipStream_t stream) {
  ANSWER(gpu().copy_out(to, from, size, stream));
}
hipError_t hipMemsetD8Async(hipDeviceptr_t to, unsigned char value, size_t size, hipStream_t stream) {
  ANSWER(gpu().fill(to, value, size, stream));
}

hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned flags) {
  require(flags == hipStreamNonBlocking, "the stream does not wait for the null stream");
  ANSWER(*stream = static_cast<hipStream_t>(gpu().create_stream()));
}
hipError_t hipStreamDestroy(hipStream_t stream) { ANSWER(gpu().destroy_stream(stream)); }
hipError_t hipStreamSynchronize(hipStream_t stream) { ANSWER(return gpu().synchronize(stream)); }
hipError_t hipStreamAddCallback(hipStream_t stream, hipStreamCallback_t callback, void* data, unsigned flags) {
  require(flags == 0, "the flags of a callback are 0");
  ANSWER(gpu().enqueue(stream, [=] { callback(stream, hipSuccess, data); }));
}

hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned flags) {
  require((flags & hipEventDisableTiming) == 0, "events can time");
  ANSWER(*event = static_cast<hipEvent_t>(gpu().create_event()));
}
hipError_t hipEventDestroy(hipEvent_t event) { ANSWER(gpu().destroy_event(event)); }
hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) { ANSWER(gpu().record(event, stream)); }
hipError_t hipEventElapsedTime(float* ms, hipEvent_t start, hipEvent_t stop) {
  ANSWER(*ms = gpu().elapsed(start, stop));
}

hipError_t hipModuleLoadData(hipModule_t* module, const void* image) {
  ANSWER(return gpu().load(reinterpret_cast<void**>(module), image));
}
hipError_t hipModuleUnload(hipModule_t module) { ANSWER(gpu().unload(module)); }
hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t module, const char* name) {
  ANSWER(return gpu().find_function(reinterpret_cast<void**>(function), module, name));
}
hipError_t hipModuleGetGlobal(hipDeviceptr_t* address, size_t* size, hipModule_t module, const char* name) {
  ANSWER(return gpu().find_variable(address, size, module, name));
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                 unsigned block_x, unsigned block_y, unsigned block_z, unsigned /*shared_bytes*/,
                                 hipStream_t stream, void** parameters, void** extra) {
  const std::array tags{HIP_LAUNCH_PARAM_BUFFER_POINTER, HIP_LAUNCH_PARAM_BUFFER_SIZE, HIP_LAUNCH_PARAM_END};
  const Launch launch{function, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, stream, parameters, extra, tags};
  ANSWER(return gpu().launch(launch));
}
