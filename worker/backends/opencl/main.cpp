#include <cstdlib>

#include "worker/backends/opencl/driver/compiler.h"
#include "worker/backends/opencl/driver/device.h"
#include "worker/measure/device_executor.h"

namespace tunefarm::opencl {
namespace {

class ClExecutor final : public executor::DeviceExecutor {
 public:
  executor::Description describe() override {
    executor::Description description{.toolchain = machine_.chosen.front().toolchain,
                                      .passed_over = machine_.passed_over};
    for (const Found& found : machine_.chosen) description.devices.push_back(found.info);
    return description;
  }

  executor::Reply compile(const executor::Compile& request) override {
    const auto found =
        std::ranges::find(machine_.chosen, request.target, [](const Found& each) { return each.info.target; });
    if (found == machine_.chosen.end())
      throw Error{"OpenCL compiles only for a device that it has, and {} is not here", request.target.describe()};
    return compilers_.try_emplace(found->device, *found).first->second.compile(request);
  }

 private:
  std::unique_ptr<executor::Device> open_device(int position) override {
    if (position < 0 || position >= std::ssize(machine_.chosen))
      throw Error{"there is no device {}: this process sees {}", position, machine_.chosen.size()};
    const Found& found = machine_.chosen[position];
    const Access access = found.info.target.hardware() == Hardware::cpu ? Access::mapping : Access::copying;
    return opencl::open_device(found, access, [this] { pulse(); });
  }

  [[nodiscard]] bool can_check_on_device() const override { return true; }

  Machine machine_ = find_devices();
  std::map<Handle, Compiler> compilers_;  // By device.
};

}  // namespace
}  // namespace tunefarm::opencl

int main() {
  // The farm keeps binaries itself; PoCL's cache would only fill the user's home.
  setenv("POCL_CACHE_DIR", (tunefarm::fs::temp_directory_path() / "pocl").c_str(), 0);
  return tunefarm::executor::serve([] { return std::make_unique<tunefarm::opencl::ClExecutor>(); });
}
