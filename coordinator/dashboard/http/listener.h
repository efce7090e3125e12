#pragma once

#include <thread>
#include <vector>

#include "common/base/process.h"
#include "coordinator/dashboard/http/message.h"

namespace tunefarm::http {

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

  // With the port that was got.
  [[nodiscard]] const std::string& url() const { return url_; }

 private:
  void accept_until_stopped();
  void converse(int client);
  // False if the deadline or the stop came first.
  [[nodiscard]] bool await(int socket, short event, Clock::time_point deadline) const;

  Handler handler_;
  Descriptor socket_;
  Hosts hosts_{};
  std::string url_;
  Pipe stop_;
  std::vector<std::thread> threads_;
};

}  // namespace tunefarm::http
