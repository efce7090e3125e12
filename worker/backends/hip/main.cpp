#include <cstdlib>

#include "common/base/text.h"
#include "spec/unit/arguments.h"
#include "spec/unit/unit.h"
#include "worker/backends/gpu/code_object.h"
#include "worker/backends/gpu/executor.h"
#include "worker/backends/gpu/offline.h"
#include "worker/backends/gpu/rtc.h"
#include "worker/backends/hip/runtime.h"
#include "worker/measure/compiling.h"

namespace tunefarm::gpu {
namespace {

Library find_hiprtc() {
  // Early releases of ROCm 5 have hiprtc only inside the runtime.
  return find_library({.library = "hiprtc",
                       .files = {"libhiprtc.so.7", "libhiprtc.so.6", "libhiprtc.so.5", "libamdhip64.so.5"},
                       .variables = {"ROCM_PATH"},
                       .usual_prefix = "/opt/rocm",
                       .advice = "install ROCm 5, 6 or 7 (on Debian, libamdhip64-dev)"});
}

RtcApi bind_hiprtc(const Library& library) {
  RtcApi api;
  library.bind(api.create, "hiprtcCreateProgram");
  library.bind(api.destroy, "hiprtcDestroyProgram");
  library.bind(api.compile, "hiprtcCompileProgram");
  library.bind(api.log_size, "hiprtcGetProgramLogSize");
  library.bind(api.log, "hiprtcGetProgramLog");
  library.bind(api.code_size, "hiprtcGetCodeSize");
  library.bind(api.code, "hiprtcGetCode");
  library.bind(api.add_name, "hiprtcAddNameExpression");
  library.bind(api.lowered_name, "hiprtcGetLoweredName");
  return api;
}

// hiprtc loads comgr by name, and fails with another install's. Loading the one beside it first settles which it gets.
Library load_comgr(const Library& hiprtc) {
  const fs::path folder = fs::canonical(hiprtc.path()).parent_path();
  const Names files = {"libamd_comgr.so.3", "libamd_comgr.so.2"};
  if (const auto library = Library::in_folder(folder, files)) return *library;
  if (const auto library = Library::on_loader_path(files)) return *library;
  throw Error{"hiprtc needs libamd_comgr, which is not in {}; install ROCm's comgr package", folder.string()};
}

std::vector<std::string> known_processors(const Library& comgr) {
  Function<std::size_t*> count_isas;
  Function<std::size_t, const char**> name_isa;
  comgr.bind(count_isas, "amd_comgr_get_isa_count");
  comgr.bind(name_isa, "amd_comgr_get_isa_name");
  std::size_t count = 0;
  call(count_isas, &count);
  std::vector<std::string> processors;
  for (std::size_t i = 0; i < count; ++i) {
    const char* name = nullptr;
    call(name_isa, i, &name);
    const std::string_view isa = name;  // "amdgcn-amd-amdhsa--gfx90a"
    processors.emplace_back(isa.substr(isa.find("--") + 2));
  }
  return processors;
}

executor::Reply find_kernels(Bytes object, const Variant& variant) {
  const std::map<std::string, CompiledKernel> exported = amd_exported_kernels(object.data);
  executor::Compiled compiled{.object = std::move(object)};
  for (const EntryPoint& entry : variant.entries) {
    const auto found = exported.find(export_name(compiled.kernels.size()));
    if (found == exported.end()) return refuse_entry(entry);
    compiled.kernels.push_back(found->second);
  }
  return compiled;
}

class HipExecutor final : public GpuExecutor {
 public:
  HipExecutor() : GpuExecutor{Backend::hip} {}

  executor::Reply compile(const executor::Compile& request) override {
    // hiprtc ends the process on a target that it does not know.
    if (const auto refusal = refuse_unknown(request.target.processor(), processors_)) return *refusal;
    executor::Compilers compilers{
        .quick = [&](const Recipe& recipe) { return with_hiprtc(recipe, request.variant); },
        .advice = "\nhipcc, which takes all standard and ROCm headers, is not installed with hiprtc."};
    if (hipcc_) compilers.offline = [&](const Recipe& recipe) { return with_hipcc(recipe, request.variant); };
    return compile_with(compilers, request);
  }

 private:
  [[nodiscard]] executor::Reply with_hiprtc(const Recipe& recipe, const Variant& variant) const {
    RtcProgram program{api_, recipe.text};
    if (!program.compile(recipe.options)) return executor::Rejected{explain_compile_failure(program.log())};
    return find_kernels(program.code(), variant);
  }

  [[nodiscard]] executor::Reply with_hipcc(const Recipe& recipe, const Variant& variant) const {
    OfflineCompile hipcc{*hipcc_, recipe.options};
    if (auto rejection =
            hipcc.run(recipe.text, "hip", {"--cuda-device-only", "--no-gpu-bundle-output", "-c", "-w", "-x", "hip"}))
      return executor::Rejected{std::move(*rejection)};
    return find_kernels({hipcc.output()}, variant);
  }

  // ROCm's parts have one version, and asking hipcc for its own would slow every start.
  [[nodiscard]] std::string compiler_name() const override {
    return fmt::format("hiprtc {}{}", hiprtc_.version(), hipcc_ ? " and hipcc" : "");
  }
  [[nodiscard]] std::unique_ptr<Runtime> open_runtime() const override {
    return open_hip_runtime(hiprtc_.path().parent_path());
  }

  Library hiprtc_ = find_hiprtc();
  std::optional<fs::path> hipcc_ = find_in_toolkit(hiprtc_.path(), "hipcc");
  RtcApi api_ = bind_hiprtc(hiprtc_);
  std::vector<std::string> processors_ = known_processors(load_comgr(hiprtc_));
};

}  // namespace
}  // namespace tunefarm::gpu

int main() {
  // The farm keeps code objects itself; comgr's cache would only fill the user's home.
  setenv("AMD_COMGR_CACHE", "0", 1);
  // HIP's runtime is looked for beside hiprtc.
  return tunefarm::gpu::serve<tunefarm::gpu::HipExecutor>(nullptr);
}
