#pragma once

#include <memory>
#include <string>

#include "coordinator/coordinator.h"

namespace tunefarm {

// Whether only this machine can reach the endpoint.
bool is_local_endpoint(std::string_view endpoint);

// Puts a coordinator behind a ZeroMQ ROUTER socket.
class Server {
 public:
  // Throws InputError if it cannot listen there.
  Server(Coordinator& coordinator, const std::string& endpoint);
  ~Server();

  // With the port that the system chose, if it was given as '*'.
  [[nodiscard]] std::string endpoint() const;

  // Answers requests and ticks the coordinator, for about this long.
  void serve_for(Millis duration);

 private:
  struct Socket;
  void answer_one();

  Coordinator& coordinator_;
  std::unique_ptr<Socket> socket_;
  Clock::time_point next_tick_;
};

}  // namespace tunefarm
