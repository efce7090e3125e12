#include "common/base/process.h"
#include "common/base/text.h"
#include "spec/unit/arguments.h"
#include "spec/unit/unit.h"
#include "worker/backends/cuda/runtime.h"
#include "worker/backends/gpu/code_object.h"
#include "worker/backends/gpu/executor.h"
#include "worker/backends/gpu/offline.h"
#include "worker/backends/gpu/rtc.h"
#include "worker/measure/compiling.h"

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

executor::Compiled describe_cubin(Bytes cubin, std::string_view log, std::span<const std::string> symbols) {
  executor::Compiled compiled{.object = std::move(cubin)};
  for (const std::string& symbol : symbols)
    compiled.kernels.push_back({symbol, nvidia_resources(compiled.object.data, log, symbol)});
  return compiled;
}

// Takes a line such as ".global .align 8 .u64 NAME = SYMBOL;" out of the PTX, and returns the symbol if it is a
// kernel's.
std::optional<std::string> take_export(std::string& ptx, const std::string& name) {
  const std::size_t at = ptx.find(fmt::format(" {} = ", name));
  if (at == std::string::npos) return std::nullopt;
  const std::size_t value = ptx.find('=', at) + 1;
  const std::size_t end = ptx.find(';', at);
  std::string symbol{trim(std::string_view{ptx}.substr(value, end - value))};
  const std::size_t start = ptx.rfind('\n', at) + 1;
  ptx.erase(start, end + 1 - start);
  return ptx.find(fmt::format(".entry {}(", symbol)) == std::string::npos ? std::nullopt : std::optional{symbol};
}

class CudaExecutor final : public GpuExecutor {
 public:
  CudaExecutor() : GpuExecutor{Backend::cuda} {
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
    executor::Compilers compilers{
        .quick = [&](const Recipe& recipe) { return with_nvrtc(recipe); },
        .advice = "\nnvcc, which takes all standard and CUDA headers, is not installed with NVRTC."};
    if (nvcc_) compilers.offline = [&](const Recipe& recipe) { return with_nvcc(recipe, request.variant); };
    return compile_with(compilers, request);
  }

 private:
  [[nodiscard]] executor::Reply with_nvrtc(const Recipe& recipe) const {
    RtcProgram program{api_, recipe.text};
    for (const std::string& name : recipe.name_expressions) program.request_symbol(name);
    std::vector<std::string> options = options_for(recipe);
    options.emplace_back("--ptxas-options=-v");
    // NVRTC's cache starts the driver in every compile process, and ptxas does not run, or report, on a hit.
    if (std::pair{major_, minor_} >= std::pair{12, 9}) options.emplace_back("--no-cache");
    for (const fs::path& folder : headers_) options.push_back("-I" + folder.string());
    if (!program.compile(options)) {
      if (headers_.empty() && program.log().find("open source file \"cuda") != std::string::npos)
        throw Error{"cuda_fp16.h is not installed with {}; install the toolkit's headers", nvrtc_.path().string()};
      return executor::Rejected{explain_compile_failure(program.log())};
    }
    return describe_cubin(program.code(), program.log(),
                          strings_of(recipe.name_expressions, [&](const auto& name) { return program.symbol(name); }));
  }

  [[nodiscard]] executor::Reply with_nvcc(const Recipe& recipe, const Variant& variant) const {
    OfflineCompile nvcc{*nvcc_, options_for(recipe)};
    if (auto rejection = nvcc.run(recipe.text, "cu", {"-ptx", "-w", "--expt-relaxed-constexpr", "--extended-lambda"}))
      return executor::Rejected{std::move(*rejection)};
    std::string ptx = nvcc.output();
    std::vector<std::string> symbols;
    for (const EntryPoint& entry : variant.entries) {
      std::optional<std::string> symbol = take_export(ptx, export_name(symbols.size()));
      if (!symbol) return refuse_entry(entry);
      symbols.push_back(std::move(*symbol));
    }
    if (auto rejection = nvcc.run(ptx, "ptx", {"-cubin", "--ptxas-options=-v"}))
      return executor::Rejected{std::move(*rejection)};
    return describe_cubin({nvcc.output()}, nvcc.log(), symbols);
  }

  [[nodiscard]] std::string compiler_name() const override {
    // The file's name has the patch level too, except in repackaged toolkits.
    const std::string reported = fmt::format("{}.{}", major_, minor_);
    std::string name = "NVRTC " + (nvrtc_.version().starts_with(reported) ? nvrtc_.version() : reported);
    if (!nvcc_) return name;
    const std::string said = run_to_end({.arguments = {*nvcc_, "--version"}}).output;
    const std::size_t version = said.find(", V");
    return fmt::format("{} and nvcc {}", name, version == std::string::npos ? "?" : words(said.substr(version + 3))[0]);
  }

  [[nodiscard]] std::unique_ptr<Runtime> open_runtime() const override { return open_cuda_runtime(major_); }

  [[nodiscard]] std::vector<std::string> options_for(const Recipe& recipe) const {
    std::vector<std::string> options = recipe.options;
    // sm_90a came with CUDA 12.
    if (major_ < 12)
      std::ranges::replace(options, std::string{"--gpu-architecture=sm_90a"}, "--gpu-architecture=sm_90");
    return options;
  }

  [[nodiscard]] std::vector<fs::path> find_headers() const {
    // Distributions put libraries one folder deeper than the toolkit does, and pip has a folder for each part.
    const fs::path prefix = folder_.parent_path();
    for (const fs::path& folder : {prefix / "include", prefix / "../include", prefix / "../cuda_runtime/include"}) {
      if (!fs::exists(folder / "cuda_fp16.h")) continue;
      std::vector folders{folder, folder / "cccl", prefix / "../cuda_cccl/include", prefix / "../cuda_nvcc/include"};
      std::erase_if(folders, [](const fs::path& each) { return !fs::exists(each); });
      return folders;
    }
    return {};
  }

  Library nvrtc_ = find_nvrtc();
  fs::path folder_ = fs::canonical(nvrtc_.path()).parent_path();
  std::vector<fs::path> headers_ = find_headers();
  std::optional<fs::path> nvcc_ = find_in_toolkit(nvrtc_.path(), "nvcc");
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
