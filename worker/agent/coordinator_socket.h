#pragma once

#include "common/protocol/keys.h"
#include "common/protocol/sockets.h"

namespace tunefarm::worker {

// A worker's socket to one of the coordinator's addresses. It connects, and reconnects, by itself.
class CoordinatorSocket {
 public:
  // Throws InputError for an endpoint that ZeroMQ cannot read. A Unix socket does not use the key.
  CoordinatorSocket(zmq::context_t& context, std::string endpoint, std::optional<WorkerKey> key);

  [[nodiscard]] const std::string& endpoint() const { return endpoint_; }
  [[nodiscard]] zmq::socket_t& socket() { return dealer_; }
  [[nodiscard]] bool is_connected() const;

  // Drops the connection, with all that is on its way in either direction.
  void reopen();

  // Throws InputError, saying why, if the coordinator will never let this worker in.
  void check_handshakes();

 private:
  void explain_hang_up();

  zmq::context_t& context_;
  std::string endpoint_;
  std::optional<WorkerKey> key_;
  zmq::socket_t dealer_;
  std::optional<SocketEvents> events_;
  Clock::time_point opened_;
  int hang_ups_ = 0;  // In a row, by a server that speaks CURVE.
};

}  // namespace tunefarm::worker
