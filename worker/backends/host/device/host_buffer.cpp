#include "worker/backends/host/device/host_buffer.h"

#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "common/base/files.h"

namespace tunefarm::host {
namespace {

constexpr std::size_t fence_bytes = 64 << 20;

struct Fence {
  const HostBuffer* owner = nullptr;
  const std::byte* start = nullptr;
  std::string line;
};

// Only an executor has any, and it uses them from one thread.
std::vector<Fence>& explained_fences() {
  static std::vector<Fence> fences;
  return fences;
}

// The handler is reset as it is called, so raising the signal again ends the process.
void explain_fault(int number, siginfo_t* fault, void* /*context*/) {
  const auto* const address = static_cast<const std::byte*>(fault->si_addr);
  for (const Fence& fence : explained_fences()) {
    if (address >= fence.start && address < fence.start + fence_bytes)
      std::ignore = ::write(STDERR_FILENO, fence.line.data(), fence.line.size());
  }
  std::raise(number);
}

}  // namespace

HostBuffer::HostBuffer(std::size_t size)
    : mapped_{size + 2 * fence_bytes},
      start_{static_cast<std::byte*>(mmap(nullptr, mapped_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))} {
  if (start_ == MAP_FAILED) throw_errno(fmt::format("cannot map {} bytes", size));
  if (mprotect(data(), size, PROT_READ | PROT_WRITE) != 0) {
    munmap(start_, mapped_);
    throw Error{"cannot allocate {} bytes", size};
  }
}

HostBuffer::~HostBuffer() {
  std::erase_if(explained_fences(), [this](const Fence& fence) { return fence.owner == this; });
  munmap(start_, mapped_);
}

void HostBuffer::write(std::size_t offset, std::span<const std::byte> bytes) {
  std::memcpy(data() + offset, bytes.data(), bytes.size());
}

void HostBuffer::read(std::size_t offset, std::span<std::byte> bytes) const {
  std::memcpy(bytes.data(), data() + offset, bytes.size());
}

void HostBuffer::fill(std::size_t offset, std::size_t size, std::byte value) {
  std::memset(data() + offset, std::to_integer<int>(value), size);
}

void HostBuffer::explain_faults(const std::string& before, const std::string& after) {
  explained_fences().push_back({this, start_, before + '\n'});
  explained_fences().push_back({this, start_ + mapped_ - fence_bytes, after + '\n'});
  struct sigaction action{};
  action.sa_sigaction = explain_fault;
  action.sa_flags = static_cast<int>(SA_SIGINFO | SA_RESETHAND);
  if (sigaction(SIGSEGV, &action, nullptr) != 0) throw_errno("cannot watch for faults");
}

std::byte* HostBuffer::data() const { return start_ + fence_bytes; }

}  // namespace tunefarm::host
