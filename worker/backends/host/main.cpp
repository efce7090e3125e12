#include "worker/backends/host/compiler.h"
#include "worker/backends/host/device/host_device.h"
#include "worker/measure/device_executor.h"

namespace tunefarm::host {
namespace {

class HostExecutor final : public executor::DeviceExecutor {
 public:
  executor::Description describe() override {
    const DeviceInfo device = describe_host_device();
    executor::Description description{.toolchain = {"no compiler", "fibers"}, .devices = {device}};
    try {
      description.toolchain.compiler = compiler_identity(device.target.limits.warp_size);
    } catch (const Error& error) {
      description.why_no_compiler = error.what();
    }
    return description;
  }

  executor::Reply compile(const executor::Compile& request) override { return host::compile(request); }

 private:
  std::unique_ptr<executor::Device> open_device(int position) override {
    if (position != 0) throw Error{"the host back end has one device, and no device {}", position};
    return open_host_device();
  }

  [[nodiscard]] bool can_check_on_device() const override { return true; }
};

}  // namespace
}  // namespace tunefarm::host

int main() {
  return tunefarm::executor::serve([] { return std::make_unique<tunefarm::host::HostExecutor>(); });
}
