#include "coordinator/service/flood_guard.h"

#include <fcntl.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include "common/base/files.h"
#include "common/protocol/messages.h"

namespace tunefarm {
namespace {

std::string local_address(int fd) {
  sockaddr_storage address{};
  socklen_t size = sizeof address;
  if (getsockname(fd, reinterpret_cast<sockaddr*>(&address), &size) != 0) return {};
  return {reinterpret_cast<const char*>(&address), size};
}

// 0 for what is not a TCP socket.
std::uint64_t bytes_received(int fd) {
  tcp_info info{};
  socklen_t size = sizeof info;
  return getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &size) == 0 ? info.tcpi_bytes_received : 0;
}

}  // namespace

void FloodGuard::opened(int fd) { peers_[fd] = {.address = local_address(fd)}; }

void FloodGuard::finished_message(int fd) {
  if (const auto peer = peers_.find(fd); peer != peers_.end()) peer->second.has_finished = true;
}

int FloodGuard::sweep() {
  int ended = 0;
  for (auto& [fd, peer] : peers_) {
    const std::uint64_t received = bytes_received(fd);
    if (std::exchange(peer.has_finished, false)) peer.bytes_at_last_message = received;
    if (received <= peer.bytes_at_last_message + 2 * message::largest_message) continue;
    // ZeroMQ's thread may close the descriptor at any time, and its number then goes to another file.
    const Descriptor held{fcntl(fd, F_DUPFD_CLOEXEC, 0)};
    if (local_address(held.get()) == peer.address && shutdown(held.get(), SHUT_RDWR) == 0) ++ended;
    peer.bytes_at_last_message = received;
  }
  return ended;
}

}  // namespace tunefarm
