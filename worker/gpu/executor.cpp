#include "worker/gpu/executor.h"

#include "common/embedded.h"
#include "common/text.h"
#include "worker/gpu/device.h"

namespace tunefarm::gpu {
namespace {

std::string prelude_part(std::string_view file) {
  return std::string{embedded_files().at(fmt::format("worker/prelude/{}", file))};
}

}  // namespace

GpuExecutor::GpuExecutor(std::string_view prelude_file)
    : prelude_{prelude_part("hip_and_cuda.h") + prelude_part(prelude_file)} {}

executor::Description GpuExecutor::describe() {
  executor::Description description;
  description.toolchain.compiler = fmt::format("{} prelude {:.8}", compiler_name(), hash_of(prelude_).hex);
  try {
    description.toolchain.runtime = runtime()->version();
    for (int i = 0; i < runtime()->device_count(); ++i) description.devices.push_back(runtime()->describe(i));
  } catch (const Error& error) {
    description.devices.clear();
    description.why_no_devices = error.what();
  }
  return description;
}

std::optional<executor::Rejected> GpuExecutor::refuse_unknown(const std::string& processor,
                                                              std::span<const std::string> known) const {
  if (std::ranges::find(known, processor) != known.end()) return std::nullopt;
  return executor::Rejected{{Fault::compile_failed, fmt::format("{} does not know {}; it knows {}", compiler_name(),
                                                                processor, join(known, ", "))}};
}

std::unique_ptr<executor::Device> GpuExecutor::open_device(int position) {
  return gpu::open_device(runtime(), position);
}

const std::shared_ptr<Runtime>& GpuExecutor::runtime() {
  if (!runtime_) runtime_ = open_runtime();
  return runtime_;
}

}  // namespace tunefarm::gpu
