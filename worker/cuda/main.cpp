#include "worker/cuda/runtime.h"
#include "worker/executor/unit.h"
#include "worker/gpu/code_object.h"
#include "worker/gpu/executor.h"
#include "worker/gpu/options.h"
#include "worker/gpu/rtc.h"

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

bool mentions(const executor::Compile& request, Names words) {
  const auto holds_one = [&](std::string_view text) {
    return std::ranges::any_of(words, [&](const char* word) { return text.find(word) != std::string_view::npos; });
  };
  const auto in_variant = [&](const Variant& variant) {
    return std::ranges::any_of(variant.macros, holds_one, &Macro::value) ||
           std::ranges::any_of(variant.entries, holds_one, &EntryPoint::name);
  };
  return holds_one(request.source.text.data) || std::ranges::any_of(request.source.options, holds_one) ||
         std::ranges::any_of(request.variants, in_variant);
}

std::string exported_pointer(std::size_t variant, std::size_t variants, std::size_t entry) {
  return fmt::format("{}::{}", executor::variant_namespace(variant, variants), executor::export_name(variant, entry));
}

class CudaExecutor final : public GpuExecutor {
 public:
  CudaExecutor() : GpuExecutor{"cuda.h"} {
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
    const std::size_t variants = request.variants.size();
    RtcProgram program{api_, executor::assemble_unit(prelude(), request.source, request.variants)};
    for (std::size_t v = 0; v < variants; ++v) {
      for (std::size_t e = 0; e < request.variants[v].entries.size(); ++e) {
        program.request_symbol(exported_pointer(v, variants, e));
      }
    }
    if (!program.compile(options_for(request))) {
      return executor::Rejected{executor::explain_compile_failure(program.log())};
    }
    executor::Compiled compiled{.object = program.code()};
    const std::string log = program.log();
    for (std::size_t v = 0; v < variants; ++v) {
      std::vector<CompiledKernel>& kernels = compiled.kernels.emplace_back();
      for (std::size_t e = 0; e < request.variants[v].entries.size(); ++e) {
        const std::string symbol = program.symbol(exported_pointer(v, variants, e));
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

  [[nodiscard]] std::vector<std::string> options_for(const executor::Compile& request) const {
    std::vector<std::string> options = translate_options(request.source.options, Backend::cuda);
    options.insert(options.end(), {"--gpu-architecture=" + request.target.processor(), "--ptxas-options=-v",
                                   "--device-as-default-execution-space"});
    // NVRTC's cache starts the driver in every compile process, and ptxas does not run, or report, on a hit.
    if (std::pair{major_, minor_} >= std::pair{12, 9}) options.emplace_back("--no-cache");
    // These headers would lengthen every compile, and a node may have NVRTC without them.
    const bool bf16 = mentions(request, {"bfloat16"});
    const bool fp16 = bf16 || mentions(request, {"half"});
    if (bf16) options.emplace_back("-DTUNEFARM_BF16");
    if (fp16) options.emplace_back("-DTUNEFARM_FP16");
    if (headers_) options.push_back("-I" + headers_->string());
    if (fp16 && !headers_) {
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
  return tunefarm::executor::serve([] { return std::make_unique<tunefarm::gpu::CudaExecutor>(); });
}
