#include "coordinator/dashboard/http/listener.h"

#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <memory>

#include "common/base/error.h"
#include "common/base/log.h"
#include "common/base/text.h"

namespace tunefarm::http {
namespace {

constexpr int serving_threads = 16;
constexpr std::chrono::seconds reading_time{3};
constexpr std::chrono::seconds writing_time{10};

using Resolved = std::unique_ptr<addrinfo, void (*)(addrinfo*)>;

// Null unless the host is a number. It asks no name server.
Resolved resolve(const Address& address) {
  const addrinfo hints{.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const bool is_known = getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &hints, &found) == 0;
  return {is_known ? found : nullptr, freeaddrinfo};
}

std::string spell(const Address& address) {
  return address.host.find(':') == std::string::npos ? fmt::format("{}:{}", address.host, address.port)
                                                     : fmt::format("[{}]:{}", address.host, address.port);
}

Descriptor listen_on(const Address& address) {
  const Resolved place = resolve(address);
  if (!place) throw InputError{"'{}' is not an IP address", address.host};
  Descriptor listening{socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)};
  const int yes = 1;
  // Browsers open connections before they need them. Deferred, those take no thread until they speak.
  const int silent_seconds = 30;
  if (!listening.is_open() || setsockopt(listening.get(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) != 0 ||
      bind(listening.get(), place->ai_addr, place->ai_addrlen) != 0 || listen(listening.get(), 64) != 0) {
    throw InputError{"cannot listen on {}: {}", spell(address), std::strerror(errno)};
  }
  setsockopt(listening.get(), IPPROTO_TCP, TCP_DEFER_ACCEPT, &silent_seconds, sizeof silent_seconds);
  return listening;
}

Address address_of(const Descriptor& listening) {
  sockaddr_storage storage{};
  auto* bound = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof storage;
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  if (getsockname(listening.get(), bound, &size) != 0 ||
      getnameinfo(bound, size, host.data(), NI_MAXHOST, port.data(), NI_MAXSERV, NI_NUMERICHOST | NI_NUMERICSERV) !=
          0) {
    throw_errno("cannot tell the dashboard's address");
  }
  return {host.data(), parse_number<std::uint16_t>(port.data()).value()};
}

// Where the blank line ends, or else npos.
std::size_t end_of_head(std::string_view received) {
  const std::size_t blank = std::min(received.find("\n\r\n"), received.find("\n\n"));
  return blank == std::string_view::npos ? blank : received.find('\n', blank + 1) + 1;
}

}  // namespace

Address parse_address(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  const auto port = parse_number<std::uint16_t>(text.substr(colon + 1));
  std::string_view host = colon == std::string_view::npos ? "localhost" : text.substr(0, colon);
  const bool is_bracketed = host.starts_with('[') && host.ends_with(']');
  if (is_bracketed) host = host.substr(1, host.size() - 2);
  Address address{.port = port.value_or(0)};
  if (host != "localhost") address.host = host;
  if (!port || is_bracketed != (host.find(':') != std::string_view::npos) || !resolve(address)) {
    throw InputError{"'{}' is not a port, or an IP address and a port, such as 8642, 0.0.0.0:8642 or [::1]:8642", text};
  }
  return address;
}

Listener::Listener(const Address& address, Handler handler)
    : handler_{std::move(handler)}, socket_{listen_on(address)} {
  const Address bound = address_of(socket_);
  const bool is_loopback =
      bound.host == "::1" || bound.host.starts_with("127.") || bound.host.starts_with("::ffff:127.");
  hosts_ = is_loopback ? Hosts::loopback : Hosts::any;
  url_ = fmt::format("http://{}/", spell(bound));
  try {
    while (threads_.size() < serving_threads) threads_.emplace_back([this] { accept_until_stopped(); });
  } catch (const std::system_error&) {
    // Under a limit on processes, fewer will do.
    if (threads_.empty()) throw;
  }
}

Listener::~Listener() {
  // A child that is between fork and exec holds the pipe open, so closing it might wake nobody yet.
  std::ignore = write(stop_.write_end.get(), "x", 1);
  for (std::thread& thread : threads_) thread.join();
}

bool Listener::await(int socket, short event, Clock::time_point deadline) const {
  while (Clock::now() < deadline) {
    std::array<pollfd, 2> watched{{{.fd = stop_.read_end.get(), .events = POLLIN}, {.fd = socket, .events = event}}};
    const double patience = std::clamp(Millis{deadline - Clock::now()}.count(), 1.0, 60'000.0);
    if (poll(watched.data(), watched.size(), static_cast<int>(patience)) > 0) return watched[0].revents == 0;
  }
  return false;
}

void Listener::accept_until_stopped() {
  while (await(socket_.get(), POLLIN, Clock::time_point::max())) {
    const Descriptor client{accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)};
    try {
      if (client.is_open()) {
        converse(client.get());
      } else if (errno != EAGAIN) {
        // As when the process is out of descriptors: the connection stays ready, and would be tried in a spin.
        std::this_thread::sleep_for(Millis{100});
      }
    } catch (const std::exception& error) {
      log::warn("the dashboard dropped a request: {}", error.what());
    }
  }
}

void Listener::converse(int client) {
  std::array<char, 4096> buffer{};
  // Empty at the end of the stream, and once the time is up.
  const auto receive = [&](Clock::time_point deadline) {
    const ssize_t size = await(client, POLLIN, deadline) ? recv(client, buffer.data(), buffer.size(), 0) : 0;
    return std::string_view{buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))};
  };
  std::string received;
  for (const auto deadline = after(reading_time);
       end_of_head(received) == std::string::npos && received.size() <= longest_head;) {
    const std::string_view more = receive(deadline);
    if (more.empty()) return;
    received += more;
  }
  const std::string reply = answer(std::string_view{received}.substr(0, end_of_head(received)), hosts_, handler_);
  const auto deadline = after(writing_time);
  for (std::string_view rest = reply; !rest.empty();) {
    const ssize_t sent = await(client, POLLOUT, deadline) ? send(client, rest.data(), rest.size(), MSG_NOSIGNAL) : -1;
    if (sent < 0) return;
    rest.remove_prefix(sent);
  }
  // Closing with input unread would reset the connection, and the client might never see why it was refused.
  shutdown(client, SHUT_WR);
  for (const auto grace = after(Millis{200}); !receive(grace).empty();) {
  }
}

}  // namespace tunefarm::http
