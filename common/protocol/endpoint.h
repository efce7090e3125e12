#pragma once

#include <netdb.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "common/base/error.h"
#include "common/base/text.h"

namespace tunefarm {

// A Unix socket is guarded by its file's permissions; every other transport needs a key.
inline bool takes_key(std::string_view endpoint) { return !endpoint.starts_with("ipc://"); }

// A name, an interface or a number, which for IPv6 has brackets. Empty if the endpoint is not on TCP.
inline std::string_view tcp_host_of(std::string_view endpoint) {
  if (!endpoint.starts_with("tcp://")) return {};
  endpoint = endpoint.substr(0, endpoint.rfind(':'));
  return endpoint.substr(endpoint.find_last_of("/;") + 1);  // ZeroMQ lets "SOURCE;" come first.
}

inline bool is_ipv6_number(std::string_view host) { return host.starts_with('['); }

// Whether only IPv6 reaches the host; this may ask DNS. ZeroMQ tries just one address of a name, so a name with both
// kinds keeps to IPv4.
inline bool needs_ipv6(std::string_view host) {
  const auto has_address = [name = std::string{host}](int family) {
    const addrinfo wanted{.ai_family = family, .ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    if (getaddrinfo(name.c_str(), nullptr, &wanted, &found) != 0) return false;
    freeaddrinfo(found);
    return true;
  };
  return is_ipv6_number(host) || (!host.empty() && !has_address(AF_INET) && has_address(AF_INET6));
}

// Nothing if the endpoint is not on TCP, and 0 for any free port. Throws InputError for the likes of 99999, 5555x and
// tcp://::1, which ZeroMQ would take for some other port.
inline std::optional<std::uint16_t> tcp_port_of(std::string_view endpoint) {
  if (!endpoint.starts_with("tcp://")) return std::nullopt;
  const std::string_view port = endpoint.substr(endpoint.rfind(':') + 1);
  const auto number = parse_number<std::uint16_t>(port == "*" ? "0" : port);
  if (!number) throw InputError{"'{}' must end in a port up to 65535, as tcp://127.0.0.1:5555 does", endpoint};
  const std::string_view host = tcp_host_of(endpoint);
  if (!is_ipv6_number(host) && host.find(':') != std::string_view::npos)
    throw InputError{"'{}' must have its IPv6 address in brackets, as tcp://[::1]:5555 does", endpoint};
  return number;
}

// Throws InputError if the endpoint is on TCP and names no port.
inline void check_can_connect(std::string_view endpoint) {
  if (tcp_port_of(endpoint) == 0) throw InputError{"'{}' must end in the port that the coordinator logs", endpoint};
}

}  // namespace tunefarm
