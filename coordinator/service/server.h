#pragma once

#include <memory>
#include <string>

#include "coordinator/service/coordinator.h"
#include "coordinator/store/listener.h"

namespace tunefarm {

struct Address {
  std::string endpoint;
  bool insecure = false;  // Lets anyone in, unencrypted, where a key would be needed.
};

// Throws InputError if no server could ever listen there. Another one may be listening now.
void check_can_listen(const std::string& endpoint);

// Puts a coordinator behind a ZeroMQ ROUTER socket, with CURVE and the allow-list on all but Unix sockets.
class Server {
 public:
  // Throws InputError if it cannot listen there.
  Server(Coordinator& coordinator, const sql::Connection& to_store, const Address& address);
  ~Server();

  // With the port that the system chose, if it was given as '*'.
  [[nodiscard]] std::string endpoint() const;

  // Answers requests, and ticks and wakes the coordinator, for about this long. Throws sql::Disconnected.
  void serve_for(Millis duration);

 private:
  struct Sockets;
  struct Frame;
  struct Group {
    std::vector<Call> calls;                              // The batchable ones.
    std::vector<std::string> routes;                      // One for each of those.
    std::vector<std::pair<std::string, Call>> unbatched;  // The others, with their routes.
    std::size_t taken = 0;
    std::size_t bytes = 0;
  };
  void check_keys_and_connections();
  void answer_handshakes();
  bool take_request();
  void answer_waiting();
  void send_answered();
  std::variant<Call, message::Reply> admit(const Frame& frame);
  void send(std::string_view route, const message::Reply& reply);
  void warn_rarely(std::string_view warning);

  Coordinator& coordinator_;
  store::Listener listener_;
  bool has_keys_;
  std::unique_ptr<Sockets> sockets_;
  Group waiting_;
  std::vector<std::pair<std::string, message::Reply>> answered_;  // With their routes, until they are sent.
  Clock::time_point next_tick_;
  Clock::time_point next_sweep_;
  Clock::time_point next_warning_;
};

}  // namespace tunefarm
