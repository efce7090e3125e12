// Preloaded into a search of MIOpen's, this makes it a listing: MIOpen logs each config, and none is compiled or run.
// A compile must seem to succeed, because MIOpen does not survive a failure on its compiling threads. Looking up the
// kernel then fails, which costs only that config. A worker compiles this file beside the runner.

#include <dlfcn.h>

#include <cstdint>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <sstream>
#include <string>

namespace {

constexpr int success = 0;
constexpr int not_found = 500;  // hipErrorNotFound.
constexpr char code[] = "no code";

template <class Function>
Function* from_library(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

thread_local std::FILE* skipped_command = nullptr;

}  // namespace

extern "C" {

// Compilers that are programs.

std::FILE* popen(const char* command, const char* mode) {
  const char* const option = std::strstr(command, " -o ");
  // With no output, MIOpen is asking what its tools can do.
  if (option == nullptr || std::strstr(option, "/dev/null") != nullptr)
    return from_library<decltype(popen)>("popen")(command, mode);
  std::string output;
  std::istringstream{option + 4} >> output;
  if (output.front() == '"') output = output.substr(1, output.size() - 2);
  std::ofstream{output} << code;
  return skipped_command = std::fopen("/dev/null", mode);
}

int pclose(std::FILE* stream) {
  if (stream != skipped_command) return from_library<decltype(pclose)>("pclose")(stream);
  skipped_command = nullptr;
  return std::fclose(stream);
}

// hiprtc.

int hiprtcCompileProgram(void* /*program*/, int /*count*/, const char** /*options*/) { return success; }
int hiprtcGetCodeSize(void* /*program*/, std::size_t* size) { return *size = sizeof code, success; }
int hiprtcGetCode(void* /*program*/, char* to) { return std::memcpy(to, code, sizeof code), success; }

// comgr, whose handles are 64-bit numbers. Every action gives an executable, and MIOpen reads only the last one's.

int amd_comgr_do_action(int /*action*/, std::uint64_t /*settings*/, std::uint64_t /*inputs*/, std::uint64_t outputs) {
  constexpr int executable = 8;  // AMD_COMGR_DATA_KIND_EXECUTABLE.
  std::uint64_t data = 0;
  from_library<int(int, std::uint64_t*)>("amd_comgr_create_data")(executable, &data);
  from_library<int(std::uint64_t, std::size_t, const char*)>("amd_comgr_set_data")(data, sizeof code, code);
  from_library<int(std::uint64_t, const char*)>("amd_comgr_set_data_name")(data, "a.so");
  const int status = from_library<int(std::uint64_t, std::uint64_t)>("amd_comgr_data_set_add")(outputs, data);
  from_library<int(std::uint64_t)>("amd_comgr_release_data")(data);
  return status;
}

// The runtime. Composable Kernel's configs are compiled into MIOpen, and start through hipLaunchKernel.

int hipModuleLoad(void** module, const char* /*file*/) { return *module = module, success; }
int hipModuleLoadData(void** module, const void* /*image*/) { return *module = module, success; }
int hipModuleUnload(void* /*module*/) { return success; }
int hipModuleGetFunction(void** /*function*/, void* /*module*/, const char* /*name*/) { return not_found; }
int hipLaunchKernel() { return success; }
}
