#include "worker/backends/miopen/device.h"

#include "miopen/provider/kernel_cache.h"
#include "miopen/provider/runner_process.h"
#include "worker/verify/workspace.h"

namespace tunefarm::miopen {
namespace {

using namespace executor;

[[noreturn]] void blame_config(Fault fault, std::string_view text) {
  LaunchError error{"{}", text};
  error.fault = fault;
  throw error;  // NOLINT(misc-throw-by-value-catch-by-reference, cert-err09-cpp, cert-err61-cpp)
}

class RunnerBuffer final : public Buffer {
 public:
  RunnerBuffer(RunnerProcess& runner, std::size_t size) : runner_{runner}, address_{runner.allocate(size)} {}
  RunnerBuffer(const RunnerBuffer&) = delete;
  RunnerBuffer& operator=(const RunnerBuffer&) = delete;
  ~RunnerBuffer() override {
    try {
      runner_.free(address_);
    } catch (const std::exception&) {
      return;  // The device is lost, as the next call will say.
    }
  }

  static std::uint64_t address_of(const BufferArgument& part) {
    return static_cast<const RunnerBuffer*>(part.buffer)->address_ + part.offset;
  }

  void write(std::size_t offset, std::span<const std::byte> data) override { runner_.write(address_ + offset, data); }
  void read(std::size_t offset, std::span<std::byte> data) const override { runner_.read(address_ + offset, data); }
  void fill(std::size_t offset, std::size_t size, std::byte value) override {
    runner_.fill(address_ + offset, size, value);
  }

 private:
  RunnerProcess& runner_;
  std::uint64_t address_;
};

// Only MIOpen can say how much workspace a solver needs, so that is the module's own.
class ChosenConfig final : public Module {
 public:
  ChosenConfig(RunnerProcess& runner, Workspace& workspace) : runner_{runner}, workspace_{workspace} {}

  void write_constant(const std::string& symbol, std::span<const std::byte> /*data*/) override {
    throw LaunchError{"MIOpen has no __constant__ variable '{}'", symbol};
  }
  [[nodiscard]] bool may_compile() const override { return !workspace_bytes_; }
  [[nodiscard]] std::optional<std::int64_t> workspace_bytes() const override { return workspace_bytes_; }
  void poison_own_memory(Poison poison) override { poison_ = poison; }

  Millis run(std::span<const KernelCall> calls, TimingMode /*mode*/) override {
    const std::vector<KernelArgument>& arguments = calls[0].arguments;
    const bool is_first = may_compile();
    if (is_first) {
      const MiopenCall call = MiopenCall::from_text(std::get<Bytes>(arguments.back()).data);
      workspace_bytes_ = blaming_config([&] { return runner_.choose(call); }).workspace_bytes;
      workspace_.resize(static_cast<std::size_t>(*workspace_bytes_));
    }
    workspace_.reset(poison_);
    const auto tensor = [&](std::size_t at) {
      return RunnerBuffer::address_of(std::get<BufferArgument>(arguments.at(at)));
    };
    const std::array addresses{tensor(0), tensor(1), tensor(2),
                               RunnerBuffer::address_of(workspace_.buffer().argument())};
    const Millis time = blaming_config([&] { return runner_.run(addresses, is_first); });
    if (const std::optional<std::string> damage = workspace_.take_damage()) blame_config(Fault::out_of_bounds, *damage);
    return time;
  }

 private:
  template <class Action>
  static std::invoke_result_t<Action> blaming_config(const Action& action) {
    try {
      return action();
    } catch (const Failure& failure) {
      blame_config(failure.fault, failure.what());
    }
  }

  RunnerProcess& runner_;
  Workspace& workspace_;
  std::optional<std::int64_t> workspace_bytes_;
  Poison poison_ = Poison::nan;
};

class RunnerDevice final : public Device {
 public:
  RunnerDevice(const Install& install, int position, const Pulse& pulse)
      : install_{install}, gpu_{install.gpus.at(position)}, runner_{install, position, pulse} {}

  [[nodiscard]] std::size_t free_bytes() const override { return runner_.free_bytes(); }
  std::unique_ptr<Buffer> allocate(std::size_t size) override { return std::make_unique<RunnerBuffer>(runner_, size); }
  std::unique_ptr<Module> load(const Bytes& object) override {
    give_kernels(install_, gpu_, object);
    return std::make_unique<ChosenConfig>(runner_, workspace_);
  }

 private:
  const Install& install_;
  const Gpu& gpu_;
  mutable RunnerProcess runner_;
  Workspace workspace_{*this, 3};
};

}  // namespace

std::unique_ptr<Device> open_runner(const Install& install, int position, const Pulse& pulse) {
  return std::make_unique<RunnerDevice>(install, position, pulse);
}

}  // namespace tunefarm::miopen
