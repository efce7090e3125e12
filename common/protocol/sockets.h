#pragma once

#include <unistd.h>
#include <zmq.hpp>

#include <cstring>
#include <optional>
#include <string_view>

#include "common/base/bytes.h"
#include "common/protocol/endpoint.h"
#include "common/protocol/messages.h"

// What both ends do with their ZeroMQ sockets. Only code that links libzmq may include this.
namespace tunefarm {

inline void set_common_options(zmq::socket_t& socket) {
  constexpr int room_for_encryption = 1024;
  socket.set(zmq::sockopt::linger, 0);
  socket.set(zmq::sockopt::maxmsgsize, std::int64_t{message::largest_message + room_for_encryption});
  // With one request in flight these are never reached, and a message that is dropped there is asked for again.
  socket.set(zmq::sockopt::sndhwm, 8);
  socket.set(zmq::sockopt::rcvhwm, 8);
  socket.set(zmq::sockopt::handshake_ivl, 10'000);
  // The kernel ends half-open connections. ZeroMQ's own heartbeats would also end those of a peer that is only busy.
  socket.set(zmq::sockopt::tcp_keepalive, 1);
  socket.set(zmq::sockopt::tcp_keepalive_idle, 10);
  socket.set(zmq::sockopt::tcp_keepalive_intvl, 5);
  socket.set(zmq::sockopt::tcp_keepalive_cnt, 4);
  socket.set(zmq::sockopt::tcp_maxrt, 30'000);
}

inline void set_key(zmq::socket_t& socket, int option, const Bytes& key) {
  if (zmq_setsockopt(socket.handle(), option, key.data.data(), key.data.size()) != 0) throw zmq::error_t{};
}

// Never waits: false if there is none.
inline bool receive_frame(zmq::socket_t& socket, zmq::message_t& frame) {
  return TEMP_FAILURE_RETRY(zmq_msg_recv(frame.handle(), socket.handle(), ZMQ_DONTWAIT)) >= 0;
}

// False if there is no connection, or no room.
inline bool send_frame(zmq::socket_t& socket, std::string_view frame, int flags = 0) {
  return TEMP_FAILURE_RETRY(zmq_send(socket.handle(), frame.data(), frame.size(), flags | ZMQ_DONTWAIT)) >= 0;
}

// What happens to a socket's connections. Make it before the socket binds or connects, and destroy it first.
class SocketEvents {
 public:
  struct Event {
    int kind = 0;  // A ZMQ_EVENT_ value.
    int value = 0;
  };

  SocketEvents(zmq::context_t& context, zmq::socket_t& watched, int kinds)
      : watched_{watched}, reader_{context, zmq::socket_type::pair} {
    const std::string address = "inproc://" + random_token();
    if (zmq_socket_monitor(watched.handle(), address.c_str(), kinds) != 0) throw zmq::error_t{};
    reader_.set(zmq::sockopt::linger, 0);
    // A full queue would block the thread that carries every connection.
    reader_.set(zmq::sockopt::rcvhwm, 0);
    reader_.connect(address);
  }
  SocketEvents(const SocketEvents&) = delete;
  SocketEvents& operator=(const SocketEvents&) = delete;
  ~SocketEvents() { zmq_socket_monitor(watched_.handle(), nullptr, 0); }

  std::optional<Event> next() {
    zmq::message_t frame;
    if (!receive_frame(reader_, frame)) return std::nullopt;
    std::uint16_t kind = 0;
    std::int32_t value = 0;
    std::memcpy(&kind, frame.data(), sizeof kind);
    std::memcpy(&value, frame.data<char>() + sizeof kind, sizeof value);
    while (frame.more() && receive_frame(reader_, frame)) {
    }
    return Event{kind, value};
  }

 private:
  zmq::socket_t& watched_;
  zmq::socket_t reader_;
};

}  // namespace tunefarm
