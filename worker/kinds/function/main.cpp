// Runs Python functions. To the code that verifies and times, the interpreter is one more kind of device.

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <set>

#include "common/base/text.h"
#include "worker/measure/device_executor.h"
#include "worker/python/interpreter.h"

namespace tunefarm::function {
namespace {

using namespace executor;

// Memory that Python maps too. It makes the fence on each side fault, so that a stray access cannot damage it.
class SharedBuffer final : public Buffer {
 public:
  explicit SharedBuffer(std::size_t size) : size_{size} {
    const auto page = static_cast<std::size_t>(getpagesize());
    const std::size_t whole = (size + page - 1) / page * page + 2 * fence_bytes;
    if (!file_.is_open() || ftruncate(file_.get(), static_cast<off_t>(whole)) != 0)
      throw_errno("cannot create a file in memory");
    data_ = static_cast<std::byte*>(mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), fence_bytes));
    if (data_ == MAP_FAILED) throw_errno(fmt::format("cannot map {} bytes", size));
  }
  SharedBuffer(const SharedBuffer&) = delete;
  SharedBuffer& operator=(const SharedBuffer&) = delete;
  ~SharedBuffer() override { munmap(data_, size_); }

  [[nodiscard]] std::string path() const { return fmt::format("/proc/{}/fd/{}", getpid(), file_.get()); }

  void write(std::size_t offset, std::span<const std::byte> data) override {
    std::memcpy(data_ + offset, data.data(), data.size());
  }
  void read(std::size_t offset, std::span<std::byte> data) const override {
    std::memcpy(data.data(), data_ + offset, data.size());
  }
  void fill(std::size_t offset, std::size_t size, std::byte value) override {
    std::memset(data_ + offset, std::to_integer<int>(value), size);
  }

 private:
  static constexpr std::size_t fence_bytes = 64 << 20;

  Descriptor file_{memfd_create("tensor", MFD_CLOEXEC)};
  std::size_t size_;
  std::byte* data_ = nullptr;
};

// Memory of PyTorch's or CuPy's, which Python frees when the next problem comes.
class GpuBuffer final : public Buffer {
 public:
  GpuBuffer(Interpreter& python, std::size_t tensor) : python_{python}, tensor_{tensor} {}

  void write(std::size_t offset, std::span<const std::byte> data) override { python_.write(tensor_, offset, data); }
  void read(std::size_t offset, std::span<std::byte> data) const override { python_.read(tensor_, offset, data); }
  void fill(std::size_t offset, std::size_t size, std::byte value) override {
    python_.fill(tensor_, offset, size, value);
  }

 private:
  Interpreter& python_;
  std::size_t tensor_;
};

class Call final : public Module {
 public:
  // The object's last line is the config. Any compiled code comes before that.
  Call(Interpreter& python, const std::string& object, std::set<std::string>& called)
      : python_{python}, config_{object.substr(object.rfind('\n') + 1)}, called_{called} {
    python_.choose(config_, {called_.contains(config_) ? "" : object.substr(0, object.size() - config_.size())});
  }

  void write_constant(const std::string& symbol, std::span<const std::byte> /*data*/) override {
    throw LaunchError{"a Python function has no __constant__ variable '{}'", symbol};
  }

  [[nodiscard]] bool may_compile() const override { return !called_.contains(config_); }

  Millis run(std::span<const KernelCall> /*calls*/, TimingMode mode) override {
    const Millis time = python_.run_function(mode, may_compile());
    called_.insert(config_);
    return time;
  }

 private:
  Interpreter& python_;
  std::string config_;
  std::set<std::string>& called_;
};

class PythonDevice final : public Device {
 public:
  explicit PythonDevice(Interpreter& python) : python_{python} {}

  // Verifying keeps copies of every tensor in main memory, wherever the function's own are.
  [[nodiscard]] std::size_t free_bytes() const override { return sysconf(_SC_PHYS_PAGES) / 2 * sysconf(_SC_PAGESIZE); }

  std::unique_ptr<Buffer> allocate(std::size_t size) override { return std::make_unique<SharedBuffer>(size); }

  std::unique_ptr<Buffer> allocate_for(std::size_t tensor, std::size_t size, std::size_t start) override {
    if (tensor >= python_.tensor_count()) return allocate(size);
    // A function may compile again for the tensors of a new problem.
    called_.clear();
    if (python_.is_on_gpu(tensor)) {
      python_.allocate(tensor, size, start, "");
      return std::make_unique<GpuBuffer>(python_, tensor);
    }
    auto buffer = std::make_unique<SharedBuffer>(size);
    python_.allocate(tensor, size, start, buffer->path());
    return buffer;
  }

  std::unique_ptr<Module> load(const Bytes& object) override {
    return std::make_unique<Call>(python_, object.data, called_);
  }

 private:
  Interpreter& python_;
  std::set<std::string> called_;  // The configs that have run on this problem.
};

class FunctionExecutor final : public DeviceExecutor {
  Reply compile(const Compile& request) override {
    const std::string& config = request.source.text.data;
    try {
      Reply reply = compiler_.compile(request.python.value(), config);
      if (auto* compiled = std::get_if<Compiled>(&reply)) compiled->object.data += config;
      return reply;
    } catch (const LaunchError& error) {
      const Fault fault = error.fault == Fault::raised ? Fault::compile_failed : error.fault;
      return Rejected{{fault, shorten(error.what(), longest_log)}};
    }
  }

  std::unique_ptr<Device> open_device(int /*position*/) override { return std::make_unique<PythonDevice>(python()); }

  Interpreter compiler_{[] {}};
};

}  // namespace
}  // namespace tunefarm::function

int main() {
  using namespace tunefarm;
  executor::kill_group_when_orphaned();
  return executor::serve([] { return std::make_unique<function::FunctionExecutor>(); });
}
