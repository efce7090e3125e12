#include "worker/backends/gpu/executor.h"

#include "common/base/text.h"
#include "worker/backends/gpu/device.h"

namespace tunefarm::gpu {
namespace {

executor::Description describe_devices(std::string compiler, const std::function<std::shared_ptr<Runtime>()>& open) {
  executor::Description description{.toolchain = {std::move(compiler)}};
  try {
    const std::shared_ptr<Runtime> runtime = open();
    description.toolchain.runtime = runtime->version();
    for (int i = 0; i < runtime->device_count(); ++i) description.devices.push_back(runtime->describe(i));
  } catch (const Error& error) {
    description.devices.clear();
    description.why_no_devices = error.what();
  }
  return description;
}

}  // namespace

executor::Description GpuExecutor::describe() {
  return describe_devices(fmt::format("{} prelude {:.8}", compiler_name(), prelude_hash({backend_}).hex),
                          [this] { return runtime(); });
}

executor::Description ExecutorWithoutCompiler::describe() {
  executor::Description description =
      describe_devices("no compiler", [this] { return open_runtime_ ? open_runtime_() : throw Error{"{}", why_}; });
  description.why_no_compiler = why_;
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
