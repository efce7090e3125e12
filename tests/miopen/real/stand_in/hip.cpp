// A test double for the HIP runtime, rocBLAS and rocRAND, over which the real MIOpen runs with no GPU. No kernel runs:
// memory is the host's, and a launch advances a clock by a hash of the code and the grid.

#include <elf.h>
#include <hip/hip_runtime_api.h>
#include <malloc.h>

#include <csignal>
#include <cstring>
#include <fstream>
#include <sstream>
#include <string>
#include <string_view>

namespace {

constexpr std::size_t memory_bytes = std::size_t{8} << 30;
constexpr int compute_units = 104;

double clock_ms = 0;

std::size_t hash(std::string_view text) { return std::hash<std::string_view>{}(text); }

// The rest of a code object holds the temporary folder that it was compiled in.
std::size_t hash_of_code(const char* image) {
  if (std::string_view{image}.starts_with("__CLANG_OFFLOAD_BUNDLE__")) {
    while (std::memcmp(image, ELFMAG, SELFMAG) != 0) ++image;
  }
  if (std::memcmp(image, ELFMAG, SELFMAG) != 0) return hash({image, std::strcspn(image, "\n")});
  const auto* header = reinterpret_cast<const Elf64_Ehdr*>(image);
  const auto* sections = reinterpret_cast<const Elf64_Shdr*>(image + header->e_shoff);
  for (int i = 0; i < header->e_shnum; ++i) {
    if ((sections[i].sh_flags & SHF_EXECINSTR) != 0) return hash({image + sections[i].sh_offset, sections[i].sh_size});
  }
  return 0;
}

struct Function {
  std::size_t code;
  std::string name;
};

void launch(hipFunction_t handle, std::size_t threads) {
  const auto* function = reinterpret_cast<Function*>(handle);
  const std::size_t id = hash(function->name + std::to_string(function->code) + " " + std::to_string(threads));
  // As on a GPU, the plainest kernels are the slowest.
  clock_ms += (function->name.starts_with("naive") ? 5 : 0.1) + static_cast<double>(id % 4000) * 1e-4;
  if (const char* log = getenv("STAND_IN_LAUNCHES")) {
    std::ofstream{log, std::ios::app} << function->name << ' ' << id << '\n';
  }
}

}  // namespace

extern "C" {

hipError_t hipInit(unsigned /*flags*/) { return hipSuccess; }
hipError_t hipSetDevice(int /*device*/) { return hipSuccess; }
hipError_t hipGetDevice(int* device) { return *device = 0, hipSuccess; }
hipError_t hipDeviceSynchronize() { return hipSuccess; }
const char* hipGetErrorString(hipError_t /*error*/) { return "an error of the stand-in"; }

hipError_t hipGetDeviceProperties(hipDeviceProp_t* device, int /*position*/) {
  *device = {};
  std::strcpy(device->gcnArchName, "gfx90a:sramecc+:xnack-");
  device->multiProcessorCount = compute_units;
  device->warpSize = 64;
  device->l2CacheSize = 1 << 16;
  device->totalGlobalMem = memory_bytes;
  return hipSuccess;
}

hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int /*device*/) {
  *value = attribute == hipDeviceAttributeMultiprocessorCount       ? compute_units
           : attribute == hipDeviceAttributeMaxSharedMemoryPerBlock ? 65536
           : attribute == hipDeviceAttributeMaxGridDimX             ? INT32_MAX
                                                                    : 0;
  return hipSuccess;
}

hipError_t hipDeviceTotalMem(size_t* bytes, hipDevice_t /*device*/) { return *bytes = memory_bytes, hipSuccess; }
hipError_t hipMemGetInfo(size_t* free, size_t* total) { return *free = *total = memory_bytes, hipSuccess; }
hipError_t hipMalloc(void** data, size_t size) { return *data = calloc(1, size), hipSuccess; }
hipError_t hipHostMalloc(void** data, size_t size, unsigned /*flags*/) { return hipMalloc(data, size); }
hipError_t hipFree(void* data) { return free(data), hipSuccess; }
hipError_t hipMemPtrGetInfo(void* data, size_t* size) { return *size = malloc_usable_size(data), hipSuccess; }
hipError_t hipMemset(void* to, int value, size_t size) { return std::memset(to, value, size), hipSuccess; }
hipError_t hipMemsetAsync(void* to, int value, size_t size, hipStream_t /*stream*/) {
  return hipMemset(to, value, size);
}
hipError_t hipMemcpy(void* to, const void* from, size_t size, hipMemcpyKind /*kind*/) {
  return std::memmove(to, from, size), hipSuccess;
}
hipError_t hipMemcpyWithStream(void* to, const void* from, size_t size, hipMemcpyKind kind, hipStream_t /*stream*/) {
  return hipMemcpy(to, from, size, kind);
}

hipError_t hipStreamCreate(hipStream_t* stream) { return *stream = nullptr, hipSuccess; }
hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned /*flags*/) { return hipStreamCreate(stream); }
hipError_t hipStreamDestroy(hipStream_t /*stream*/) { return hipSuccess; }
hipError_t hipStreamSynchronize(hipStream_t /*stream*/) { return hipSuccess; }
hipError_t hipStreamWaitEvent(hipStream_t /*stream*/, hipEvent_t /*event*/, unsigned /*flags*/) { return hipSuccess; }

hipError_t hipEventCreate(hipEvent_t* event) { return *event = reinterpret_cast<hipEvent_t>(new double{}), hipSuccess; }
hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned /*flags*/) { return hipEventCreate(event); }
hipError_t hipEventDestroy(hipEvent_t event) { return delete reinterpret_cast<double*>(event), hipSuccess; }
hipError_t hipEventSynchronize(hipEvent_t /*event*/) { return hipSuccess; }
hipError_t hipEventRecord(hipEvent_t event, hipStream_t /*stream*/) {
  if (event != nullptr) *reinterpret_cast<double*>(event) = clock_ms;
  return hipSuccess;
}
hipError_t hipEventElapsedTime(float* ms, hipEvent_t start, hipEvent_t stop) {
  return *ms = static_cast<float>(*reinterpret_cast<double*>(stop) - *reinterpret_cast<double*>(start)), hipSuccess;
}

hipError_t hipModuleLoadData(hipModule_t* module, const void* image) {
  *module = reinterpret_cast<hipModule_t>(new std::size_t{hash_of_code(static_cast<const char*>(image))});
  return hipSuccess;
}
hipError_t hipModuleLoad(hipModule_t* module, const char* file) {
  std::ostringstream image;
  image << std::ifstream{file}.rdbuf();
  return hipModuleLoadData(module, image.str().c_str());
}
hipError_t hipModuleUnload(hipModule_t module) { return delete reinterpret_cast<std::size_t*>(module), hipSuccess; }
hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t module, const char* name) {
  *function = reinterpret_cast<hipFunction_t>(new Function{*reinterpret_cast<std::size_t*>(module), name});
  return hipSuccess;
}

hipError_t hipExtModuleLaunchKernel(hipFunction_t function, uint32_t x, uint32_t y, uint32_t z, uint32_t /*block_x*/,
                                    uint32_t /*block_y*/, uint32_t /*block_z*/, size_t /*shared*/, hipStream_t stream,
                                    void** /*parameters*/, void** /*extra*/, hipEvent_t start, hipEvent_t stop,
                                    uint32_t /*flags*/) {
  std::ignore = hipEventRecord(start, stream);
  launch(function, std::size_t{x} * y * z);
  return hipEventRecord(stop, stream);
}
hipError_t hipModuleLaunchCooperativeKernel(hipFunction_t function, unsigned x, unsigned y, unsigned z,
                                            unsigned /*block_x*/, unsigned /*block_y*/, unsigned /*block_z*/,
                                            unsigned /*shared*/, hipStream_t /*stream*/, void** /*parameters*/) {
  return launch(function, std::size_t{x} * y * z), hipSuccess;
}

// The linker gives these the names of rocBLAS's and rocRAND's functions.
int stand_in_nothing() { return 0; }
int stand_in_gemm() { return clock_ms += 0.6, 0; }
}
