#include "coordinator/dashboard/http/message.h"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <httplib.h>

#include "common/base/text.h"

namespace tunefarm::http {
namespace {

constexpr auto content_policy =
    "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; img-src data:; form-action 'self'; "
    "base-uri 'none'; frame-ancestors 'none'";

// The library's own sockets will not do: in Debian's version they leak into children, share a port that is taken, and
// read headers without limit. So it is given one request in memory.
class Codec : public httplib::Server {
 public:
  std::string exchange(const std::string& request) {
    httplib::detail::BufferStream stream;
    stream.write(request.data(), request.size());
    process(*this, stream);
    return stream.get_buffer().substr(request.size());
  }

 private:
  // Later versions also take both ends' addresses.
  template <class Self>
  static void process(Self& self, httplib::Stream& stream) {
    bool closed = false;
    if constexpr (requires { self.process_request(stream, true, closed, nullptr); }) {
      self.process_request(stream, true, closed, nullptr);
    } else {
      self.process_request(stream, "", 0, "", 0, true, closed, nullptr);
    }
  }
};

// Problem keys hold "=", which people type into a URL as it is. Debian's version would keep only what follows the last.
std::string with_values_encoded(std::string_view request_line) {
  std::string encoded;
  bool is_in_value = false;
  for (const char c : request_line) {
    encoded += c == '=' && is_in_value ? "%3D" : std::string{c};
    is_in_value = c == '=' || (is_in_value && c != '&' && c != '?');
  }
  return encoded;
}

// The other headers could only ask for work: ranges, a body to read, or compression that costs more than the page.
std::string request_line_and_host(std::string_view head) {
  std::string kept;
  for (std::string_view line : split(head, '\n')) {
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (kept.empty()) {
      kept = with_values_encoded(line) + "\r\n";
    } else if (to_lower(line.substr(0, 5)) == "host:") {
      kept.append(line) += "\r\n";
    }
  }
  return kept + "\r\n";
}

// Read here, because the library refuses a long line, and other programs on localhost may have left many cookies.
std::string header_in(std::string_view head, std::string_view name_and_colon) {
  for (const std::string_view line : split(head, '\n')) {
    if (to_lower(line.substr(0, name_and_colon.size())) == name_and_colon) {
      return std::string{trim(line.substr(name_and_colon.size()))};
    }
  }
  return "";
}

// The port may be any, as through an SSH tunnel.
bool names_loopback(const std::string& host) {
  if (host == "[::1]" || host.starts_with("[::1]:")) return true;
  const std::string name = to_lower(host.substr(0, host.find(':')));
  in_addr address{};
  return name == "localhost" || (name.starts_with("127.") && inet_pton(AF_INET, name.c_str(), &address) == 1);
}

Response refusal(Status status, std::string why) { return {.status = status, .body = std::move(why) + '\n'}; }

Response respond(const httplib::Request& request, std::string_view head, Hosts hosts, const Handler& handler) {
  if (hosts == Hosts::loopback &&
      (request.get_header_value_count("Host") != 1 || !names_loopback(request.get_header_value("Host")))) {
    return refusal(Status::forbidden, "this dashboard is on loopback: ask for it as localhost or 127.0.0.1");
  }
  if (request.method != "GET" && request.method != "HEAD") {
    return refusal(Status::method_not_allowed, "the dashboard is read-only: it takes GET and HEAD");
  }
  return handler({request.path,
                  {request.params.begin(), request.params.end()},
                  header_in(head, "host:"),
                  header_in(head, "authorization:"),
                  header_in(head, "cookie:")});
}

}  // namespace

std::string Request::parameter(std::string_view name) const {
  const auto found = query.find(name);
  return found == query.end() ? "" : found->second;
}

std::string answer(std::string_view head, Hosts hosts, const Handler& handler) {
  const bool is_too_long = head.size() > longest_head;
  Codec codec;
  codec.set_default_headers({{"Content-Security-Policy", content_policy},
                             {"X-Content-Type-Options", "nosniff"},
                             {"Referrer-Policy", "no-referrer"},
                             {"Cache-Control", "no-store"},
                             {"Allow", "GET, HEAD"}});
  codec.set_pre_routing_handler([&](const httplib::Request& request, httplib::Response& response) {
    const Response made =
        is_too_long ? refusal(Status::head_too_large, fmt::format("a request may have {} bytes", longest_head))
                    : respond(request, head, hosts, handler);
    response.status = static_cast<int>(made.status);
    response.set_content(made.body, made.type);
    if (!made.cookie.empty()) response.set_header("Set-Cookie", made.cookie);
    return httplib::Server::HandlerResponse::Handled;
  });
  return codec.exchange(request_line_and_host(is_too_long ? "GET / HTTP/1.1" : head));
}

}  // namespace tunefarm::http
