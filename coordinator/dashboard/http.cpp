#include "coordinator/dashboard/http.h"

#include <arpa/inet.h>
#include <microhttpd.h>
#include <netdb.h>

#include <array>
#include <memory>

#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/log.h"
#include "common/base/text.h"

namespace tunefarm::http {
namespace {

// Anyone may connect, so these bound the coordinator's threads, descriptors and memory.
constexpr unsigned most_connections = 64;
constexpr std::size_t connection_bytes = 48 << 10;  // For a request of 16 KiB, whose cookies are copied.
constexpr unsigned silent_seconds = 10;

constexpr auto content_policy =
    "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; img-src data:; form-action 'self'; "
    "base-uri 'none'; frame-ancestors 'none'";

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

// The port may be any, as through an SSH tunnel.
bool names_loopback(const std::string& host) {
  if (host == "[::1]" || host.starts_with("[::1]:")) return true;
  const std::string name = to_lower(host.substr(0, host.find(':')));
  in_addr address{};
  return name == "localhost" || (name.starts_with("127.") && inet_pton(AF_INET, name.c_str(), &address) == 1);
}

// Guards against DNS rebinding: a foreign page that points its own name at 127.0.0.1 still sends that name.
Handler only_for_loopback_names(Handler handler) {
  return [handler = std::move(handler)](const Request& request) -> Response {
    if (names_loopback(request.host)) return handler(request);
    return {.status = Status::forbidden,
            .body = "this dashboard is on loopback: ask for it as localhost or 127.0.0.1\n"};
  };
}

Request request_on(MHD_Connection* connection, const char* path) {
  const auto add = [](void* to, MHD_ValueKind kind, const char* name, const char* given) {
    Request& request = *static_cast<Request*>(to);
    const std::string value = given == nullptr ? "" : given;
    const std::string header = kind == MHD_HEADER_KIND ? to_lower(name) : "";
    if (kind == MHD_GET_ARGUMENT_KIND) request.query.emplace(name, value);
    // Two Host headers make the host invalid.
    if (header == "host") request.host = request.host.empty() ? value : ",";
    if (header == "authorization") request.authorization = value;
    if (header == "cookie") request.cookies = value;
    return MHD_YES;
  };
  Request request{.path = path};
  for (const MHD_ValueKind kind : {MHD_HEADER_KIND, MHD_GET_ARGUMENT_KIND})
    MHD_get_connection_values(connection, kind, add, &request);
  return request;
}

MHD_Result send_response(MHD_Connection* connection, Response response) {
  const std::unique_ptr<MHD_Response, void (*)(MHD_Response*)> made{
      MHD_create_response_from_buffer(response.body.size(), response.body.data(), MHD_RESPMEM_MUST_COPY),
      MHD_destroy_response};
  if (!made) return MHD_NO;
  for (const auto& [name, value] : {std::pair{"Content-Type", response.type.c_str()},
                                    {"Content-Security-Policy", content_policy},
                                    {"X-Content-Type-Options", "nosniff"},
                                    {"Referrer-Policy", "no-referrer"},
                                    {"Cache-Control", "no-store"},
                                    {"Allow", "GET, HEAD"},
                                    {"Connection", "close"}}) {
    MHD_add_response_header(made.get(), name, value);
  }
  if (!response.cookie.empty()) MHD_add_response_header(made.get(), "Set-Cookie", response.cookie.c_str());
  return MHD_queue_response(connection, static_cast<unsigned>(response.status), made.get());
}

// It answers as soon as the headers are in, so no body is ever read.
MHD_Result answer(void* handler, MHD_Connection* connection, const char* path, const char* method,
                  const char* /*version*/, const char* /*body*/, std::size_t* /*size*/, void** /*state*/) try {
  if (method != std::string_view{"GET"} && method != std::string_view{"HEAD"}) {
    return send_response(connection, {.status = Status::method_not_allowed,
                                      .body = "the dashboard is read-only: it takes GET and HEAD\n"});
  }
  return send_response(connection, (*static_cast<const Handler*>(handler))(request_on(connection, path)));
} catch (const std::exception& error) {
  log::warn("the dashboard dropped a request: {}", error.what());
  return MHD_NO;
}

}  // namespace

std::string Request::parameter(std::string_view name) const {
  const auto found = query.find(name);
  return found == query.end() ? "" : found->second;
}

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

Listener::Listener(const Address& address, Handler handler) {
  const Resolved place = resolve(address);
  std::array<char, NI_MAXHOST> usual_spelling{};
  if (!place || getnameinfo(place->ai_addr, place->ai_addrlen, usual_spelling.data(), NI_MAXHOST, nullptr, 0,
                            NI_NUMERICHOST) != 0) {
    throw InputError{"'{}' is not an IP address", address.host};
  }
  const std::string host = usual_spelling.data();
  const bool is_loopback = host == "::1" || host.starts_with("127.") || host.starts_with("::ffff:127.");
  handler_ = is_loopback ? only_for_loopback_names(std::move(handler)) : std::move(handler);
  // Not select, which cannot watch the high descriptors of a coordinator with many workers.
  const unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD |
                         (place->ai_family == AF_INET6 ? MHD_USE_DUAL_STACK : MHD_NO_FLAG);
  daemon_ =
      MHD_start_daemon(flags, address.port, nullptr, nullptr, answer, &handler_, MHD_OPTION_SOCK_ADDR, place->ai_addr,
                       MHD_OPTION_CONNECTION_LIMIT, most_connections, MHD_OPTION_CONNECTION_MEMORY_LIMIT,
                       connection_bytes, MHD_OPTION_CONNECTION_TIMEOUT, silent_seconds, MHD_OPTION_END);
  if (daemon_ == nullptr) {
    const std::string cause = errno_text();
    throw InputError{"cannot listen on {}: {}", spell(address), cause};
  }
  url_ = fmt::format("http://{}/", spell({host, MHD_get_daemon_info(daemon_, MHD_DAEMON_INFO_BIND_PORT)->port}));
}

Listener::~Listener() { MHD_stop_daemon(daemon_); }

}  // namespace tunefarm::http
