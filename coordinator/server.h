#pragma once

#include <memory>
#include <string>

#include "coordinator/coordinator.h"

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
  Server(Coordinator& coordinator, const Address& address);
  ~Server();

  // With the port that the system chose, if it was given as '*'.
  [[nodiscard]] std::string endpoint() const;

  // Answers requests and ticks the coordinator, for about this long. Throws sql::Disconnected.
  void serve_for(Millis duration);

 private:
  struct Sockets;
  void keep_house();
  void judge_handshakes();
  void answer_one();
  message::Reply reply_to(std::string_view text, std::optional<KeyId> key);
  void complain(std::string_view complaint);

  Coordinator& coordinator_;
  bool has_keys_;
  std::unique_ptr<Sockets> sockets_;
  Clock::time_point next_tick_;
  Clock::time_point next_sweep_;
  Clock::time_point next_complaint_;
};

}  // namespace tunefarm
