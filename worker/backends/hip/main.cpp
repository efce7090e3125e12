#include <cstdlib>

#include "common/base/text.h"
#include "spec/unit/recipe.h"
#include "spec/unit/unit.h"
#include "worker/backends/gpu/code_object.h"
#include "worker/backends/gpu/executor.h"
#include "worker/backends/gpu/rtc.h"
#include "worker/backends/hip/runtime.h"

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

executor::Reply find_kernels(Bytes object, std::span<const Variant> variants) {
  const std::map<std::string, CompiledKernel> exported = amd_exported_kernels(object.data);
  executor::Compiled compiled{.object = std::move(object)};
  for (std::size_t v = 0; v < variants.size(); ++v) {
    std::vector<CompiledKernel>& kernels = compiled.kernels.emplace_back();
    for (std::size_t e = 0; e < variants[v].entries.size(); ++e) {
      const auto found = exported.find(export_name(v, e));
      if (found == exported.end()) {
        return executor::Rejected{{Fault::compile_failed, fmt::format("{} is not a __global__ function with a body",
                                                                      variants[v].entries[e].name)}};
      }
      kernels.push_back(found->second);
    }
  }
  return compiled;
}

class HipExecutor final : public GpuExecutor {
 public:
  HipExecutor() : GpuExecutor{hip_dialect} {}

  executor::Reply compile(const executor::Compile& request) override {
    // hiprtc ends the process on a target that it does not know.
    if (const auto refusal = refuse_unknown(request.target.processor(), processors_)) return *refusal;
    const Recipe recipe = hip_dialect.recipe(request.source, request.variants, request.target);
    RtcProgram program{api_, recipe.text};
    if (!program.compile(recipe.options)) return executor::Rejected{explain_compile_failure(program.log())};
    return find_kernels(program.code(), request.variants);
  }

 private:
  [[nodiscard]] std::string compiler_name() const override { return "hiprtc " + hiprtc_.version(); }
  [[nodiscard]] std::unique_ptr<Runtime> open_runtime() const override {
    return open_hip_runtime(hiprtc_.path().parent_path());
  }

  Library hiprtc_ = find_hiprtc();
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
