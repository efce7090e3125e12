#include "worker/backends/host/device/host_buffer.h"

#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "common/base/files.h"

namespace tunefarm::host {
namespace {

constexpr std::size_t fence_bytes = 64 << 20;

struct Overrun {
  std::uint64_t from = 0;
  std::uint64_t to = 0;
  std::string line;
};

Overrun& watched_overrun() {
  static Overrun overrun;
  return overrun;
}

// The handler is reset as it is called, so raising the signal again ends the process.
void explain_fault(int number, siginfo_t* fault, void* /*context*/) {
  const Overrun& overrun = watched_overrun();
  const auto address = reinterpret_cast<std::uint64_t>(fault->si_addr);
  if (address >= overrun.from && address < overrun.to) {
    std::ignore = ::write(STDERR_FILENO, overrun.line.data(), overrun.line.size());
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
  if (watched_overrun().from == address()) watched_overrun() = {};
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

void HostBuffer::explain_overruns(const std::string& line) {
  watched_overrun() = {address(), address() + mapped_ - fence_bytes, line + '\n'};
  struct sigaction action{};
  action.sa_sigaction = explain_fault;
  action.sa_flags = static_cast<int>(SA_SIGINFO | SA_RESETHAND);
  if (sigaction(SIGSEGV, &action, nullptr) != 0) throw_errno("cannot watch for faults");
}

std::byte* HostBuffer::data() const { return start_ + fence_bytes; }

}  // namespace tunefarm::host
