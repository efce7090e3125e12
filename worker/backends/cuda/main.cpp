#include "spec/unit/recipe.h"
#include "spec/unit/unit.h"
#include "worker/backends/cuda/runtime.h"
#include "worker/backends/gpu/code_object.h"
#include "worker/backends/gpu/executor.h"
#include "worker/backends/gpu/rtc.h"

namespace tunefarm::gpu {
namespace {

Library find_nvrtc() {
  return find_library({.library = "NVRTC",
                       .files = {"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2"},
                       .variables = {"CUDA_PATH", "CUDA_HOME"},
                       .usual_prefix = "/usr/local/cuda",
                       .advice = "install the CUDA toolkit, 11.2 or later"});
}

RtcApi bind_nvrtc(const Library& library) {
  RtcApi api;
  library.bind(api.create, "nvrtcCreateProgram");
  library.bind(api.destroy, "nvrtcDestroyProgram");
  library.bind(api.compile, "nvrtcCompileProgram");
  library.bind(api.log_size, "nvrtcGetProgramLogSize");
  library.bind(api.log, "nvrtcGetProgramLog");
  library.bind(api.code_size, "nvrtcGetCUBINSize");
  library.bind(api.code, "nvrtcGetCUBIN");
  library.bind(api.add_name, "nvrtcAddNameExpression");
  library.bind(api.lowered_name, "nvrtcGetLoweredName");
  return api;
}

std::vector<std::string> known_processors(const Library& nvrtc) {
  Function<int*> count_archs;
  Function<int*> list_archs;
  nvrtc.bind(count_archs, "nvrtcGetNumSupportedArchs");
  nvrtc.bind(list_archs, "nvrtcGetSupportedArchs");
  int count = 0;
  call(count_archs, &count);
  std::vector<int> archs(count);
  call(list_archs, archs.data());
  std::vector<std::string> processors;
  for (const int arch : archs) processors.push_back(fmt::format("sm_{}", arch));
  return processors;
}

class CudaExecutor final : public GpuExecutor {
 public:
  CudaExecutor() : GpuExecutor{cuda_dialect} {
    Function<int*, int*> get_version;
    nvrtc_.bind(get_version, "nvrtcVersion");
    call(get_version, &major_, &minor_);
    // NVRTC loads this by name, which fails for a toolkit that is not on the loader's path.
    Library::in_folder(folder_, {fmt::format("libnvrtc-builtins.so.{}.{}", major_, minor_).c_str()});
  }

  executor::Reply compile(const executor::Compile& request) override {
    const std::string processor = request.target.processor();
    // sm_90a and sm_100f are sm_90 and sm_100 with further instructions.
    const std::string base = processor.substr(0, processor.find_last_not_of("af") + 1);
    if (const auto refusal = refuse_unknown(base, processors_)) return *refusal;
    const Recipe recipe = cuda_dialect.recipe(request.source, request.variants, request.target);
    RtcProgram program{api_, recipe.text};
    for (const std::string& name : recipe.name_expressions) program.request_symbol(name);
    if (!program.compile(options_for(recipe))) {
      return executor::Rejected{explain_compile_failure(program.log())};
    }
    executor::Compiled compiled{.object = program.code()};
    const std::string log = program.log();
    for (auto name = recipe.name_expressions.begin(); const Variant& variant : request.variants) {
      std::vector<CompiledKernel>& kernels = compiled.kernels.emplace_back();
      for (std::size_t e = 0; e < variant.entries.size(); ++e) {
        const std::string symbol = program.symbol(*name++);
        kernels.push_back({symbol, nvidia_resources(compiled.object.data, log, symbol)});
      }
    }
    return compiled;
  }

 private:
  [[nodiscard]] std::string compiler_name() const override {
    // The file's name has the patch level too, except in repackaged toolkits.
    const std::string reported = fmt::format("{}.{}", major_, minor_);
    return "NVRTC " + (nvrtc_.version().starts_with(reported) ? nvrtc_.version() : reported);
  }

  [[nodiscard]] std::unique_ptr<Runtime> open_runtime() const override { return open_cuda_runtime(major_); }

  [[nodiscard]] std::vector<std::string> options_for(const Recipe& recipe) const {
    std::vector<std::string> options = recipe.options;
    options.emplace_back("--ptxas-options=-v");
    // NVRTC's cache starts the driver in every compile process, and ptxas does not run, or report, on a hit.
    if (std::pair{major_, minor_} >= std::pair{12, 9}) options.emplace_back("--no-cache");
    if (headers_) options.push_back("-I" + headers_->string());
    if (recipe.needs_cuda_headers && !headers_) {
      throw Error{"cuda_fp16.h is not installed with {}; install the toolkit's headers", nvrtc_.path().string()};
    }
    return options;
  }

  [[nodiscard]] std::optional<fs::path> find_headers() const {
    // Distributions put libraries one folder deeper than the toolkit does.
    for (const fs::path& prefix : {folder_.parent_path(), folder_.parent_path().parent_path()}) {
      if (fs::exists(prefix / "include/cuda_fp16.h")) return prefix / "include";
    }
    return std::nullopt;
  }

  Library nvrtc_ = find_nvrtc();
  fs::path folder_ = fs::canonical(nvrtc_.path()).parent_path();
  std::optional<fs::path> headers_ = find_headers();
  RtcApi api_ = bind_nvrtc(nvrtc_);
  std::vector<std::string> processors_ = known_processors(nvrtc_);
  int major_ = 0;
  int minor_ = 0;
};

}  // namespace
}  // namespace tunefarm::gpu

int main() {
  using namespace tunefarm::gpu;
  return serve<CudaExecutor>([] { return open_cuda_runtime(0); });
}
