#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

// HTTP messages, with no input or output. This is the only user of cpp-httplib.
namespace tunefarm::http {

enum class Status {
  ok = 200,
  bad_request = 400,
  forbidden = 403,
  not_found = 404,
  method_not_allowed = 405,
  head_too_large = 431,
  failed = 500,
  unavailable = 503,
};

// A GET or a HEAD, decoded.
struct Request {
  std::string path;
  std::map<std::string, std::string, std::less<>> query;
  // Of the headers. Each is empty if it is absent.
  std::string host;
  std::string authorization;
  std::string cookies;

  // Empty if it is absent.
  [[nodiscard]] std::string parameter(std::string_view name) const;
};

struct Response {
  Status status = Status::ok;
  std::string type = "text/plain; charset=utf-8";
  std::string body;
  std::string cookie;  // To set, unless it is empty.
};

using Handler = std::function<Response(const Request&)>;

// Of the request line and the headers together.
inline constexpr std::size_t longest_head = 16384;

// Which Host headers are served. A foreign page that points its own name at 127.0.0.1 still sends that name.
enum class Hosts { loopback, any };

// The bytes that answer `head`, which is a request up to its blank line, or more than `longest_head` bytes of one.
std::string answer(std::string_view head, Hosts hosts, const Handler& handler);

}  // namespace tunefarm::http
