#include "tests/worker/backends/gpu/fake/fake_gpu.h"

#include <elf.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>

namespace tunefarm::test::fake {
namespace {

// The vendors share these numbers.
enum Status {
  invalid_value = 1,
  out_of_memory = 2,
  no_device = 100,
  invalid_image = 200,
  not_found = 500,
  illegal_address = 700,
};

std::string setting(const char* name, const char* fallback = "") {
  const char* value = std::getenv(name);
  return value != nullptr ? value : fallback;
}

std::size_t volume(const std::array<unsigned, 3>& extent) { return std::size_t{extent[0]} * extent[1] * extent[2]; }

std::string packed_arguments(const Launch& launch) {
  require(launch.parameters == nullptr || launch.extra == nullptr, "a launch has kernelParams or extra, not both");
  require(launch.parameters == nullptr, "ROCm 5 documents kernelParams as not implemented");
  if (launch.extra == nullptr) return "";
  void* const* extra = launch.extra;
  require(extra[0] == launch.tags[0] && extra[2] == launch.tags[1] && extra[4] == launch.tags[2],
          "extra is BUFFER_POINTER, buffer, BUFFER_SIZE, &size, END");
  return {static_cast<const char*>(extra[1]), *static_cast<const std::size_t*>(extra[3])};
}

template <class T>
T read_at(const std::string& image, std::size_t offset) {
  T value{};
  std::memcpy(&value, &image.at(offset), sizeof value);
  return value;
}

// 0 if the code object has no such variable.
std::size_t size_of_variable(const std::string& image, std::string_view name) {
  const auto header = read_at<Elf64_Ehdr>(image, 0);
  const auto section = [&](std::size_t i) {
    return read_at<Elf64_Shdr>(image, header.e_shoff + i * sizeof(Elf64_Shdr));
  };
  for (std::size_t i = 0; i < header.e_shnum; ++i) {
    const Elf64_Shdr table = section(i);
    for (std::size_t at = 0; table.sh_type == SHT_SYMTAB && at < table.sh_size; at += sizeof(Elf64_Sym)) {
      const auto symbol = read_at<Elf64_Sym>(image, table.sh_offset + at);
      if (name == &image.at(section(table.sh_link).sh_offset + symbol.st_name)) return symbol.st_size;
    }
  }
  return 0;
}

}  // namespace

void require(bool kept, const char* contract) {
  if (kept) return;
  std::fprintf(stderr, "fake GPU: %s\n", contract);
  std::abort();
}

Gpu& gpu() {
  static Gpu instance;
  return instance;
}

Gpu::Gpu() : devices_{std::stoi(setting("FAKE_GPU_DEVICES", "1"))}, trace_{setting("FAKE_GPU_TRACE")} {
  std::istringstream{setting("FAKE_GPU_FAIL")} >> failing_call_ >> failing_status_;
}

Gpu::~Gpu() {
  drain();
  const std::size_t held = allocations_.size() + streams_.size() + events_.size() + modules_.size() + contexts_;
  require(held <= failed_releases_, "every buffer, stream, event, module and context is released before exit");
  for (const auto& [address, size] : allocations_) std::free(const_cast<char*>(address));
}

int Gpu::enter(const std::string& function) {
  if (!trace_.empty()) std::ofstream{trace_, std::ios::app} << function << '\n';
  require(initialised_ || function.ends_with("Init"), "the runtime is initialised first");
  const std::string number = std::to_string(++calls_);
  if (failing_call_ != number && failing_call_ != function) return success;
  for (const char* verb : {"Free", "Destroy", "Unload", "Release"}) {
    if (function.find(verb) != std::string::npos) ++failed_releases_;
  }
  // A device whose wait fails is lost: it drops its copies and fails every later wait.
  if (function.ends_with("Synchronize")) {
    fault_ = failing_status_;
    drain();
  }
  return failing_status_;
}

int Gpu::init(unsigned flags) {
  require(flags == 0, "the flags of init are 0");
  initialised_ = devices_ > 0;
  return initialised_ ? success : no_device;
}

void Gpu::check_device(int device) const { require(device >= 0 && device < devices_, "the device exists"); }

void Gpu::select(int device) {
  check_device(device);
  if (!trace_.empty()) std::ofstream{trace_ + ".device"} << device;
  selected_ = true;
}

void Gpu::release_context() { require(contexts_-- > 0, "only a retained context is released"); }

void* Gpu::new_handle() {
  require(selected_, "a device is selected before it is used");
  return &handles_.emplace_back();
}

std::size_t Gpu::free_bytes() const {
  std::size_t left = memory_bytes;
  for (const auto& [address, size] : allocations_) left -= size;
  return left;
}

int Gpu::allocate(void** address, std::size_t size) {
  require(selected_, "a device is selected before it is used");
  if (size == 0) return invalid_value;
  if (size > free_bytes() || posix_memalign(address, 256, size) != 0) return out_of_memory;
  allocations_[static_cast<char*>(*address)] = size;
  return success;
}

void Gpu::free(void* address) {
  drain();
  require(allocations_.erase(static_cast<char*>(address)) == 1, "only allocated memory is freed");
  std::free(address);
}

void Gpu::check_range(const void* address, std::size_t size) const {
  const auto* start = static_cast<const char*>(address);
  const auto found = allocations_.lower_bound(start);
  require(found != allocations_.end() && start - found->first + size <= found->second,
          "device memory is used within one allocation");
}

void Gpu::copy_in(void* to, const void* from, std::size_t size, void* stream) {
  check_range(to, size);
  enqueue(stream, [=, this] {
    if (fault_ == success) std::memcpy(to, from, size);
  });
}

void Gpu::copy_out(void* to, const void* from, std::size_t size, void* stream) {
  check_range(from, size);
  enqueue(stream, [=, this] {
    if (fault_ == success) std::memcpy(to, from, size);
  });
}

void Gpu::fill(void* to, unsigned char value, std::size_t size, void* stream) {
  check_range(to, size);
  require(queue_.empty() || size > cache_bytes, "a fill behind a gate is larger than the cache");
  enqueue(stream, [=, this] {
    std::memset(to, value, size);
    clock_ += 1000;
  });
}

void* Gpu::create_stream() { return *streams_.insert(new_handle()).first; }

void Gpu::destroy_stream(void* stream) {
  drain();
  require(streams_.erase(stream) == 1, "only a live stream is destroyed");
}

void Gpu::enqueue(void* stream, std::function<void()> work) {
  require(streams_.contains(stream), "work goes to a live stream");
  queue_.push_back(std::move(work));
}

void Gpu::drain() {
  for (; !queue_.empty(); queue_.pop_front()) queue_.front()();
}

int Gpu::synchronize(void* stream) {
  require(streams_.contains(stream), "only a live stream is synchronized");
  drain();
  return fault_;
}

void* Gpu::create_event() { return events_.emplace(new_handle(), Event{}).first->first; }

void Gpu::destroy_event(void* event) {
  drain();
  require(events_.erase(event) == 1, "only a live event is destroyed");
}

void Gpu::record(void* event, void* stream) {
  require(events_.contains(event), "only a live event is recorded");
  events_[event].complete = false;
  enqueue(stream, [=, this] { events_[event] = {.complete = true, .time = clock_}; });
}

float Gpu::elapsed(void* start, void* stop) {
  require(events_.contains(start) && events_.contains(stop), "times are taken between live events");
  require(events_[start].complete && events_[stop].complete, "both events are recorded and complete");
  return static_cast<float>(events_[stop].time - events_[start].time);
}

int Gpu::load(void** module, const void* image) {
  const auto* bytes = static_cast<const char*>(image);
  if (std::strncmp(bytes, ELFMAG, SELFMAG) != 0) return invalid_image;
  Elf64_Ehdr header;
  std::memcpy(&header, image, sizeof header);
  *module = new_handle();
  modules_[*module].assign(bytes, header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr));
  return success;
}

void Gpu::unload(void* module) {
  require(running_kernels_ == 0, "a module is unloaded only when its kernels have finished");
  require(modules_.erase(module) == 1, "only a loaded module is unloaded");
  while (const auto variable = variables_.extract(module)) free(variable.mapped());
}

int Gpu::find_function(void** function, void* module, const char* name) {
  require(modules_.contains(module), "functions come from a loaded module");
  if (modules_[module].find(std::string{name} + '\0') == std::string::npos) return not_found;
  *function = new_handle();
  kernels_[*function] = {module, name};
  return success;
}

int Gpu::find_variable(void** address, std::size_t* size, void* module, const char* name) {
  require(modules_.contains(module), "variables come from a loaded module");
  *size = size_of_variable(modules_[module], name);
  if (*size == 0) return not_found;
  if (const int status = allocate(address, *size); status != success) return status;
  variables_.emplace(module, *address);
  last_variable_ = static_cast<const float*>(std::memset(*address, 0, *size));
  return success;
}

int Gpu::launch(const Launch& launch) {
  const auto kernel = kernels_.find(launch.function);
  require(kernel != kernels_.end() && modules_.contains(kernel->second.module), "the kernel's module is loaded");
  const std::size_t block = volume(launch.block);
  const std::size_t threads = block * volume(launch.grid);
  if (threads == 0 || block > 1024) return invalid_value;
  ++running_kernels_;
  enqueue(launch.stream, [=, this, name = kernel->second.name, arguments = packed_arguments(launch)] {
    if (name.find("fault") != std::string::npos) fault_ = illegal_address;
    if (name.find("scale") != std::string::npos) scale(arguments, threads, 1);
    if (name.find("weigh") != std::string::npos) scale(arguments, threads, *last_variable_);
    clock_ += 1.0 / static_cast<double>(block);
    --running_kernels_;
  });
  return success;
}

void Gpu::scale(const std::string& arguments, std::size_t threads, float weight) const {
  struct {
    const float* x;
    float factor;
    float* y;
    long long n;
  } given{};
  require(arguments.size() == sizeof given, "the arguments are packed with their natural alignment");
  std::memcpy(&given, arguments.data(), sizeof given);
  const std::size_t count = std::min<std::size_t>(threads, given.n);
  check_range(given.x, count * sizeof(float));
  check_range(given.y, count * sizeof(float));
  for (std::size_t i = 0; i < count; ++i) given.y[i] = weight * given.factor * given.x[i];
}

}  // namespace tunefarm::test::fake
