#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

struct MHD_Daemon;

namespace tunefarm::http {

enum class Status {
  ok = 200,
  bad_request = 400,
  forbidden = 403,
  not_found = 404,
  method_not_allowed = 405,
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

struct Address {
  std::string host = "127.0.0.1";  // An IPv4 or IPv6 number.
  std::uint16_t port = 0;          // 0 for any that is free.
};

// "8642", "0.0.0.0:8642" or "[::1]:8642". Throws InputError.
Address parse_address(std::string_view text);

// Answers one request on each connection, on threads of its own. No child process inherits its sockets.
class Listener {
 public:
  // `handler` is called from several threads at once. Throws InputError if the address cannot be bound.
  Listener(const Address& address, Handler handler);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  // Waits for the handler's calls, but for no client.
  ~Listener();

  // With the port that was bound.
  [[nodiscard]] const std::string& url() const { return url_; }

 private:
  Handler handler_;
  MHD_Daemon* daemon_ = nullptr;
  std::string url_;
};

}  // namespace tunefarm::http
