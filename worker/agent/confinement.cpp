#include "worker/agent/confinement.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "common/base/enums.h"
#include "common/base/error.h"
#include "common/base/text.h"
#include "spec/campaign/selection.h"

namespace tunefarm::worker {
namespace {

// NVIDIA_* and SLURM_* would take in API keys and SLURM_JWT.
constexpr auto passed_variables = names(
    "PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_*", "TZ", "XDG_CACHE_HOME", "LD_LIBRARY_PATH", "LD_PRELOAD",
    // ROCm
    "ROCM_*", "ROCR_*", "ROC_*", "HIP_*", "HIPRTC_*", "HSA_*", "AMD_*", "GPU_*", "DEVICE_LIB_PATH", "LLVM_PATH",
    // CUDA
    "CUDA_*", "NVRTC_*", "NVIDIA_VISIBLE_DEVICES", "NVIDIA_DRIVER_CAPABILITIES", "NVIDIA_TF32_OVERRIDE",
    // OpenCL's loaders and drivers
    "OCL_ICD_*", "OPENCL_*", "POCL_*", "RUSTICL_*", "IGC_*", "ZE_*", "TUNEFARM_OPENCL_DEVICES",
    // Compilers, and the interpreters of command solvers
    "CC", "CXX", "CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "COMPILER_PATH", "GCC_EXEC_PREFIX",
    "OMP_*", "ASAN_OPTIONS", "UBSAN_OPTIONS", "PYTHONPATH", "PYTHONHOME", "VIRTUAL_ENV", "CONDA_PREFIX", "TRITON_*",
    // Python and its array libraries
    "TUNEFARM_PYTHON", "PYTHONUSERBASE", "PYTHONNOUSERSITE", "NUMBA_*", "CUPY_*", "TORCH_*", "PYTORCH_*",
    "TORCHINDUCTOR_*", "OPENBLAS_*", "MKL_*",
    // Slurm, which selects devices through CUDA_VISIBLE_DEVICES, ROCR_VISIBLE_DEVICES and GPU_DEVICE_ORDINAL
    "SLURM_JOB_ID", "SLURM_JOB_GPUS", "SLURM_STEP_GPUS", "TUNEFARM_HOST_*", "TUNEFARM_CHECK_ON");

constexpr auto secret_variables = names("TUNEFARM_DB", "TUNEFARM_KEY", "TUNEFARM_DASHBOARD_TOKEN", "PG*");

bool is_named_in(std::string_view name, const auto& patterns) {
  return std::ranges::any_of(patterns, [&](std::string_view pattern) {
    return pattern.ends_with('*') ? name.starts_with(pattern.substr(0, pattern.size() - 1)) : name == pattern;
  });
}

std::vector<std::string> users_variables() {
  std::string list = environment("TUNEFARM_EXECUTOR_ENV");
  std::ranges::replace(list, ',', ' ');
  std::vector<std::string> patterns;
  for (const std::string_view pattern : words(list)) {
    if (!is_identifier(pattern.substr(0, pattern.size() - (pattern.ends_with('*') ? 1 : 0)))) {
      throw InputError{"TUNEFARM_EXECUTOR_ENV lists names, such as LM_LICENSE_FILE,TORCH_*; '{}' is not one",
                       split(pattern, '=').front()};
    }
    if (is_named_in(pattern, secret_variables)) {
      throw InputError{"TUNEFARM_EXECUTOR_ENV names {}, which executors never get; remove it", pattern};
    }
    patterns.emplace_back(pattern);
  }
  return patterns;
}

// Nothing for a process that has gone.
std::int64_t own_memory(const fs::path& process) {
  std::int64_t kib = 0;
  std::ifstream status{process / "status"};
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("RssAnon:") || line.starts_with("RssShmem:")) {
      kib += parse_number<std::int64_t>(words(line).at(1)).value_or(0);
    }
  }
  return kib * 1024;
}

}  // namespace

std::vector<std::string> executor_environment(const std::vector<std::string>& more) {
  if (const std::string place = environment("TUNEFARM_CHECK_ON"); !is_named_in(place, names("", "device", "host")))
    throw InputError{"TUNEFARM_CHECK_ON is '{}'; write device or host, or unset it", place};
  const std::vector<std::string> chosen = users_variables();
  std::vector<std::string> settings;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view name = split(*entry, '=').front();
    const bool wanted = is_named_in(name, passed_variables) || is_named_in(name, chosen) || is_named_in(name, more);
    if (wanted && !is_named_in(name, secret_variables)) settings.emplace_back(*entry);
  }
  return settings;
}

std::int64_t executor_memory_limit() {
  const std::string chosen = environment("TUNEFARM_EXECUTOR_MEMORY");
  if (chosen.empty()) return sysconf(_SC_PHYS_PAGES) / 2 * sysconf(_SC_PAGESIZE);
  try {
    const std::int64_t bytes = parse_bytes(chosen);
    if (bytes < 64 << 20) throw InputError{"'{}' is less than 64MiB", chosen};
    return bytes;
  } catch (const InputError& error) {
    throw InputError{"TUNEFARM_EXECUTOR_MEMORY: {}", error.what()};
  }
}

std::int64_t memory_of_family(pid_t process) {
  std::int64_t bytes = 0;
  for (std::vector<pid_t> waiting{process}; !waiting.empty();) {
    const fs::path folder = fmt::format("/proc/{}", waiting.back());
    waiting.pop_back();
    bytes += own_memory(folder);
    std::error_code gone;
    for (fs::directory_iterator task{folder / "task", gone}; task != fs::directory_iterator{}; task.increment(gone)) {
      std::ifstream children{task->path() / "children"};
      for (pid_t child = 0; children >> child;) waiting.push_back(child);
    }
  }
  return bytes;
}

}  // namespace tunefarm::worker
