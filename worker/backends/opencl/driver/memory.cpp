#include "worker/backends/opencl/driver/memory.h"

namespace tunefarm::opencl {
namespace {

constexpr unsigned blocking = 1;
constexpr Flags profiling = 2;
constexpr Flags read_write = 1;
constexpr Flags in_host_memory = 16;
constexpr Flags map_to_read_and_write = 3;

}  // namespace

Queue::Queue(const Found& found, Access chosen)
    : device{found.device},
      access{chosen},
      context{found.open_context()},
      handle{api().queue(context.get(), device, profiling)} {}

ClBuffer::ClBuffer(Queue& queue, size_t size)
    : queue_{queue},
      size_{std::max<size_t>(size, 1)},
      memory_{api().buffer(queue.context.get(), read_write | (queue.access == Access::mapping ? in_host_memory : 0),
                           size_, nullptr)} {
  queue_.allocated += size_;
}

ClBuffer::~ClBuffer() {
  queue_.allocated -= size_;
  try {
    unmap();
  } catch (const Failure&) {
    return;  // The device is lost, as the next call will say.
  }
}

Handle ClBuffer::lend(size_t offset) const {
  constexpr unsigned region = 0x1220;
  unmap();
  if (offset == 0) return memory_.get();
  if (!parts_.contains(offset))
    parts_.emplace(offset,
                   api().sub_buffer(memory_.get(), read_write, region, std::array{offset, size_ - offset}.data()));
  return parts_.at(offset).get();
}

void ClBuffer::take_back() const {
  if (queue_.access != Access::mapping || mapped_ != nullptr) return;
  mapped_ = static_cast<std::byte*>(
      api().map(queue_.handle.get(), memory_.get(), 0, map_to_read_and_write, 0, size_, 0, nullptr, nullptr));
}

std::byte* ClBuffer::mapped() const {
  if (queue_.access == Access::mapping && mapped_ == nullptr) {
    take_back();
    api().finish(queue_.handle.get());
  }
  return mapped_;
}

void ClBuffer::unmap() const {
  if (mapped_ != nullptr)
    api().unmap(queue_.handle.get(), memory_.get(), std::exchange(mapped_, nullptr), 0, nullptr, nullptr);
}

void ClBuffer::write(size_t offset, std::span<const std::byte> data) {
  if (std::byte* bytes = mapped()) {
    std::copy_n(data.data(), data.size(), bytes + offset);
  } else if (!data.empty()) {
    api().write(queue_.handle.get(), memory_.get(), blocking, offset, data.size(), data.data(), 0, nullptr, nullptr);
  }
}

void ClBuffer::read(size_t offset, std::span<std::byte> data) const {
  if (const std::byte* bytes = mapped()) {
    std::copy_n(bytes + offset, data.size(), data.data());
  } else if (!data.empty()) {
    api().read(queue_.handle.get(), memory_.get(), blocking, offset, data.size(), data.data(), 0, nullptr, nullptr);
  }
}

void ClBuffer::fill(size_t offset, size_t size, std::byte value) {
  if (std::byte* bytes = mapped()) {
    std::fill_n(bytes + offset, size, value);
    return;
  }
  // A pattern of one byte is slow on some drivers.
  std::array<std::byte, 16> pattern{};
  pattern.fill(value);
  const size_t bulk = offset % pattern.size() == 0 ? size / pattern.size() * pattern.size() : 0;
  const auto put = [&](size_t width, size_t start, size_t bytes) {
    if (bytes > 0)
      api().fill(queue_.handle.get(), memory_.get(), pattern.data(), width, start, bytes, 0, nullptr, nullptr);
  };
  put(pattern.size(), offset, bulk);
  put(1, offset + bulk, size - bulk);
  api().finish(queue_.handle.get());
}

}  // namespace tunefarm::opencl
