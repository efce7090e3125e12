#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "common/base/error.h"
#include "common/base/text.h"

namespace tunefarm {

// A Unix socket is guarded by its file's permissions; every other transport needs a key.
inline bool takes_key(std::string_view endpoint) { return !endpoint.starts_with("ipc://"); }

// Nothing if the endpoint is not on TCP, and 0 for any free port. Throws InputError for the likes of 99999 and 5555x,
// which ZeroMQ would take for some other port.
inline std::optional<std::uint16_t> tcp_port_of(std::string_view endpoint) {
  if (!endpoint.starts_with("tcp://")) return std::nullopt;
  const std::string_view port = endpoint.substr(endpoint.rfind(':') + 1);
  const auto number = parse_number<std::uint16_t>(port == "*" ? "0" : port);
  if (!number) throw InputError{"'{}' must end in a port up to 65535, as tcp://127.0.0.1:5555 does", endpoint};
  return number;
}

// Throws InputError if the endpoint is on TCP and names no port.
inline void check_can_connect(std::string_view endpoint) {
  if (tcp_port_of(endpoint) == 0) throw InputError{"'{}' must end in the port that the coordinator logs", endpoint};
}

}  // namespace tunefarm
